//! A family's markers, and the calls between them.

use nom::{
    Err, Parser,
    combinator::{opt, peek},
    multi::many0,
    sequence::preceded,
};

use super::{
    cursor::{
        Cursor, FENCE, Markers, NO, Read, fence, first_of, is_name_character, marker, separator,
        space, spaced, tag,
    },
    families::{FAMILIES, Family, Shape},
    found::Found,
    gemma, json, python, tagged,
};
use crate::call::{CallErrorKind, RawCall};

pub fn read(input: Cursor) -> Read<Found> {
    // Most places are ruled out by their first two bytes.
    let may_be = |marker: &str| marker.bytes().zip(input.rest.bytes()).take(2).all(|(a, b)| a == b);
    first_of(FAMILIES, |family| {
        if may_be(family.markers.open)
            && let (rest, Some(raw_calls)) = opt(|input| block(family, input)).parse(input)?
        {
            return Ok((rest, Found::Calls(raw_calls)));
        }
        // Models repeat a closer, and write one whose opener they left out.
        if input.prose.follows_call()
            && let (rest, Some(_)) = opt(tag(family.markers.close)).parse(input)?
        {
            return Ok((rest, Found::Markup));
        }
        first_of(family.shapes, |shape| {
            let open = shape.own_opener().filter(|open| may_be(open)).ok_or(NO)?;
            peek(marker(open)).parse(input)?;
            let (rest, raw_calls) = calls(std::slice::from_ref(shape), family.markers, input)?;
            Ok((rest, Found::Calls(raw_calls)))
        })
    })
}

fn block<'a>(family: &Family, input: Cursor<'a>) -> Read<'a, Vec<RawCall>> {
    let (input, ()) = marker(family.markers.open)(input)?;
    // A plain word is a marker only before a list.
    if family.markers.open.starts_with(char::is_alphabetic) {
        peek(spaced("[")).parse(input)?;
    }
    match calls(family.shapes, family.markers, input) {
        Err(NO) => junk(family.markers, input),
        read => read,
    }
}

/// One or more calls of one shape, in a fence or not, and the closer if it is there.
fn calls<'a>(shapes: &[Shape], around: Markers, input: Cursor<'a>) -> Read<'a, Vec<RawCall>> {
    let (input, language) = opt(preceded(space, fence)).parse(input)?;
    let (input, _) = space(input)?;
    let first = |input| {
        first_of(shapes, |shape| {
            let (rest, raw_calls) = shape.read(around, input)?;
            let next = |input| or_cut_off(|input| shape.read(around, input), input);
            let is_more = |input: Cursor<'a>| {
                if shape.may_repeat() && !input.rest.is_empty() { next(input) } else { Err(NO) }
            };
            let (rest, more) = many0(preceded(separator, is_more)).parse(rest)?;
            Ok((rest, raw_calls.into_iter().chain(more.into_iter().flatten()).collect()))
        })
    };
    let (input, raw_calls) = or_cut_off(first, input)?;
    let (input, _) = opt(spaced(if language.is_some() { FENCE } else { "" })).parse(input)?;
    let (input, _) = opt(preceded(separator, tag(around.close))).parse(input)?;
    Ok((input, raw_calls))
}

/// What `parser` reads, or one cut-off call if the turn ended while it still had hope.
pub fn or_cut_off<'a>(
    parser: impl Fn(Cursor<'a>) -> Read<'a, Vec<RawCall>>,
    input: Cursor<'a>,
) -> Read<'a, Vec<RawCall>> {
    let read = parser(input);
    if !input.is_final || read.is_ok() {
        return read;
    }
    // Any last word of a sentence could have become a name.
    let word = input.rest.trim_end();
    let is_prose = !word.is_empty()
        && word.chars().all(is_name_character)
        && !word.starts_with(gemma::CALL)
        && !input.tools.declarations().any(|tool| tool.name.starts_with(word));
    match parser(Cursor { is_final: false, ..input }) {
        Err(Err::Incomplete(_)) if !is_prose => {
            let name = input.tools.mentions(input.rest).first().map(|mention| mention.name);
            let (rest, _) = input.split(input.rest.len());
            Ok((rest, vec![RawCall::unusable(name, CallErrorKind::CutOff)]))
        }
        _ => read,
    }
}

/// An opener that starts a line, before what is no call and names no tool.
fn junk<'a>(around: Markers, input: Cursor<'a>) -> Read<'a, Vec<RawCall>> {
    // No one writes a special token in passing with no space after it, so that needs no closer.
    let is_meant = around.open.contains(['|', '｜']) && !input.rest.starts_with(' ');
    if !input.prose.starts_line() || (around.close.is_empty() && !is_meant) {
        return Err(NO);
    }
    let next = input.rest.find(around.open).unwrap_or(input.rest.len());
    let closer = if around.close.is_empty() { None } else { input.rest[..next].find(around.close) };
    let length = match closer {
        Some(at) => at + around.close.len(),
        None if next < input.rest.len() => return Err(NO),
        None => input.wait().and(if is_meant { Ok(next) } else { Err(NO) })?,
    };
    let (rest, text) = input.split(length);
    if !input.tools.mentions(text).is_empty() {
        return Err(NO);
    }
    Ok((rest, vec![RawCall::unusable(None, CallErrorKind::Malformed)]))
}

impl Shape {
    fn read<'a>(&self, around: Markers, input: Cursor<'a>) -> Read<'a, Vec<RawCall>> {
        let one = |(rest, raw)| (rest, vec![raw]);
        match *self {
            Self::Envelope => json::envelopes(around, input),
            Self::Named(header) => json::named(header, around, input).map(one),
            Self::Tagged(tags) => tagged::call(tags, around, input).map(one),
            Self::Python => python::calls(input),
            Self::Gemma(quote) => gemma::call(quote, input).map(one),
        }
    }

    /// The marker that starts each call of this shape, if there is one.
    fn own_opener(&self) -> Option<&'static str> {
        match self {
            Self::Named(header) => Some(header.call.open),
            Self::Tagged(tags) => Some(tags.call.open),
            _ => None,
        }
        .filter(|open| !open.is_empty())
    }

    /// Whether a second call can be told from prose that follows the first.
    fn may_repeat(&self) -> bool {
        !matches!(self, Self::Named(_) | Self::Tagged(_)) || self.own_opener().is_some()
    }
}
