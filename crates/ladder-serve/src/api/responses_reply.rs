//! A reply in the form of OpenAI's Responses API.

use ladder::{
    Json,
    llm_core::{ChatReply, Fields, FinishReason, Stopped, json::View},
};

use super::{
    blocks::{Block, Codec, Kind},
    chat_reply::error_object,
    codec::{event, new_id, now},
    object::{Object, object},
    responses_tools::{ToolNames, custom_input},
};
use crate::{failure::Failure, finished::answering_usage, origin::seal};

/// How the ids of our items begin.
pub const MESSAGE_ID: &str = "msg_ladder";
pub const REASONING_ID: &str = "rs_ladder";
const NONE: [(); 0] = [];

pub struct Responses {
    id: String,
    created: u64,
    /// The fields of the request that a response repeats.
    echo: Fields,
    tools: ToolNames,
    sequence: u64,
}

/// What a kind of block is called: the start of its id, its events, and the field that holds its text.
struct Names {
    id: &'static str,
    events: &'static str,
    field: &'static str,
    /// The events for its one part, and the field for that part's index.
    part: Option<(&'static str, &'static str)>,
}

fn names(kind: &Kind) -> Names {
    let content = Some(("content_part", "content_index"));
    let summary = Some(("reasoning_summary_part", "summary_index"));
    match kind {
        Kind::Text => Names { id: MESSAGE_ID, events: "output_text", field: "text", part: content },
        Kind::Refusal => {
            Names { id: MESSAGE_ID, events: "refusal", field: "refusal", part: content }
        }
        Kind::Reasoning => Names {
            id: REASONING_ID,
            events: "reasoning_summary_text",
            field: "text",
            part: summary,
        },
        Kind::Call { .. } => Names {
            id: "fc_ladder",
            events: "function_call_arguments",
            field: "arguments",
            part: None,
        },
    }
}

/// The items of the lists that the upstream sent as `name`.
fn extras<'a>(reply: &'a ChatReply, name: &'a str) -> impl Iterator<Item = View<'a>> {
    let lists =
        reply.extras.iter().filter(move |extra| extra.name == name).map(|extra| extra.value.view());
    lists.filter_map(|list| list.get("content").unwrap_or(list).items()).flatten()
}

fn part(block: &Block, reply: &ChatReply) -> Json {
    // Chat completions have an annotation's fields under the name of its type.
    let flat = |annotation: View| {
        let kind = annotation.get("type")?.string()?;
        Some(Object::read(annotation.get(&kind)?.as_str(), "").ok()?.with("type", kind).json())
    };
    match block.kind {
        Kind::Reasoning => object! {"type": "summary_text", "text": &block.text},
        Kind::Refusal => object! {"type": "refusal", "refusal": &block.text},
        _ => object! {
            "type": "output_text",
            "text": &block.text,
            "annotations": extras(reply, "annotations").filter_map(flat).collect::<Vec<_>>(),
            "logprobs": extras(reply, "logprobs").collect::<Vec<_>>(),
        },
    }
}

/// None if the upstream did not say whether the model had finished.
fn status(reply: &ChatReply) -> Option<&'static str> {
    if reply.is_cut() {
        return Some("incomplete");
    }
    (Stopped::from(reply.finish.as_ref()) == Stopped::ByItself).then_some("completed")
}

impl Responses {
    pub fn new(echo: Fields, tools: ToolNames) -> Self {
        Self { id: new_id(""), created: now(), echo, tools, sequence: 0 }
    }

    fn is_custom(&self, block: &Block) -> bool {
        matches!(&block.kind, Kind::Call { name, .. } if self.tools.get(name).is_some_and(|tool| tool.is_custom))
    }

    fn item_id(&self, block: &Block) -> String {
        format!("{}{}_{}", names(&block.kind).id, self.id, block.index)
    }

    /// The item as it begins, or with `reply` as it ends.
    fn item(&self, block: &Block, reply: Option<&ChatReply>) -> Json {
        let id = self.item_id(block);
        let parts = Vec::from_iter(reply.map(|reply| part(block, reply)));
        let status = match reply {
            None => "in_progress",
            Some(reply) if reply.is_cut() => "incomplete",
            Some(_) => "completed",
        };
        match &block.kind {
            Kind::Reasoning => {
                object! {"type": "reasoning", "id": id, "summary": parts, "encrypted_content": reply.map(seal)}
            }
            Kind::Text | Kind::Refusal => {
                object! {"type": "message", "id": id, "role": "assistant", "status": status, "content": parts}
            }
            Kind::Call { id: call, name } => {
                let tool = self.tools.get(name);
                let item = Object::default()
                    .with("id", id)
                    .with("call_id", call)
                    .with("status", status)
                    .with("name", tool.map_or(name, |tool| &tool.name))
                    .with_some("namespace", tool.and_then(|tool| tool.namespace.as_ref()));
                if self.is_custom(block) {
                    item.with("type", "custom_tool_call")
                        .with("input", custom_input(&block.text))
                        .json()
                } else {
                    item.with("type", "function_call").with("arguments", &block.text).json()
                }
            }
        }
    }

    fn response(&self, model: &str, status: Option<&str>) -> Object {
        let response = Object(self.echo.clone())
            .with("id", format!("resp_{}", self.id))
            .with("object", "response");
        let response =
            response.with("created_at", self.created).with("model", model).with("status", status);
        response
            .with("output", NONE)
            .with("store", false)
            .with("error", ())
            .with("incomplete_details", ())
    }

    fn finished(&self, model: &str, blocks: &[Block], reply: &ChatReply) -> Json {
        let used = answering_usage(reply);
        let usage = object! {
            "input_tokens": used.prompt_tokens,
            "output_tokens": used.completion_tokens,
            "total_tokens": used.prompt_tokens.saturating_add(used.completion_tokens),
            "input_tokens_details": object! {"cached_tokens": used.cached_tokens.unwrap_or(0), "cache_write_tokens": 0},
            "output_tokens_details": object! {"reasoning_tokens": used.reasoning_tokens.unwrap_or(0)},
        };
        let reason = if reply.finish == Some(FinishReason::ContentFilter) {
            "content_filter"
        } else {
            "max_output_tokens"
        };
        let output: Vec<_> = blocks.iter().map(|block| self.item(block, Some(reply))).collect();
        let response =
            self.response(model, status(reply)).with("output", output).with("usage", usage);
        response
            .with("incomplete_details", reply.is_cut().then(|| object! {"reason": reason}))
            .json()
    }

    fn event(&mut self, name: &str, fields: Object) -> String {
        self.sequence += 1;
        event(
            Some(name),
            &fields.with("type", name).with("sequence_number", self.sequence - 1).json(),
        )
    }

    fn about_response(&mut self, name: &str, response: &Json) -> String {
        self.event(&format!("response.{name}"), Object::default().with("response", response))
    }

    fn about_item(&mut self, step: &str, block: &Block, reply: Option<&ChatReply>) -> String {
        let fields = Object::default()
            .with("output_index", block.index)
            .with("item", self.item(block, reply));
        self.event(&format!("response.output_item.{step}"), fields)
    }

    /// The fields that say where in the response a block's text is.
    fn address(&self, block: &Block) -> Object {
        let fields = Object::default()
            .with("item_id", self.item_id(block))
            .with("output_index", block.index);
        match names(&block.kind).part {
            Some((_, index)) => fields.with(index, 0),
            None => fields,
        }
    }

    fn about_part(&mut self, step: &str, block: &Block, reply: &ChatReply) -> String {
        let Some((events, _)) = names(&block.kind).part else { return String::new() };
        self.event(
            &format!("response.{events}.{step}"),
            self.address(block).with("part", part(block, reply)),
        )
    }

    fn about_text(&mut self, step: &str, block: &Block, field: &str, text: &str) -> String {
        let fields = self
            .address(block)
            .with(field, text)
            .with_some("logprobs", (block.kind == Kind::Text).then_some(NONE));
        let events = if self.is_custom(block) {
            "custom_tool_call_input"
        } else {
            names(&block.kind).events
        };
        self.event(&format!("response.{events}.{step}"), fields)
    }
}

impl Codec for Responses {
    fn shows_reasoning(&self) -> bool {
        true
    }

    fn whole(&self, model: &str, blocks: &[Block], reply: &ChatReply) -> String {
        self.finished(model, blocks, reply).to_string()
    }

    fn start(&mut self, model: &str) -> String {
        let response = self.response(model, Some("in_progress")).json();
        self.about_response("created", &response) + &self.about_response("in_progress", &response)
    }

    fn open(&mut self, block: &Block) -> String {
        self.about_item("added", block, None)
            + &self.about_part("added", block, &ChatReply::default())
    }

    fn fill(&mut self, block: &Block, more: &str) -> String {
        // A custom tool's text is inside JSON, and is sent once that is whole.
        if self.is_custom(block) {
            String::new()
        } else {
            self.about_text("delta", block, "delta", more)
        }
    }

    fn close(&mut self, block: &Block, reply: &ChatReply) -> String {
        let text = if self.is_custom(block) {
            let input = custom_input(&block.text);
            self.about_text("delta", block, "delta", &input)
                + &self.about_text("done", block, "input", &input)
        } else {
            self.about_text("done", block, names(&block.kind).field, &block.text)
        };
        text + &self.about_part("done", block, reply) + &self.about_item("done", block, Some(reply))
    }

    fn end(&mut self, model: &str, blocks: &[Block], reply: &ChatReply) -> String {
        self.about_response(
            status(reply).unwrap_or("completed"),
            &self.finished(model, blocks, reply),
        )
    }

    // A client that times its events never sees a comment.
    fn keep_alive(&mut self, model: &str) -> String {
        self.about_response("in_progress", &self.response(model, Some("in_progress")).json())
    }

    fn fail(&mut self, model: &str, failure: &Failure) -> String {
        // The Python client raises only if the event also has the error as an object.
        let flat = Object::default()
            .with("message", &failure.message)
            .with("code", &failure.code)
            .with("param", ());
        let response = self
            .response(model, Some("failed"))
            .with("error", object! {"code": "server_error", "message": &failure.message});
        self.event("error", flat.with("error", error_object(failure)))
            + &self.about_response("failed", &response.json())
    }
}
