//! The benchmarks' texts, with their right values.
#![allow(clippy::unwrap_used)]

use serde_json::Value;

/// The kinds of damage that there are texts of.
pub const CLASSES: [&str; 5] = ["valid", "fenced", "jsish", "quotes", "trunc"];

/// Texts that are made to be slow, as a start and a piece to repeat.
pub const HOSTILE: [(&str, &str, &str); 12] = [
    ("hard-quotes", "[", r#"{"part": "3/4" elbow", "say": "a "b", "c" d"},"#),
    ("only-quotes", "[", "\""),
    ("stray-braces", "", "a { b [ c "),
    ("citations", "", "see [1] and "),
    ("json-lines", "", "{'a': \"it is 9\"\"}\n"),
    ("open-comments", "[\"", "\"/*"),
    ("backslashes", "[\"", r"C:\new\d "),
    ("bare-words", "{a: ", "word, "),
    ("fences", "", "```\n\"a "),
    ("keys", "{", "k: 1, "),
    ("log", "", "worker {id=3} ok\n"),
    ("open-strings", "{", r#""k": "v, "#),
];

/// A text of this class, and its value. `size` is `300B`, `4KB`, or a number of megabytes.
pub fn load(class: &str, size: &str) -> (String, Value) {
    let read = |size: &str, suffix: &str| {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../inputs");
        std::fs::read_to_string(format!("{folder}/{size}.{class}.{suffix}")).unwrap()
    };
    let Some(megabytes) = size.strip_suffix("MB") else {
        return (read(size, "txt"), serde_json::from_str(&read(size, "want.json")).unwrap());
    };
    let (text, mut value) = load(class, "4KB");
    // Every item but the last, which may be cut, is repeated.
    let first = text.find("\n    {").unwrap();
    let last = text.rfind("\n    {").unwrap();
    let times = (megabytes.parse::<f64>().unwrap() * 1e6) as usize / (last - first);
    let items = value["items"].as_array_mut().unwrap();
    let (end, rest) = items.split_last().unwrap();
    *items = rest.iter().cycle().take(rest.len() * times).chain([end]).cloned().collect();
    (format!("{}{}{}", &text[..first], text[first..last].repeat(times), &text[last..]), value)
}

/// A hostile text of about `bytes` bytes.
pub fn hostile(start: &str, piece: &str, bytes: usize) -> String {
    start.to_owned() + &piece.repeat(bytes / piece.len())
}
