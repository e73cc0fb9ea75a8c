//! A reply as a chat completion.

use ladder::{
    Json,
    llm_core::{ChatEvent, ChatReply, Extra, FinishReason, Level, ToolCallDelta, Usage},
};

use super::{
    codec::{Encoder, event, new_id, now},
    object::{Object, object},
};
use crate::{
    failure::Failure,
    finished::{Finished, answering_usage},
};

pub struct Completion {
    id: String,
    created: u64,
    model: String,
    /// Whether a stream's usage goes in a last chunk of its own, which not every client expects.
    wants_usage: bool,
    /// What goes into the next chunk.
    extras: Vec<Extra>,
}

impl Completion {
    pub fn new(wants_usage: bool) -> Self {
        Self {
            id: new_id("chatcmpl-"),
            created: now(),
            model: String::new(),
            wants_usage,
            extras: Vec::new(),
        }
    }

    fn with_extras(&self, object: Object, level: Level) -> Object {
        let extras = self.extras.iter().filter(|extra| extra.level == level);
        extras.fold(object, |object, extra| object.with(extra.name, &extra.value))
    }

    fn envelope(&self, kind: &str, choices: &[Json], usage: Option<Json>) -> Json {
        let object = Object::default()
            .with("id", &self.id)
            .with("object", kind)
            .with("created", self.created);
        let object =
            object.with("model", &self.model).with("choices", choices).with_some("usage", usage);
        self.with_extras(object, Level::Completion).json()
    }

    fn choice(&self, name: &str, message: Object, finish: Option<&str>) -> Json {
        let message = self.with_extras(message, Level::Message).json();
        let choice =
            Object::default().with("index", 0).with(name, message).with("finish_reason", finish);
        self.with_extras(choice, Level::Choice).json()
    }

    fn chunk(&mut self, delta: Object, finish: Option<&str>, usage: Option<Json>) -> String {
        let chunk =
            self.envelope("chat.completion.chunk", &[self.choice("delta", delta, finish)], usage);
        // Clients read what is about the whole completion from whichever chunk they like.
        self.extras.retain(|extra| extra.level == Level::Completion);
        event(None, &chunk)
    }
}

impl Encoder for Completion {
    fn whole(&mut self, finished: &Finished) -> String {
        let reply = &finished.reply;
        finished.model().clone_into(&mut self.model);
        self.extras.clone_from(&reply.extras);
        let has_more = !reply.tool_calls.is_empty()
            || reply.extras.iter().any(|extra| extra.name == crate::finished::REFUSAL);
        let calls: Vec<_> = reply.tool_calls.iter().map(|delta| call(delta, None)).collect();
        let message = reasoning(reply, &reply.reasoning)
            .with("role", "assistant")
            .with("content", (!reply.content.is_empty() || !has_more).then_some(&reply.content))
            .with_some(
                "reasoning_details",
                Some(&reply.reasoning_details).filter(|details| !details.is_empty()),
            )
            .with_some("tool_calls", Some(calls).filter(|calls| !calls.is_empty()));
        let choice = self.choice("message", message, finish_reason(reply));
        self.envelope("chat.completion", &[choice], Some(usage(answering_usage(reply)))).to_string()
    }

    fn start(&mut self, model: &str) -> String {
        model.clone_into(&mut self.model);
        self.chunk(Object::default().with("role", "assistant").with("content", ""), None, None)
    }

    fn push(&mut self, event: &ChatEvent, reply: &ChatReply) -> String {
        let delta = Object::default().with("content", ());
        let delta = match event {
            ChatEvent::Text(text) => delta.with("content", text),
            ChatEvent::Reasoning(text) => reasoning(reply, text).with("content", ()),
            ChatEvent::ReasoningDetail(detail) => delta.with("reasoning_details", [detail]),
            ChatEvent::ToolCall(part) => {
                delta.with("tool_calls", [call(part, Some(part.index.unwrap_or(0)))])
            }
            ChatEvent::Extra(extra) => {
                let is_taken = extra.level != Level::Completion
                    && self.extras.iter().any(|held| held.name == extra.name);
                let earlier = if is_taken { self.chunk(delta, None, None) } else { String::new() };
                self.extras.retain(|held| held.name != extra.name);
                self.extras.push(extra.clone());
                return earlier;
            }
            _ => return String::new(),
        };
        self.chunk(delta, None, None)
    }

    fn end(&mut self, reply: &ChatReply) -> String {
        let usage = Some(usage(answering_usage(reply)));
        let (inline, apart) = if self.wants_usage { (None, usage) } else { (usage, None) };
        let mut text =
            self.chunk(Object::default().with("content", ()), finish_reason(reply), inline);
        text.extend(
            apart.map(|usage| {
                event(None, &self.envelope("chat.completion.chunk", &[], Some(usage)))
            }),
        );
        text + "data: [DONE]\n\n"
    }

    fn fail(&mut self, failure: &Failure) -> String {
        event(None, &error(failure))
    }

    fn keep_alive(&mut self) -> String {
        ": keep-alive\n\n".into()
    }
}

/// `text` as `reasoning`, and also under the name that it came by: a client sends back what it got,
/// and DeepSeek insists on its own.
fn reasoning(reply: &ChatReply, text: &str) -> Object {
    let object =
        Object::default().with_some("reasoning", Some(text).filter(|text| !text.is_empty()));
    match &reply.reasoning_field {
        Some(name) => object.with(name, text),
        None => object,
    }
}

fn call(call: &ToolCallDelta, index: Option<u32>) -> Json {
    let function =
        Object::default().with_some("name", call.name.as_ref()).with("arguments", &call.arguments);
    let object =
        Object(call.extra.clone()).with("type", "function").with("function", function.json());
    object.with_some("index", index).with_some("id", call.id.as_ref()).json()
}

/// A reply that was stopped early, or for no given reason, never reads as `stop`.
fn finish_reason(reply: &ChatReply) -> Option<&str> {
    Some(match reply.finish.as_ref()? {
        FinishReason::ToolCalls => "tool_calls",
        FinishReason::ContentFilter => "content_filter",
        reason if reason.is_cut() => "length",
        FinishReason::Other(word) => word,
        _ => "stop",
    })
}

fn usage(used: Usage) -> Json {
    Object::default()
        .with("prompt_tokens", used.prompt_tokens)
        .with("completion_tokens", used.completion_tokens)
        .with("total_tokens", used.prompt_tokens.saturating_add(used.completion_tokens))
        .with_some(
            "prompt_tokens_details",
            used.cached_tokens.map(|count| object! {"cached_tokens": count}),
        )
        .with_some(
            "completion_tokens_details",
            used.reasoning_tokens.map(|count| object! {"reasoning_tokens": count}),
        )
        .with_some("cost", used.cost)
        .json()
}

/// The error object of both of OpenAI's APIs.
pub fn error_object(failure: &Failure) -> Json {
    let kind = match failure.status.as_u16() {
        401 => "authentication_error",
        403 => "permission_error",
        429 => "rate_limit_error",
        500.. => "server_error",
        _ => "invalid_request_error",
    };
    object! {"message": &failure.message, "type": kind, "param": (), "code": &failure.code}
}

pub fn error(failure: &Failure) -> Json {
    let usage = (!failure.attempts.is_empty()).then(|| usage(failure.attempts.iter().sum()));
    Object::default().with("error", error_object(failure)).with_some("usage", usage).json()
}
