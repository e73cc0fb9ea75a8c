//! Reading a request of OpenAI's Responses API, which is served without its stored state.

use ladder::{
    Json,
    llm_core::{ChatRequest, Role, ToolCall, text::excerpt},
};

use super::{
    blocks::Blocks,
    codec::{self, Incoming, function, take_limit},
    object::{Object, object},
    parts::{Parts, Turns},
    responses_reply::{MESSAGE_ID, REASONING_ID, Responses},
};

const STATEFUL: [&str; 3] = ["previous_response_id", "conversation", "prompt"];
/// The fields that ask for nothing that a stateless reply of another model could give.
const IGNORED: [&str; 10] = [
    "store",
    "metadata",
    "truncation",
    "stream_options",
    "max_tool_calls",
    "safety_identifier",
    "prompt_cache_key",
    "prompt_cache_retention",
    "context_management",
    "client_metadata",
];
const SEND_ALL: &str =
    "this proxy stores nothing; send the whole conversation as `input`, and set `store` to false";

pub fn read(mut body: Object) -> Result<Incoming, String> {
    if let Some(name) = STATEFUL.iter().find(|name| body.0.contains_key(**name)) {
        return Err(format!("`{name}` cannot be used, since {SEND_ALL}"));
    }
    if body.take("background", "true or false")? == Some(true) {
        return Err("`background` cannot be used, since this proxy stores nothing; stream the reply instead".into());
    }
    body.discard(&IGNORED);
    let echo = Object::default()
        .with("parallel_tool_calls", true)
        .with("tool_choice", "auto")
        .with("tools", [(); 0]);
    let echo = echo
        .0
        .into_iter()
        .map(|(name, default)| (name.clone(), body.0.get(&name).cloned().unwrap_or(default)));
    let encoder = Blocks::new(Responses::new(echo.collect()));

    let mut chat = ChatRequest::new(conversation(&mut body)?);
    chat.max_tokens = take_limit(&mut body, "max_output_tokens")?;
    let mut format = body.take_object("text")?.take_object("format")?;
    chat.format = codec::format(format.take("type", "a string")?, format)
        .map_err(|fault| format!("in `text.format`, {fault}"))?;
    let effort: Option<String> = body.take_object("reasoning")?.take("effort", "a string")?;
    let included: Vec<String> = body.take("include", "a list of strings")?.unwrap_or_default();
    let wants_logprobs = included.iter().any(|name| name.ends_with(".logprobs"))
        || body.0.contains_key("top_logprobs");
    let extra = tools(&mut body)?
        .with_some("reasoning_effort", effort)
        .with_some("logprobs", wants_logprobs.then_some(true));
    chat.extra = extra.0;
    chat.optional.push("reasoning_effort");
    Incoming::new(body, chat, encoder)
}

/// The turns, and whether the latest lacks a text that was only referred to.
#[derive(Default)]
struct Conversation {
    turns: Turns,
    lacks_text: bool,
}

fn conversation(body: &mut Object) -> Result<Vec<ladder::llm_core::Message>, String> {
    let mut read = Conversation::default();
    let has_input = body
        .0
        .get("input")
        .is_some_and(|input| input.view().items().is_none_or(|items| !items.is_empty()));
    if !has_input {
        return Err("`input` is missing; give a string, or a list of items".into());
    }
    for (name, role) in [("instructions", Role::System), ("input", Role::User)] {
        if let Some(text) =
            body.take_if_text(name).filter(|text| role == Role::User || !text.is_empty())
        {
            let mut parts = Parts::default();
            parts.text(text);
            read.turns.push(role, parts);
        }
        body.take_each(name, |item| read.add(item))?;
    }
    read.check()?;
    Ok(read.turns.finish())
}

impl Conversation {
    fn check(&self) -> Result<(), String> {
        if self.lacks_text {
            Err(format!("an `item_reference` cannot be looked up, since {SEND_ALL}"))
        } else {
            Ok(())
        }
    }

    fn add(&mut self, mut item: Object) -> Result<(), String> {
        let kind: Option<String> = item.take("type", "a string")?;
        match kind.as_deref().unwrap_or(if item.0.contains_key("role") {
            "message"
        } else {
            "item_reference"
        }) {
            "message" => {
                self.check()?;
                let role = item.need("role", "system, developer, user or assistant")?;
                self.turns.push(role, parts(&mut item, "content")?);
            }
            "function_call" => {
                // The words that came before a call can be done without.
                self.lacks_text = false;
                let arguments: String = item.need("arguments", "a string")?;
                let arguments =
                    Json::new(if arguments.trim().is_empty() { "{}" } else { &arguments });
                let arguments = arguments.map_err(|_| "`arguments` must hold JSON")?;
                let id: String = item.need("call_id", "a string")?;
                let call = ToolCall::new(id, item.need::<String>("name", "a string")?, arguments);
                self.turns.assistant().tool_calls.push(call);
            }
            "function_call_output" => {
                self.turns.result(item.need("call_id", "a string")?, parts(&mut item, "output")?)
            }
            "reasoning" => self.turns.unseal(item.take("encrypted_content", "a string")?),
            // On its defaults, the Vercel AI SDK sends back only the ids of a turn's reasoning and text.
            "item_reference" => match item.need::<String>("id", "a string")? {
                id if id.starts_with(REASONING_ID) => {}
                id if id.starts_with(MESSAGE_ID) => self.lacks_text = true,
                _ => return Self { lacks_text: true, ..Self::default() }.check(),
            },
            other => {
                return Err(format!(
                    "items of type {} are not supported; use function tools",
                    excerpt(other, 60)
                ));
            }
        }
        Ok(())
    }
}

fn parts(item: &mut Object, name: &str) -> Result<Parts, String> {
    let mut parts = Parts::default();
    item.take_if_text(name).into_iter().for_each(|text| parts.text(text));
    item.take_each(name, |mut part| {
        let stored = |field| format!("a stored file cannot be looked up; send it as `{field}`");
        match part.need::<String>("type", "a string")?.as_str() {
            "input_text" | "output_text" | "text" => parts.text(part.need("text", "a string")?),
            "refusal" => parts.text(part.need("refusal", "a string")?),
            "input_image" => {
                let url = part.take_if_text("image_url").ok_or_else(|| stored("image_url"))?;
                parts.image(&url, part.take_if_text("detail"));
            }
            "input_file" => {
                let data = part.take_if_text("file_data").ok_or_else(|| stored("file_data"))?;
                parts.file(part.take_if_text("filename"), &data);
            }
            other => {
                return Err(format!(
                    "parts of type {} are not supported; send text, images or files",
                    excerpt(other, 60)
                ));
            }
        }
        Ok(())
    })?;
    Ok(parts)
}

/// The fields about tools, as chat completions have them. With none that may be called, there are none.
fn tools(body: &mut Object) -> Result<Object, String> {
    let tools = functions(body)?;
    let is_parallel: Option<bool> = body.take("parallel_tool_calls", "true or false")?;
    let word = body.take_if_text("tool_choice");
    let mut choice = body.take_object("tool_choice")?;
    if tools.is_empty() || word.as_deref() == Some("none") {
        return Ok(Object::default());
    }
    let choice = match choice.take::<String>("type", "a string")?.as_deref() {
        None => word.and_then(|word| Json::encode(&word).ok()),
        Some("function") => Some(function(&choice)),
        Some("allowed_tools") => {
            let allowed = object! {"tools": functions(&mut choice)?, "mode": choice.need::<String>("mode", "a string")?};
            Some(object! {"type": "allowed_tools", "allowed_tools": allowed})
        }
        Some(_) => return Err("`tool_choice` can name only functions".into()),
    };
    Ok(Object::default()
        .with("tools", tools)
        .with_some("tool_choice", choice)
        .with_some("parallel_tool_calls", is_parallel))
}

fn functions(holder: &mut Object) -> Result<Vec<Json>, String> {
    let mut tools = Vec::new();
    holder.take_each("tools", |mut tool| {
        let kind: String = tool.need("type", "a string")?;
        if kind != "function" {
            return Err(format!(
                "tools of type {} are not supported; turn it off, or send it as a function",
                excerpt(&kind, 60)
            ));
        }
        tool.0.retain(|name, _| {
            matches!(name.as_str(), "name" | "description" | "parameters" | "strict")
        });
        tools.push(function(&tool));
        Ok(())
    })?;
    Ok(tools)
}
