//! A reply as a row of blocks, each opened, filled and closed: the Responses and Messages APIs both have it so.

use ladder::llm_core::{ChatEvent, ChatReply};

use super::codec::{Encoder, new_id};
use crate::{
    failure::Failure,
    finished::{Finished, REFUSAL},
};

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Reasoning,
    Text,
    Refusal,
    Call { id: String, name: String },
}

pub struct Block {
    pub index: usize,
    pub kind: Kind,
    /// Its text, or a call's arguments.
    pub text: String,
}

/// How an API writes blocks.
pub trait Codec: Send {
    fn shows_reasoning(&self) -> bool;
    fn whole(&self, model: &str, blocks: &[Block], reply: &ChatReply) -> String;
    fn start(&mut self, model: &str) -> String;
    fn open(&mut self, block: &Block) -> String;
    fn fill(&mut self, block: &Block, more: &str) -> String;
    fn close(&mut self, block: &Block, reply: &ChatReply) -> String;
    fn end(&mut self, model: &str, blocks: &[Block], reply: &ChatReply) -> String;
    fn fail(&mut self, model: &str, failure: &Failure) -> String;
    fn keep_alive(&mut self, model: &str) -> String;
}

pub struct Blocks<C> {
    codec: C,
    model: String,
    blocks: Vec<Block>,
}

impl<C: Codec> Blocks<C> {
    pub fn new(codec: C) -> Self {
        Self { codec, model: String::new(), blocks: Vec::new() }
    }

    /// The kind of block that `event` belongs in, and what it adds to it.
    fn place(&self, event: &ChatEvent) -> Option<(Kind, String)> {
        let open = self.blocks.last().map(|block| &block.kind);
        match event {
            ChatEvent::Text(text) => Some((Kind::Text, text.clone())),
            ChatEvent::Reasoning(text) if self.codec.shows_reasoning() => {
                Some((Kind::Reasoning, text.clone()))
            }
            ChatEvent::ReasoningDetail(_) if self.codec.shows_reasoning() => {
                Some((Kind::Reasoning, String::new()))
            }
            ChatEvent::Extra(extra) if extra.name == REFUSAL => {
                Some((Kind::Refusal, extra.value.view().string()?))
            }
            ChatEvent::ToolCall(call) => {
                let kind = match call.name.clone() {
                    Some(name) => {
                        Kind::Call { id: call.id.clone().unwrap_or_else(|| new_id("call_")), name }
                    }
                    None => open.filter(|open| matches!(open, Kind::Call { .. }))?.clone(),
                };
                Some((kind, call.arguments.clone()))
            }
            _ => None,
        }
    }

    fn is_open(&self, kind: &Kind) -> bool {
        self.blocks.last().is_some_and(|block| block.kind == *kind)
    }

    fn close(&mut self, reply: &ChatReply) -> String {
        self.blocks.last().map(|block| self.codec.close(block, reply)).unwrap_or_default()
    }
}

impl<C: Codec> Encoder for Blocks<C> {
    fn whole(&mut self, finished: &Finished) -> String {
        for event in finished.reply.clone().into_events() {
            match self.place(&event) {
                Some((kind, text)) if !self.is_open(&kind) => {
                    self.blocks.push(Block { index: self.blocks.len(), kind, text })
                }
                _ => {}
            }
        }
        self.codec.whole(finished.model(), &self.blocks, &finished.reply)
    }

    fn start(&mut self, model: &str) -> String {
        model.clone_into(&mut self.model);
        self.codec.start(model)
    }

    fn push(&mut self, event: &ChatEvent, reply: &ChatReply) -> String {
        let Some((kind, more)) = self.place(event) else { return String::new() };
        let mut events = String::new();
        if !self.is_open(&kind) {
            let block = Block { index: self.blocks.len(), kind, text: String::new() };
            events = self.close(reply) + &self.codec.open(&block);
            self.blocks.push(block);
        }
        if !more.is_empty()
            && let Some(block) = self.blocks.last_mut()
        {
            block.text += &more;
            events += &self.codec.fill(block, &more);
        }
        events
    }

    fn end(&mut self, reply: &ChatReply) -> String {
        self.close(reply) + &self.codec.end(&self.model, &self.blocks, reply)
    }

    fn fail(&mut self, failure: &Failure) -> String {
        self.codec.fail(&self.model, failure)
    }

    fn keep_alive(&mut self) -> String {
        self.codec.keep_alive(&self.model)
    }
}
