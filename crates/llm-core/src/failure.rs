//! Why a call failed, in terms of what to do next.

use std::{fmt, time::Duration};

use crate::{Attempt, Category, Scope, Usage};

/// A part of a request that a server may refuse, and that a caller can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// System messages.
    SystemMessage,
    /// The `response_format` that was sent.
    ResponseFormat,
    /// This one JSON Schema, though others may do.
    ThisSchema,
    /// Tools.
    Tools,
    /// A token limit this high.
    MaxTokens,
    /// The token limit under its older name; the server wants `max_completion_tokens`.
    MaxTokensName,
    /// `temperature` and `top_p`.
    Sampling,
    /// The field that [`ChatError::parameter`] names.
    Parameter,
}

/// A failed call. Its text is safe to print and holds no key.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChatError {
    /// What kind of failure it was.
    pub category: Category,
    /// What it condemns.
    pub scope: Scope,
    /// The cause and the remedy.
    pub message: String,
    /// The HTTP status, or the code of an error that came under HTTP 200.
    pub status: Option<u16>,
    /// The server's own name for the failure, such as `context_length_exceeded`.
    pub code: Option<String>,
    /// What the model said in place of a reply, if it refused to give one.
    pub refusal: Option<String>,
    /// How long the server asked us to wait.
    pub retry_after: Option<Duration>,
    /// The part of the request that was refused.
    pub refused: Option<Feature>,
    /// The field of the request that was refused, if it is one that the request can go without.
    pub parameter: Option<String>,
    /// The highest token limit that the server would take, if it said.
    pub max_tokens: Option<u32>,
    /// Whether the model did reply, but with nothing.
    pub is_empty_reply: bool,
    /// What the failed call was billed.
    pub usage: Usage,
    /// Every call that was made, if the error came through a router.
    pub attempts: Vec<Attempt>,
}

impl ChatError {
    /// A failure with nothing more known about it.
    pub fn new(category: Category, scope: Scope, message: impl Into<String>) -> Self {
        Self {
            category,
            scope,
            message: message.into(),
            status: None,
            code: None,
            refusal: None,
            retry_after: None,
            refused: None,
            parameter: None,
            max_tokens: None,
            is_empty_reply: false,
            usage: Usage::default(),
            attempts: Vec::new(),
        }
    }

    /// Adds the HTTP status.
    #[must_use]
    pub fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    /// Adds the wait that the server asked for.
    #[must_use]
    pub fn with_retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    /// Adds the part of the request that was refused.
    #[must_use]
    pub fn with_refused(self, feature: Feature) -> Self {
        Self { refused: Some(feature), ..self }
    }
}

impl fmt::Display for ChatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ChatError {}
