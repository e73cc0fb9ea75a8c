//! What a format finds.

use crate::call::RawCall;

/// What stands at a place in the text.
#[derive(Clone)]
pub enum Found {
    /// Tokens that are neither text nor a call.
    Markup,
    /// Calls in a model's own markers.
    Calls(Vec<RawCall>),
    /// Calls with no markers, which stand apart from the prose.
    BareCalls(Vec<RawCall>),
    /// Calls with no markers, which are part of a sentence.
    Mention(Vec<RawCall>),
    /// Text that must not be searched for calls.
    Text,
    /// The start of reasoning, which runs up to one of these tags.
    Reasoning(Vec<&'static str>),
    /// The end of reasoning.
    ReasoningEnd,
}
