//! Seeded inputs of any size. They share no text with those that the other benchmarks use.

use serde_json::{Value, json};

const WORDS: [&str; 24] = [
    "harbour", "lantern", "the", "of", "barley", "ledger", "north", "café", "and", "mended",
    "granite", "sold", "before", "a", "orchard", "tariff", "kept", "winter", "by", "copper",
    "sail", "with", "early", "market",
];

pub fn sentence(seed: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    let words: Vec<_> =
        (0..random.usize(6..14)).map(|_| WORDS[random.usize(..WORDS.len())]).collect();
    format!("In {seed} {}.", words.join(" "))
}

/// Sections of one paragraph, of about 400 bytes each.
pub fn document(sections: usize) -> String {
    let section = |number: usize| {
        let sentences: Vec<_> = (0..6).map(|at| sentence(number * 6 + at)).collect();
        format!("# Entry {number}\n\n{}\n\n", sentences.join(" "))
    };
    (0..sections).map(section).collect()
}

/// A value of about 140 bytes an item.
pub fn value(items: usize) -> Value {
    let item = |at: usize| json!({"code": format!("L-{at}"), "note": sentence(at), "paid": at.is_multiple_of(3), "weight": at * 7 + 1});
    json!({"lots": (0..items).map(item).collect::<Vec<_>>()})
}

pub fn schema() -> Value {
    let fields = json!({"code": {"type": "string"}, "note": {"type": "string"}, "paid": {"type": "boolean"}, "weight": {"type": "integer"}});
    let item =
        json!({"type": "object", "properties": fields, "required": ["code", "note", "weight"]});
    json!({"type": "object", "properties": {"lots": {"type": "array", "items": item}}, "required": ["lots"]})
}

/// That value in a fence, with Python's quotes and booleans, and a comma after each item.
pub fn broken(items: usize) -> String {
    let text = format!("{:#}", value(items)).replace('"', "'");
    let text = text.replace(": true", ": True").replace(": false", ": False");
    format!("```json\n{}\n```", text.replace("}\n  ]", "},\n  ]"))
}

/// `text` in pieces of about `bytes`, as a stream brings it.
pub fn pieces(mut text: &str, bytes: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.ceil_char_boundary(bytes));
        pieces.push(piece);
        text = rest;
    }
    pieces
}
