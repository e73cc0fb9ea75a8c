//! `<function=name><parameter=key>value</parameter></function>`, from Qwen3-Coder.
//!
//! Values are raw text. Each is taken as a string, and the tool's schema then gives it its type.

use llm_core::json::quote;

use super::{Cursor, Found, Miss, Read, envelope::object, hermes};
use crate::call::{CallErrorKind, Draft};

const FUNCTION: &str = "<function=";
const END_FUNCTION: &str = "</function>";
const PARAMETER: &str = "<parameter=";
const END_PARAMETER: &str = "</parameter>";

pub fn read(cursor: &mut Cursor) -> Read<Found> {
    cursor.expect(FUNCTION)?;
    let name = tag_name(cursor)?;
    // Llama 3.1 puts JSON between the same tags.
    let draft = if cursor.trimmed()?.rest.starts_with('{') {
        let body = cursor.json(&[END_FUNCTION])?;
        cursor.eat_spaced(END_FUNCTION)?;
        Draft::new(name, body.text, body.is_closed)
    } else {
        parameters(cursor, name)?
    };
    cursor.eat_spaced(hermes::CLOSE)?;
    Ok(Found::Calls(vec![draft]))
}

fn tag_name<'a>(cursor: &mut Cursor<'a>) -> Read<&'a str> {
    let name = cursor.take_while(|c| !matches!(c, '>' | '<' | '\n'))?;
    cursor.eat(">")?;
    Ok(name.trim_matches(['"', ' ']))
}

fn parameters(cursor: &mut Cursor, name: &str) -> Read<Draft> {
    let (mut members, mut is_unclear) = (Vec::new(), false);
    while cursor.eat_spaced(PARAMETER)? {
        let key = quote(tag_name(cursor)?);
        let (value, _) = cursor.until(ends_value)?;
        // Without its own closing tag, a value ends only at a tag that starts a line.
        is_unclear |= !cursor.eat(END_PARAMETER)? && !value.ends_with('\n');
        is_unclear |= value.contains(PARAMETER)
            || value.trim_end_matches(['\n', ',', ' ']).ends_with(END_PARAMETER);
        members.push((key, quote(unframed(value))));
    }
    if !cursor.eat_spaced(END_FUNCTION)? && !cursor.trimmed()?.sees(hermes::CLOSE)? {
        // More parameters may have been coming.
        let rest = cursor.trimmed()?.rest;
        let kind =
            if [PARAMETER, END_FUNCTION, hermes::CLOSE].iter().any(|tag| tag.starts_with(rest)) {
                CallErrorKind::CutOff
            } else {
                CallErrorKind::Malformed
            };
        let is_mention =
            kind == CallErrorKind::Malformed && members.is_empty() && !cursor.prose.starts_line();
        return if is_mention { Err(Miss::No) } else { Ok(Draft::unusable(Some(name), kind)) };
    }
    if is_unclear {
        return Ok(Draft::unusable(Some(name), CallErrorKind::Guess));
    }
    Ok(Draft::new(name, object(members.into_iter()), true))
}

/// A closing tag ends a value only if what follows it can follow a value; otherwise it is text.
fn ends_value(mut here: Cursor) -> Read<bool> {
    let is_followed = |here: Cursor, markers: &[&str]| {
        Ok(here.trimmed()?.sees_any(markers)?.is_some() || here.trimmed()?.rest.is_empty())
    };
    if here.eat(END_PARAMETER)? {
        is_followed(here, &[PARAMETER, END_FUNCTION, hermes::CLOSE])
    } else if here.eat(END_FUNCTION)? {
        is_followed(here, &[hermes::CLOSE, hermes::OPEN, FUNCTION])
    } else if here.eat(PARAMETER)? {
        here.name()?;
        here.sees(">\n")
    } else {
        Ok(false)
    }
}

/// `value` without the one line break on each side.
fn unframed(value: &str) -> &str {
    let value = value.strip_prefix("\r\n").or_else(|| value.strip_prefix('\n')).unwrap_or(value);
    value.strip_suffix("\r\n").or_else(|| value.strip_suffix('\n')).unwrap_or(value)
}
