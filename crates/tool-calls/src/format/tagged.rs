//! A tag around each argument, as in `<function=add><parameter=a>1</parameter></function>`.
//!
//! A value is raw text: a string stands as it is, and anything else is JSON. Only the tool's schema
//! tells them apart.

use llm_core::{
    Json,
    json::{View, quote},
};
use nom::{
    Input, Parser,
    branch::alt,
    combinator::{opt, peek},
    multi::many0,
    sequence::{delimited, preceded},
};

use super::{
    cursor::{Cursor, Markers, NO, Read, end, marker, name, sees, space, spaced, tag, take_while},
    envelope::object,
    json,
};
use crate::call::{CallErrorKind, RawCall, clean_name};

pub struct Tags {
    /// Without an opener, the name stands bare.
    pub call: Markers,
    /// The value follows the key's closer.
    pub key: Markers,
    pub value_close: &'static str,
    pub line_breaks: LineBreaks,
}

/// What a line break at either end of a value is.
#[derive(Clone, Copy)]
pub enum LineBreaks {
    Data,
    Framing,
    /// Framing if the value starts with one, and else data.
    FramingIfLeading,
}

/// What stands in a tag after its `=`.
struct Label<'a> {
    name: &'a str,
    attributes: &'a str,
}

struct Value<'a> {
    text: &'a str,
    /// Whether it might as well have ended elsewhere.
    is_unclear: bool,
}

pub fn call<'a>(tags: &Tags, around: Markers, input: Cursor<'a>) -> Read<'a, RawCall> {
    let (input, tool) = match tags.call.open {
        "" => name.map(|name| Label { name, attributes: "" }).parse(input)?,
        open => label(Markers { open, close: ">" }, input)?,
    };
    if tool.attributes.ends_with('/') {
        return Ok((input, RawCall::new(tool.name, "{}", true)));
    }
    // Llama 3.1 and DeepSeek put JSON between the same tags.
    if !tags.call.open.is_empty() && sees(spaced("{"), input)? {
        let json = |input| json::body(&[tags.call, around], input);
        let (rest, body) = delimited(space, json, opt(spaced(tags.call.close))).parse(input)?;
        return Ok((rest, RawCall::new(tool.name, body.text, body.is_closed)));
    }
    let key = |input| label(tags.key, input);
    let (input, arguments) =
        many0((preceded(space, key), |input| value(tags, around, input))).parse(input)?;
    let (input, ()) = alt((spaced(tags.call.close), peek(spaced(around.close)))).parse(input)?;
    if arguments.iter().any(|(_, value)| value.is_unclear) {
        return Ok((input, RawCall::unusable(Some(tool.name), CallErrorKind::Guess)));
    }
    let schema = input.tools.find(clean_name(tool.name)).map(|entry| entry.schema.source().view());
    let properties = schema.and_then(|schema| schema.get("properties"));
    let members = arguments.iter().map(|(key, value)| {
        let schema = properties.and_then(|properties| properties.get(key.name));
        (quote(key.name), typed(tags.line_breaks.strip(value.text), key.attributes, schema))
    });
    Ok((input, RawCall::new(tool.name, object(members), true)))
}

fn label(markers: Markers, input: Cursor) -> Read<Label> {
    let text = take_while(|c| !matches!(c, '<' | '>' | '\n'));
    // Models leave out a `>` at the end of a line.
    let line_end = peek(tag(if markers.close == ">" { "\n" } else { "" })).map(drop);
    let close = alt((marker(markers.close), line_end));
    let (rest, text) = delimited(marker(markers.open), text, close).parse(input)?;
    let text = text.trim();
    let quoted = text.strip_prefix(['"', '\'']).and_then(|text| text.split_once(['"', '\'']));
    let (name, attributes) = quoted.unwrap_or((text.trim_matches('"'), ""));
    Ok((rest, Label { name, attributes }))
}

/// A value and its closer. A closer ends it only before what can follow a value, and not in a call
/// that the value quotes.
fn value<'a>(tags: &Tags, around: Markers, input: Cursor<'a>) -> Read<'a, Value<'a>> {
    let before =
        |[a, b, c]: [&'static str; 3]| preceded(space, alt((marker(a), marker(b), marker(c), end)));
    let mut quotes_call = false;
    let mut quoted_values = 0_usize;
    let mut has_stray_key = false;
    let mut has_stray_closer = false;
    for at in memchr::memchr_iter(b'<', input.rest.as_bytes()) {
        let (here, text) = input.split(at);
        // Without its own closer, a value ends only at a tag that starts a line.
        let unclosed = || {
            let is_unclear = has_stray_key || has_stray_closer || !text.ends_with('\n');
            Ok((here, Value { text, is_unclear }))
        };
        if sees(tag(tags.value_close), here)? {
            let rest = here.take_from(tags.value_close.len());
            if quoted_values > 0 {
                quoted_values -= 1;
            } else if sees(before([tags.key.open, tags.call.close, around.close]), rest)? {
                let is_doubled =
                    text.trim_end_matches(['\n', ',', ' ']).ends_with(tags.value_close);
                return Ok((rest, Value { text, is_unclear: has_stray_key || is_doubled }));
            } else {
                has_stray_closer = true;
            }
        } else if sees(alt((marker(tags.call.open), marker(around.open))), here)? {
            quotes_call = true;
        } else if quotes_call {
            quoted_values += usize::from(sees(marker(tags.key.open), here)?);
        } else if sees((marker(tags.key.open), name, tag(">\n")), here)?
            || sees(
                (tag(tags.call.close), before([around.close, around.open, tags.call.open])),
                here,
            )?
        {
            return unclosed();
        } else {
            has_stray_key |= sees(marker(tags.key.open), here)?;
        }
    }
    input.wait().and(Err(NO))
}

/// `text` as JSON. What stays a string here may still be converted when it is fitted to its schema.
fn typed(text: &str, attributes: &str, schema: Option<View>) -> String {
    let says = |is_string: bool| attributes.contains(&format!("string=\"{is_string}\""));
    // What is not valid JSON goes as a string, so that it cannot add members.
    let json = Json::new(text.trim()).ok().filter(|json| {
        says(false) || (!says(true) && schema.is_some_and(|schema| names_type_of(schema, json)))
    });
    json.map_or_else(|| quote(text), |json| json.to_string())
}

/// Whether `schema`, or a branch of it, names the type of `value`, which is not a string.
fn names_type_of(schema: View, value: &Json) -> bool {
    let text = value.as_str();
    let is_its_type = |kind: View| match kind.string().as_deref() {
        Some("object") => text.starts_with('{'),
        Some("array") => text.starts_with('['),
        Some("boolean") => text == "true" || text == "false",
        Some("null") => text == "null",
        Some("number") => value.view().is_number(),
        Some("integer") => text.parse::<i128>().is_ok(),
        _ => false,
    };
    let list = |keyword| schema.get(keyword).map(|value| value.items().unwrap_or(vec![value]));
    let mut branches = list("anyOf").into_iter().chain(list("oneOf")).flatten();
    list("type").into_iter().flatten().any(is_its_type)
        || branches.any(|branch| names_type_of(branch, value))
}

impl LineBreaks {
    fn strip(self, value: &str) -> &str {
        let after_first = value.strip_prefix("\r\n").or_else(|| value.strip_prefix('\n'));
        match (self, after_first) {
            (Self::Data, _) | (Self::FramingIfLeading, None) => value,
            _ => {
                let value = after_first.unwrap_or(value);
                value.strip_suffix("\r\n").or_else(|| value.strip_suffix('\n')).unwrap_or(value)
            }
        }
    }
}
