//! Asking for a value that fits a schema.

use std::{fmt, sync::Arc};

use serde::Serialize;

use crate::{
    Attempt, BoxFuture, BoxStream, Certainty, ChatError, ChatReply, ChatRequest, Check, Expense,
    Fields, Item, Json, Poll, Repair, Repaired, Rung, Schema, Usage, event_stream,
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

    /// Whatever decides its answers besides the question, such as its models. A stored answer is
    /// reused only by an asker of the same identity.
    fn identity(&self) -> String {
        String::new()
    }
}

/// A way to answer one question by asking several, as extraction from a long text does.
///
/// The asker nearest to the models follows it, so to a cache, a vote or a batch it is one question.
pub trait Procedure: Send + Sync {
    /// The answer to `question`, from what `asker` says to questions that have no procedure.
    fn answer<'a>(
        &'a self,
        question: &'a Question,
        asker: &'a dyn Asker,
    ) -> BoxFuture<'a, Result<Answer, AskError>>;

    /// Whatever else decides its answers, as part of the question's [identity](Question::identity).
    fn settings(&self) -> String;
}

impl fmt::Debug for dyn Procedure + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Procedure")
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
    /// A better way to the answer than sending the request as it is.
    pub procedure: Option<Arc<dyn Procedure>>,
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
        Self { request, schema: None, checks: Vec::new(), procedure: None }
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
    /// What a cached answer took at that time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<Expense>,
    /// The vote that led to it, if there was one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vote: Option<Poll>,
    /// The share of right answers among those that were reached in this way, if that has been measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// What the question's procedure adds to the report, such as `evidence`.
    #[serde(flatten)]
    pub details: Fields,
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
            original: None,
            vote: None,
            confidence: None,
            details: Fields::new(),
            reply: None,
        }
    }

    /// The tokens and cost of all attempts.
    pub fn usage(&self) -> Usage {
        self.attempts.iter().sum()
    }

    /// The same record with another value.
    pub fn with_value<U>(self, value: U) -> Answer<U> {
        Answer {
            value,
            rung: self.rung,
            model: self.model,
            certainty: self.certainty,
            repairs: self.repairs,
            attempts: self.attempts,
            dropped: self.dropped,
            is_cached: self.is_cached,
            original: self.original,
            vote: self.vote,
            confidence: self.confidence,
            details: self.details,
            reply: self.reply,
        }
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
    /// The voters did not agree, and no model is named to decide.
    NoAgreement,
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
    /// What each voter said, if there was a vote.
    pub vote: Option<Box<Poll>>,
}

impl AskError {
    /// An error with no calls recorded.
    pub fn new(kind: AskErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            cause: None,
            reply: None,
            attempts: Vec::new(),
            vote: None,
        }
    }
}

impl fmt::Display for AskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for AskError {}
