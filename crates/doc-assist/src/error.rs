//! Why the assistant gave no result.

use llm_core::{AskError, AskErrorKind, Category, ChatError, Scope};

/// A failure. Its text names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input, the prompts or the persona is at fault, and nothing was sent.
    #[error("{0}")]
    Input(String),
    /// No model gave a reply that could be read.
    #[error(transparent)]
    Ask(#[from] AskError),
    /// No model replied, or the stream broke after some text had been passed on.
    #[error(transparent)]
    Chat(#[from] Box<ChatError>),
    /// A reply came, but was cut off or held nothing that could be used.
    #[error("{0}")]
    Unusable(String),
}

impl Error {
    /// Whether asking about the next part of the document would fail in the same way.
    pub(crate) fn is_lasting(&self) -> bool {
        let Self::Ask(AskError { kind: AskErrorKind::Unavailable, cause: Some(cause), .. }) = self
        else {
            return false;
        };
        cause.category == Category::Network
            || matches!(
                (cause.category, cause.scope),
                (_, Scope::Account) | (Category::Permanent, Scope::Key | Scope::Model)
            )
    }
}

pub fn require(what: &str, text: &str) -> Result<(), Error> {
    match text.trim().is_empty() {
        true => Err(Error::Input(format!("the {what} is empty; give some text"))),
        false => Ok(()),
    }
}
