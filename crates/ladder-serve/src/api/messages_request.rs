//! Reading a request of Anthropic's Messages API.

use ladder::{
    Json,
    llm_core::{ChatRequest, Content, ResponseFormat, Role, ToolCall, text::excerpt},
};

use super::{
    blocks::Blocks,
    codec::{self, Incoming, function, take_limit},
    messages_reply::Messages,
    object::Object,
    parts::{Parts, Turns},
};

/// The fields that steer only Anthropic's own service.
const IGNORED: [&str; 6] =
    ["metadata", "cache_control", "context_management", "service_tier", "inference_geo", "speed"];
const BYTES_IN_A_TOKEN: usize = 4;
const TOKENS_IN_A_TURN: usize = 4;
const TOKENS_IN_AN_IMAGE: usize = 1500;

pub fn read(mut body: Object) -> Result<Incoming, String> {
    body.discard(&IGNORED);
    let mut turns = Turns::default();
    let system = blocks(&mut body, "system", &mut turns)?;
    if !system.is_empty() {
        turns.push(Role::System, system);
    }
    body.take_each("messages", |mut message| {
        let role = message.need("role", "user, assistant or system")?;
        let parts = blocks(&mut message, "content", &mut turns)?;
        if !parts.is_empty() {
            turns.push(role, parts);
        }
        Ok(())
    })?;
    let mut chat = ChatRequest::new(turns.finish());
    if chat.messages.iter().all(|message| message.role == Role::System) {
        return Err("`messages` must hold at least one message".into());
    }
    chat.max_tokens = take_limit(&mut body, "max_tokens")?;
    let mut format = body.take_object("output_config")?.take_object("format")?;
    format.0.append(&mut body.take_object("output_format")?.0);
    chat.format = codec::format(format.take("type", "a string")?, format)
        .map_err(|fault| format!("in `output_config.format`, {fault}"))?;
    let tools = tools(&mut body)?;
    let thinking: Option<String> = body.take_object("thinking")?.take("type", "a string")?;
    // A turn with calls must bring its reasoning back; in any other, a client expects the text first.
    let shows_reasoning = thinking.is_some_and(|kind| kind != "disabled") || !tools.0.is_empty();
    let stops: Option<Vec<String>> = body.take("stop_sequences", "a list of strings")?;
    chat.extra = tools.with_some("stop", stops.filter(|stops| !stops.is_empty())).0;
    Incoming::new(body, chat, Blocks::new(Messages::new(shows_reasoning)))
}

/// The text and the images among the blocks under `name`. Calls, results and reasoning go to `turns`.
fn blocks(holder: &mut Object, name: &str, turns: &mut Turns) -> Result<Parts, String> {
    let mut parts = Parts::default();
    holder.take_if_text(name).into_iter().for_each(|text| parts.text(text));
    holder.take_each(name, |mut block| {
        let is_result = name == "result";
        match block.need::<String>("type", "a string")?.as_str() {
            "text" => parts.text(block.need("text", "a string")?),
            "image" => parts.image(&url(block.take_object("source")?)?, None),
            "document" => {
                let mut source = block.take_object("source")?;
                match source.0.get("type").and_then(|kind| kind.view().string()).as_deref() {
                    Some("text") => parts.text(source.need("data", "a string")?),
                    _ => parts.file(None, &url(source)?),
                }
            }
            "tool_use" if !is_result => {
                let id: String = block.need("id", "a string")?;
                let call = ToolCall::new(
                    id,
                    block.need::<String>("name", "a string")?,
                    block.need("input", "an object")?,
                );
                turns.assistant().tool_calls.push(call);
            }
            "tool_result" if !is_result => {
                let mut holder = Object::default().with_some("result", block.0.remove("content"));
                let mut result = blocks(&mut holder, "result", turns)?;
                if block.take("is_error", "true or false")? == Some(true) {
                    result.text("(The call failed.)".into());
                }
                turns.result(block.need("tool_use_id", "a string")?, result);
            }
            "thinking" => turns.unseal(block.take("signature", "a string")?),
            "redacted_thinking" => {}
            other => {
                return Err(format!(
                    "blocks of type {} are not supported; send text, images or documents",
                    excerpt(other, 60)
                ));
            }
        }
        Ok(())
    })?;
    Ok(parts)
}

fn url(mut source: Object) -> Result<String, String> {
    let mut field = |name| source.need::<String>(name, "a string");
    match field("type")?.as_str() {
        "base64" => Ok(format!("data:{};base64,{}", field("media_type")?, field("data")?)),
        "url" => field("url"),
        _ => Err("a stored file cannot be looked up; send its `source` as base64 or a url".into()),
    }
}

/// The fields about tools, as chat completions have them. With none that may be called, there are none.
fn tools(body: &mut Object) -> Result<Object, String> {
    let mut tools = Vec::new();
    body.take_each("tools", |mut tool| {
        if let Some(kind) = tool.take::<String>("type", "a string")?.filter(|kind| kind != "custom") {
            return Err(format!("tools of type {} are Anthropic's own; turn it off, or send it with an `input_schema`", excerpt(&kind, 60)));
        }
        let schema: Json = tool.need("input_schema", "a JSON Schema")?;
        tool.0.retain(|name, _| matches!(name.as_str(), "name" | "description" | "strict"));
        tools.push(function(&tool.with("parameters", schema)));
        Ok(())
    })?;
    let mut choice = body.take_object("tool_choice")?;
    let is_single = choice.take("disable_parallel_tool_use", "true or false")? == Some(true);
    let fields = Object::default()
        .with("tools", &tools)
        .with_some("parallel_tool_calls", is_single.then_some(false));
    Ok(match choice.take::<String>("type", "a string")?.as_deref() {
        _ if tools.is_empty() => Object::default(),
        Some("none") => Object::default(),
        None | Some("auto") => fields,
        Some("any") => fields.with("tool_choice", "required"),
        Some("tool") => fields.with("tool_choice", function(&choice)),
        Some(_) => return Err("`tool_choice.type` must be auto, any, tool or none".into()),
    })
}

/// About how many tokens `request` is, whatever the model's tokenizer.
pub fn estimate_tokens(request: &ChatRequest) -> usize {
    let mut bytes = request.extra.get("tools").map_or(0, |tools| tools.as_str().len());
    if let ResponseFormat::JsonSchema(schema) = &request.format {
        bytes += schema.as_str().len();
    }
    let mut tokens = 0;
    for message in &request.messages {
        let texts = message.content.texts();
        bytes += texts.iter().map(|text| text.len()).sum::<usize>();
        bytes += message
            .tool_calls
            .iter()
            .map(|call| call.name.len() + call.arguments.as_str().len())
            .sum::<usize>();
        tokens += TOKENS_IN_A_TURN;
        if let Content::Parts(parts) = &message.content {
            tokens += (parts.len() - texts.len()) * TOKENS_IN_AN_IMAGE;
        }
    }
    tokens + bytes.div_ceil(BYTES_IN_A_TOKEN)
}
