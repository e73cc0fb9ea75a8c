//! Following a value down its JSON Schema.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, PoisonError},
};

use crate::json::{View, pointer_key};

/// The keywords that can hold a schema for each position of a list.
const TUPLE_KEYWORDS: [&str; 2] = ["prefixItems", "items"];

/// All the subschemas that may describe one place in a value.
#[derive(Clone, Debug)]
pub struct Subschemas<'a> {
    root: Arc<Root<'a>>,
    schemas: Vec<View<'a>>,
}

/// The whole schema, which is searched once for each reference.
#[derive(Debug)]
struct Root<'a> {
    schema: View<'a>,
    targets: Mutex<HashMap<String, Option<View<'a>>>>,
}

impl<'a> Root<'a> {
    fn resolve(&self, reference: String) -> Option<View<'a>> {
        let mut targets = self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        let find = |reference: &String| self.schema.at(reference.strip_prefix('#')?);
        *targets.entry(reference).or_insert_with_key(find)
    }
}

impl<'a> Subschemas<'a> {
    /// The place of the whole value, whose schema is `root`.
    pub fn root(root: View<'a>) -> Self {
        Self::new(Arc::new(Root { schema: root, targets: Mutex::default() }), vec![root])
    }

    /// The place of `unread`, and of all that they refer to or combine.
    fn new(root: Arc<Root<'a>>, mut unread: Vec<View<'a>>) -> Self {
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
            unread.extend(reference.and_then(|reference| root.resolve(reference)));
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
        self.of(children)
    }

    /// The place that `schemas`, which are parts of the same root, describe.
    pub fn of(&self, schemas: Vec<View<'a>>) -> Self {
        Self::new(self.root.clone(), schemas)
    }

    /// Each subschema.
    pub fn all(&self) -> &[View<'a>] {
        &self.schemas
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

    /// Whether the schema describes the value at `pointer`.
    pub fn declares(&self, pointer: &str) -> bool {
        let place = pointer
            .split('/')
            .skip(1)
            .fold(self.clone(), |place, step| place.child(&pointer_key(step)));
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
}
