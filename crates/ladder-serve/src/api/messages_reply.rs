//! A reply in the form of Anthropic's Messages API.

use ladder::{
    Json,
    llm_core::{ChatReply, FinishReason, Stopped},
};

use super::{
    blocks::{Block, Codec, Kind},
    codec::{event, new_id},
    object::{Object, object},
};
use crate::{failure::Failure, finished::answering_usage, origin::seal};

pub struct Messages {
    id: String,
    shows_reasoning: bool,
    stop_sequences: Vec<String>,
}

impl Messages {
    pub fn new(shows_reasoning: bool, stop_sequences: Vec<String>) -> Self {
        Self { id: new_id("msg_"), shows_reasoning, stop_sequences }
    }

    /// The one that ended the reply, if the upstream says so.
    fn stop_sequence(&self, reply: &ChatReply) -> Option<String> {
        let said = reply.extras.iter().rfind(|extra| extra.name == "stop_reason")?;
        said.value.view().string().filter(|said| self.stop_sequences.contains(said))
    }

    fn stop_reason(&self, blocks: &[Block], reply: &ChatReply) -> Option<&'static str> {
        Some(match blocks.last().map(|block| &block.kind) {
            Some(Kind::Refusal) => "refusal",
            _ if reply.finish == Some(FinishReason::ContentFilter) => "refusal",
            _ if reply.is_cut() => "max_tokens",
            Some(Kind::Call { .. }) => "tool_use",
            _ if self.stop_sequence(reply).is_some() => "stop_sequence",
            _ if Stopped::from(reply.finish.as_ref()) == Stopped::ByItself => "end_turn",
            _ => return None,
        })
    }

    fn message(
        &self,
        model: &str,
        content: &[Json],
        stop_reason: Option<&str>,
        reply: &ChatReply,
    ) -> Json {
        object! {
            "id": &self.id,
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": content,
            "stop_reason": stop_reason,
            "stop_sequence": self.stop_sequence(reply),
            "usage": usage(reply),
        }
    }
}

fn content(block: &Block, signature: &str) -> Json {
    match &block.kind {
        Kind::Reasoning => {
            object! {"type": "thinking", "thinking": &block.text, "signature": signature}
        }
        Kind::Text | Kind::Refusal => object! {"type": "text", "text": &block.text},
        Kind::Call { id, name } => {
            let input = Json::new(block.text.as_str()).unwrap_or_else(|_| object! {});
            object! {"type": "tool_use", "id": id, "name": name, "input": input}
        }
    }
}

/// Here the tokens from a cache are not among the input's.
fn usage(reply: &ChatReply) -> Json {
    let used = answering_usage(reply);
    let fresh = used.prompt_tokens.saturating_sub(used.cached_tokens.unwrap_or(0));
    let usage =
        Object::default().with("input_tokens", fresh).with("output_tokens", used.completion_tokens);
    usage.with_some("cache_read_input_tokens", used.cached_tokens).json()
}

fn named(name: &str, fields: Object) -> String {
    event(Some(name), &fields.with("type", name).json())
}

fn about(block: &Block) -> Object {
    Object::default().with("index", block.index)
}

fn delta(block: &Block, kind: &str, field: &str, text: &str) -> String {
    let delta = Object::default().with("type", kind).with(field, text);
    named("content_block_delta", about(block).with("delta", delta.json()))
}

impl Codec for Messages {
    fn shows_reasoning(&self) -> bool {
        self.shows_reasoning
    }

    fn whole(&self, model: &str, blocks: &[Block], reply: &ChatReply) -> String {
        let signature = seal(reply);
        let content: Vec<_> = blocks.iter().map(|block| content(block, &signature)).collect();
        self.message(model, &content, self.stop_reason(blocks, reply), reply).to_string()
    }

    fn start(&mut self, model: &str) -> String {
        named(
            "message_start",
            Object::default()
                .with("message", self.message(model, &[], None, &ChatReply::default())),
        )
    }

    fn open(&mut self, block: &Block) -> String {
        named("content_block_start", about(block).with("content_block", content(block, "")))
    }

    fn fill(&mut self, block: &Block, more: &str) -> String {
        match block.kind {
            Kind::Reasoning => delta(block, "thinking_delta", "thinking", more),
            Kind::Text | Kind::Refusal => delta(block, "text_delta", "text", more),
            Kind::Call { .. } => delta(block, "input_json_delta", "partial_json", more),
        }
    }

    fn close(&mut self, block: &Block, reply: &ChatReply) -> String {
        let signature = (block.kind == Kind::Reasoning)
            .then(|| delta(block, "signature_delta", "signature", &seal(reply)));
        signature.unwrap_or_default() + &named("content_block_stop", about(block))
    }

    fn end(&mut self, _: &str, blocks: &[Block], reply: &ChatReply) -> String {
        let ending = object! {"stop_reason": self.stop_reason(blocks, reply), "stop_sequence": self.stop_sequence(reply)};
        named("message_delta", Object::default().with("delta", ending).with("usage", usage(reply)))
            + &named("message_stop", Object::default())
    }

    fn fail(&mut self, _: &str, failure: &Failure) -> String {
        event(Some("error"), &error(failure))
    }

    fn keep_alive(&mut self, _: &str) -> String {
        named("ping", Object::default())
    }
}

pub fn error(failure: &Failure) -> Json {
    let kind = match failure.status.as_u16() {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        504 => "timeout_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    // This API has no codes, and its clients know this failure by these words.
    let lead = if failure.code == "context_length_exceeded" { "prompt is too long: " } else { "" };
    object! {"type": "error", "error": object! {"type": kind, "message": format!("{lead}{}", failure.message)}}
}
