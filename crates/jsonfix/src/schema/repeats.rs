//! Finds a key that an object gives two values. A validator sees only one of them, and the program
//! that reads the JSON may take the other.

use std::{borrow::Cow, collections::HashMap};

use llm_core::{Json, Violation, json::pointer_step};

use super::tree::Value;

/// Up to this many members, comparing each pair is faster than hashing.
const FEW: usize = 8;

/// The first such key in `root`, at any depth.
pub fn find(root: Value) -> Option<Violation> {
    let key = root.descendants().filter(|value| value.is_object()).find_map(repeated_key)?;
    let message = format!("the key {} is repeated with another value; give it once", key.as_str());
    Some(Violation::new(pointer_to(root, key), message))
}

fn repeated_key(object: Value<'_>) -> Option<Value<'_>> {
    let differ =
        |one: Value, other: Value| Json::new(one.as_str()).ok() != Json::new(other.as_str()).ok();
    let mut members = object.members();
    if members.clone().nth(FEW).is_none() {
        while let Some((key, value)) = members.next() {
            let name = key.text();
            if members.clone().any(|(later, other)| later.text() == name && differ(value, other)) {
                return Some(key);
            }
        }
        return None;
    }
    let mut seen = HashMap::<Cow<str>, _>::new();
    let repeat = members.find(|(key, value)| {
        seen.insert(key.text(), *value).is_some_and(|earlier| differ(earlier, *value))
    });
    repeat.map(|(key, _)| key)
}

/// The JSON Pointer to the member of `root` that has this `key`.
fn pointer_to(root: Value, key: Value) -> String {
    let reaches_key = |value: Value| value.span().end > key.span().start;
    let mut pointer = String::new();
    let mut parent = root;
    while parent.index < key.index {
        if let Some((name, value)) = parent.members().find(|(_, value)| reaches_key(*value)) {
            pointer += &pointer_step(&name.text());
            parent = value;
        } else if let Some((index, item)) =
            parent.items().enumerate().find(|(_, item)| reaches_key(*item))
        {
            pointer += &format!("/{index}");
            parent = item;
        } else {
            break;
        }
    }
    pointer
}
