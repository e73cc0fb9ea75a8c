//! The places of an answer's values.

use std::ops::Range;

use serde::{Serialize, Serializer};

/// Each value's JSON Pointer, and its first place in the text as UTF-8 bytes. It serializes as an
/// object of `{"start", "end"}` by pointer, in the answer's order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Evidence(Vec<(String, Range<usize>)>);

impl Evidence {
    pub(crate) fn push(&mut self, pointer: &str, range: Range<usize>) {
        self.0.push((pointer.to_owned(), range));
    }

    /// The place of the value at `pointer`.
    pub fn get(&self, pointer: &str) -> Option<Range<usize>> {
        self.iter().find(|(known, _)| *known == pointer).map(|(_, range)| range)
    }

    /// Each pointer, and its place.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        self.0.iter().map(|(pointer, range)| (pointer.as_str(), range.clone()))
    }
}

impl Serialize for Evidence {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
