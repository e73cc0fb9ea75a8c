//! The annotations of one part of a document, gathered over a reply and its correction.

use std::sync::Arc;

use llm_core::{
    Json, Schema,
    json::{View, quote},
    text::excerpt,
};

use crate::{Annotation, Dropped, Error, Mode, anchor::Finder, collector::Items, items, shape};

pub const KEY: &str = "annotations";
/// The most annotations that are asked for in one part.
pub const MOST: usize = 8;

pub struct Notes {
    finder: Finder,
    mode: Mode,
    item_schema: Arc<dyn Schema>,
    pub good: Vec<Annotation>,
    pub bad: Vec<Dropped>,
}

impl Notes {
    pub fn new(finder: Finder, mode: Mode, item_schema: Arc<dyn Schema>) -> Self {
        Self { finder, mode, item_schema, good: Vec::new(), bad: Vec::new() }
    }

    pub fn read(&self, item: View) -> Result<Annotation, Dropped> {
        items::read(item, self.mode, &self.finder, &*self.item_schema)
    }

    /// Fails if the model gave annotations, but none that can be used.
    pub fn require_usable(&self) -> Result<(), Error> {
        match self.bad.first() {
            Some(first) if self.good.is_empty() => {
                Err(Error::NoUsableNotes(self.bad.len(), first.clone().into()))
            }
            _ => Ok(()),
        }
    }

    /// Whether `new` only repeats an earlier reply: models often send good items again, a little changed.
    fn is_resent(&self, new: &Annotation) -> bool {
        let overlaps =
            |old: &Annotation| old.range.start < new.range.end && new.range.start < old.range.end;
        let repeats = |old: &Annotation| {
            old.range == new.range || old.content == new.content && overlaps(old)
        };
        self.good.iter().any(repeats) && !self.bad.iter().any(|old| is_mended(old, new))
    }

    fn complaint(&self) -> String {
        let line =
            |item: &Dropped| format!("\n- {}: {}", quote(&excerpt(&item.quote, 200)), item.reason);
        let lines: String = self.bad.iter().take(4 * MOST).map(line).collect();
        format!(
            "these annotations are at fault:{lines}\nSend only these again. Copy each anchor letter for letter from the document"
        )
    }
}

impl Items for Notes {
    fn add(&mut self, reply: &Json) -> Option<String> {
        let items = shape::items(reply.view(), KEY, "anchor").unwrap_or_default();
        let mut read: Vec<_> = items.into_iter().map(|item| self.read(item)).collect();
        read.retain(|item| !item.as_ref().is_ok_and(|new| self.is_resent(new)));
        for new in read.iter().flatten() {
            if let Some(at) = self.bad.iter().position(|old| is_mended(old, new)) {
                self.bad.remove(at);
            }
        }
        for item in read {
            match item {
                Ok(new) if self.good.iter().all(|old| old.id != new.id) => self.good.push(new),
                Err(new) if !self.bad.contains(&new) => self.bad.push(new),
                _ => {}
            }
        }
        (!self.bad.is_empty()).then(|| self.complaint())
    }

    fn is_empty(&self) -> bool {
        self.good.is_empty()
    }
}

/// Whether `new` is the correction of `old`: it has the same note, or gives `old` the note that it lacked.
fn is_mended(old: &Dropped, new: &Annotation) -> bool {
    old.note.as_ref().map_or(old.quote.to_lowercase() == new.anchor.exact.to_lowercase(), |note| {
        *note == new.content.note
    })
}
