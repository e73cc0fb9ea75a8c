//! The parts of a value.

use llm_core::json::View;

/// An object's members or an array's items, each under its key or its index.
pub fn children(value: View<'_>) -> Vec<(String, View<'_>)> {
    let members = value.members().into_iter().flatten();
    let items = value.items().into_iter().flatten().enumerate();
    (members.map(|(key, member)| (key.string().unwrap_or_default(), member)))
        .chain(items.map(|(index, item)| (index.to_string(), item)))
        .collect()
}
