//! Why a call failed, in terms of what to do next.

use std::time::Duration;

use crate::{Attempt, Category, ChatReply, Scope, Usage};

/// A part of a request that a server may refuse, and that a caller can change or do without.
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
    /// A token limit this high beside a prompt this long, since the server counts the two together.
    TotalTokens,
    /// A demand to call a tool, or to call none.
    ToolChoice,
    /// An earlier call that comes back without its `reasoning_content`.
    MissingReasoning,
    /// An earlier call that comes back without its thought signature.
    MissingSignature,
    /// The field that [`ChatError::parameter`] names.
    Parameter,
}

/// A failed call. Its text is safe to print and holds no key.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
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
    /// That reply, with any reasoning, if the model ended it by itself.
    pub empty_reply: Option<Box<ChatReply>>,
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
            empty_reply: None,
            usage: Usage::default(),
            attempts: Vec::new(),
        }
    }

    /// Adds the wait that the server asked for.
    #[must_use]
    pub fn with_retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }
}
