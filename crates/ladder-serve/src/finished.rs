//! A reply that can be sent, in no API's form yet.

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use ladder::{
    Answer, Json,
    llm_core::{
        Attempt, Certainty, ChatEvent, ChatReply, Extra, FinishReason, Level, Outcome, Rung,
    },
};

/// The name of the message's field for a refusal.
pub const REFUSAL: &str = "refusal";

/// A reply on its way out.
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation for each token")]
pub enum Progress {
    /// A piece that will not be taken back.
    Piece(ChatEvent),
    /// All that has not been sent as pieces.
    Done(Box<Finished>),
}

pub const CALLS: HeaderName = HeaderName::from_static("x-ladder-calls");
pub const RUNG: HeaderName = HeaderName::from_static("x-ladder-rung");
pub const PROVIDER: HeaderName = HeaderName::from_static("x-ladder-provider");
const CERTAINTY: HeaderName = HeaderName::from_static("x-ladder-certainty");
const MODEL: HeaderName = HeaderName::from_static("x-ladder-model");

/// A reply that can be sent, with every call behind it, and the highest rung that was climbed.
pub struct Finished {
    pub reply: ChatReply,
    pub rung: Rung,
    /// None for plain chat, which is not judged.
    pub certainty: Option<Certainty>,
}

impl From<ChatReply> for Finished {
    fn from(reply: ChatReply) -> Self {
        Self {
            rung: reply
                .attempts
                .iter()
                .filter(|attempt| attempt.outcome != Outcome::Cancelled)
                .map(|attempt| attempt.rung)
                .max()
                .unwrap_or(Rung::StrictParse),
            certainty: None,
            reply,
        }
    }
}

impl Finished {
    pub fn refused(words: &str, attempts: Vec<Attempt>) -> Self {
        let mut reply = ChatReply::text("");
        reply
            .extras
            .extend(Json::encode(words).map(|words| Extra::new(Level::Message, REFUSAL, words)));
        reply.model = attempts.last().map(|attempt| attempt.model.clone());
        reply.attempts = attempts;
        reply.into()
    }

    /// The model's reply, after `write` has put the answer's value in the place of its text and calls.
    pub fn answered<T>(answer: Answer<T>, write: impl FnOnce(&mut ChatReply, T)) -> Self {
        let mut reply = answer.reply.map(|reply| *reply).unwrap_or_default();
        reply.content.clear();
        reply.tool_calls.clear();
        reply.finish = Some(FinishReason::Stop);
        write(&mut reply, answer.value);
        reply.model = Some(answer.model);
        reply.attempts = answer.attempts;
        Self { reply, rung: answer.rung, certainty: Some(answer.certainty) }
    }

    pub fn model(&self) -> &str {
        self.reply
            .model
            .as_deref()
            .or(self.source().map(|attempt| attempt.model.as_str()))
            .unwrap_or_default()
    }

    /// The call that the reply came from.
    fn source(&self) -> Option<&Attempt> {
        let is_source = |attempt: &&Attempt| {
            !matches!(attempt.outcome, Outcome::Cancelled | Outcome::Failed)
                && attempt.rung != Rung::RepairModel
        };
        self.reply.attempts.iter().rfind(is_source)
    }

    pub fn headers(&self) -> HeaderMap {
        let model: String = self
            .model()
            .chars()
            .take(200)
            .map(|c| if c.is_ascii_graphic() { c } else { '?' })
            .collect();
        let values = [
            (RUNG, self.rung.to_string()),
            (MODEL, model),
            (CALLS, self.reply.attempts.len().to_string()),
        ];
        let certainty = self.certainty.map(|certainty| format!("{certainty:?}").to_lowercase());
        values
            .into_iter()
            .chain(certainty.map(|certainty| (CERTAINTY, certainty)))
            .chain(self.source().and_then(|attempt| Some((PROVIDER, attempt.provider.clone()?))))
            .filter_map(|(name, value)| Some((name, HeaderValue::try_from(value).ok()?)))
            .collect()
    }
}
