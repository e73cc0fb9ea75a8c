//! Asking for a value that fits a schema.

use std::{fmt, sync::Arc};

use serde::Serialize;

use crate::{
    Attempt, BoxFuture, BoxStream, Certainty, ChatError, ChatReply, ChatRequest, Check, Item, Json,
    Repair, Repaired, Rung, Schema, Usage, event_stream,
};

/// Turns a question into a value. Dropping a future or a stream cancels its work.
pub trait Asker: Send + Sync {
    /// A whole value that is valid for the question's schema, and passes its checks.
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>>;

    /// Provisional values, and last the answer or an error.
    ///
    /// By default, the answer alone.
    fn ask_stream<'a>(
        &'a self,
        question: &'a Question,
    ) -> BoxStream<'a, Result<AskEvent, AskError>> {
        event_stream(move |events| async move {
            events.emit(AskEvent::Answer(self.ask(question).await?)).await;
            Ok(())
        })
    }
}

/// A request, and the schema that its answer must fit.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    /// The conversation and its sampling settings. The asker adds the demand for JSON.
    pub request: ChatRequest,
    /// Without one, any JSON will do.
    pub schema: Option<Arc<dyn Schema>>,
    /// What a valid value must also pass, in order.
    pub checks: Vec<Arc<dyn Check>>,
}

impl Question {
    /// A question of one user turn.
    pub fn new(prompt: impl Into<String>) -> Self {
        ChatRequest::prompt(prompt).into()
    }

    /// Sets the schema.
    #[must_use]
    pub fn with_schema(self, schema: impl Schema + 'static) -> Self {
        Self { schema: Some(Arc::new(schema)), ..self }
    }

    /// Adds a check. A value that fails it is asked for again, and then of the next model.
    #[must_use]
    pub fn with_check(mut self, check: impl Check + 'static) -> Self {
        self.checks.push(Arc::new(check));
        self
    }
}

impl From<ChatRequest> for Question {
    fn from(request: ChatRequest) -> Self {
        Self { request, schema: None, checks: Vec::new() }
    }
}

/// A whole, valid value, and what it took.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer<T = Json> {
    /// The value.
    pub value: T,
    /// The highest rung that was climbed.
    pub rung: Rung,
    /// The model whose reply holds the value.
    pub model: String,
    /// How far the value can be trusted to be what that model meant.
    pub certainty: Certainty,
    /// The changes made to that reply.
    pub repairs: Vec<Repair>,
    /// Every call that was made.
    pub attempts: Vec<Attempt>,
    /// JSON Pointers to the parts of that reply that failed a check, and were taken out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    /// Whether it was kept from an earlier time, and so made no call.
    #[serde(rename = "cached", skip_serializing_if = "std::ops::Not::not")]
    pub is_cached: bool,
    /// The reply as it came, with its reasoning, if a router has just got it.
    #[serde(skip)]
    pub reply: Option<Box<ChatReply>>,
}

impl<T> Answer<T> {
    /// The answer that `model` gave.
    pub fn new(read: Repaired<T>, rung: Rung, model: String, attempts: Vec<Attempt>) -> Self {
        let Repaired { value, certainty, repairs, .. } = read;
        Self {
            value,
            rung,
            model,
            certainty,
            repairs,
            attempts,
            dropped: Vec::new(),
            is_cached: false,
            reply: None,
        }
    }

    /// The tokens and cost of all attempts.
    pub fn usage(&self) -> Usage {
        self.attempts.iter().sum()
    }

    /// The same record with another value.
    pub fn with_value<U>(self, value: U) -> Answer<U> {
        let Self { rung, model, certainty, repairs, attempts, dropped, is_cached, reply, .. } =
            self;
        Answer { value, rung, model, certainty, repairs, attempts, dropped, is_cached, reply }
    }
}

/// Progress on a streamed question. Only the answer has been validated.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum AskEvent {
    /// The value so far.
    Partial(Json),
    /// An array item is complete.
    Item(Item),
    /// Discard every earlier partial value and item.
    Restart,
    /// The answer, which ends the stream.
    Answer(Answer),
}

/// Why a question got no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AskErrorKind {
    /// The question or the set-up is at fault, and nothing was sent.
    BadQuestion,
    /// No model replied.
    Unavailable,
    /// Models replied, but never with a whole value that fits.
    NoValidAnswer,
}

/// A question that got no answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AskError {
    /// Why.
    pub kind: AskErrorKind,
    /// The cause and the remedy.
    pub message: String,
    /// The failure of the last call, if it brought no reply.
    pub cause: Option<Box<ChatError>>,
    /// The last reply that could not be used, so that nothing paid for is lost.
    pub reply: Option<String>,
    /// Every call that was made.
    pub attempts: Vec<Attempt>,
}

impl AskError {
    /// An error with no calls recorded.
    pub fn new(kind: AskErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), cause: None, reply: None, attempts: Vec::new() }
    }
}

impl fmt::Display for AskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for AskError {}
