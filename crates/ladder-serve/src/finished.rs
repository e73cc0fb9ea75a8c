//! A reply that can be sent, in no API's form yet.

use axum::http::{HeaderMap, HeaderName, HeaderValue};
use ladder::{
    Answer, Json,
    llm_core::{
        Attempt, Certainty, ChatEvent, ChatReply, Extra, FinishReason, Level, Outcome, Rung, Usage,
    },
};

/// The name of the message's field for a refusal.
pub const REFUSAL: &str = "refusal";

/// The outcome where a stage's voters were not asked.
pub const NOT_COMPARED: &str = "not_compared";

/// A reply on its way out.
pub enum Progress {
    /// A piece that will not be taken back.
    Piece(ChatEvent),
    /// All that has not been sent as pieces.
    Done(Box<Finished>),
}

pub const CALLS: HeaderName = HeaderName::from_static("x-ladder-calls");
pub const RUNG: HeaderName = HeaderName::from_static("x-ladder-rung");
pub const PROVIDER: HeaderName = HeaderName::from_static("x-ladder-provider");
pub const VOTE: HeaderName = HeaderName::from_static("x-ladder-vote");
const CONFIDENCE: HeaderName = HeaderName::from_static("x-ladder-confidence");
const CERTAINTY: HeaderName = HeaderName::from_static("x-ladder-certainty");
const PROMPT_TOKENS: HeaderName = HeaderName::from_static("x-ladder-prompt-tokens");
const COMPLETION_TOKENS: HeaderName = HeaderName::from_static("x-ladder-completion-tokens");
const COST: HeaderName = HeaderName::from_static("x-ladder-cost");
const MODEL: HeaderName = HeaderName::from_static("x-ladder-model");

/// A reply that can be sent, with every call behind it, and the highest rung that was climbed.
pub struct Finished {
    pub reply: ChatReply,
    pub rung: Rung,
    /// None for plain chat, which is not judged.
    pub certainty: Option<Certainty>,
    /// How a stage that votes came to it.
    pub vote: Option<String>,
    confidence: Option<f64>,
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
            vote: None,
            confidence: None,
            reply,
        }
    }
}

impl Finished {
    pub fn refused(words: &str, attempts: Vec<Attempt>) -> Self {
        let mut reply = ChatReply::finished("");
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
        Self {
            reply,
            rung: answer.rung,
            certainty: Some(answer.certainty),
            vote: answer.vote.map(|poll| {
                if poll.candidates.is_empty() {
                    NOT_COMPARED.to_owned()
                } else {
                    poll.outcome.to_string()
                }
            }),
            confidence: answer.confidence,
        }
    }

    pub fn model(&self) -> &str {
        self.reply
            .model
            .as_deref()
            .or(source(&self.reply).map(|attempt| attempt.model.as_str()))
            .unwrap_or_default()
    }

    /// The headers whose values are known only at the end.
    pub fn totals(&self) -> HeaderMap {
        let mut headers = spent(&self.reply.attempts);
        if let Some(outcome) = &self.vote {
            headers.insert(VOTE, header_value(outcome));
        }
        if let Some(share) = self.confidence {
            headers.insert(CONFIDENCE, header_value(&share.to_string()));
        }
        headers
    }

    pub fn headers(&self) -> HeaderMap {
        let mut headers = self.totals();
        headers.insert(RUNG, header_value(&self.rung.to_string()));
        headers.insert(MODEL, header_value(self.model()));
        if let Some(certainty) = self.certainty {
            headers.insert(CERTAINTY, header_value(&format!("{certainty:?}").to_lowercase()));
        }
        if let Some(provider) = source(&self.reply).and_then(|attempt| attempt.provider.as_ref()) {
            headers.insert(PROVIDER, header_value(provider));
        }
        headers
    }
}

/// The call that `reply` came from.
fn source(reply: &ChatReply) -> Option<&Attempt> {
    let mut answers = reply.attempts.iter().filter(|attempt| attempt.rung != Rung::RepairModel);
    let accepted = answers.clone().rfind(|attempt| attempt.outcome == Outcome::Ok);
    accepted.or_else(|| {
        answers.rfind(|attempt| !matches!(attempt.outcome, Outcome::Cancelled | Outcome::Failed))
    })
}

/// The usage of that call alone, since agents take it for the size of their history.
pub fn answering_usage(reply: &ChatReply) -> Usage {
    source(reply).or(reply.attempts.last()).map(|attempt| attempt.usage).unwrap_or_default()
}

/// The headers that tell what all of `attempts` took.
pub fn spent(attempts: &[Attempt]) -> HeaderMap {
    let sum: Usage = attempts.iter().sum();
    let mut headers = HeaderMap::with_capacity(12);
    headers.insert(CALLS, attempts.len().into());
    // Of a stream that has only begun, nothing is known yet.
    if attempts.iter().all(|attempt| attempt.outcome != Outcome::Pending) {
        headers.insert(PROMPT_TOKENS, sum.prompt_tokens.into());
        headers.insert(COMPLETION_TOKENS, sum.completion_tokens.into());
        if let Some(cost) = sum.cost {
            headers.insert(COST, header_value(&cost.to_string()));
        }
    }
    headers
}

/// As much of `text` as a header can hold.
pub fn header_value(text: &str) -> HeaderValue {
    let shown = |c: char| if c == ' ' || c.is_ascii_graphic() { c } else { '?' };
    let text: String = text.chars().take(400).map(shown).collect();
    HeaderValue::try_from(text).unwrap_or(HeaderValue::from_static("?"))
}
