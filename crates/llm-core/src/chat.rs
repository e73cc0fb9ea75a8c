//! Chat models and what they are asked.

use std::sync::Arc;

use crate::{
    BoxFuture, BoxStream, ChatError, ChatEvent, ChatReply, Fields, Json, Message, event_stream,
};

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

/// A tool as a model sees it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tool {
    /// Its name.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Json,
}

impl Tool {
    /// Describes a tool.
    pub fn new(name: impl Into<String>, description: impl Into<String>, parameters: Json) -> Self {
        Self { name: name.into(), description: description.into(), parameters }
    }
}
