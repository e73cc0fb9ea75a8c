//! Rewrites the common dialects of JSON Schema as the standard has them, keeping the order of keys.

use std::borrow::Cow;

use jsonschema::Draft;
use llm_core::json::quote;
use nom::{
    Parser,
    branch::alt,
    bytes::complete::is_not,
    character::complete::{anychar, char, none_of, one_of},
    combinator::{not, opt, peek, recognize, value},
    multi::fold_many0,
    sequence::{preceded, terminated},
};

use super::tree::Value;
use crate::lex::Parsed;

const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";

/// Where a keyword's value has further schemas.
#[derive(Clone, Copy, PartialEq)]
pub enum Nesting {
    /// It is one, or a list of them.
    Schemas,
    /// Its values are.
    NamedSchemas,
    Data,
}

pub fn holds(keyword: &str) -> Nesting {
    match keyword {
        "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas"
        | "dependencies" => Nesting::NamedSchemas,
        "allOf"
        | "anyOf"
        | "oneOf"
        | "not"
        | "if"
        | "then"
        | "else"
        | "items"
        | "prefixItems"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames" => Nesting::Schemas,
        // OpenAPI keeps its definitions under these two.
        "components" => Nesting::Schemas,
        "schemas" => Nesting::NamedSchemas,
        _ => Nesting::Data,
    }
}

/// JSON Schema's name for a type as Python, Gemini and others write it.
pub fn standard_type(name: &str) -> Option<&'static str> {
    Some(match name.to_ascii_lowercase().as_str() {
        "string" | "str" => "string",
        "integer" | "int" | "long" => "integer",
        "number" | "float" | "double" => "number",
        "boolean" | "bool" => "boolean",
        "array" | "list" | "tuple" => "array",
        "object" | "dict" => "object",
        "null" | "none" => "null",
        _ => return None,
    })
}

/// `schema` on one line, with nothing changed that is standard already.
pub fn standardise(schema: Value) -> String {
    let declared = schema.get("$schema").map(Value::text);
    Dialect { draft: declared.and_then(|uri| draft_of(&uri)) }.schema(schema)
}

fn draft_of(uri: &str) -> Option<Draft> {
    Some(Draft::from_schema_uri(uri)).filter(|draft| *draft != Draft::Unknown)
}

struct Dialect {
    /// The draft that the schema declares.
    draft: Option<Draft>,
}

/// A keyword, and the JSON of its value.
type Member<'a> = (Cow<'a, str>, String);

fn object<'a>(members: impl IntoIterator<Item = Member<'a>>) -> String {
    let members = members.into_iter().map(|(key, json)| format!("{}:{json}", quote(&key)));
    format!("{{{}}}", members.collect::<Vec<_>>().join(","))
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(","))
}

fn is_true(value: Option<Value>) -> bool {
    value.is_some_and(|value| value.as_str() == "true")
}

impl Dialect {
    fn schema(&self, schema: Value) -> String {
        if schema.is_array() {
            return list(schema.items().map(|item| self.schema(item)));
        } else if !schema.is_object() {
            return schema.as_str().into();
        }
        let mut members: Vec<_> = schema
            .members()
            .filter_map(|(key, value)| self.member(schema, key.text(), value))
            .collect();
        add_required(schema, &mut members);
        if is_true(schema.get("nullable")) { or_null(members) } else { object(members) }
    }

    fn member<'a>(&self, schema: Value, keyword: Cow<'a, str>, value: Value) -> Option<Member<'a>> {
        let is_flag = |value: Value| matches!(value.as_str(), "true" | "false");
        let is_tuple = || {
            matches!(self.draft, None | Some(Draft::Draft202012))
                && schema.get("items").is_some_and(Value::is_array)
        };
        let json = match &*keyword {
            "$schema" if draft_of(&value.text()).is_none() => return None,
            // Errors are listed by way of `if`, which came with draft 7.
            "$schema" if draft_of(&value.text()) < Some(Draft::Draft7) => quote(DRAFT_7),
            "id" if self.draft == Some(Draft::Draft4) && value.string().is_some() => {
                return Some(("$id".into(), value.as_str().into()));
            }
            "nullable" | "required" if is_flag(value) => return None,
            "exclusiveMinimum" | "exclusiveMaximum" if is_flag(value) => return None,
            "minimum" if is_true(schema.get("exclusiveMinimum")) => {
                return Some(("exclusiveMinimum".into(), value.as_str().into()));
            }
            "maximum" if is_true(schema.get("exclusiveMaximum")) => {
                return Some(("exclusiveMaximum".into(), value.as_str().into()));
            }
            "items" if is_tuple() => return Some(("prefixItems".into(), self.schema(value))),
            "additionalItems" if is_tuple() => return Some(("items".into(), self.schema(value))),
            "type" if value.text().eq_ignore_ascii_case("any") => return None,
            "type" if value.text() == "json_object" => quote("object"),
            "type" if value.is_array() => list(value.items().map(type_name)),
            "type" => type_name(value),
            "pattern" => {
                value.string().map_or(value.as_str().into(), |text| quote(&pattern(&text)))
            }
            "patternProperties" if value.is_object() => object(
                value
                    .members()
                    .map(|(key, inner)| (pattern(&key.text()).into(), self.schema(inner))),
            ),
            _ => match holds(&keyword) {
                Nesting::Schemas => self.schema(value),
                Nesting::NamedSchemas if value.is_object() => {
                    object(value.members().map(|(key, inner)| (key.text(), self.schema(inner))))
                }
                _ => value.as_str().into(),
            },
        };
        Some((keyword, json))
    }
}

fn type_name(name: Value) -> String {
    name.string().and_then(|name| standard_type(&name)).map_or(name.as_str().into(), quote)
}

/// Lists the properties that say `"required": true` of themselves, as in draft 3.
fn add_required(schema: Value, members: &mut Vec<Member>) {
    let properties = schema.get("properties").into_iter().flat_map(Value::members);
    let flagged = properties.filter(|(_, property)| is_true(property.get("required")));
    let mut names: Vec<_> = flagged.map(|(name, _)| name.as_str()).collect();
    if !names.is_empty() {
        names.extend(schema.get("required").into_iter().flat_map(Value::items).map(Value::as_str));
        names.sort_unstable();
        names.dedup();
        members.retain(|(keyword, _)| keyword != "required");
        members.push(("required".into(), list(names.into_iter().map(str::to_owned))));
    }
}

/// The schema of `members`, which OpenAPI's `nullable` has widened.
fn or_null(mut members: Vec<Member>) -> String {
    let refers = |(keyword, _): &Member| {
        matches!(&**keyword, "$ref" | "allOf" | "anyOf" | "oneOf" | "const")
    };
    if members.iter().any(refers) {
        // Definitions stay where references expect them.
        let stays = |(keyword, _): &Member| {
            matches!(&**keyword, "$schema" | "$id" | "$defs" | "definitions" | "description")
        };
        let (mut outer, inner): (Vec<_>, Vec<_>) = members.into_iter().partition(stays);
        outer.push(("anyOf".into(), list([object(inner), r#"{"type":"null"}"#.into()])));
        return object(outer);
    }
    for (keyword, json) in &mut members {
        let null = match &**keyword {
            "type" if !json.contains("null") => "\"null\"",
            "enum" if json != "[]" && !json.ends_with("null]") => "null",
            _ => continue,
        };
        let others = json.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(json);
        *json = format!("[{others},{null}]");
    }
    object(members)
}

/// `source` with the hyphens escaped that Python and browsers take as text, as in `[\w-.]`.
fn pattern(source: &str) -> String {
    let outside = alt((recognize((char('\\'), anychar)), is_not("\\["), recognize(anychar)));
    let mut pieces =
        fold_many0(alt((class, outside.map(String::from))), String::new, |all, piece| all + &piece);
    pieces.parse(source).map_or(source.into(), |(_, rewritten)| rewritten)
}

fn class(input: &str) -> Parsed<&str, String> {
    let shorthand = || recognize((char('\\'), one_of("wWdDsS")));
    let hyphen = || value("\\-", terminated(char('-'), not(char(']'))));
    let piece = alt((
        (shorthand(), opt(hyphen())).map(|(set, hyphen)| [set, hyphen.unwrap_or_default()]),
        terminated(hyphen(), peek(shorthand())).map(|hyphen| [hyphen, ""]),
        alt((recognize((char('\\'), anychar)), recognize(none_of("]")))).map(|text| [text, ""]),
    ));
    let inside = fold_many0(piece, || String::from("["), |all, [one, other]| all + one + other);
    preceded(char('['), (inside, opt(char(']'))))
        .map(|(mut all, closer)| {
            all.extend(closer);
            all
        })
        .parse(input)
}
