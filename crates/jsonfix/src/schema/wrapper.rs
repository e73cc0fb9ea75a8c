//! Recognises a mere wrapper around an answer, such as `{"result": …}`.

use llm_core::RepairKind;

use super::{model::Node, tree::Value};

/// The keywords that models copy from a schema.
const KEYWORDS: [&str; 13] = [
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

fn only<T>(mut all: impl Iterator<Item = T>) -> Option<T> {
    all.next().filter(|_| all.next().is_none())
}

/// The value that `value` may be a wrapper around, and the repair that unwrapping counts as.
pub fn inside<'a>(node: &Node, value: Value<'a>, is_root: bool) -> Option<(Value<'a>, RepairKind)> {
    if value.is_array() {
        return only(value.items()).map(|item| (item, RepairKind::Wrapper));
    }
    let members = || value.members().map(|(key, inner)| (key.text(), inner));
    let is_keyword = |name: &str| KEYWORDS.contains(&name);
    // Small models pour their answer into the schema that they were shown.
    if members().all(|(name, _)| is_keyword(&name) || name == "value")
        && let Some((_, inner)) =
            members().find(|(name, _)| matches!(&**name, "properties" | "items" | "value"))
    {
        return Some((inner, RepairKind::Wrapper));
    }
    if members().any(|(name, _)| name == "error") {
        return None;
    }
    match only(members()) {
        Some((_, inner)) if inner.is_container() => Some((inner, RepairKind::Wrapper)),
        // A scalar's key may be part of its meaning, as in `{"not": "spam"}`.
        Some((name, inner)) if is_root && !is_keyword(&name) => {
            let is_plain = matches!(
                name.to_lowercase().as_str(),
                "answer" | "result" | "response" | "output" | "data"
            );
            Some((inner, if is_plain { RepairKind::Wrapper } else { RepairKind::Ambiguous }))
        }
        _ if members().any(|(name, _)| node.property(&name).is_some()) => None,
        _ => only(members().map(|(_, inner)| inner).filter(|inner| inner.is_container()))
            .map(|inner| (inner, RepairKind::UnknownKey)),
    }
}
