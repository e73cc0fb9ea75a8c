//! A schema without the constraints that cannot be compiled, such as a pattern in another dialect.

use llm_core::{Json, SchemaCompiler, json::View};

use crate::format::object;

const MAX_DEPTH: usize = 64;
/// The keywords that hold a schema or a list of them, and those that hold schemas by name.
const NESTING: [&str; 11] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "else",
    "items",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
];
const NAMING: [&str; 4] = ["$defs", "definitions", "dependentSchemas", "properties"];

/// It allows all that `schema` does, and what only the dropped constraints ruled out.
pub fn relax(schema: &Json, compiler: &dyn SchemaCompiler) -> Json {
    let schema = schema.compact();
    let relaxed = Relaxer { root: schema.view(), compiler }.schema(schema.view(), 0);
    Json::new(relaxed).unwrap_or(schema)
}

struct Relaxer<'a> {
    root: View<'a>,
    compiler: &'a dyn SchemaCompiler,
}

impl Relaxer<'_> {
    fn schema(&self, schema: View, depth: usize) -> String {
        if depth > MAX_DEPTH {
            return "{}".into();
        }
        if let Some(list) = schema.items() {
            let list: Vec<_> = list.into_iter().map(|item| self.schema(item, depth + 1)).collect();
            return format!("[{}]", list.join(","));
        }
        let Some(members) = schema.members() else { return schema.as_str().to_owned() };
        let mut kept = Vec::new();
        let mut has_lost_keys = false;
        for (key, value) in members {
            match self.keyword(key, value, depth) {
                // Branches that have lost a constraint may overlap.
                Some(text) if key.as_str() == "\"oneOf\"" => kept.push(("\"anyOf\"", text)),
                Some(text) => kept.push((key.as_str(), text)),
                None => has_lost_keys |= key.as_str() == "\"patternProperties\"",
            }
        }
        if has_lost_keys {
            kept.retain(|(key, _)| *key != "\"additionalProperties\"");
        }
        object(kept.into_iter())
    }

    /// What can be kept of one keyword's value.
    fn keyword(&self, key: View, value: View, depth: usize) -> Option<String> {
        let keyword = key.string()?;
        if NESTING.contains(&keyword.as_str()) {
            return Some(self.schema(value, depth + 1));
        }
        if NAMING.contains(&keyword.as_str()) {
            let members = value.members()?.into_iter();
            return Some(object(
                members.map(|(name, schema)| (name.as_str(), self.schema(schema, depth + 1))),
            ));
        }
        if keyword == "$ref" {
            self.root.at(value.string()?.strip_prefix('#')?)?;
        } else {
            let alone =
                format!(r#"{{"properties": {{"a": {{{}: {}}}}}}}"#, key.as_str(), value.as_str());
            self.compiler.compile(&Json::new(alone).ok()?).ok()?;
        }
        Some(value.as_str().to_owned())
    }
}
