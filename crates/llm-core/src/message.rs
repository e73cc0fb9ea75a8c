//! The turns of a conversation.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};

use crate::Json;

/// Wire fields that Ladder passes on without reading them.
pub type Fields = BTreeMap<String, Json>;

/// The fields of a turn in which servers send reasoning, and want it back.
pub const REASONING_FIELDS: [&str; 3] = ["reasoning_content", "reasoning_details", "reasoning"];

/// Who speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// Standing instructions.
    #[serde(alias = "developer")]
    System,
    /// The person or program that asks.
    User,
    /// The model.
    Assistant,
    /// The result of a tool call.
    Tool,
}

/// What a message says.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Content {
    /// Plain text.
    Text(String),
    /// Content parts in OpenAI's form, such as images.
    Parts(Vec<Json>),
}

impl Content {
    /// The text, unless the content is in parts.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Parts(_) => None,
        }
    }

    /// The text, or that of each part that has one.
    pub fn texts(&self) -> Vec<Cow<'_, str>> {
        match self {
            Self::Text(text) => vec![text.into()],
            Self::Parts(parts) => parts
                .iter()
                .filter_map(|part| Some(part.view().get("text")?.string()?.into()))
                .collect(),
        }
    }

    /// This content, then `next` as a new paragraph.
    #[must_use]
    pub fn join(self, next: Self) -> Self {
        match (self, next) {
            (Self::Text(first), Self::Text(next)) => Self::Text(format!("{first}\n\n{next}")),
            (first, next) => Self::Parts([first.into_parts(), next.into_parts()].concat()),
        }
    }

    /// Adds a paragraph to the last piece of text. Ollama takes each part for a turn of its own, and
    /// drops the oldest turns of a long prompt, so a new part could cost the text before it.
    pub fn append(&mut self, paragraph: &str) {
        let extended = |part: &Json| {
            let mut fields: Fields = part.decode().ok()?;
            let text = fields.get_mut("text")?;
            *text = Json::encode(&format!("{}\n\n{paragraph}", text.view().string()?)).ok()?;
            Json::encode(&fields).ok()
        };
        match self {
            Self::Text(text) => text.extend(["\n\n", paragraph]),
            Self::Parts(parts) => {
                match parts.iter_mut().rev().find_map(|part| Some((extended(part)?, part))) {
                    Some((longer, part)) => *part = longer,
                    None => parts.extend(Self::from(paragraph).into_parts()),
                }
            }
        }
    }

    fn into_parts(self) -> Vec<Json> {
        match self {
            Self::Text(text) => vec![serde_json::json!({"type": "text", "text": text}).into()],
            Self::Parts(parts) => parts,
        }
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// One turn.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub content: Content,
    /// The calls that an assistant turn made.
    pub tool_calls: Vec<ToolCall>,
    /// The call that a tool turn answers.
    pub tool_call_id: Option<String>,
    /// Other fields, such as `reasoning_details`.
    pub extra: Fields,
    /// The provider whose model wrote it, if known. A router sends its reasoning to no other.
    pub provider: Option<String>,
}

impl Message {
    /// A turn of `role`.
    pub fn new(role: Role, content: impl Into<Content>) -> Self {
        let content = content.into();
        Self {
            role,
            content,
            tool_calls: Vec::new(),
            tool_call_id: None,
            extra: Fields::new(),
            provider: None,
        }
    }

    /// Standing instructions.
    pub fn system(content: impl Into<Content>) -> Self {
        Self::new(Role::System, content)
    }

    /// A user's turn.
    pub fn user(content: impl Into<Content>) -> Self {
        Self::new(Role::User, content)
    }

    /// A model's turn.
    pub fn assistant(content: impl Into<Content>) -> Self {
        Self::new(Role::Assistant, content)
    }

    /// Takes out its reasoning, and the signatures of that reasoning in its calls.
    pub fn remove_reasoning(&mut self) {
        self.extra.retain(|name, _| !REASONING_FIELDS.contains(&name.as_str()));
        for call in &mut self.tool_calls {
            call.extra.remove(ToolCall::SIGNATURE_FIELD);
        }
    }

    /// The result of the call `id`.
    pub fn tool(id: impl Into<String>, content: impl Into<Content>) -> Self {
        Self { tool_call_id: Some(id.into()), ..Self::new(Role::Tool, content) }
    }
}

/// A tool call in a conversation's history.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ToolCall {
    /// The id that the result is sent back under.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments.
    pub arguments: Json,
    /// Other fields, such as Gemini's `extra_content`, which must be sent back.
    pub extra: Fields,
}

impl ToolCall {
    /// The one of its `extra` fields that holds Gemini's thought signature.
    pub const SIGNATURE_FIELD: &str = "extra_content";

    /// A call of the tool `name`.
    pub fn new(id: impl Into<String>, name: impl Into<String>, arguments: Json) -> Self {
        Self { id: id.into(), name: name.into(), arguments, extra: Fields::new() }
    }
}
