//! Finds the schema in what people have: a request's `response_format`, or a tool's definition.
//!
//! A validator passes over keys that it does not know, so either of those would allow any value.

use super::{dialect::standard_type, tree::Value};

/// The keys under which providers keep a schema, or something that holds one.
const HOLDERS: [&str; 12] = [
    "schema", "json_schema", "response_format", "parameters", "input_schema", "inputSchema",
    "function", "format", "text", "responseSchema", "toolSpec", "json",
];

/// The values of `type` that name an envelope, and not a kind of value.
const ENVELOPE_TYPES: [&str; 3] = ["json_schema", "function", "custom"];

/// The keywords that can make a value invalid.
const ASSERTIONS: [&str; 37] = [
    "type",
    "enum",
    "const",
    "$ref",
    "$dynamicRef",
    "$recursiveRef",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "properties",
    "patternProperties",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "required",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "minProperties",
    "maxProperties",
    "items",
    "prefixItems",
    "unevaluatedItems",
    "contains",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
];

/// The keywords that a schema which is meant to allow any value may have.
const ANNOTATIONS: [&str; 9] = [
    "$schema", "$id", "$comment", "title", "description", "default", "examples", "nullable",
    "format",
];

/// The schema in `document`, or what is there in its place.
pub fn open(document: Value<'_>) -> Result<Value<'_>, &'static str> {
    if document.is_array() {
        return Err("it is a list; give one schema, or one tool's definition");
    }
    let has_stray_fields = has_stray_fields(document);
    if is_schema(document) && !has_stray_fields {
        return Ok(document);
    }
    let has_field_schemas = document.members().filter(|(_, value)| is_schema(*value)).count() > 1
        && document.get("name").is_none_or(Value::is_object);
    let inner = HOLDERS.iter().find_map(|key| {
        let inner = document.get(key).filter(|inner| inner.is_object())?;
        // These two are common names of fields too.
        let is_field = matches!(*key, "format" | "text") && is_schema(inner);
        (!is_field && !has_field_schemas).then_some(inner)
    });
    match inner {
        Some(inner) => open(inner),
        None if has_stray_fields && is_schema(document) => Err(
            "it describes fields under a key that JSON Schema does not know, so they would not be checked; put them under \"properties\"",
        ),
        None => what_else(document).map_or(Ok(document), Err),
    }
}

/// Whether any keyword of `object` can make a value invalid.
fn is_schema(object: Value) -> bool {
    object.members().any(|(key, value)| match &*key.text() {
        // Some envelopes have such a type beside the schema that they hold.
        "type" if matches!(&*value.text(), "object" | "json_object") => {
            let holds_schema =
                |key: &&str| object.get(key).is_some_and(|inner| inner.get("type").is_some());
            !["schema", "parameters"].iter().any(holds_schema)
        }
        "type" => !ENVELOPE_TYPES.contains(&&*value.text()),
        // These two are common keys of examples too.
        "items" => value.as_str() == "false" || value.items().chain([value]).any(is_schema),
        "required" => value.is_array(),
        keyword => ASSERTIONS.contains(&keyword),
    })
}

fn names_type(value: Value) -> bool {
    value.string().is_some_and(|name| standard_type(&name).is_some())
}

/// Whether `object` checks no field, though it has their schemas under a key that is no keyword.
fn has_stray_fields(object: Value) -> bool {
    let is_field = |value: Value| value.get("type").is_some_and(names_type);
    let checks_no_field = object.members().all(|(key, value)| match &*key.text() {
        "type" => value.text() == "object",
        keyword => keyword == "required" || !ASSERTIONS.contains(&keyword),
    });
    checks_no_field
        && object.members().any(|(key, value)| {
            let key = key.text();
            let is_known = key.starts_with('$')
                || key.starts_with("x-")
                || matches!(&*key, "definitions" | "default" | "example");
            !is_known && (is_field(value) || value.members().any(|(_, inner)| is_field(inner)))
        })
}

/// What an object that asserts nothing looks like, unless it is meant to allow any value.
fn what_else(document: Value) -> Option<&'static str> {
    let is_annotation = |(key, value): (Value, Value)| {
        let key = key.text();
        (ANNOTATIONS.contains(&&*key) || key.starts_with("x-"))
            && !names_type(value)
            && (key == "default" || !value.is_object())
    };
    let mut values = document.members().map(|(_, value)| value);
    if document.members().all(is_annotation) {
        None
    } else if document.get("$defs").or(document.get("definitions")).is_some() {
        Some(
            "it only defines schemas, so it would allow any value; add a \"$ref\" to the one that applies",
        )
    } else if values.clone().any(|value| value.get("type").is_some()) {
        Some(
            "it has no JSON Schema keyword, and looks like the fields of one; put it in {\"type\": \"object\", \"properties\": …}",
        )
    } else if values.any(names_type) {
        Some(
            "it has no JSON Schema keyword, and looks like names with their types; write {\"type\": \"object\", \"properties\": {\"name\": {\"type\": \"string\"}}}",
        )
    } else {
        Some(
            "it has no JSON Schema keyword, and looks like an example of a value; describe it with \"type\" and \"properties\"",
        )
    }
}
