//! Reading a client's request. What is not read here is passed on as it came.

use ladder::{
    Json,
    llm_core::{
        ChatRequest, Content, Fields, Message, ResponseFormat, ToolCall, json::View, text::excerpt,
    },
};
use serde::de::DeserializeOwned;

use crate::failure::Failure;

pub struct Incoming {
    /// A stage or a model.
    pub model: Option<String>,
    pub streams: bool,
    /// Whether a stream's usage goes in a last chunk of its own, which not every client expects.
    pub wants_usage: bool,
    /// Its `tools` are among the `extra` fields.
    pub chat: ChatRequest,
}

/// An object's fields, from which the known ones are taken.
struct Object(Fields);

impl Object {
    fn new(json: &str, what: &str) -> Result<Self, String> {
        serde_json::from_str(json).map(Self).map_err(|error| {
            format!("{what} is not a JSON object ({})", excerpt(&error.to_string(), 200))
        })
    }

    fn take<T: DeserializeOwned>(
        &mut self,
        name: &str,
        expected: &str,
    ) -> Result<Option<T>, String> {
        self.0.remove(name).map_or(Ok(None), |value| {
            value.decode().map_err(|_| format!("`{name}` must be {expected}"))
        })
    }
}

impl Incoming {
    pub fn read(body: &[u8]) -> Result<Self, Failure> {
        let text = str::from_utf8(body).map_err(|_| "the body is not UTF-8".to_owned());
        text.and_then(|text| Self::from_text(text.trim_start_matches('\u{feff}')))
            .map_err(Failure::bad_request)
    }

    fn from_text(text: &str) -> Result<Self, String> {
        let mut body = Object::new(text, "the body")?;
        let turns: Vec<Json> = body
            .take("messages", "a list")?
            .filter(|turns: &Vec<_>| !turns.is_empty())
            .ok_or("`messages` must hold at least one message")?;
        let placed = |(index, turn): (usize, &Json)| {
            message(turn).map_err(|fault| format!("in messages[{index}], {fault}"))
        };
        let mut chat =
            ChatRequest::new(turns.iter().enumerate().map(placed).collect::<Result<Vec<_>, _>>()?);
        // Ollama ignores the newer name, and the router changes to it where a server insists.
        let limits = (
            body.take("max_completion_tokens", "a whole number")?,
            body.take("max_tokens", "a whole number")?,
        );
        chat.max_tokens = limits.0.or(limits.1);
        (chat.temperature, chat.top_p) =
            (body.take("temperature", "a number")?, body.take("top_p", "a number")?);
        chat.seed = body.take("seed", "a whole number")?;
        chat.format = body
            .take::<Json>("response_format", "an object")?
            .map_or(Ok(ResponseFormat::Text), |format| response_format(format.view()))?;
        if body.take::<u64>("n", "1")?.is_some_and(|choices| choices != 1) {
            return Err("`n` must be 1; send one request for each choice".into());
        }
        if body.0.contains_key("functions") {
            return Err("`functions` is not supported; send them as `tools`".into());
        }
        let options = body.take::<Json>("stream_options", "an object")?.unwrap_or_default();
        let wants_usage =
            options.view().get("include_usage").is_some_and(|wanted| wanted.as_str() == "true");
        let (model, streams) = (
            body.take::<String>("model", "a string")?,
            body.take("stream", "true or false")?.unwrap_or(false),
        );
        if model.as_ref().is_some_and(|model| model.len() > 512) {
            return Err("`model` is over 512 bytes; name a stage or a model".into());
        }
        chat.extra = body.0;
        Ok(Self {
            model: model.filter(|model| !model.trim().is_empty()),
            streams,
            wants_usage,
            chat,
        })
    }
}

fn response_format(format: View) -> Result<ResponseFormat, String> {
    match format.get("type").and_then(View::string).as_deref() {
        Some("text") => Ok(ResponseFormat::Text),
        Some("json_object") => Ok(ResponseFormat::JsonObject),
        Some("json_schema") => {
            let field = |name| format.get("json_schema")?.get(name);
            let schema =
                field("schema").ok_or("`response_format.json_schema.schema` is missing")?;
            // Inside the schema, the description reaches the model whichever way the format is sent.
            let description = field("description")
                .filter(|text| text.string().is_some() && schema.get("description").is_none());
            let described = description.and_then(|text| {
                Json::new(format!(
                    "{{\"description\":{},{}",
                    text.as_str(),
                    schema.as_str().strip_prefix('{')?
                ))
                .ok()
            });
            Ok(ResponseFormat::JsonSchema(described.unwrap_or_else(|| schema.into())))
        }
        _ => Err("`response_format.type` must be text, json_object or json_schema".into()),
    }
}

fn message(turn: &Json) -> Result<Message, String> {
    let mut turn = Object::new(turn.as_str(), "the message")?;
    let role = turn
        .take("role", "system, developer, user, assistant or tool")?
        .ok_or("`role` is missing")?;
    let content = match turn.0.remove("content").filter(|content| content.as_str() != "null") {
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
    let arguments = Json::new(function.get("arguments")?.string()?).ok()?;
    let mut read =
        ToolCall::new(call.get("id")?.string()?, function.get("name")?.string()?, arguments);
    read.extra = Object::new(call.as_str(), "").ok()?.0;
    read.extra.retain(|name, _| !matches!(name.as_str(), "id" | "type" | "function"));
    Some(read)
}
