//! Reasoning tags, and the tokens that frame or end a turn.

use llm_core::reasoning::{REASONING_TAGS, TURN_ENDS};
use nom::{Parser, branch::alt};

use super::{
    cursor::{Cursor, Read, any_tag, end, first_of, space, tag},
    found::Found,
};

/// Tokens that frame an answer or a call, and say nothing.
const MARKUP: &[&str] = &[
    "<|START_RESPONSE|>",
    "<|END_RESPONSE|>",
    "<|START_TEXT|>",
    "<|END_TEXT|>",
    "<|tool_response>",
    "<start_function_response>",
    "<|assistant|>",
    "<|observation|>",
];

pub fn read(input: Cursor) -> Read<Found> {
    alt((reasoning_start, reasoning_end, markup)).parse(input)
}

pub fn markup(input: Cursor) -> Read<Found> {
    alt((turn_end, any_tag(MARKUP))).map(|_| Found::Markup).parse(input)
}

fn reasoning_start(input: Cursor) -> Read<Found> {
    first_of(REASONING_TAGS, |&(open, close)| {
        tag(open).map(|_| Found::Reasoning(vec![close])).parse(input)
    })
}

pub fn reasoning_end(input: Cursor) -> Read<Found> {
    first_of(REASONING_TAGS, |&(_, close)| tag(close).map(|_| Found::ReasoningEnd).parse(input))
}

fn turn_end(input: Cursor<'_>) -> Read<'_, &str> {
    let (rest, token) = any_tag(TURN_ENDS)(input)?;
    // `</s>` is also HTML.
    if token == "</s>" {
        (space, end).parse(rest)?;
    }
    Ok((rest, token))
}
