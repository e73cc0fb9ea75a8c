//! Python calls with keyword arguments whose values are literals. Nothing is evaluated.

use llm_core::json::quote;
use nom::{
    Parser,
    branch::alt,
    combinator::{map_opt, verify},
};

use super::{
    cursor::{Cursor, NO, Read, is_name_character, name, take_while},
    literal::{MAX_DEPTH, array, key, list, members, scalar, string},
};
use crate::call::RawCall;

/// One call, or a list of them.
pub fn calls(input: Cursor) -> Read<Vec<RawCall>> {
    alt((call_list, call.map(|call| vec![call]))).parse(input)
}

pub fn call_list(input: Cursor) -> Read<Vec<RawCall>> {
    verify(list(["[", "]"], call), |calls: &[RawCall]| !calls.is_empty()).parse(input)
}

/// A call's arguments, as a JSON object. Models also write a colon for `=`.
pub fn arguments(input: Cursor) -> Read<String> {
    let keyword =
        verify(take_while(|c| is_name_character(c) && c != ':'), |word: &str| !word.is_empty());
    members(["(", ")"], keyword.map(quote), &["=", ":"], |input| value(0, input)).parse(input)
}

fn call(input: Cursor) -> Read<RawCall> {
    let (rest, (name, arguments)) = (name, arguments).parse(input)?;
    // Llama 3's built-in tools are objects with this one method.
    let name = match name.strip_suffix(".call") {
        Some(built_in) if input.tools.find(name).is_none() => built_in,
        _ => name,
    };
    Ok((rest, RawCall::new(name, arguments, true)))
}

fn value(depth: usize, input: Cursor) -> Read<String> {
    if depth > MAX_DEPTH {
        return Err(NO);
    }
    let inner = |input| value(depth + 1, input);
    // Parentheses make a tuple only with a comma, or with nothing, between them.
    let parenthesised = |input| {
        let (rest, mut items) = list(["(", ")"], inner).parse(input)?;
        let written = &input.rest[..input.rest.len() - rest.rest.len() - 1];
        let is_one_value = items.len() == 1 && !written.trim_end().ends_with(',');
        Ok((rest, if is_one_value { items.remove(0) } else { format!("[{}]", items.join(", ")) }))
    };
    let word = take_while(|c| c.is_ascii_alphanumeric() || "_+-.".contains(c));
    alt((
        string,
        array(["[", "]"], inner),
        parenthesised,
        members(["{", "}"], key(string, take_while(|c| c.is_ascii_digit())), &[":"], inner),
        map_opt(word, |word| scalar(word).or_else(|| scalar(&as_json_number(word)?))),
    ))
    .parse(input)
}

/// A number without what Python allows and JSON does not: `+1`, `1_000`, `.5` and `5.`.
fn as_json_number(word: &str) -> Option<String> {
    let sign = if word.starts_with('-') { "-" } else { "" };
    let digits = word.strip_prefix(['+', '-']).unwrap_or(word);
    let is_number = digits.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit());
    let before = if digits.starts_with('.') { "0" } else { "" };
    let after = if digits.ends_with('.') { "0" } else { "" };
    is_number.then(|| format!("{sign}{before}{}{after}", digits.replace('_', "")))
}
