//! What the codecs have in common.

use std::time::{SystemTime, UNIX_EPOCH};

use ladder::{
    Json,
    llm_core::{
        ChatEvent, ChatReply, ChatRequest, ResponseFormat, Tool, ToolChoice, text::excerpt,
    },
};

use super::object::Object;
use crate::{failure::Failure, finished::Finished};

const MAX_MODEL: usize = 512;

/// A request, whichever API it came by.
pub struct Incoming {
    /// A stage or a model.
    pub model: Option<String>,
    pub streams: bool,

    pub chat: ChatRequest,
    /// The tools that were asked for, but that only another service can run.
    pub left_out: Vec<String>,
    pub encoder: Box<dyn Encoder>,
}

/// Writes one reply: whole, or as server-sent events.
pub trait Encoder: Send {
    fn whole(&mut self, finished: &Finished) -> String;
    fn start(&mut self, model: &str) -> String;
    /// `reply` is all that came before `event`.
    fn push(&mut self, event: &ChatEvent, reply: &ChatReply) -> String;
    fn end(&mut self, reply: &ChatReply) -> String;
    fn fail(&mut self, failure: &Failure) -> String;
    /// An event that says nothing, so that a client does not give up on a silent model.
    fn keep_alive(&mut self) -> String;
}

impl Incoming {
    /// Takes the fields that every API has. What is then left of `body` is passed upstream as it came.
    pub fn new(
        mut body: Object,
        mut chat: ChatRequest,
        encoder: impl Encoder + 'static,
    ) -> Result<Self, String> {
        chat.temperature = body.take("temperature", "a number")?;
        chat.top_p = body.take("top_p", "a number")?;
        let model = take_model(&mut body)?;
        let streams = body.take("stream", "true or false")?.unwrap_or(false);
        chat.extra.append(&mut body.0);
        Ok(Self { model, streams, chat, left_out: Vec::new(), encoder: Box::new(encoder) })
    }
}

pub fn take_model(body: &mut Object) -> Result<Option<String>, String> {
    match body.take::<String>("model", "a string")? {
        Some(model) if model.len() > MAX_MODEL => {
            Err(format!("`model` is over {MAX_MODEL} bytes; name a stage or a model"))
        }
        model => Ok(model.filter(|model| !model.trim().is_empty())),
    }
}

/// A token limit. Local servers' clients write -1 for none.
pub fn take_limit(body: &mut Object, name: &str) -> Result<Option<u32>, String> {
    let limit = body.take::<i64>(name, "a whole number")?.filter(|limit| *limit >= 0);
    Ok(limit.map(|limit| limit.try_into().unwrap_or(u32::MAX)))
}

/// The format of `kind`, whose `schema` and `description` are in `fields`.
pub fn format(kind: Option<String>, mut fields: Object) -> Result<ResponseFormat, String> {
    match kind.as_deref() {
        None if fields.0.is_empty() => Ok(ResponseFormat::Text),
        Some("text") => Ok(ResponseFormat::Text),
        Some("json_object") => Ok(ResponseFormat::JsonObject),
        Some("json_schema") => {
            let schema: Json = fields.need("schema", "a JSON Schema")?;
            // Inside the schema, the description reaches the model whichever way the format is sent.
            let description = match schema.view().get("description") {
                Some(_) => None,
                None => fields.take_if_text("description"),
            };
            let described = description.and_then(|text| {
                let members = schema.as_str().strip_prefix('{')?;
                Json::new(format!("{{\"description\":{},{members}", Json::encode(&text).ok()?)).ok()
            });
            Ok(ResponseFormat::JsonSchema(described.unwrap_or(schema)))
        }
        _ => Err("the format's `type` must be text, json_object or json_schema".into()),
    }
}

/// The tool that `fields` define.
pub fn tool(fields: &Object) -> Result<Tool, String> {
    ladder::read_tool(fields.json().view()).map_err(|error| error.to_string())
}

/// What the word `mode` of OpenAI's APIs demands, of the tools that are `allowed`.
pub fn choice(mode: Option<&str>, allowed: Option<Vec<String>>) -> Result<ToolChoice, String> {
    let mut choice = ToolChoice::default();
    choice.allowed = allowed;
    match mode {
        None | Some("auto") => {}
        Some("none") => choice.allowed = Some(Vec::new()),
        Some("required" | "any") => choice.is_required = true,
        Some(_) => {
            return Err("`tool_choice` must be none, auto or required, or name a tool".into());
        }
    }
    Ok(choice)
}

/// The refusal of a request that forces a tool which is left out.
pub fn cannot_force(tool: &str) -> String {
    format!(
        "`tool_choice` forces {}, which only its own service can run; send it as a function",
        excerpt(tool, 60)
    )
}

pub fn new_id(prefix: &str) -> String {
    format!("{prefix}{:032x}", fastrand::u128(..))
}

pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs())
}

/// One server-sent event.
pub fn event(name: Option<&str>, data: &Json) -> String {
    let name = name.map(|name| format!("event: {name}\n")).unwrap_or_default();
    // A line break, which passed-on JSON may hold between its tokens, would end the event.
    format!("{name}data: {}\n\n", data.as_str().replace(['\n', '\r'], " "))
}
