//! The arguments of the one call that a turn owes, sent as far as they are settled.

use std::sync::Arc;

use ladder::{
    Json, Settled,
    jsonfix::PushParser,
    llm_core::{ChatEvent, ChatReply, Schema, ToolCallDelta},
};

use crate::failure::Failure;

/// Each partial value repeats all before it, so one is made once the text has grown by this share.
const GROWTH: usize = 128;

pub struct Arguments {
    name: String,
    settled: Settled,
    parser: PushParser<'static>,
    /// Whether the server sends the call as such. If not, the text may be its arguments.
    is_native: bool,
    length: usize,
    looked_at: usize,
    has_begun: bool,
}

impl Arguments {
    pub fn new(name: &str, schema: Arc<dyn Schema>) -> Self {
        Self {
            name: name.to_owned(),
            settled: Settled::new(Some(schema)),
            parser: PushParser::new(),
            is_native: false,
            length: 0,
            looked_at: 0,
            has_begun: false,
        }
    }

    fn restart(&mut self, is_native: bool) {
        self.parser = PushParser::new();
        self.is_native = is_native;
        self.length = 0;
        self.looked_at = 0;
    }

    /// What can be sent after `event`.
    pub fn push(&mut self, event: ChatEvent) -> Option<ChatEvent> {
        let text = match event {
            ChatEvent::Text(text) if !self.is_native => text,
            ChatEvent::ToolCall(call) if self.is_native => call.arguments,
            ChatEvent::ToolCall(call) => {
                self.restart(true);
                call.arguments
            }
            ChatEvent::Restart(_) => {
                self.restart(false);
                return None;
            }
            _ => return None,
        };
        self.parser.push(&text);
        self.length += text.len();
        if self.length - self.looked_at < self.length / GROWTH {
            return None;
        }
        self.looked_at = self.length;
        // A call that is written in the text has its arguments inside an object of its own.
        let is_envelope = |partial: &Json| {
            let first = partial.view().members().and_then(|members| members.first()?.1.string());
            !self.is_native && first.is_some_and(|text| self.name.starts_with(&text))
        };
        let partial = self.parser.partial().filter(|partial| partial.as_str().starts_with('{'))?;
        let partial = if is_envelope(&partial) {
            ["arguments", "parameters"]
                .into_iter()
                .find_map(|name| partial.view().get(name))?
                .into()
        } else {
            partial
        };
        let mut call = ToolCallDelta::default();
        call.arguments =
            Some(self.settled.advance(&partial)).filter(|more| !more.is_empty())?.to_owned();
        if !std::mem::replace(&mut self.has_begun, true) {
            call.id = Some(format!("{:09x}", fastrand::u64(..1 << 36)));
            call.name = Some(self.name.clone());
        }
        Some(ChatEvent::ToolCall(call))
    }

    /// Takes what has been sent out of the accepted `reply`.
    pub fn leave_unsent(&self, reply: &mut ChatReply) -> Result<(), Failure> {
        let call = match reply.tool_calls.first_mut() {
            Some(call) if self.has_begun => call,
            _ => return Ok(()),
        };
        let rest =
            Json::new(call.arguments.as_str()).ok().and_then(|whole| self.settled.finish(&whole));
        call.arguments = rest.ok_or_else(Failure::taken_back)?;
        call.id = None;
        call.name = None;
        // In an API of blocks, anything else would come between the call's two halves.
        reply.content.clear();
        reply.reasoning.clear();
        reply.reasoning_details.clear();
        Ok(())
    }
}
