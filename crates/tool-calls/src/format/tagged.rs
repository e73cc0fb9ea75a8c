//! A tag around each argument, as in `<function=add><parameter=a>1</parameter></function>`.
//!
//! A value is raw text: a string stands as it is, and anything else is JSON. Only the tool's schema
//! tells them apart.

use llm_core::{
    Json,
    json::{View, quote},
};
use nom::{
    Parser,
    branch::alt,
    combinator::{opt, peek},
    multi::{many0, many0_count},
    sequence::{delimited, preceded},
};

use super::{
    cursor::{Cursor, Markers, Read, marker, name, sees, space, spaced, tag, take_while},
    envelope::object,
    json,
    value::value,
};
use crate::{
    Toolbox,
    call::{CallErrorKind, RawCall, clean_name},
};

pub struct Tags {
    /// Without an opener, the name stands bare.
    pub call: Markers,
    pub key: Markers,
    /// If there is none, the value follows the key's closer.
    pub value_open: &'static str,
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
    let argument = |input| {
        let (input, key) = preceded(space, |input| key(tags, around, input)).parse(input)?;
        let (input, value) = value(tags, around, key.name, input)?;
        Ok((input, (key, value)))
    };
    let (input, arguments) = many0(argument).parse(input)?;
    let (input, ()) = alt((spaced(tags.call.close), peek(spaced(around.close)))).parse(input)?;
    if arguments.iter().any(|(_, value)| value.is_unclear) {
        return Ok((input, RawCall::unusable(Some(tool.name), CallErrorKind::Guess)));
    }
    let schema = input.tools.find(clean_name(tool.name)).map(|entry| entry.schema.source().view());
    let properties = schema.and_then(|schema| schema.get("properties"));
    let members = arguments.iter().map(|(key, value)| {
        let schema = properties.and_then(|properties| properties.get(key.name));
        (
            quote(key.name),
            typed(tags.line_breaks.strip(value.text), key.attributes, schema, input.tools),
        )
    });
    Ok((input, RawCall::literal(tool.name, object(members))))
}

/// A key, up to the start of its value.
fn key<'a>(tags: &Tags, around: Markers, input: Cursor<'a>) -> Read<'a, Label<'a>> {
    if tags.value_open.is_empty() {
        return label(tags.key, input);
    }
    // A key between two tags shows itself by either, so models get away with garbling the others.
    let garbled = Markers { open: around.open, ..tags.key };
    let (input, key) =
        alt((|input| label(tags.key, input), |input| label(garbled, input))).parse(input)?;
    let (input, _) =
        (many0_count(spaced(tags.key.close)), opt(spaced(tags.value_open))).parse(input)?;
    Ok((input, key))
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

/// `text` as JSON. What stays a string here may still be converted when it is fitted to its schema.
fn typed(text: &str, attributes: &str, schema: Option<View>, tools: &Toolbox) -> String {
    let says = |is_string: bool| attributes.contains(&format!("string=\"{is_string}\""));
    // What is not valid JSON goes as a string, so that it cannot add members.
    let json = Json::new(text.trim()).ok().filter(|json| {
        says(false) || (!says(true) && schema.is_some_and(|schema| names_type_of(schema, json)))
    });
    match json {
        // The model wrote its escapes, so they are read like any others.
        Some(json) => tools.repair(json.as_str()).map_or(json, |read| read.value).to_string(),
        None => quote(text),
    }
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
