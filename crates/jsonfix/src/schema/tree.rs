//! Valid JSON with the place of each value, so that looking into it does not read it again.

use std::{borrow::Cow, ops::Range};

use llm_core::{Json, json::pointer_key};

use crate::{
    lex::{scalar_end, string_end},
    scan::{is_space, skip},
};

/// One key or value.
struct Entry {
    span: Range<u32>,
    /// The first entry that is not inside this one.
    next: u32,
}

pub struct Tree<'a> {
    text: &'a str,
    entries: Vec<Entry>,
}

impl<'a> Tree<'a> {
    /// `None` for 4 GiB of text or more.
    pub fn new(json: &'a Json) -> Option<Self> {
        let text = json.as_str();
        let bytes = text.as_bytes();
        u32::try_from(text.len()).ok()?;
        let mut entries: Vec<Entry> = Vec::new();
        let mut open = Vec::new();
        let mut end = 0;
        loop {
            let start = skip(bytes, end, |byte| is_space(byte) || byte == b',' || byte == b':');
            end = match bytes.get(start) {
                None => return Some(Self { text, entries }),
                Some(b'}' | b']') => {
                    let next = entries.len() as u32;
                    let container: &mut Entry = entries.get_mut::<usize>(open.pop()?)?;
                    end = start + 1;
                    container.span.end = end as u32;
                    container.next = next;
                    continue;
                }
                Some(b'{' | b'[') => {
                    open.push(entries.len());
                    start + 1
                }
                Some(b'"') => string_end(bytes, start)?,
                Some(_) => scalar_end(bytes, start)?,
            };
            entries.push(Entry { span: start as u32..end as u32, next: entries.len() as u32 + 1 });
        }
    }

    pub fn root(&self) -> Value<'_> {
        Value { tree: self, index: 0 }
    }
}

/// A key or a value in a [`Tree`].
#[derive(Clone, Copy)]
pub struct Value<'a> {
    tree: &'a Tree<'a>,
    /// Its place in document order.
    pub index: u32,
}

impl<'a> Value<'a> {
    fn entry(self) -> &'a Entry {
        &self.tree.entries[self.index as usize]
    }

    pub fn span(self) -> Range<usize> {
        let span = &self.entry().span;
        span.start as usize..span.end as usize
    }

    /// Its JSON text.
    pub fn as_str(self) -> &'a str {
        &self.tree.text[self.span()]
    }

    pub fn is_object(self) -> bool {
        self.as_str().starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.as_str().starts_with('[')
    }

    pub fn is_container(self) -> bool {
        self.is_object() || self.is_array()
    }

    /// The decoded string, if this is one.
    pub fn string(self) -> Option<Cow<'a, str>> {
        let inside = self.as_str().strip_prefix('"')?.strip_suffix('"')?;
        match inside.contains('\\') {
            true => serde_json::from_str(self.as_str()).ok().map(Cow::Owned),
            false => Some(inside.into()),
        }
    }

    /// The decoded string, or else the JSON text.
    pub fn text(self) -> Cow<'a, str> {
        self.string().unwrap_or(self.as_str().into())
    }

    fn children(self, is_wanted: bool) -> impl Iterator<Item = Self> + Clone {
        let end = if is_wanted { self.entry().next } else { 0 };
        let at = move |index| (index < end).then_some(Self { index, ..self });
        std::iter::successors(at(self.index + 1), move |child| at(child.entry().next))
    }

    /// The items; none unless this is an array.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.children(self.is_array())
    }

    /// The keys and values; none unless this is an object.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let keys = self.children(self.is_object()).step_by(2);
        keys.map(|key| (key, Self { index: key.index + 1, ..key }))
    }

    /// The last value under `key`.
    pub fn get(self, key: &str) -> Option<Self> {
        self.members().filter(|(name, _)| name.text() == key).last().map(|(_, value)| value)
    }

    /// The value that a JSON Pointer leads to.
    pub fn pointer(self, pointer: &str) -> Option<Self> {
        pointer.split('/').skip(1).try_fold(self, |value, step| {
            value.get(&pointer_key(step)).or_else(|| value.items().nth(step.parse().ok()?))
        })
    }

    /// Itself, and every key and value inside it.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.entry().next).map(move |index| Self { index, ..self })
    }
}
