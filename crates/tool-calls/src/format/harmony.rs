//! gpt-oss's channels, with their tokens or with the tokens stripped by the server.

use super::{Cursor, Found, Miss, Read};
use crate::call::{CallErrorKind, Draft};

const START: &str = "<|start|>";
const CHANNEL: &str = "<|channel|>";
const MESSAGE: &str = "<|message|>";
const END: &str = "<|end|>";
const MAX_HEADER: usize = 256;
const MAX_HEADER_SPACES: usize = 4;

pub fn read(cursor: &mut Cursor) -> Read<Found> {
    if cursor.eat(END)? {
        return Ok(Found::Markup);
    }
    if cursor.sees_any(&[START, CHANNEL])?.is_none() {
        return stripped(cursor);
    }
    let header = header(cursor)?;
    let is_whole = cursor.sees(MESSAGE)?;
    let recipient =
        header.split_once("to=").map(|(_, name)| name.split([' ', '<']).next().unwrap_or(name));
    cursor.eat(MESSAGE)?;
    match recipient {
        Some(name) if !is_whole => {
            Ok(Found::Calls(vec![Draft::unusable(Some(name), CallErrorKind::CutOff)]))
        }
        Some(name) => call(cursor, name),
        None if !is_whole => Err(Miss::No),
        None if header.contains("analysis") => Ok(Found::Reasoning(vec![END, START, CHANNEL])),
        None => Ok(Found::Markup),
    }
}

/// The text up to `<|message|>` or the end, unless it has too many words for a header.
fn header<'a>(cursor: &mut Cursor<'a>) -> Read<&'a str> {
    let mut spaces = 0;
    for (at, c) in cursor.rest.char_indices() {
        spaces += usize::from(c.is_whitespace());
        if spaces > MAX_HEADER_SPACES || at > MAX_HEADER {
            return Err(Miss::No);
        }
        if c == '<' && (Cursor { rest: &cursor.rest[at..], ..*cursor }).sees(MESSAGE)? {
            return Ok(cursor.take(at));
        }
    }
    cursor.starve()?;
    Ok(cursor.take(cursor.rest.len()))
}

fn call(cursor: &mut Cursor, name: &str) -> Read<Found> {
    let body = cursor.json(&[END, START])?;
    Ok(Found::Calls(vec![Draft::new(name, body.text, body.is_closed)]))
}

/// `analysis…assistantcommentary to=functions.add json{…}`, or `…assistantfinal…`.
fn stripped(cursor: &mut Cursor) -> Read<Found> {
    if !cursor.prose.is_blank() {
        return Err(Miss::No);
    }
    if cursor.eat("assistantfinal")? {
        return Ok(Found::Markup);
    }
    if cursor.eat("analysis")? {
        cursor.rest.is_empty().then(|| cursor.starve()).transpose()?;
        let runs_on = cursor.rest.starts_with(char::is_alphabetic);
        return if runs_on {
            Ok(Found::Reasoning(vec!["assistantfinal", "assistantcommentary"]))
        } else {
            Err(Miss::No)
        };
    }
    cursor.eat("assistant")?;
    cursor.expect("commentary to=")?;
    let name = cursor.name()?;
    *cursor = cursor.trimmed()?;
    let is_typed = cursor.eat("json")?;
    call(
        cursor,
        if is_typed || cursor.tools.find(crate::call::clean_name(name)).is_some() {
            name
        } else {
            name.trim_end_matches("json")
        },
    )
}
