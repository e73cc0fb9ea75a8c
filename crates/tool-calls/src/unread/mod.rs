//! Finds a call that no format has read, so that it is never passed over in silence.
//!
//! What is left as text is searched for markers. A marker near a tool's name is such a call. Where it
//! ends cannot be known, so any call that was read after it may be part of its arguments.

mod code;
mod envelopes;
mod markers;

use std::ops::Range;

pub use self::code::in_code;
use self::markers::{Kind, markers};
use crate::Toolbox;

/// A call that was not read.
pub struct Unread<'a> {
    /// Where it starts in the text.
    pub start: usize,
    pub name: Option<&'a str>,
    /// Whether it takes in even the calls before the text's first character.
    pub is_all: bool,
}

impl<'a> Unread<'a> {
    fn at(start: usize, name: Option<&'a str>) -> Option<Self> {
        Some(Self { start, name, is_all: false })
    }
}

/// The first such call in `text`. The `calls` that were read stood at these places, in order, and
/// those that are only shown are still there.
pub fn find<'a>(text: &str, calls: &[Range<usize>], tools: &'a Toolbox) -> Option<Unread<'a>> {
    let mut markers = markers(text, calls, tools).peekable();
    markers.peek()?;
    let mentions = tools.mentions(text);
    let name_in = |range: Range<usize>| {
        let first = mentions.partition_point(|mention| mention.at < range.start);
        mentions.get(first).filter(|mention| mention.at < range.end).map(|mention| mention.name)
    };
    let made: Vec<_> = calls.iter().filter(|call| call.is_empty()).map(|call| call.start).collect();
    let call_after = |at: usize| made.get(made.partition_point(|&call| call <= at)).copied();
    let call_before = |at: usize| made[..made.partition_point(|&call| call <= at)].last().copied();
    let mut reasoning_start = None;
    for (start, kind) in markers {
        let next_call = call_after(start);
        let around = call_before(start).unwrap_or(0)..next_call.unwrap_or(text.len());
        let name_after = name_in(start..around.end);
        let name = name_after.or_else(|| name_in(around.clone()));
        match kind {
            Kind::PlainOpener { name, length }
                if name_after.is_none()
                    && is_no_call(name, text.get(start + length..around.end)) => {}
            Kind::Opener | Kind::PlainOpener { .. } => {
                if name_after.is_some() || next_call.is_some() {
                    return Unread::at(start, name_after);
                }
            }
            Kind::Turn if !made.is_empty() => {}
            Kind::Turn | Kind::Token if name.is_some() => return Unread::at(start, name),
            Kind::Turn | Kind::Token => {}
            Kind::Reasoning { is_closer } => match reasoning_start.take() {
                Some(opener) if call_after(opener).is_some_and(|call| call <= start) => {
                    return Unread::at(opener, None);
                }
                None if is_closer && call_before(start).is_some() => {
                    return Some(Unread { start: 0, name: None, is_all: true });
                }
                None if !is_closer => reasoning_start = Some(start),
                _ => {}
            },
        }
    }
    let start = reasoning_start.filter(|&opener| call_after(opener).is_some())?;
    Unread::at(start, None)
}

/// Whether the element `name` is no call, given the text `between` its tag and the next call: there is
/// none, or its last tag closes the element.
fn is_no_call(name: &str, between: Option<&str>) -> bool {
    between.is_some_and(|between| {
        let last_tag = between.rfind('<').and_then(|at| between[at..].strip_prefix("</"));
        between.trim_start().is_empty() || last_tag.is_some_and(|tag| tag.starts_with(name))
    })
}
