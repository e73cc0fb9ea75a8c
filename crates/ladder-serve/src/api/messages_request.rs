//! Reading a request of Anthropic's Messages API.

use ladder::llm_core::{ChatRequest, Role, ToolCall, ToolChoice, text::excerpt};

use super::{
    blocks::Blocks,
    codec::{self, Incoming, take_limit},
    messages_reply::Messages,
    object::Object,
    parts::{Parts, Turns},
};

/// A result may hold a document, which may hold text.
const MAX_DEPTH: usize = 2;
/// The fields that steer only Anthropic's own service.
const IGNORED: [&str; 6] =
    ["metadata", "cache_control", "context_management", "service_tier", "inference_geo", "speed"];

pub fn read(mut body: Object) -> Result<Incoming, String> {
    body.discard(&IGNORED);
    let mut turns = Turns::default();
    let system = blocks(&mut body, "system", 0, &mut turns)?;
    if !system.is_empty() {
        turns.push(Role::System, system);
    }
    body.take_each("messages", |mut message| {
        let role = message.need("role", "user, assistant or system")?;
        let parts = blocks(&mut message, "content", 0, &mut turns)?;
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
    let left_out = tools(&mut body, &mut chat)?;
    let thinking: Option<String> = body.take_object("thinking")?.take("type", "a string")?;
    // A turn with calls must bring its reasoning back; in any other, a client expects the text first.
    let shows_reasoning = thinking.is_some_and(|kind| kind != "disabled") || !chat.tools.is_empty();
    let stops: Vec<String> = body.take("stop_sequences", "a list of strings")?.unwrap_or_default();
    if !stops.is_empty() {
        chat.extra = Object::default().with("stop", &stops).0;
    }
    let encoder = Blocks::new(Messages::new(shows_reasoning, stops));
    Ok(Incoming { left_out, ..Incoming::new(body, chat, encoder)? })
}

/// The text and the images among the blocks under `name`. Calls, results and reasoning go to `turns`.
fn blocks(
    holder: &mut Object,
    name: &str,
    depth: usize,
    turns: &mut Turns,
) -> Result<Parts, String> {
    let mut parts = Parts::default();
    if let Some(text) = holder.take_if_text(name) {
        parts.text(text);
    }
    holder.take_each(name, |mut block| {
        match block.need::<String>("type", "a string")?.as_str() {
            "text" => parts.text(block.need("text", "a string")?),
            "image" => parts.image(&url(block.take_object("source")?)?, None),
            "document" => {
                let mut source = block.take_object("source")?;
                match source.0.get("type").and_then(|kind| kind.view().string()).as_deref() {
                    Some("text") => parts.text(source.need("data", "a string")?),
                    Some("content") => parts.append(inner(&mut source, depth, turns)?),
                    _ => parts.file(None, &url(source)?),
                }
            }
            "search_result" => {
                let origin = [block.take_if_text("title"), block.take_if_text("source")];
                parts.text(origin.into_iter().flatten().collect::<Vec<_>>().join("\n"));
                parts.append(inner(&mut block, depth, turns)?);
            }
            // Deferred tools are all sent upstream, so the model needs only the name.
            "tool_reference" => parts.text(format!(
                "The tool {} can now be called.",
                block.need::<String>("tool_name", "a string")?
            )),
            "tool_use" if depth == 0 => {
                let id: String = block.need("id", "a string")?;
                let call = ToolCall::new(
                    id,
                    block.need::<String>("name", "a string")?,
                    block.need("input", "an object")?,
                );
                turns.assistant().tool_calls.push(call);
            }
            "tool_result" if depth == 0 => {
                let mut result = inner(&mut block, depth, turns)?;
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

/// The blocks inside `block`, which is at `depth`.
fn inner(block: &mut Object, depth: usize, turns: &mut Turns) -> Result<Parts, String> {
    if depth == MAX_DEPTH {
        return Err("the blocks are nested too deep; send their text".into());
    }
    blocks(block, "content", depth + 1, turns)
}

fn url(mut source: Object) -> Result<String, String> {
    let mut field = |name| source.need::<String>(name, "a string");
    match field("type")?.as_str() {
        "base64" => Ok(format!("data:{};base64,{}", field("media_type")?, field("data")?)),
        "url" => field("url"),
        _ => Err("a stored file cannot be looked up; send its `source` as base64 or a url".into()),
    }
}

/// Moves the tools, if any may be called, to `chat`. Gives the names of Anthropic's own, which are left out.
fn tools(body: &mut Object, chat: &mut ChatRequest) -> Result<Vec<String>, String> {
    let mut left_out = Vec::new();
    body.take_each("tools", |mut tool| {
        match tool.take::<String>("type", "a string")? {
            Some(kind) if kind != "custom" => {
                left_out.push(tool.take_if_text("name").unwrap_or(kind))
            }
            _ if !tool.0.contains_key("input_schema") => {
                return Err("`input_schema` is missing".into());
            }
            _ => chat.tools.push(codec::tool(&tool)?),
        }
        Ok(())
    })?;
    let mut choice = body.take_object("tool_choice")?;
    match choice.take::<String>("type", "a string")?.as_deref() {
        None | Some("auto") => {}
        Some("none") => chat.tools.clear(),
        Some("any") => match left_out.first() {
            Some(name) if chat.tools.is_empty() => return Err(codec::cannot_force(name)),
            _ => chat.tool_choice.is_required = true,
        },
        Some("tool") => match choice.need::<String>("name", "a string")? {
            name if left_out.contains(&name) => return Err(codec::cannot_force(&name)),
            name => chat.tool_choice = ToolChoice::forcing(name),
        },
        Some(_) => return Err("`tool_choice.type` must be auto, any, tool or none".into()),
    }
    chat.tool_choice.is_single =
        choice.take("disable_parallel_tool_use", "true or false")? == Some(true);
    Ok(left_out)
}
