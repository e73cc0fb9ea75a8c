//! The places of an answer's values.

use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::{document::Document, tree::Node};

/// Where the text states a value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Citation {
    /// Its first byte in the text, as UTF-8.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
    /// The text between them.
    pub quote: String,
    /// The line that it starts on, from 1.
    pub line: usize,
    /// Its page, from 1, if form feeds part the text into pages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<usize>,
}

/// Each value's JSON Pointer, and where the text states it. It serializes as an object, in the answer's order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Citations(Vec<(String, Citation)>);

impl Citations {
    pub(crate) fn new(answer: &Node, document: &Document) -> Self {
        let cite = |(pointer, node): (String, &Node)| {
            let Range { start, end } = node.place()?;
            let quote = document.text()[start..end].to_owned();
            let (line, page) = (document.line_number(start), document.page(start));
            Some((pointer, Citation { start, end, quote, line, page }))
        };
        Self(answer.walk().filter_map(cite).collect())
    }

    /// The bytes that state the value at `pointer`.
    pub fn get(&self, pointer: &str) -> Option<Range<usize>> {
        self.iter().find(|(known, _)| *known == pointer).map(|(_, cited)| cited.start..cited.end)
    }

    /// Each pointer, and its citation.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Citation)> {
        self.0.iter().map(|(pointer, citation)| (pointer.as_str(), citation))
    }
}

impl Serialize for Citations {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
