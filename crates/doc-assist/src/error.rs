//! Why the assistant gave no result.

use llm_core::{AskError, AskErrorKind, Category, ChatError, Scope, text::excerpt};

use crate::Dropped;

/// The HTTP status of a request that is over a server's limit.
const CONTENT_TOO_LARGE: u16 = 413;

/// A failure. Its text names the cause and the remedy.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This input, such as the document, has no text.
    #[error("the {0} is empty; give some text")]
    Empty(&'static str),
    /// An edit was asked for with no document.
    #[error("there is no document to edit; give one")]
    NoDocument,
    /// Sections were asked for, and the document has none.
    #[error(
        "the document has no headings; start each section with a line such as \"# Title\" or \"Chapter 1\", or sum it up by page"
    )]
    NoHeadings,
    /// The prompts are not an object of strings, for this reason.
    #[error("the prompts cannot be read ({}); give each as a JSON string", excerpt(.0, 200))]
    UnreadablePrompts(String),
    /// There is no prompt of this name, but only these.
    #[error("there is no prompt \"{}\"; use personas, overlays, {}", excerpt(.0, 40), listed(.1))]
    UnknownPrompt(String, Vec<String>),
    /// There is no persona of this name, but only these.
    #[error("there is no persona \"{}\"; use one of: {}", excerpt(.0, 40), listed(.1))]
    UnknownPersona(String, Vec<String>),
    /// The schema compiler refused a built-in schema, for this reason.
    #[error("the schema compiler refused a built-in schema: {0}")]
    Compiler(String),
    /// No model gave a reply that could be read.
    #[error(transparent)]
    Ask(#[from] AskError),
    /// No model replied, or the stream broke after some text had been passed on.
    #[error(transparent)]
    Chat(#[from] Box<ChatError>),
    /// The reply reached its token limit.
    #[error("the reply was cut off at the token limit; ask for less, or raise the limit")]
    OutOfTokens,
    /// The server ended the reply early.
    #[error("the server cut the reply off; try again")]
    CutOff,
    /// The reply has nothing of what was asked for.
    #[error("the reply holds no text; try again, or try another model")]
    NoText,
    /// An edit has this remark in place of a part of the document.
    #[error(
        "the model wrote \"{}\" in place of a part of the document; try again, edit one part at a time, or try a stronger model",
        excerpt(.0, 80)
    )]
    Elided(String),
    /// None of so many annotations can be used, of which this is the first.
    #[error(
        "none of the model's {} annotations can be used (\"{}\": {}); try a stronger model",
        .0, excerpt(&.1.quote, 60), .1.reason
    )]
    NoUsableNotes(usize, Box<Dropped>),
    /// The model gave only so many usable questions.
    #[error("the model gave {0} usable questions of 5")]
    TooFewQuestions(usize),
}

fn listed(names: &[String]) -> String {
    names.iter().map(|name| excerpt(name, 40)).collect::<Vec<_>>().join(", ")
}

impl Error {
    /// Whether the input, the prompts or the persona is at fault, so that nothing was sent.
    pub fn is_input(&self) -> bool {
        matches!(
            self,
            Self::Empty(_)
                | Self::NoDocument
                | Self::NoHeadings
                | Self::UnreadablePrompts(_)
                | Self::UnknownPrompt(..)
                | Self::UnknownPersona(..)
                | Self::Compiler(_)
        )
    }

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

pub fn require(what: &'static str, text: &str) -> Result<(), Error> {
    if text.trim().is_empty() { Err(Error::Empty(what)) } else { Ok(()) }
}

/// Puts a refusal for length down to the document, if one of about so many `tokens` was sent whole.
pub fn explain_length(mut error: Error, tokens: Option<usize>) -> Error {
    let Some(tokens) = tokens else { return error };
    if !error.is_too_long() {
        return error;
    }
    let message = match &mut error {
        Error::Ask(error) => &mut error.message,
        Error::Chat(error) => &mut error.message,
        _ => return error,
    };
    *message =
        format!("the document, of about {tokens} tokens, is too long for this model: {message}");
    error
}
