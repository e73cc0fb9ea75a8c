//! Output that a server refused to pass on. For whoever asked for JSON or calls, it is a reply to repair.

use llm_core::{ChatReply, ChatRequest, FinishReason, ResponseFormat, ToolCallDelta};

/// What the model wrote, as an error quotes it.
pub enum Unparsed {
    /// Groq gives all of the text.
    Text(String),
    /// Ollama gives a call's arguments, without its name.
    Arguments(String),
}

impl Unparsed {
    /// The arguments in Ollama's `error parsing tool call: raw='…', err=…`.
    pub fn in_message(message: &str) -> Option<Self> {
        let (_, quoted) = message.split_once("error parsing tool call: raw='")?;
        let (arguments, _) = quoted.rsplit_once("', err=").or_else(|| quoted.rsplit_once('\''))?;
        Some(Self::Arguments(arguments.to_owned()))
    }

    pub fn reply(&self, request: &ChatRequest) -> Option<ChatReply> {
        let is_judged = request.format != ResponseFormat::Text || request.has_tools();
        let mut reply = ChatReply::default();
        match self {
            Self::Text(text) | Self::Arguments(text) if !is_judged || text.trim().is_empty() => {
                return None;
            }
            // At the token limit, Groq puts a sentence of its own where the output would be.
            Self::Text(text) if text.starts_with("max completion tokens reached") => {
                reply.finish = Some(FinishReason::Length);
            }
            Self::Text(text) => reply.content.clone_from(text),
            Self::Arguments(arguments) => {
                let mut call = ToolCallDelta::default();
                // Two tools may take the same arguments, so among several the name is never guessed.
                call.name = match &request.tools[..] {
                    [only] => Some(only.name.clone()),
                    _ => request.tool_choice.forced().map(str::to_owned),
                };
                // It must not be taken for more of a call that was streamed before it.
                call.index = Some(u32::MAX);
                call.arguments.clone_from(arguments);
                reply.tool_calls.push(call);
            }
        }
        Some(reply)
    }
}
