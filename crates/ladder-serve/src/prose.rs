//! The text of a turn with tools on offer, sent as it arrives while its calls wait to be judged.

use ladder::{
    llm_core::{ChatEvent, ChatReply},
    tool_calls::{Parser, Piece, Toolbox},
};

use crate::failure::Failure;

pub struct Prose<'a> {
    parser: Parser<'a>,
    /// The bytes of this reply's text and reasoning that have been sent.
    sent: usize,
    reasoned: usize,
    /// White space, which is left out if a call follows.
    held: String,
    /// Whether the text of a reply that was then refused has been sent. The next one's is then held back.
    is_stale: bool,
}

impl<'a> Prose<'a> {
    pub fn new(tools: &'a Toolbox) -> Self {
        Self { parser: tools.parser(), sent: 0, reasoned: 0, held: String::new(), is_stale: false }
    }

    /// What can be sent after `event`.
    pub fn push(&mut self, event: ChatEvent) -> Result<Vec<ChatEvent>, Failure> {
        match &event {
            // Text that broke off can be neither finished nor taken back.
            ChatEvent::Restart(cause)
                if self.sent > 0 && (cause.category.is_retryable() || cause.status.is_some()) =>
            {
                return Err(cause.clone().into());
            }
            ChatEvent::ReasoningField(_) | ChatEvent::ReasoningDetail(_) | ChatEvent::Extra(_)
                if !self.is_stale =>
            {
                return Ok(vec![event]);
            }
            _ => {}
        }
        Ok(self.parser.push(event).into_iter().filter_map(|piece| self.take(piece)).collect())
    }

    fn take(&mut self, piece: Piece) -> Option<ChatEvent> {
        match piece {
            _ if self.is_stale => None,
            Piece::Text(text) => {
                self.held += &text;
                let words: String = self.held.drain(..self.held.trim_end().len()).collect();
                self.sent += words.len();
                (!words.is_empty()).then_some(ChatEvent::Text(words))
            }
            Piece::Reasoning(text) => {
                self.reasoned += text.len();
                Some(ChatEvent::Reasoning(text))
            }
            Piece::Reclassified(reasoning) => {
                self.reasoned += reasoning.len();
                self.sent = 0;
                self.held.clear();
                None
            }
            _ => {
                self.is_stale = std::mem::take(&mut self.sent) > 0;
                self.reasoned = 0;
                self.held.clear();
                None
            }
        }
    }

    /// Takes what has been sent out of the accepted `reply`, whose whole text is `text`.
    pub fn leave_unsent(&self, text: &str, reply: &mut ChatReply) {
        let rest = text.get(self.sent..).unwrap_or_default();
        reply.content = match (self.is_stale, reply.tool_calls.is_empty()) {
            (false, true) => rest.to_owned(),
            (false, false) => rest.trim_end().to_owned(),
            // Without calls, the new text is the answer.
            (true, true) => format!("\n\n{rest}"),
            (true, false) => String::new(),
        };
        let sent = if self.is_stale { reply.reasoning.len() } else { self.reasoned };
        reply.reasoning = reply.reasoning.get(sent..).unwrap_or_default().to_owned();
        reply.reasoning_details.clear();
        reply.extras.clear();
    }
}
