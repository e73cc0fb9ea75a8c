//! A second form of a schema, whose errors can be listed in linear time.
//!
//! For an `anyOf` that fails, the jsonschema crate lists the errors of every branch, and of the
//! branches within those. In this form each branch only passes or fails.

use llm_core::Json;
use serde_json::{Map, Value, json};

use super::dialect::{Nesting, holds};

/// The second form of `schema`, and whether one place in a value can still be reached by ever
/// more routes, so that only the first error may be asked for.
pub fn schema(schema: &Json) -> Option<(Value, bool)> {
    let refers_into_branch = schema.as_str().contains("/anyOf/");
    let mut schema = schema.decode().ok()?;
    let reach = flatten(&mut schema, !refers_into_branch);
    Some((schema, reach.has_many_routes))
}

#[derive(Clone, Copy, Default)]
struct References {
    has_reference: bool,
    has_many_routes: bool,
}

/// Puts each branch of an `anyOf` or `oneOf` under an `if`, which reports nothing of what is inside.
fn flatten(schema: &mut Value, may_move_branches: bool) -> References {
    let mut reach = References::default();
    let Some(keywords) = schema.as_object_mut() else { return reach };
    if may_move_branches {
        open_optional(keywords);
    }
    // The ways that lead from one place in a value to a reference: its own keywords are one.
    let mut routes = 0;
    let mut descends = false;
    for (keyword, value) in keywords {
        let mut inner: Vec<_> = match (holds(keyword), value) {
            (_, Value::String(reference)) if keyword.ends_with("Ref") || keyword == "$ref" => {
                *reference = through_branches(reference);
                routes += 1;
                continue;
            }
            (Nesting::Data, _) => continue,
            (Nesting::NamedSchemas, Value::Object(schemas)) => schemas.values_mut().collect(),
            (_, Value::Array(schemas)) => schemas.iter_mut().collect(),
            (_, schema) => vec![schema],
        };
        let reaches: Vec<_> =
            inner.iter_mut().map(|schema| flatten(schema, may_move_branches)).collect();
        reach.has_many_routes |= reaches.iter().any(|inner| inner.has_many_routes);
        let referring = reaches.iter().filter(|inner| inner.has_reference).count();
        match keyword.as_str() {
            "anyOf" | "oneOf" => inner
                .into_iter()
                .for_each(|branch| *branch = json!({"if": branch.take(), "else": false})),
            "$defs" | "definitions" | "not" | "if" => {}
            "allOf" | "then" | "else" | "dependentSchemas" | "dependencies"
            | "patternProperties" => routes += referring,
            _ => descends |= referring > 0,
        }
    }
    routes += usize::from(descends);
    References { has_reference: routes > 0, has_many_routes: reach.has_many_routes || routes > 1 }
}

/// Turns "this or null", as SDKs write an optional field, into "unless null, this", so that an error
/// names the rule that was broken.
fn open_optional(keywords: &mut Map<String, Value>) {
    let null = json!({"type": "null"});
    if ["if", "then", "else"].iter().any(|keyword| keywords.contains_key(*keyword)) {
        return;
    }
    let branches = keywords.get_mut("anyOf").and_then(Value::as_array_mut);
    let other = match branches.map(Vec::as_mut_slice) {
        Some([other, last]) if *last == null => other.take(),
        Some([first, other]) if *first == null => other.take(),
        _ => return,
    };
    keywords.remove("anyOf");
    keywords.extend([("if".into(), null), ("else".into(), other)]);
}

/// `reference`, with a step into the `if` of each branch that it passes.
fn through_branches(reference: &str) -> String {
    let mut previous = "";
    let steps = reference.split('/').map(|step| {
        let is_branch = matches!(std::mem::replace(&mut previous, step), "anyOf" | "oneOf")
            && step.parse::<usize>().is_ok();
        if is_branch { format!("{step}/if") } else { step.to_owned() }
    });
    steps.collect::<Vec<_>>().join("/")
}
