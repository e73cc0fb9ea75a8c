//! Gemma's `call:name{key:value}`, whose strings stand between two tokens and have no escapes.

use std::cell::Cell;

use llm_core::{Json, json::quote};
use nom::{
    Parser,
    branch::alt,
    combinator::{opt, verify},
    sequence::{delimited, preceded},
};

use super::{
    cursor::{Cursor, NO, Read, name, space, tag, take_until, take_while},
    literal::{self, MAX_DEPTH, array, key, members, scalar},
    python,
};
use crate::call::{CallErrorKind, RawCall};

pub const CALL: &str = "call:";

struct Grammar {
    /// The token on either side of a string.
    quote: &'static str,
    /// Whether a string had none, as when a server strips them.
    has_bare_string: Cell<bool>,
}

pub fn call<'a>(quote: &'static str, input: Cursor<'a>) -> Read<'a, RawCall> {
    let grammar = Grammar { quote, has_bare_string: Cell::new(false) };
    let (input, name) = delimited((tag(CALL), space), name, space).parse(input)?;
    if let (rest, Some(arguments)) = opt(python::arguments).parse(input)? {
        return Ok((rest, RawCall::new(name, arguments, true)));
    }
    let (rest, arguments) = grammar.object(0, input)?;
    // A comma and a colon in a bare string look like one more argument.
    let has_unknown_key = || {
        let schema = &input.tools.find(name)?.schema;
        let arguments = Json::new(arguments.as_str()).ok()?;
        let mut keys = arguments.view().members()?.into_iter().filter_map(|(key, _)| key.string());
        Some(keys.any(|key| !schema.has_key(&key)))
    };
    if grammar.has_bare_string.get() && has_unknown_key() == Some(true) {
        return Ok((rest, RawCall::unusable(Some(name), CallErrorKind::Guess)));
    }
    // Only a string in ordinary quotes has escapes that may have been meant as backslashes.
    if input.rest[..input.rest.len() - rest.rest.len()].contains(quote) {
        return Ok((rest, RawCall::literal(name, arguments)));
    }
    Ok((rest, RawCall::new(name, arguments, true)))
}

impl Grammar {
    fn object<'a>(&self, depth: usize, input: Cursor<'a>) -> Read<'a, String> {
        let bare = take_while(|c| !":,{}[]<\"'\n".contains(c));
        let key = key(|input| self.string(input), bare);
        members(["{", "}"], key, &[":"], |input| self.value(depth + 1, input)).parse(input)
    }

    fn value<'a>(&self, depth: usize, input: Cursor<'a>) -> Read<'a, String> {
        if depth > MAX_DEPTH {
            return Err(NO);
        }
        let is_word = |word: &str| !word.is_empty() && !word.starts_with(['"', '\'']);
        let bare = verify(take_while(|c| !",{}[]<".contains(c)), is_word).map(str::trim_end);
        alt((
            |input| self.string(input),
            |input| self.object(depth, input),
            array(["[", "]"], |input| self.value(depth + 1, input)),
            bare.map(|word| {
                scalar(word).unwrap_or_else(|| {
                    self.has_bare_string.set(true);
                    quote(word)
                })
            }),
        ))
        .parse(input)
    }

    fn string<'a>(&self, input: Cursor<'a>) -> Read<'a, String> {
        let token = tag(self.quote);
        let between_tokens = (preceded(token, take_until(self.quote)), token);
        alt((between_tokens.map(|(text, _)| quote(text)), literal::string)).parse(input)
    }
}
