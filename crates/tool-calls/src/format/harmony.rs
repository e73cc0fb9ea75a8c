//! gpt-oss's channels, with their tokens or with the tokens stripped by the server.

use nom::{
    Input, Parser,
    branch::alt,
    combinator::{opt, peek, value},
    sequence::delimited,
};

use super::{
    cursor::{Cursor, Markers, NO, Read, any_tag, end, name, sees, space, tag},
    found::Found,
    json,
};
use crate::call::{CallErrorKind, RawCall, clean_name};

const START: &str = "<|start|>";
const CHANNEL: &str = "<|channel|>";
const MESSAGE: &str = "<|message|>";
const END: &str = "<|end|>";
/// A header has a role, a recipient, a channel and a type. What is longer is prose about them.
const MAX_HEADER: usize = 256;
const MAX_HEADER_SPACES: usize = 4;

pub fn read(input: Cursor) -> Read<Found> {
    alt((value(Found::Markup, tag(END)), message, stripped)).parse(input)
}

fn message(input: Cursor) -> Read<Found> {
    // The prompt may hold `<|start|>assistant`, so that the recipient comes first.
    if !(input.prose.is_blank()
        && sees((opt(tag(" ")), tag("to="), name, space, tag("<|")), input)?)
    {
        peek(any_tag(&[START, CHANNEL])).parse(input)?;
    }
    let (input, header) = header(input)?;
    let (rest, message) = opt(tag(MESSAGE)).parse(input)?;
    let recipient = header.split_once("to=").and_then(|(_, name)| name.split([' ', '<']).next());
    match (recipient, message) {
        (Some(name), Some(_)) => call(name, rest),
        (Some(name), None) => {
            Ok((rest, Found::Calls(vec![RawCall::unusable(Some(name), CallErrorKind::CutOff)])))
        }
        (None, Some(_)) if header.contains("analysis") => {
            Ok((rest, Found::Reasoning(vec![END, START, CHANNEL])))
        }
        (None, Some(_)) => Ok((rest, Found::Markup)),
        (None, None) => Err(NO),
    }
}

/// The text up to `<|message|>` or the end, unless it has too many words for a header.
fn header(input: Cursor<'_>) -> Read<'_, &str> {
    let mut spaces = 0;
    for (at, c) in input.rest.char_indices() {
        spaces += usize::from(c.is_whitespace());
        if spaces > MAX_HEADER_SPACES || at > MAX_HEADER {
            return Err(NO);
        }
        if c == '<' && sees(tag(MESSAGE), input.take_from(at))? {
            return Ok(input.split(at));
        }
    }
    input.wait().map(|()| input.split(input.rest.len()))
}

fn call<'a>(name: &str, input: Cursor<'a>) -> Read<'a, Found> {
    let (rest, body) =
        json::body(&[Markers { open: "", close: END }, Markers { open: "", close: START }], input)?;
    Ok((rest, Found::Calls(vec![RawCall::new(name, body.text, body.is_closed)])))
}

/// `analysis…assistantcommentary to=functions.add json{…}`, or `…assistantfinal…`.
fn stripped(input: Cursor) -> Read<Found> {
    if !input.prose.is_blank() {
        return Err(NO);
    }
    alt((value(Found::Markup, tag("assistantfinal")), stripped_analysis, stripped_call))
        .parse(input)
}

fn stripped_analysis(input: Cursor) -> Read<Found> {
    let (rest, _) = tag("analysis")(input)?;
    if sees(end, rest)? || !rest.rest.starts_with(char::is_alphabetic) {
        return Err(NO);
    }
    Ok((rest, Found::Reasoning(vec!["assistantfinal", "assistantcommentary"])))
}

fn stripped_call(input: Cursor) -> Read<Found> {
    let recipient = delimited((opt(tag("assistant")), tag("commentary to=")), name, space);
    let (rest, (name, kind)) = (recipient, opt(tag("json"))).parse(input)?;
    let is_whole_name = kind.is_some() || input.tools.find(clean_name(name)).is_some();
    call(if is_whole_name { name } else { name.trim_end_matches("json") }, rest)
}
