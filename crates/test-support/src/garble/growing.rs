//! Generated texts and schemas that come in any size, for finding work that grows faster than they do.

use fastrand::Rng;
use serde_json::{Value, json};

/// Pieces that steer the repairer down different paths.
pub const PIECES: &[&str] = &[
    "{", "}", "[", "]", "(", ")", "\"", "'", ",", ":", " ", "\n", "\\", "\\\"", "\\n", "\\u00",
    "a", "key", "\"k\": ", "1", "-", ".", "e", "007", "true", "None", "NaN", "//", "/*", "*/", "#",
    "```", "```json\n", "...", "+", "=", ";", "“", "”", "‘", "，", "：", "é", "\u{feff}",
    "<think>", "</think>", "<|im_end|>", "</a>", "\"\"\"", "`", "{{", "}}", "C:\\", "Note", "\0",
    "\n> ", "___", "1,200", "\\frac{", "$",
];

/// What a text may start with, which decides the state that its repeated part is read in.
const STARTS: [&str; 8] = ["", "", "[", "{", "{\"k\": ", "{\"k\": \"", "[\"", "```json\n"];
/// Whole phrases, which single pieces would seldom add up to.
const PHRASES: [&str; 8] =
    ["{} ", "{id=3} ", "{\"a\":1}", "\"v, ", "[1, 2] ", "word ", "k: v\n", "> "];

/// A text made of a start, one or two parts that are each repeated, and an end.
#[derive(Clone, Debug)]
pub struct Pattern {
    start: &'static str,
    parts: Vec<String>,
    end: &'static str,
}

impl Pattern {
    /// The pattern with this number.
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let piece = |rng: &mut Rng| match rng.u8(..4) {
            0 => rng.choice(PHRASES).unwrap(),
            _ => rng.choice(PIECES).unwrap(),
        };
        let count = rng.choice([1, 1, 2]).unwrap();
        let parts = (0..count).map(|_| (0..rng.usize(1..=4)).map(|_| piece(&mut rng)).collect());
        let parts = parts.collect();
        let end = rng.choice(["", "\"}", "]", "}"]).unwrap();
        Self { start: rng.choice(STARTS).unwrap(), parts, end }
    }

    /// The text, of about this many bytes.
    pub fn text(&self, bytes: usize) -> String {
        let runs = self.parts.iter().map(|part| part.repeat(bytes / self.parts.len() / part.len()));
        [self.start, &runs.collect::<String>(), self.end].concat()
    }
}

/// A recursive schema, and values of any depth that are wrong only at the bottom.
#[derive(Clone, Debug)]
pub struct Recursion {
    /// The schema.
    pub schema: Value,
    in_list: bool,
    leaf: &'static str,
}

impl Recursion {
    /// The recursion with this number.
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let in_list = rng.bool();
        let mut child = json!({"$ref": "#/$defs/node"});
        if rng.bool() {
            child = json!({"anyOf": [child, {"type": "null"}]});
        }
        if in_list {
            child = json!({"type": "array", "items": child});
        }
        let combinator = rng.choice(["anyOf", "oneOf", "allOf"]).unwrap();
        let is_tagged = combinator == "oneOf" || (combinator == "anyOf" && rng.bool());
        let closer =
            rng.choice(["additionalProperties", "unevaluatedProperties", "x-open"]).unwrap();
        let kind = |number: usize| {
            let tag = if is_tagged {
                json!({"const": format!("kind{number}")})
            } else {
                json!({"type": "string"})
            };
            json!({
                "type": "object",
                "properties": {"k": child, "a": tag, "key": {"type": "integer", "minimum": 0}},
                "required": ["a"],
                closer: false,
            })
        };
        let kinds: Vec<_> = (0..rng.usize(2..=10)).rev().map(kind).collect();
        let leaves = [
            r#"{"a": "KIND0"}"#,
            r#"{"a": "kind0", "key": "7"}"#,
            r#"{"a": "kind0", "key": -1}"#,
            "7",
        ];
        let schema = json!({"$ref": "#/$defs/node", "$defs": {"node": {combinator: kinds}}});
        Self { schema, in_list, leaf: rng.choice(leaves).unwrap() }
    }

    /// A value with this many levels above its leaf.
    pub fn text(&self, depth: usize) -> String {
        let (opener, closer) = if self.in_list { ("[", "]") } else { ("", "") };
        let above = format!(r#"{{"a": "kind0", "k": {opener}"#).repeat(depth);
        [&above, self.leaf, &format!("{closer}}}").repeat(depth)].concat()
    }
}
