//! Recognises a reply that says the schema, or its shape, back.

use llm_core::{Json, Violation, json::pointer_step};
use serde_json::Value;

use super::model::{Model, Type};

/// The keywords that models copy from a schema.
pub const KEYWORDS: [&str; 13] = [
    "$schema",
    "$defs",
    "$ref",
    "type",
    "title",
    "description",
    "properties",
    "required",
    "additionalProperties",
    "items",
    "minItems",
    "maxItems",
    "enum",
];

pub fn find(model: &Model, value: &Json) -> Option<Violation> {
    // Most answers can be cleared without being decoded.
    let text = value.as_str();
    let has = |needle: &str| memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some();
    let descriptions = || {
        model
            .nodes
            .iter()
            .filter_map(|node| node.description.as_deref())
            .filter(|text| text.len() > 15)
    };
    if !["\"<", "\"string\"", "\"properties\""].into_iter().chain(descriptions()).any(has) {
        return None;
    }
    let value: Value = value.decode().ok()?;
    if value["type"] == "object"
        && value["properties"].is_object()
        && !model.has_key("properties")
        && !model.nodes[Model::ROOT].properties.is_empty()
    {
        return Some(Violation::new("", "this is the schema itself, not data that fits it"));
    }
    let mut strings = Vec::new();
    collect(&value, String::new(), &mut strings);
    let choices = || model.nodes.iter().flat_map(|node| node.choices.iter().flatten());
    let is_choice = |text: &str| {
        choices().any(|choice| choice.view().string().is_some_and(|choice| choice == text))
    };
    strings.retain(|(_, text)| !is_choice(text));
    let only_type_names = strings
        .iter()
        .all(|(path, text)| *text == "string" && !path.to_lowercase().contains("type"));
    let is_placeholder = |path: &str, text: &str| {
        let inside = text
            .strip_prefix('<')
            .and_then(|text| text.strip_suffix('>'))
            .filter(|inside| !inside.contains('<'));
        let names_type = inside
            .and_then(|inside| Type::named(inside.split([' ', ':', ',']).next()?))
            .is_some_and(|kind| kind != Type::Object);
        let names_key = inside.is_some_and(|inside| {
            inside.len() > 3 && path.strip_suffix(inside).is_some_and(|rest| rest.ends_with('/'))
        });
        let names_itself = inside.is_some_and(|inside| {
            matches!(inside, "placeholder" | "value" | "any value" | "key")
                || inside.starts_with("your ")
                || is_numbered(inside)
        });
        only_type_names
            || names_itself
            || names_type
            || names_key
            || descriptions().any(|description| description == text)
    };
    let (path, text) = strings.iter().find(|(path, text)| is_placeholder(path, text))?;
    Some(Violation::new(
        path,
        format!("{} is a placeholder from the format, not an answer", Value::from(*text)),
    ))
}

fn collect<'a>(value: &'a Value, path: String, strings: &mut Vec<(String, &'a str)>) {
    match value {
        Value::String(text) => strings.push((path, text)),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| collect(item, format!("{path}/{index}"), strings)),
        Value::Object(members) => members
            .iter()
            .for_each(|(key, member)| collect(member, path.clone() + &pointer_step(key), strings)),
        _ => {}
    }
}

/// `table1` or `item2`, but not HTML's `h1`.
fn is_numbered(name: &str) -> bool {
    matches!(name.as_bytes(), [word @ .., b'0'..=b'9'] if word.len() > 2 && word.iter().all(u8::is_ascii_lowercase))
}
