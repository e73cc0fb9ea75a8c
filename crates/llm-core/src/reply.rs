//! What a chat model sends back, whole or in pieces.

use std::fmt;

use crate::{Attempt, ChatError, Fields, Json, Message, Usage};

/// A model's turn, unchecked.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ChatReply {
    /// The text. Reasoning that the server sent in a field of its own is not in it.
    pub content: String,
    /// That reasoning.
    pub reasoning: String,
    /// The name of the field that it came in, such as `reasoning_content`.
    pub reasoning_field: Option<String>,
    /// Tool calls as the server sent them: whole when buffered, in fragments when streamed.
    pub tool_calls: Vec<ToolCallDelta>,
    /// Why the model stopped, if the server said.
    pub finish: Option<FinishReason>,
    /// What the reply cost.
    pub usage: Usage,
    /// The model that answered, if the server named it.
    pub model: Option<String>,
    /// The provider that served it, if a router knows that by a name.
    pub provider: Option<String>,
    /// OpenRouter's `reasoning_details`, which a tool turn must send back unchanged.
    pub reasoning_details: Vec<Json>,
    /// Every call behind the reply, if it came through a router.
    pub attempts: Vec<Attempt>,
    /// What else the server sent, such as `logprobs` and citations, in the order that it came.
    pub extras: Vec<Extra>,
}

/// A field of a reply that Ladder passes on without reading it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Extra {
    /// The object that it belongs to.
    pub level: Level,
    /// Its name.
    pub name: &'static str,
    /// Its value.
    pub value: Json,
}

impl Extra {
    /// The field `name` of the object at `level`.
    pub fn new(level: Level, name: &'static str, value: Json) -> Self {
        Self { level, name, value }
    }
}

/// The objects of a chat completion, from the outside in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The whole of it.
    Completion,
    /// Its one choice.
    Choice,
    /// That choice's message.
    Message,
}

impl ChatReply {
    /// A reply of which it is not known why it ended. A value in it counts only if it shows its own end.
    pub fn text(content: impl Into<String>) -> Self {
        Self { content: content.into(), ..Self::default() }
    }

    /// A reply that the model is known to have ended by itself, so that missing brackets may be added.
    pub fn finished(content: impl Into<String>) -> Self {
        Self { finish: Some(FinishReason::Stop), ..Self::text(content) }
    }

    /// The reply of nothing that `error` stands for, for a caller to whom that is an answer like any other.
    pub fn or_empty(error: ChatError) -> Result<Self, ChatError> {
        if !error.is_empty_reply {
            return Err(error);
        }
        Ok(Self { usage: error.usage, attempts: error.attempts, ..Self::default() })
    }

    /// Whether there is neither text nor a tool call.
    pub fn is_empty(&self) -> bool {
        self.content.trim().is_empty() && self.tool_calls.is_empty()
    }

    /// Whether the server says that the model was stopped before its end.
    pub fn is_cut(&self) -> bool {
        self.finish.as_ref().is_some_and(FinishReason::is_cut)
    }

    /// An empty turn with this reply's reasoning, under the names that it came by. Some servers
    /// refuse a tool's result unless the turn that made the call is sent back with them.
    pub fn reasoning_turn(&self) -> Message {
        let mut turn = Message::assistant("");
        if let Some(name) = &self.reasoning_field {
            turn.extra.extend(Json::encode(&self.reasoning).map(|text| (name.clone(), text)));
        }
        if !self.reasoning_details.is_empty() {
            let details = Json::encode(&self.reasoning_details);
            turn.extra.extend(details.map(|details| ("reasoning_details".to_owned(), details)));
        }
        turn.provider.clone_from(&self.provider);
        turn
    }

    /// Adds one event of a stream.
    pub fn push(&mut self, event: ChatEvent) {
        match event {
            ChatEvent::Text(text) => self.content.push_str(&text),
            ChatEvent::Reasoning(text) => self.reasoning.push_str(&text),
            ChatEvent::ReasoningField(name) => self.reasoning_field = Some(name),
            ChatEvent::ReasoningDetail(detail) => add_detail(&mut self.reasoning_details, detail),
            ChatEvent::ToolCall(delta) => self.tool_calls.push(delta),
            ChatEvent::Extra(extra) => self.extras.push(extra),
            // Some gateways follow the real reason with a second, plain "stop".
            ChatEvent::Finish(reason) if self.finish.is_none() || reason.is_cut() => {
                self.finish = Some(reason);
            }
            ChatEvent::Finish(_) => {}
            ChatEvent::Usage(usage) => self.usage = usage,
            ChatEvent::Model(model) => self.model = Some(model),
            ChatEvent::Provider(provider) => self.provider = Some(provider),
            ChatEvent::Attempts(attempts) => self.attempts = attempts,
            ChatEvent::Restart(_) => *self = Self::default(),
        }
    }

    /// The events that make up this reply.
    pub fn into_events(self) -> Vec<ChatEvent> {
        let filled = |text: String| (!text.is_empty()).then_some(text);
        let mut events = Vec::from_iter(self.model.map(ChatEvent::Model));
        events.extend(self.provider.map(ChatEvent::Provider));
        events.extend(self.reasoning_field.map(ChatEvent::ReasoningField));
        events.extend(filled(self.reasoning).map(ChatEvent::Reasoning));
        events.extend(self.reasoning_details.into_iter().map(ChatEvent::ReasoningDetail));
        events.extend(self.extras.into_iter().map(ChatEvent::Extra));
        events.extend(filled(self.content).map(ChatEvent::Text));
        events.extend(self.tool_calls.into_iter().map(ChatEvent::ToolCall));
        events.extend(self.finish.map(ChatEvent::Finish));
        events.push(ChatEvent::Usage(self.usage));
        events.extend((!self.attempts.is_empty()).then_some(ChatEvent::Attempts(self.attempts)));
        events
    }
}

/// Adds `detail`. One that is streamed comes in fragments of one `index` and `type`, whose texts are joined.
fn add_detail(details: &mut Vec<Json>, detail: Json) {
    let joined = |earlier: &Json| {
        let mut whole: Fields = earlier.decode().ok()?;
        let more: Fields = detail.decode().ok()?;
        if whole.get("index")? != more.get("index")? || whole.get("type") != more.get("type") {
            return None;
        }
        for (name, value) in more {
            let old = whole.get(&name).and_then(|old| old.view().string());
            match (name.as_str(), old, value.view().string()) {
                // Encrypted blocks are whole, and some servers give them all one index.
                ("data", Some(_), _) => return None,
                ("text" | "summary", Some(old), Some(new)) => {
                    whole.insert(name, Json::encode(&(old + &new)).ok()?)
                }
                _ if matches!(value.as_str(), "null" | "\"\"") && whole.contains_key(&name) => None,
                _ => whole.insert(name, value),
            };
        }
        Json::encode(&whole).ok()
    };
    match details.last_mut().and_then(|last| Some((joined(last)?, last))) {
        Some((whole, last)) => *last = whole,
        None => details.push(detail),
    }
}

/// One piece of a streamed reply. [`ChatReply::push`] puts them together.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ChatEvent {
    /// More text.
    Text(String),
    /// More reasoning.
    Reasoning(String),
    /// One more entry of [`ChatReply::reasoning_details`].
    ReasoningDetail(Json),
    /// A fragment of a tool call.
    ToolCall(ToolCallDelta),
    /// Why the model stopped. Usage may follow, so read on.
    Finish(FinishReason),
    /// What the reply has cost so far.
    Usage(Usage),
    /// The model that is answering.
    Model(String),
    /// Every call so far, the one under way included. A router sends it before each call, and last.
    Attempts(Vec<Attempt>),
    /// The stream broke: discard all earlier events, since a new reply follows.
    /// A consumer that cannot take back what it has shown drops the stream here, at no more cost.
    Restart(ChatError),
    /// The name of the field that the reasoning after it comes in.
    ReasoningField(String),
    /// One more of [`ChatReply::extras`]. It comes before the text that it is about.
    Extra(Extra),
    /// The provider that is answering.
    Provider(String),
}

/// A tool call, or a fragment of one. Servers leave out, repeat and reuse any of these fields.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ToolCallDelta {
    /// Its place among the turn's calls.
    pub index: Option<u32>,
    /// Its id.
    pub id: Option<String>,
    /// The tool's name.
    pub name: Option<String>,
    /// Argument text.
    pub arguments: String,
    /// Other fields.
    pub extra: Fields,
}

/// Why a model stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FinishReason {
    /// It had finished.
    Stop,
    /// It ran out of tokens.
    Length,
    /// It called tools.
    ToolCalls,
    /// A filter stopped it.
    ContentFilter,
    /// Another reason, in the server's spelling.
    Other(String),
}

impl FinishReason {
    /// Whether the model was stopped before its end.
    pub fn is_cut(&self) -> bool {
        match self {
            Self::Length | Self::ContentFilter => true,
            Self::Other(word) => {
                let signs = [
                    "abort", "cancel", "error", "timeout", "length", "limit", "insufficient",
                    "safety", "recitation", "filter", "prohibited", "block", "malformed",
                ];
                signs.iter().any(|sign| word.to_ascii_lowercase().contains(sign))
            }
            Self::Stop | Self::ToolCalls => false,
        }
    }
}

impl From<&str> for FinishReason {
    fn from(word: &str) -> Self {
        match word.to_ascii_lowercase().as_str() {
            "stop" | "end_turn" | "eos" | "eos_token" | "stop_sequence" => Self::Stop,
            "length" | "max_tokens" | "model_length" => Self::Length,
            "tool_calls" | "function_call" => Self::ToolCalls,
            // Gemini adds its own word after a colon.
            lower if lower.starts_with("content_filter") => Self::ContentFilter,
            _ => Self::Other(word.to_owned()),
        }
    }
}

impl fmt::Display for FinishReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stop => "stop",
            Self::Length => "length",
            Self::ToolCalls => "tool_calls",
            Self::ContentFilter => "content_filter",
            Self::Other(word) => word,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_of_text_alone_claims_no_finish() {
        assert_eq!(ChatReply::text("{\"cents\": 12").finish, None);
    }

    #[test]
    fn a_second_finish_reason_cannot_hide_a_cut() {
        for reasons in [["length", "stop"], ["stop", "length"]] {
            let mut reply = ChatReply::default();
            reasons.into_iter().for_each(|reason| reply.push(ChatEvent::Finish(reason.into())));
            assert!(reply.is_cut(), "{reasons:?}");
        }
    }
}
