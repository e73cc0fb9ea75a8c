//! Reading a request for a chat completion. What is not read here is passed on as it came.

use ladder::{
    Json,
    llm_core::{ChatRequest, Content, Message, ToolCall, ToolChoice, json::View},
};

use super::{
    chat_reply::Completion,
    codec::{self, Incoming, take_limit},
    object::Object,
};

pub fn read(mut body: Object) -> Result<Incoming, String> {
    let mut chat = ChatRequest::default();
    body.take_each("messages", |turn| message(turn).map(|turn| chat.messages.push(turn)))?;
    if chat.messages.is_empty() {
        return Err("`messages` must hold at least one message".into());
    }
    // Ollama ignores the newer name, and the router changes to it where a server insists.
    chat.max_tokens =
        take_limit(&mut body, "max_completion_tokens")?.or(take_limit(&mut body, "max_tokens")?);
    chat.seed = body.take("seed", "a whole number")?;
    let mut format = body.take_object("response_format")?;
    let kind = format.take("type", "a string")?;
    let fields = if kind.is_some() { format.take_object("json_schema")? } else { format };
    chat.format =
        codec::format(kind, fields).map_err(|fault| format!("in `response_format`, {fault}"))?;
    if body.take::<u64>("n", "1")?.is_some_and(|choices| choices != 1) {
        return Err("`n` must be 1; send one request for each choice".into());
    }
    if body.0.contains_key("functions") {
        return Err("`functions` is not supported; send them as `tools`".into());
    }
    body.take_each("tools", |tool| add_tool(tool, &mut chat))?;
    chat.tool_choice = choice(&mut body)?;
    chat.tool_choice.is_single = body.take("parallel_tool_calls", "true or false")? == Some(false);
    let wants_usage = body.take_object("stream_options")?.take("include_usage", "true or false")?;
    Incoming::new(body, chat, Completion::new(wants_usage == Some(true)))
}

fn add_tool(mut fields: Object, chat: &mut ChatRequest) -> Result<(), String> {
    match fields.0.get("type").and_then(|kind| kind.view().string()).as_deref() {
        None | Some("function") => {
            let mut tool = codec::tool(&fields)?;
            if fields.0.contains_key("function") {
                fields.discard(&["type", "function"]);
                tool.extra = fields.0;
            }
            chat.tools.push(tool);
        }
        Some("custom") => {
            return Err(
                "custom tools are taken only at /v1/responses; send this one as a function".into(),
            );
        }
        // Such as a provider's own web search. The upstream speaks this API, so it may know the tool.
        Some(_) => chat.hosted_tools.push(fields.json()),
    }
    Ok(())
}

fn choice(body: &mut Object) -> Result<ToolChoice, String> {
    let Some(given) = body.0.remove("tool_choice") else { return Ok(ToolChoice::default()) };
    let given = given.view();
    let name = |tool: View| tool.at("/function/name")?.string();
    if let Some(name) = name(given) {
        return Ok(ToolChoice::forcing(name));
    }
    let limited = given.get("allowed_tools");
    let allowed = limited.and_then(|limited| limited.get("tools")?.items());
    let mode = limited
        .and_then(|limited| limited.get("mode"))
        .or_else(|| given.get("type"))
        .unwrap_or(given);
    codec::choice(
        Some(&mode.string().unwrap_or_default()),
        allowed.map(|tools| tools.into_iter().filter_map(name).collect()),
    )
}

fn message(mut turn: Object) -> Result<Message, String> {
    let role = turn
        .take("role", "system, developer, user, assistant or tool")?
        .ok_or("`role` is missing")?;
    let content = match turn.0.remove("content") {
        None => Content::Text(String::new()),
        Some(content) => content
            .decode()
            .map(Content::Text)
            .or_else(|_| content.decode().map(Content::Parts))
            .map_err(|_| "`content` must be a string or a list of parts")?,
    };
    let mut message = Message::new(role, content);
    message.tool_call_id = turn.take("tool_call_id", "a string")?;
    // Calls that cannot be read stay among the other fields.
    if let Some(calls) = turn
        .0
        .get("tool_calls")
        .and_then(|calls| calls.view().items()?.into_iter().map(tool_call).collect())
    {
        message.tool_calls = calls;
        turn.0.remove("tool_calls");
    }
    message.extra = turn.0;
    Ok(message)
}

fn tool_call(call: View) -> Option<ToolCall> {
    let function = call.get("function")?;
    let arguments = function.get("arguments")?.string()?;
    let arguments = Json::new(if arguments.trim().is_empty() { "{}" } else { &arguments }).ok()?;
    let mut read =
        ToolCall::new(call.get("id")?.string()?, function.get("name")?.string()?, arguments);
    read.extra = Object::read(call.as_str(), "").ok()?.0;
    read.extra.retain(|name, _| !matches!(name.as_str(), "id" | "type" | "function"));
    Some(read)
}
