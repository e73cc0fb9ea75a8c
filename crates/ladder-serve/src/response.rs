//! Replies in OpenAI's shape.

use std::time::{SystemTime, UNIX_EPOCH};

use axum::{
    http::{HeaderMap, HeaderName, HeaderValue, header},
    response::{IntoResponse, Response},
};
use ladder::{
    Answer, Json,
    llm_core::{
        Attempt, Certainty, ChatReply, Fields, FinishReason, Outcome, Rung, ToolCallDelta, Usage,
    },
};
use serde::Serialize;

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
    /// The reply that `write` makes of an answer's value.
    pub fn answered<T>(answer: Answer<T>, write: impl FnOnce(T) -> ChatReply) -> Self {
        let mut reply = write(answer.value);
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

impl IntoResponse for Finished {
    fn into_response(self) -> Response {
        let reply = &self.reply;
        let message = Said {
            role: Some("assistant"),
            content: Some(reply.content.as_str())
                .filter(|content| !content.is_empty() || reply.tool_calls.is_empty()),
            reasoning: &reply.reasoning,
            reasoning_content: reasoning_content(reply, &reply.reasoning),
            reasoning_details: &reply.reasoning_details,
            tool_calls: reply
                .tool_calls
                .iter()
                .map(|call| Call { index: None, ..call.into() })
                .collect(),
        };
        let choice = Choice {
            index: 0,
            message: Some(message),
            delta: None,
            finish_reason: Some(finish_reason(reply.finish.as_ref())),
        };
        let envelope = Envelope::new("chat.completion", self.model());
        (self.headers(), json(&envelope.with(&[choice], Some(Tokens::of(&reply.attempts)))))
            .into_response()
    }
}

/// `reasoning`, if that is the name it came by. A client sends back what it got, and DeepSeek insists on it.
pub fn reasoning_content<'a>(reply: &ChatReply, reasoning: &'a str) -> Option<&'a str> {
    (reply.reasoning_field.as_deref() == Some("reasoning_content")).then_some(reasoning)
}

pub fn json(body: &impl Serialize) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], serde_json::to_vec(body).unwrap_or_default())
        .into_response()
}

/// One of the reasons that OpenAI's clients know. A reply that was stopped early never reads as `stop`.
pub fn finish_reason(finish: Option<&FinishReason>) -> &'static str {
    match finish {
        Some(FinishReason::ToolCalls) => "tool_calls",
        Some(FinishReason::ContentFilter) => "content_filter",
        Some(reason) if reason.is_cut() => "length",
        _ => "stop",
    }
}

/// The sum over all calls.
#[derive(Serialize)]
pub struct Tokens {
    prompt_tokens: u64,
    completion_tokens: u64,
    total_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<f64>,
}

impl Tokens {
    pub fn of(attempts: &[Attempt]) -> Self {
        let Usage { prompt_tokens, completion_tokens, cost, .. } = attempts.iter().sum();
        Self {
            prompt_tokens,
            completion_tokens,
            total_tokens: prompt_tokens.saturating_add(completion_tokens),
            cost,
        }
    }
}

/// What a completion, and each chunk of a stream, starts with.
#[derive(Serialize)]
pub struct Envelope {
    id: String,
    object: &'static str,
    created: u64,
    model: String,
}

#[derive(Serialize)]
pub struct Completion<'a> {
    #[serde(flatten)]
    envelope: &'a Envelope,
    choices: &'a [Choice<'a>],
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<Tokens>,
}

impl Envelope {
    pub fn new(object: &'static str, model: &str) -> Self {
        let created = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs());
        Self {
            id: format!("chatcmpl-{:032x}", fastrand::u128(..)),
            object,
            created,
            model: model.into(),
        }
    }

    pub fn with<'a>(&'a self, choices: &'a [Choice], usage: Option<Tokens>) -> Completion<'a> {
        Completion { envelope: self, choices, usage }
    }
}

#[derive(Serialize)]
pub struct Choice<'a> {
    index: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Said<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delta: Option<Said<'a>>,
    finish_reason: Option<&'static str>,
}

impl<'a> Choice<'a> {
    pub fn delta(delta: Said<'a>, finish_reason: Option<&'static str>) -> Self {
        Self { index: 0, message: None, delta: Some(delta), finish_reason }
    }
}

#[derive(Default, Serialize)]
pub struct Said<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<&'static str>,
    pub content: Option<&'a str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    pub reasoning: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_content: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub reasoning_details: &'a [Json],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<Call<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub struct Call<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    function: Function<'a>,
    #[serde(flatten)]
    extra: &'a Fields,
}

#[derive(Serialize)]
struct Function<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    arguments: &'a str,
}

impl<'a> From<&'a ToolCallDelta> for Call<'a> {
    fn from(call: &'a ToolCallDelta) -> Self {
        let function = Function { name: call.name.as_deref(), arguments: &call.arguments };
        Self {
            index: Some(call.index.unwrap_or(0)),
            id: call.id.as_deref(),
            function,
            extra: &call.extra,
        }
    }
}
