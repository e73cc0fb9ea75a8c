//! What Python's literals and Gemma's have in common. Each parser gives JSON text.

use llm_core::json::quote;
use nom::{
    Parser,
    branch::alt,
    combinator::{opt, verify},
    multi::separated_list1,
    sequence::{delimited, preceded, separated_pair, terminated},
};

use super::{
    cursor::{Cursor, NO, Read, any_tag, space, spaced, tag, take_while},
    envelope::object,
};

/// How deep values may nest. These parsers recurse, so it bounds the stack.
pub const MAX_DEPTH: usize = 64;

/// `item`s with commas between them, and perhaps after them, in brackets.
pub fn list<'a, T>(
    [open, close]: [&'static str; 2],
    item: impl Parser<Cursor<'a>, Output = T, Error = ()>,
) -> impl Parser<Cursor<'a>, Output = Vec<T>, Error = ()> {
    let items = terminated(separated_list1(spaced(","), preceded(space, item)), opt(spaced(",")));
    delimited(tag(open), opt(items).map(Option::unwrap_or_default), spaced(close))
}

pub fn array<'a>(
    brackets: [&'static str; 2],
    item: impl Parser<Cursor<'a>, Output = String, Error = ()>,
) -> impl Parser<Cursor<'a>, Output = String, Error = ()> {
    list(brackets, item).map(|items| format!("[{}]", items.join(", ")))
}

/// An object whose keys are parted from their values by one of `signs`.
pub fn members<'a>(
    brackets: [&'static str; 2],
    key: impl Parser<Cursor<'a>, Output = String, Error = ()>,
    signs: &'static [&'static str],
    value: impl Parser<Cursor<'a>, Output = String, Error = ()>,
) -> impl Parser<Cursor<'a>, Output = String, Error = ()> {
    let member = separated_pair(key, (space, any_tag(signs), space), value);
    list(brackets, member).map(|members| object(members.into_iter()))
}

/// A string in any of Python's quotes, with its escapes.
pub fn string(input: Cursor) -> Read<String> {
    let (input, raw) = opt(any_tag(&["r", "R"])).parse(input)?;
    let (mut input, quotes) = any_tag(&["\"\"\"", "'''", "\"", "'"])(input)?;
    let mut units = Vec::new();
    loop {
        let (rest, plain) = take_while(|c| c != '\\' && !quotes.starts_with(c))(input)?;
        units.extend(plain.encode_utf16());
        if let (rest, Some(_)) = opt(tag(quotes)).parse(rest)? {
            return Ok((rest, quote(&String::from_utf16(&units).map_err(|_| NO)?)));
        }
        let (rest, first) = character(rest)?;
        input = match (first, raw) {
            ('\\', None) => escape(&mut units, rest)?.0,
            ('\\', Some(_)) => {
                let (rest, second) = character(rest)?;
                units.extend(format!("\\{second}").encode_utf16());
                rest
            }
            _ => {
                units.push(first as u16);
                rest
            }
        };
    }
}

fn character(input: Cursor) -> Read<char> {
    match input.rest.chars().next() {
        Some(c) => Ok((input.split(c.len_utf8()).0, c)),
        None => input.wait().and(Err(NO)),
    }
}

/// What follows a backslash. It is added in UTF-16, since models write surrogate pairs as JSON does.
fn escape<'a>(units: &mut Vec<u16>, input: Cursor<'a>) -> Read<'a, ()> {
    let (rest, c) = character(input)?;
    let (rest, code) = match c {
        '\n' => return Ok((rest, ())),
        '\\' | '\'' | '"' => (rest, c.into()),
        'a' => (rest, 7),
        'b' => (rest, 8),
        't' => (rest, 9),
        'n' => (rest, 10),
        'v' => (rest, 11),
        'f' => (rest, 12),
        'r' => (rest, 13),
        'x' => digits(16, 2..=2, rest)?,
        'u' => digits(16, 4..=4, rest)?,
        'U' => digits(16, 8..=8, rest)?,
        '0'..='7' => digits(8, 1..=3, input)?,
        // Python keeps the backslash of an escape that it does not have.
        _ => (input, '\\'.into()),
    };
    match u16::try_from(code) {
        Ok(unit) => units.push(unit),
        Err(_) => {
            units.extend_from_slice(char::from_u32(code).ok_or(NO)?.encode_utf16(&mut [0; 2]))
        }
    }
    Ok((rest, ()))
}

fn digits(radix: u32, count: std::ops::RangeInclusive<usize>, input: Cursor) -> Read<u32> {
    let enough = |run: &str| run.len() >= *count.start();
    let (_, run) = verify(take_while(|c| c.is_digit(radix)), enough).parse(input)?;
    let (rest, digits) = input.split(run.len().min(*count.end()));
    Ok((rest, u32::from_str_radix(digits, radix).map_err(|_| NO)?))
}

/// The JSON for a number, or for a constant as Python or JSON spells it.
pub fn scalar(word: &str) -> Option<String> {
    match word {
        "True" | "true" => return Some("true".into()),
        "False" | "false" => return Some("false".into()),
        "None" | "null" => return Some("null".into()),
        _ => {}
    }
    let json = llm_core::Json::new(word).ok()?;
    json.view().is_number().then(|| word.to_owned())
}

/// A key that is a string, or else one that `bare` reads.
pub fn key<'a>(
    string: impl Parser<Cursor<'a>, Output = String, Error = ()>,
    bare: impl Parser<Cursor<'a>, Output = &'a str, Error = ()>,
) -> impl Parser<Cursor<'a>, Output = String, Error = ()> {
    alt((string, verify(bare, |key: &str| !key.is_empty()).map(|key| quote(key.trim_end()))))
}
