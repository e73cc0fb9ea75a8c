//! The body of a request.

use std::borrow::Cow;

use llm_core::{
    Category, ChatError, ChatRequest, Content, Fields, Json, Message, ResponseFormat, Role, Scope,
    Tool, json::View,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::pattern;

#[derive(Serialize)]
struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    messages: Vec<WireMessage<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Offered<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parallel_tool_calls: Option<bool>,
    // Ollama ignores the newer `max_completion_tokens`.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_p: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<i64>,
    // vLLM refuses `stream_options` unless `stream` is set.
    #[serde(flatten)]
    streaming: Option<Streaming>,
    #[serde(flatten)]
    extra: &'a Fields,
}

#[derive(Serialize)]
struct Streaming {
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonObject,
    JsonSchema { json_schema: NamedSchema<'a> },
}

#[derive(Serialize)]
struct NamedSchema<'a> {
    name: &'static str,
    strict: bool,
    schema: Cow<'a, Json>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Offered<'a> {
    Function {
        function: Declaration<'a>,
        #[serde(flatten)]
        extra: &'a Fields,
    },
    #[serde(untagged)]
    Hosted(&'a Json),
}

#[derive(Serialize)]
struct Declaration<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: &'a str,
    parameters: &'a Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    strict: Option<bool>,
}

#[derive(Serialize)]
struct WireMessage<'a> {
    role: Role,
    content: &'a Content,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Call<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
    #[serde(flatten)]
    extra: &'a Fields,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Invocation<'a>,
    #[serde(flatten)]
    extra: &'a Fields,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: &'a str,
}

pub fn body(request: &ChatRequest, streamed: bool) -> Result<Vec<u8>, ChatError> {
    let response_format = match &request.format {
        ResponseFormat::JsonObject => Some(Format::JsonObject),
        ResponseFormat::JsonSchema(schema) => {
            let strict = can_be_strict(schema);
            let json_schema =
                NamedSchema { name: "answer", strict, schema: pattern::portable(schema) };
            Some(Format::JsonSchema { json_schema })
        }
        _ => None,
    };

    let (max_tokens, max_completion_tokens) = if request.uses_max_completion_tokens {
        (None, request.max_tokens)
    } else {
        (request.max_tokens, None)
    };
    let body = Body {
        model: request.model.as_deref(),
        messages: request.messages.iter().map(turn).collect(),
        response_format,
        tools: tools(request),
        tool_choice: tool_choice(request),
        parallel_tool_calls: (request.has_tools() && request.tool_choice.is_single)
            .then_some(false),
        max_tokens,
        max_completion_tokens,
        temperature: request.temperature,
        top_p: request.top_p,
        seed: request.seed,
        streaming: streamed.then_some(Streaming {
            stream: true,
            stream_options: (!request.without_stream_usage)
                .then_some(StreamOptions { include_usage: true }),
        }),
        extra: &request.extra,
    };
    let mut bytes = Vec::with_capacity(2048);
    serde_json::to_writer(&mut bytes, &body).map_err(|error| {
        ChatError::new(
            Category::Permanent,
            Scope::Request,
            format!("the request cannot be written as JSON: {error}"),
        )
    })?;
    Ok(bytes)
}

fn tools(request: &ChatRequest) -> Vec<Offered<'_>> {
    let choice = &request.tool_choice;
    // Few servers know `allowed_tools`, and all know a shorter list.
    let lists_all = choice.forbids_calls() || choice.forced().is_some();
    let listed = request.tools.iter().filter(|tool| lists_all || choice.allows(&tool.name));
    listed.map(function).chain(request.hosted_tools.iter().map(Offered::Hosted)).collect()
}

fn function(tool: &Tool) -> Offered<'_> {
    let Tool { name, description, parameters, strict, extra, .. } = tool;
    Offered::Function {
        function: Declaration { name, description, parameters, strict: *strict },
        extra,
    }
}

/// Nothing is sent for `auto`, which is every server's default.
fn tool_choice(request: &ChatRequest) -> Option<Value> {
    let choice = &request.tool_choice;
    if !request.has_tools() {
        None
    } else if choice.forbids_calls() {
        Some(json!("none"))
    } else if let Some(name) = choice.forced() {
        Some(json!({"type": "function", "function": {"name": name}}))
    } else {
        choice.is_required.then(|| json!("required"))
    }
}

fn turn(message: &Message) -> WireMessage<'_> {
    let calls = message.tool_calls.iter().map(|call| Call {
        id: &call.id,
        function: Invocation { name: &call.name, arguments: call.arguments.as_str() },
        extra: &call.extra,
    });
    WireMessage {
        role: message.role,
        content: &message.content,
        tool_calls: calls.collect(),
        tool_call_id: message.tool_call_id.as_deref(),
        extra: &message.extra,
    }
}

/// OpenAI refuses `strict` unless every object is closed and requires all of its properties.
fn can_be_strict(schema: &Json) -> bool {
    if !schema.as_str().contains("\"additionalProperties\"") {
        return false;
    }
    let mut unread = vec![schema.view()];
    while let Some(value) = unread.pop() {
        let members = value.members().unwrap_or_default();
        let field = |name: &str| {
            members
                .iter()
                .find(|(key, _)| key.as_str().trim_matches('"') == name)
                .map(|(_, value)| *value)
        };
        if let Some(properties) = field("properties").and_then(View::members) {
            let required = field("required").and_then(View::items).unwrap_or_default();
            if required.len() < properties.len()
                || field("additionalProperties").is_none_or(|others| others.as_str() != "false")
            {
                return false;
            }
        }
        unread.extend(
            members.iter().map(|(_, member)| *member).chain(value.items().unwrap_or_default()),
        );
    }
    true
}
