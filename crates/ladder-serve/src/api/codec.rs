//! What the codecs have in common.

use std::time::{SystemTime, UNIX_EPOCH};

use ladder::{
    Json,
    llm_core::{ChatEvent, ChatReply, ChatRequest, ResponseFormat},
};

use super::object::{Object, object};
use crate::{failure::Failure, finished::Finished};

const MAX_MODEL: usize = 512;

/// A request, whichever API it came by.
pub struct Incoming {
    /// A stage or a model.
    pub model: Option<String>,
    pub streams: bool,
    /// In the form of chat completions. Its `tools` are among the `extra` fields.
    pub chat: ChatRequest,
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
        Ok(Self { model, streams, chat, encoder: Box::new(encoder) })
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
            let description = fields
                .take_if_text("description")
                .filter(|_| schema.view().get("description").is_none());
            let described = description.and_then(|text| {
                let members = schema.as_str().strip_prefix('{')?;
                Json::new(format!("{{\"description\":{},{members}", Json::encode(&text).ok()?)).ok()
            });
            Ok(ResponseFormat::JsonSchema(described.unwrap_or(schema)))
        }
        _ => Err("the format's `type` must be text, json_object or json_schema".into()),
    }
}

/// A tool, or the choice of one, as chat completions have it.
pub fn function(fields: &Object) -> Json {
    object! {"type": "function", "function": fields.json()}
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
