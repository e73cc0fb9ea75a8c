//! `<tool_call>{"name": …, "arguments": …}</tool_call>`, from Hermes, Qwen2.5 and Qwen3.

use super::{Cursor, Found, Miss, Read, envelope};
use crate::call::{CallErrorKind, Draft};

pub const OPEN: &str = "<tool_call>";
pub const CLOSE: &str = "</tool_call>";

pub fn read(cursor: &mut Cursor) -> Read<Found> {
    if cursor.eat(CLOSE)? {
        return Ok(Found::Markup);
    }
    cursor.expect(OPEN)?;
    let is_fenced = cursor.eat_spaced("```")?;
    if is_fenced {
        cursor.name()?;
    }
    let ahead = cursor.trimmed()?;
    if ahead.sees("<function=")? {
        *cursor = ahead;
        return super::qwen_xml::read(cursor);
    }
    if !ahead.rest.starts_with(['{', '[']) {
        return unreadable(cursor, ahead);
    }
    let mut drafts = Vec::new();
    while cursor.trimmed()?.rest.starts_with(if drafts.is_empty() {
        &['{', '['][..]
    } else {
        &['{']
    }) {
        *cursor = cursor.trimmed()?;
        drafts.extend(envelope::calls(&cursor.json(&[CLOSE, OPEN, "```"])?, cursor.tools));
        cursor.eat_spaced(",")?;
    }
    if is_fenced {
        cursor.eat_spaced("```")?;
    }
    cursor.eat_spaced(CLOSE)?;
    Ok(Found::Calls(drafts))
}

/// The tag with no JSON after it: a call gone wrong if it has its own line, and else a mention.
fn unreadable<'a>(cursor: &mut Cursor<'a>, ahead: Cursor<'a>) -> Read<Found> {
    if ahead.rest.is_empty() {
        *cursor = ahead;
        return Ok(Found::Calls(vec![Draft::unusable(None, CallErrorKind::CutOff)]));
    }
    if !cursor.prose.starts_line() {
        return Err(Miss::No);
    }
    cursor.until(|here| Ok(here.sees(CLOSE)? || here.sees(OPEN)?))?;
    if cursor.eat(CLOSE)? {
        Ok(Found::Calls(vec![Draft::unusable(None, CallErrorKind::Malformed)]))
    } else {
        Err(Miss::No)
    }
}
