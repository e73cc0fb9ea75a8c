//! Reading a request of OpenAI's Responses API, which is served without its stored state.

use ladder::{
    Json,
    llm_core::{ChatRequest, Message, Role, ToolCall, text::excerpt},
};

use super::{
    blocks::Blocks,
    codec::{self, Incoming, take_limit},
    object::Object,
    parts::{Parts, Turns},
    responses_reply::{MESSAGE_ID, REASONING_ID, Responses},
    responses_tools::{ToolNames, Tools, custom_arguments},
};

const STATEFUL: [&str; 3] = ["previous_response_id", "conversation", "prompt"];
/// The fields that ask for nothing that a stateless reply of another model could give.
const IGNORED: [&str; 11] = [
    "prompt_cache_options",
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
    let echo = echo.collect();

    let mut chat = ChatRequest::default();
    let Tools { names, left_out, .. } = Tools::read(&mut body, &mut chat)?;
    chat.messages = conversation(&mut body, &names)?;
    chat.max_tokens = take_limit(&mut body, "max_output_tokens")?;
    let mut format = body.take_object("text")?.take_object("format")?;
    chat.format = codec::format(format.take("type", "a string")?, format)
        .map_err(|fault| format!("in `text.format`, {fault}"))?;
    let effort: Option<String> = body.take_object("reasoning")?.take("effort", "a string")?;
    let included: Vec<String> = body.take("include", "a list of strings")?.unwrap_or_default();
    let wants_logprobs = included.iter().any(|name| name.ends_with(".logprobs"))
        || body.0.contains_key("top_logprobs");
    let extra = Object::default()
        .with_some("reasoning_effort", effort)
        .with_some("logprobs", wants_logprobs.then_some(true));
    chat.extra = extra.0;
    chat.optional.push("reasoning_effort");
    let encoder = Blocks::new(Responses::new(echo, names));
    Ok(Incoming { left_out, ..Incoming::new(body, chat, encoder)? })
}

/// The turns, and whether the latest lacks a text that was only referred to.
#[derive(Default)]
struct Conversation {
    turns: Turns,
    lacks_text: bool,
}

fn conversation(body: &mut Object, names: &ToolNames) -> Result<Vec<Message>, String> {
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
        body.take_each(name, |item| read.add(item, names))?;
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

    fn call(&mut self, mut item: Object, arguments: Json, names: &ToolNames) -> Result<(), String> {
        // The words that came before a call can be done without.
        self.lacks_text = false;
        let id: String = item.need("call_id", "a string")?;
        let call = ToolCall::new(id, names.upstream_name(&mut item)?, arguments);
        self.turns.assistant().tool_calls.push(call);
        Ok(())
    }

    fn add(&mut self, mut item: Object, names: &ToolNames) -> Result<(), String> {
        let kind: Option<String> = item.take("type", "a string")?;
        let implied = if item.0.contains_key("role") { "message" } else { "item_reference" };
        match kind.as_deref().unwrap_or(implied) {
            "message" => {
                self.check()?;
                let role = item.need("role", "system, developer, user or assistant")?;
                self.turns.push(role, parts(&mut item, "content")?);
            }
            "function_call" => {
                let arguments: String = item.need("arguments", "a string")?;
                let arguments =
                    Json::new(if arguments.trim().is_empty() { "{}" } else { &arguments });
                let arguments = arguments.map_err(|_| "`arguments` must hold JSON")?;
                self.call(item, arguments, names)?;
            }
            "custom_tool_call" => {
                let input: String = item.need("input", "a string")?;
                self.call(item, custom_arguments(&input), names)?;
            }
            // What a hosted tool found is in the message that follows.
            "web_search_call" | "file_search_call" | "tool_search_call" | "tool_search_output" => {}
            "function_call_output" | "custom_tool_call_output" => {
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
    if let Some(text) = item.take_if_text(name) {
        parts.text(text);
    }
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
