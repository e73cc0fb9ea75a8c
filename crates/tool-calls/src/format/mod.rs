//! The ways in which models write calls, and reasoning, into their text.
//!
//! A model family is a row of [`families`]: its markers, and the shapes of what stands between them.
//!
//! | Shape | Example |
//! |---|---|
//! | [`json`] | `{"name": "add", "arguments": {"a": 1}}`, `add[ARGS]{"a": 1}` |
//! | [`tagged`] | `<function=add><parameter=a>1</parameter></function>` |
//! | [`python`] | `[add(a=1)]` |
//! | [`gemma`] | `call:add{a:1}` |
//!
//! Every parser answers `Incomplete` for as long as more text could change its answer. That is why
//! the result does not depend on how the text was split. A parser only ever accepts or declines:
//! what it declines stays text, in which [`crate::unread`] looks for calls that were missed.

mod bare;
mod block;
mod cursor;
mod envelope;
mod families;
mod found;
mod gemma;
mod harmony;
mod json;
mod literal;
mod native;
mod python;
mod sentence;
mod tagged;
mod tokens;
mod value;

pub use cursor::{Cursor, Read, any_tag, sees};
pub use envelope::{DATA_KEYS, object};
pub use found::Found;
pub use native::read_native;
use nom::{Parser, branch::alt, combinator::not, sequence::terminated};
use sentence::unless_spoken_of;

/// Whether a format can start with `byte`, after `previous`. Any may at the start of the answer.
pub fn may_start(previous: u8, byte: u8) -> bool {
    // The letters are those of `call:` and `functools`.
    matches!(byte, b'<' | b'[' | b'{' | b'`')
        || (matches!(byte, b'c' | b'f') && !previous.is_ascii_alphanumeric())
}

/// What the first format to match finds here.
pub fn read(input: Cursor) -> Read<Found> {
    let harmony = |input| unless_spoken_of(harmony::read, input);
    let block = |input| unless_spoken_of(block::read, input);
    alt((harmony, tokens::read, block, bare::read)).parse(input)
}

/// The one thing that counts in quoted code: the end of reasoning, where a draft may have left a
/// backtick or a fence open.
pub fn read_in_code(input: Cursor) -> Read<Found> {
    terminated(tokens::reasoning_end, not(cursor::tag("`"))).parse(input)
}
