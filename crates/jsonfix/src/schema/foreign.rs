//! Recognises an object that is valid only because none of its keys is the schema's, as
//! `{"error": "I cannot help"}` is where every field is optional.

use llm_core::Violation;

use super::{
    model::{Id, Model, Node, Type},
    tree::Value,
};

/// Such an object, if `root` is one or is a list that has one.
pub fn find(model: &Model, root: Value) -> Option<Violation> {
    let violation = |path| {
        let message =
            "none of its keys is in the schema, so it is no answer; use the schema's keys";
        Violation::new(path, message)
    };
    let nodes = choices(model, [Model::ROOT]);
    if is_foreign(&nodes, root) {
        return Some(violation(String::new()));
    }
    let lists = nodes.iter().filter(|node| root.is_array() && node.allows(Type::Array));
    let items: Option<Vec<_>> =
        lists.map(|list| list.items.filter(|_| list.prefix_items.is_empty())).collect();
    let nodes = choices(model, items?);
    let index = root.items().position(|item| is_foreign(&nodes, item))?;
    Some(violation(format!("/{index}")))
}

/// The nodes of `ids`, with their branches in the place of those that have any.
fn choices(model: &Model, ids: impl IntoIterator<Item = Id>) -> Vec<&Node> {
    let mut pending = Vec::from_iter(ids);
    let mut seen = std::collections::BTreeSet::new();
    let mut nodes = Vec::new();
    while let Some(id) = pending.pop() {
        let node = &model.nodes[id];
        if node.branches.is_empty() {
            nodes.push(node);
        } else if seen.insert(id) {
            pending.extend(&node.branches);
        }
    }
    nodes
}

/// Whether `value` has keys, and each of `nodes` that takes an object names only others.
fn is_foreign(nodes: &[&Node], value: Value) -> bool {
    let takes_key = |node: &Node, key: &str| {
        node.properties.is_empty()
            || node.others.is_some()
            || node.property(key).is_some()
            || node.requires(key)
            || node.patterns.iter().any(|(pattern, _)| pattern.matches(key))
    };
    let objects = || nodes.iter().filter(|node| node.allows(Type::Object));
    value.members().next().is_some()
        && objects().next().is_some()
        && !value.members().any(|(key, _)| objects().any(|node| takes_key(node, &key.text())))
}
