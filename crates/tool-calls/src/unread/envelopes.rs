//! Objects that hold a tool's name and arguments, in any order and under any keys.

use std::collections::HashSet;

use llm_core::text::head;

use super::markers::labels_arguments;
use crate::{Toolbox, call::clean_name, format::DATA_KEYS, nesting::Nesting};

/// How far into arguments it shows that they are a schema, as in a tool's definition.
const SCHEMA_HEAD: usize = 60;

#[derive(Default)]
struct Object {
    start: usize,
    names_tool: bool,
    has_arguments: bool,
    is_data: bool,
}

/// Where each such object starts. It may be cut off, or in Python's quotes.
pub fn starts(text: &str, tools: &Toolbox) -> HashSet<usize> {
    let mut open: Vec<Object> = Vec::new();
    let mut closed = Vec::new();
    let mut nesting = Nesting::default();
    let mut string_start = 0;
    for (at, byte) in text.bytes().enumerate() {
        if open.is_empty() && byte != b'{' {
            continue;
        }
        let was_quoted = nesting.is_quoted();
        nesting.feed(byte);
        match (was_quoted, nesting.is_quoted(), open.last_mut()) {
            (false, true, _) => string_start = at + 1,
            (true, false, Some(object)) => {
                object.note(&text[string_start..at], &text[at + 1..], tools)
            }
            (false, false, _) if byte == b'{' => {
                open.push(Object { start: at, ..Object::default() })
            }
            (false, false, _) if byte == b'}' => closed.extend(open.pop().filter(Object::is_call)),
            _ => {}
        }
    }
    closed
        .iter()
        .chain(&open)
        .filter(|object| object.is_call())
        .map(|object| object.start)
        .collect()
}

impl Object {
    fn is_call(&self) -> bool {
        self.names_tool && self.has_arguments && !self.is_data
    }

    /// Takes in one of its strings, and the text `after` that.
    fn note(&mut self, string: &str, after: &str, tools: &Toolbox) {
        let Some(value) = after.trim_start().strip_prefix(':') else {
            self.names_tool |= tools.find(clean_name(string)).is_some();
            return;
        };
        self.is_data |= DATA_KEYS.contains(&string);
        if labels_arguments(string) && value.trim_start().starts_with(['{', '"', '\'']) {
            self.has_arguments = true;
            self.is_data |= head(value.trim_start(), SCHEMA_HEAD).contains("\"properties\"");
        }
    }
}
