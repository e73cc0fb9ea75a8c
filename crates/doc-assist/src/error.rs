//! Why the assistant gave no result.

use llm_core::{AskError, AskErrorKind, Category, ChatError, Scope};

/// The HTTP status of a request that is over a server's limit.
const CONTENT_TOO_LARGE: u16 = 413;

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
    /// Whether the model or its server refused the request for its length.
    pub fn is_too_long(&self) -> bool {
        let is_too_long = |error: &ChatError| {
            error.code.as_deref() == Some("context_length_exceeded")
                || error.status == Some(CONTENT_TOO_LARGE)
        };
        match self {
            Self::Ask(error) => error.cause.as_deref().is_some_and(is_too_long),
            Self::Chat(error) => is_too_long(error),
            _ => false,
        }
    }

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

/// Puts a refusal for length down to the document, if one of about so many `tokens` was sent whole.
pub fn explain_length(mut error: Error, tokens: Option<usize>) -> Error {
    let Some(tokens) = tokens.filter(|_| error.is_too_long()) else { return error };
    let message = match &mut error {
        Error::Ask(error) => &mut error.message,
        Error::Chat(error) => &mut error.message,
        _ => return error,
    };
    *message =
        format!("the document, of about {tokens} tokens, is too long for this model: {message}");
    error
}
