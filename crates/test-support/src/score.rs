//! Comparing results with labelled cases.

use std::{fs, path::Path};

use serde_json::Value;

/// The model-labelled repair cases.
pub fn repair_cases() -> Vec<Value> {
    parse_lines(include_str!("../../../tests/cases/repair.jsonl"))
}

/// The lines of a file of replies, each of which has a string `input`.
pub fn read_replies(path: &Path) -> Result<Vec<Value>, String> {
    let name = path.display();
    let text = fs::read_to_string(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let reply = |(index, line): (usize, &str)| {
        let reply =
            serde_json::from_str::<Value>(line).ok().filter(|reply| reply["input"].is_string());
        reply.ok_or_else(|| {
            format!("line {} of {name} is not an object with a string \"input\"", index + 1)
        })
    };
    let lines = text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
    let replies: Vec<_> = lines.map(reply).collect::<Result<_, _>>()?;
    if replies.is_empty() { Err(format!("{name} has no replies")) } else { Ok(replies) }
}

/// The values in JSON Lines.
pub fn parse_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Equality that compares numbers by value, so that `3` is `3.0`.
pub fn same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| same(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one.iter().all(|(key, one)| other.get(key).is_some_and(|other| same(one, other)))
        }
        _ => one == other,
    }
}
