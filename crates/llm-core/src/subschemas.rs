//! Following a value down its JSON Schema.

use std::collections::HashSet;

use serde_json::Value;

use crate::json::{View, pointer_key};

/// The keywords that can hold a schema for each position of a list.
const TUPLE_KEYWORDS: [&str; 2] = ["prefixItems", "items"];

/// All the subschemas that may describe one place in a value.
#[derive(Clone, Debug)]
pub struct Subschemas<'a> {
    root: View<'a>,
    schemas: Vec<View<'a>>,
}

impl<'a> Subschemas<'a> {
    /// The place of the whole value, whose schema is `root`.
    pub fn root(root: View<'a>) -> Self {
        Self::new(root, vec![root])
    }

    /// The place of `unread`, and of all that they refer to or combine.
    fn new(root: View<'a>, mut unread: Vec<View<'a>>) -> Self {
        let mut schemas = Vec::new();
        let mut seen = HashSet::new();
        while let Some(schema) = unread.pop() {
            if !seen.insert(schema.as_str().as_ptr()) {
                continue;
            }
            let combined = ["allOf", "anyOf", "oneOf"]
                .into_iter()
                .filter_map(|name| schema.get(name)?.items());
            unread.extend(combined.flatten());
            let reference = schema.get("$ref").and_then(View::string);
            unread.extend(reference.and_then(|reference| root.at(reference.strip_prefix('#')?)));
            schemas.push(schema);
        }
        Self { root, schemas }
    }

    /// The place under a key or an index; under any of them for `*`.
    pub fn child(&self, step: &str) -> Self {
        let index = step.parse::<usize>().ok();
        let mut children = Vec::new();
        for schema in &self.schemas {
            let named = schema.get("properties").and_then(|properties| properties.get(step));
            let placed = TUPLE_KEYWORDS
                .into_iter()
                .find_map(|name| schema.get(name)?.items()?.get(index?).copied());
            let item = schema.get("items").filter(|_| index.is_some() || step == "*");
            let other =
                schema.get("additionalProperties").filter(|other| other.as_str() != "false");
            children.extend(named.or(placed).or(item).or(other));
        }
        Self::new(self.root, children)
    }

    /// The names of the fields that an object here may have, in the schema's order.
    pub fn fields(&self) -> Vec<String> {
        let properties =
            self.schemas.iter().filter_map(|schema| schema.get("properties")?.members());
        let mut seen = HashSet::new();
        let names = properties.flatten().filter_map(|(name, _)| name.string());
        names.filter(|name| seen.insert(name.clone())).collect()
    }

    /// Whether some subschema names this JSON type, such as `array`.
    pub fn has_type(&self, name: &str) -> bool {
        let types = self.schemas.iter().filter_map(|schema| schema.get("type"));
        let mut names = types.flat_map(|named| named.items().unwrap_or_else(|| vec![named]));
        names.any(|named| named.string().is_some_and(|named| named == name))
    }

    /// Whether the list at `pointer` gives each position a meaning of its own.
    pub fn has_tuple_at(self, pointer: &str) -> bool {
        let place =
            pointer.split('/').skip(1).fold(self, |place, step| place.child(&pointer_key(step)));
        let has_positions = |schema: &View| {
            TUPLE_KEYWORDS.iter().any(|name| schema.get(name).and_then(View::items).is_some())
        };
        place.schemas.iter().any(has_positions)
    }

    /// Whether the schema describes the value at `pointer`.
    pub fn declares(&self, pointer: &str) -> bool {
        let start = Self { root: self.root, schemas: self.schemas.clone() };
        let place =
            pointer.split('/').skip(1).fold(start, |place, step| place.child(&pointer_key(step)));
        !place.schemas.is_empty()
    }

    /// Whether the schema leaves room for a value at `pointer`.
    pub fn has(&self, pointer: &str) -> bool {
        let Some(pointer) = pointer.strip_prefix('/') else { return false };
        let (step, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
        let child = self.child(&pointer_key(step));
        if child.schemas.is_empty() {
            // A schema that names no field has room for any.
            return self
                .schemas
                .iter()
                .all(|schema| schema.get("properties").or(schema.get("items")).is_none());
        }
        rest.is_empty() || child.has(rest)
    }

    /// Whether `value` is one that the schema itself spells out.
    pub fn is_choice(&self, value: View) -> bool {
        let decode = |view: View| serde_json::from_str::<Value>(view.as_str()).ok();
        let is_same = |choice: View| {
            let choice = decode(choice);
            let value = decode(value);
            let number = |value: &Option<Value>| value.as_ref()?.as_f64();
            choice == value || number(&choice).is_some_and(|choice| Some(choice) == number(&value))
        };
        self.schemas.iter().any(|schema| {
            let listed = schema.get("enum").and_then(View::items).unwrap_or_default();
            listed.into_iter().chain(schema.get("const")).any(is_same)
        })
    }
}
