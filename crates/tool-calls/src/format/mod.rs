//! The ways in which models write calls, and reasoning, into their text.

mod bare;
mod cursor;
mod deepseek;
mod envelope;
mod harmony;
mod hermes;
mod llama;
mod mistral;
mod qwen_xml;
mod tags;

pub use cursor::{Cursor, Miss, Nesting, Read};

use crate::call::Draft;

/// What stands at a place in the text. It reaches to where the cursor was left.
pub enum Found {
    /// Tokens that are neither text nor a call.
    Markup,
    Calls(Vec<Draft>),
    /// Text that must not be searched for calls.
    Text,
    /// The start of reasoning, which runs up to one of these tags.
    Reasoning(Vec<&'static str>),
    /// The end of reasoning.
    ReasoningEnd,
}

/// One way of writing.
///
/// A format answers [`Miss::More`] for as long as more text could change its answer. That is why
/// the result does not depend on how the text was split.
pub type Format = fn(&mut Cursor) -> Read<Found>;

pub const REASONING: Format = tags::read;
pub const FORMATS: [Format; 8] = [
    harmony::read,
    tags::read,
    hermes::read,
    qwen_xml::read,
    mistral::read,
    llama::read,
    deepseek::read,
    bare::read,
];

/// The bytes that a format can start with, except at the start of the text or of the answer.
pub fn may_start(byte: u8) -> bool {
    matches!(byte, b'<' | b'[' | b'{' | b'`')
}
