//! Chat models and what they are asked.

use std::sync::Arc;

use crate::{
    BoxFuture, BoxStream, ChatError, ChatEvent, ChatReply, Content, Fields, Json, Message, Tool,
    ToolChoice, event_stream,
};

const BYTES_IN_A_TOKEN: usize = 4;
const TOKENS_IN_A_TURN: usize = 4;
const TOKENS_IN_AN_IMAGE: usize = 1500;

/// Answers a conversation. Dropping a future or a stream cancels its work.
pub trait ChatModel: Send + Sync {
    /// The whole reply at once.
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>>;

    /// The reply as it arrives. A stream that is broken off ends with an error, never silently.
    ///
    /// By default, the events of one [`chat`](Self::chat) call.
    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        event_stream(move |events| async move {
            for event in self.chat(request).await?.into_events() {
                events.emit(event).await;
            }
            Ok(())
        })
    }

    /// Whether it is served from this machine or its network, where a model may be silent for minutes
    /// while it loads. By default it is not.
    fn is_local(&self) -> bool {
        false
    }
}

impl<M: ChatModel + ?Sized> ChatModel for Arc<M> {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        (**self).chat(request)
    }

    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        (**self).stream(request)
    }

    fn is_local(&self) -> bool {
        (**self).is_local()
    }
}

/// A conversation, and how to continue it. What is left unset is left to the server.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ChatRequest {
    /// The model's id. A router fills it in for each attempt.
    pub model: Option<String>,
    /// The turns so far.
    pub messages: Vec<Message>,
    /// The form of reply that the server is asked to enforce.
    pub format: ResponseFormat,
    /// The tools on offer.
    pub tools: Vec<Tool>,
    /// Tools that the provider runs itself, such as its web search, in its own form.
    pub hosted_tools: Vec<Json>,
    /// What is demanded of the tools' use.
    pub tool_choice: ToolChoice,
    /// The most tokens to write.
    pub max_tokens: Option<u32>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// The nucleus sampling threshold.
    pub top_p: Option<f64>,
    /// The sampling seed.
    pub seed: Option<i64>,
    /// Other fields of the request body.
    pub extra: Fields,
    /// The parameters that are only the sender's preference, by their names on the wire: `temperature`,
    /// `top_p`, or any of `extra`. A router leaves one out for a server that refuses it, as it does `seed`.
    pub optional: Vec<&'static str>,
    /// Whether to do without a stream's token counts, since some servers refuse to be asked for them.
    pub without_stream_usage: bool,
    /// Whether `max_tokens` is sent as `max_completion_tokens`, on which some servers insist.
    pub uses_max_completion_tokens: bool,
    /// The W3C trace headers to pass on, by name.
    pub trace: Vec<(&'static str, String)>,
}

impl ChatRequest {
    /// A request to continue `messages`.
    pub fn new(messages: impl Into<Vec<Message>>) -> Self {
        Self { messages: messages.into(), ..Self::default() }
    }

    /// A request of one user turn.
    pub fn prompt(text: impl Into<String>) -> Self {
        Self::new([Message::user(text.into())])
    }

    /// Whether it offers tools of any kind.
    pub fn has_tools(&self) -> bool {
        !self.tools.is_empty() || !self.hosted_tools.is_empty()
    }

    /// About how many tokens a model must read, whatever its tokenizer.
    pub fn estimate_tokens(&self) -> usize {
        let mut bytes = 0;
        let mut tokens = 0;
        for tool in &self.tools {
            bytes += tool.name.len() + tool.description.len() + tool.parameters.as_str().len();
        }
        if let ResponseFormat::JsonSchema(schema) = &self.format {
            bytes += schema.as_str().len();
        }
        for message in &self.messages {
            let texts = message.content.texts();
            bytes += texts.iter().map(|text| text.len()).sum::<usize>();
            for call in &message.tool_calls {
                bytes += call.name.len() + call.arguments.as_str().len();
            }
            tokens += TOKENS_IN_A_TURN;
            if let Content::Parts(parts) = &message.content {
                tokens += (parts.len() - texts.len()) * TOKENS_IN_AN_IMAGE;
            }
        }
        tokens + bytes.div_ceil(BYTES_IN_A_TOKEN)
    }
}

impl From<&str> for ChatRequest {
    fn from(text: &str) -> Self {
        Self::prompt(text)
    }
}

impl From<String> for ChatRequest {
    fn from(text: String) -> Self {
        Self::prompt(text)
    }
}

impl From<Vec<Message>> for ChatRequest {
    fn from(messages: Vec<Message>) -> Self {
        Self::new(messages)
    }
}

/// The form of reply that a server is asked to enforce. Some take it as a hint: always validate.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ResponseFormat {
    /// Any text.
    #[default]
    Text,
    /// Any JSON object.
    JsonObject,
    /// JSON that fits this JSON Schema.
    JsonSchema(Json),
}
