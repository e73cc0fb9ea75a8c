//! A marker and JSON: the name is inside the JSON, or in a header before it.

use llm_core::reasoning::TURN_ENDS;
use nom::{
    Err, Input, Parser,
    branch::alt,
    combinator::{opt, peek},
    sequence::preceded,
};

use super::{
    cursor::{
        Cursor, FENCE, Markers, NO, Read, any_tag, fence, name, sees, space, spaced, tag,
        take_while,
    },
    envelope::{self, ARGUMENT_KEYS, Body, NAME_KEYS},
    tokens::reasoning_end,
};
use crate::{call::RawCall, nesting::Nesting};

/// The tokens of `OPEN name ID id ARGUMENTS {…} CLOSE`. Those in between may be missing.
pub struct Header {
    pub call: Markers,
    pub id: &'static str,
    pub arguments: &'static str,
}

/// `{"name": …, "arguments": …}`, or a list of such.
pub fn envelopes(around: Markers, input: Cursor) -> Read<Vec<RawCall>> {
    if let (rest, Some(call)) = opt(|input| fused(around, input)).parse(input)? {
        return Ok((rest, vec![call]));
    }
    peek(alt((tag("{"), preceded((tag("["), space), any_tag(&["{", "]"]))))).parse(input)?;
    let (rest, body) = body(&[around], input)?;
    Ok((rest, envelope::calls(&body, input.tools)))
}

/// `{"function=NAME", "arguments": …}`, in which a tag's `=` has taken the place of the first colon.
fn fused(around: Markers, input: Cursor) -> Read<RawCall> {
    let quote = || opt(tag("\""));
    let (input, _) =
        (tag("{"), spaced("\""), any_tag(&NAME_KEYS), quote(), tag("="), quote()).parse(input)?;
    let (input, name) = name(input)?;
    let (input, _) = (
        quote(),
        opt(tag(">")),
        spaced(","),
        spaced("\""),
        any_tag(&ARGUMENT_KEYS),
        tag("\""),
        spaced(":"),
        space,
        peek(tag("{")),
    )
        .parse(input)?;
    let (rest, body) = body(&[around], input)?;
    let (rest, _) = opt(spaced("}")).parse(rest)?;
    Ok((rest, RawCall::new(name, body.text, body.is_closed)))
}

pub fn named<'a>(header: &Header, around: Markers, input: Cursor<'a>) -> Read<'a, RawCall> {
    let Header { call, id, arguments } = *header;
    let (input, ()) = if call.open.is_empty() { (input, ()) } else { spaced(call.open)(input)? };
    // Before DeepSeek V3.1, the call's type stands where the name does now.
    let (input, written) =
        preceded(space, alt((preceded((tag("function"), tag(arguments)), name), name)))
            .parse(input)?;
    let (input, id) = opt(preceded(tag(id), name)).parse(input)?;
    let (input, _) = opt(spaced(arguments)).parse(input)?;
    let (input, language) = opt(preceded(space, fence)).parse(input)?;
    let (input, _) = (space, peek(any_tag(&["{", call.close]))).parse(input)?;
    let (input, body) = body(&[call, around], input)?;
    let (input, _) = opt(spaced(if language.is_some() { FENCE } else { "" })).parse(input)?;
    let (input, _) = opt(spaced(call.close)).parse(input)?;

    // Kimi writes an id, `functions.name:0`, and expects it back.
    let counted = written.rsplit_once(':').filter(|(_, count)| count.parse::<u32>().is_ok());
    let raw = RawCall::new(counted.map_or(written, |(name, _)| name), body.text, body.is_closed);
    Ok((input, RawCall { id: id.or(counted.and(Some(written))).map(str::to_owned), ..raw }))
}

/// The JSON that starts here. It runs to its last bracket, or to a marker outside its strings.
pub fn body<'a>(around: &[Markers], input: Cursor<'a>) -> Read<'a, Body<'a>> {
    let ending = |length, is_closed| {
        let (rest, text) = input.split(length);
        Ok((rest, Body { text, is_closed }))
    };
    let is_whole = |length: &usize| input.tools.read(&input.rest[..*length], true, None).is_ok();
    let mut nesting = Nesting::default();
    let mut first_quoted_marker = None;
    for (at, byte) in input.rest.bytes().enumerate() {
        if matches!(byte, b'<' | b'[' | b'`')
            && (first_quoted_marker.is_none() || !nesting.is_quoted())
            && let Some(boundary) = boundary(around, input.take_from(at))?
        {
            match boundary {
                _ if nesting.is_quoted() => first_quoted_marker = Some(at),
                // After broken JSON, what seems to be the next call may be part of an argument.
                Boundary::NextCall if !is_whole(&at) => return Err(NO),
                _ => return ending(at, true),
            }
        }
        let was_open = nesting.depth > 0;
        nesting.feed(byte);
        if was_open && nesting.depth == 0 {
            let (after, extra) = take_while(|c| c == '}' || c == ']')(input.take_from(at + 1))?;
            // An unescaped quote can make a bracket in a string seem to be the last.
            if !sees(any_tag(&["\"", "'", ")", "\\", ",\"", ", \""]), after)? {
                return ending(at + 1 + extra.len(), false);
            }
        }
    }
    input.wait()?;
    // A lone quote hides the marker. But if the text is cut off in a string, the marker is part of it.
    match first_quoted_marker.filter(is_whole) {
        Some(at) => ending(at, true),
        None => ending(input.rest.len(), false),
    }
}

enum Boundary {
    Closer,
    NextCall,
}

fn boundary(around: &[Markers], here: Cursor) -> Result<Option<Boundary>, Err<()>> {
    for markers in around {
        if sees(tag(markers.close), here)? {
            return Ok(Some(Boundary::Closer));
        } else if sees(tag(markers.open), here)? {
            return Ok(Some(Boundary::NextCall));
        }
    }
    let is_end = sees(alt((tag(FENCE), any_tag(TURN_ENDS))), here)? || sees(reasoning_end, here)?;
    Ok(is_end.then_some(Boundary::Closer))
}
