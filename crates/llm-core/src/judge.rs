//! What a caller tells the climb: whether a reply is usable, and if not, what may help.

use std::sync::Arc;

use crate::{
    Answer, AskError, BoxFuture, BoxStream, ChatEvent, ChatReply, ChatRequest, Repaired, Schema,
};

/// Knows what a good reply is, and nothing of retries. A router's climb knows the rest.
pub trait Judge: Send + Sync {
    /// What a usable reply gives.
    type Output: Send;

    /// What `reply` gives, with the changes that this took; or why it cannot be used.
    fn judge<'a>(
        &'a self,
        reply: &'a ChatReply,
    ) -> BoxFuture<'a, Result<Repaired<Self::Output>, Flaw>>;

    /// Adds to `request` what a model needs to satisfy this judge, such as its tools. By default, nothing.
    fn prepare(&self, _request: &mut ChatRequest) {}

    /// `request`, rewritten for a server that refuses tools. By default there is no such form.
    fn without_tools(&self, _request: &ChatRequest) -> Option<ChatRequest> {
        None
    }
}

/// Asks until a judge accepts a reply, which gives a `T`. It knows models, budget and remedies.
pub trait Climber<T>: Send + Sync {
    /// Each reply to `request` as it arrives, and last the first one that `judge` accepts, or an error.
    fn climb_stream<'a>(
        &'a self,
        request: &'a ChatRequest,
        judge: &'a dyn Judge<Output = T>,
    ) -> BoxStream<'a, Result<ClimbEvent<T>, AskError>>;
}

/// Why a reply cannot be used.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Flaw {
    /// What is wrong, for both the model and the user to read.
    pub problem: String,
    /// The cheapest step that may mend it.
    pub remedy: Remedy,
}

impl Flaw {
    /// A flaw that `remedy` may mend.
    pub fn new(problem: impl Into<String>, remedy: Remedy) -> Self {
        Self { problem: problem.into(), remedy }
    }

    /// The flaw of a reply that breaks off.
    pub fn cut(reply: &ChatReply) -> Self {
        let problem = match &reply.finish {
            Some(crate::FinishReason::Length) => "it was cut off at the token limit",
            _ if reply.is_cut() => "the server cut it off",
            _ => "it stops before its end",
        };
        Self::new(problem, Remedy::Finish)
    }
}

/// A step against a flaw. When it does not help, the climb takes the next dearer one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Remedy {
    /// The answer may be in the reply: have the repair model restate it, for this schema if any.
    Restate(Option<Arc<dyn Schema>>),
    /// The reply broke off: ask again, with more tokens if they ran out.
    Finish,
    /// Ask again, saying what was wrong.
    AskAgain,
    /// Leave this model for the next.
    NextModel,
    /// No model can help.
    GiveUp,
}

/// Progress on a streamed climb.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClimbEvent<T> {
    /// A piece of a reply that has not been judged yet. [`ChatEvent::Restart`] takes the reply back.
    Reply(ChatEvent),
    /// The result, which ends the stream.
    Answer(Answer<T>),
}
