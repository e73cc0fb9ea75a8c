//! A text, its lines and pages, and the places of values in it.

use std::{
    collections::HashMap,
    ops::Range,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use llm_core::Json;
use text_values::{DateOrder, TextIndex};

/// What ends each page of a PDF's text.
const FORM_FEED: char = '\x0c';

/// Places in the order of the text.
pub type Places = Arc<[Range<usize>]>;

#[derive(Debug)]
pub struct Document {
    pub source: TextIndex,
    /// The places of each value that has been looked up, since a long list has the same ones many times.
    known: Mutex<HashMap<String, Places>>,
    line_ends: OnceLock<Vec<usize>>,
    page_ends: OnceLock<Vec<usize>>,
}

impl Document {
    pub fn new(text: &str, order: Option<DateOrder>) -> Self {
        Self {
            source: TextIndex::new(text).with_date_order(order),
            known: Mutex::default(),
            line_ends: OnceLock::new(),
            page_ends: OnceLock::new(),
        }
    }

    pub fn text(&self) -> &str {
        self.source.text()
    }

    /// Where the text states a string or a number.
    pub fn places(&self, value: &Json) -> Places {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let find = || match value.view().string() {
            Some(text) => self.source.strings(&text).into(),
            None => self.source.numbers(value.as_str()).collect(),
        };
        known.entry(value.as_str().to_owned()).or_insert_with(find).clone()
    }

    /// Where the text has these words.
    pub fn places_of_words(&self, words: &str) -> Places {
        self.places(&serde_json::Value::from(words).into())
    }

    /// The line that `at` is on, from 1.
    pub fn line_number(&self, at: usize) -> usize {
        1 + self.line_ends().partition_point(|end| *end < at)
    }

    /// The bytes of the line that `at` is on, without its end.
    pub fn line(&self, at: usize) -> Range<usize> {
        let ends = self.line_ends();
        let index = self.line_number(at) - 1;
        let start = index.checked_sub(1).map_or(0, |before| ends[before] + 1);
        start..ends.get(index).copied().unwrap_or(self.text().len())
    }

    /// The line around `place`, as far as `reach` bytes on each side.
    pub fn around(&self, place: &Range<usize>, reach: usize) -> Range<usize> {
        let text = self.text();
        let start = text.ceil_char_boundary(place.start.saturating_sub(reach));
        let end = text.floor_char_boundary(place.end + reach);
        start.max(self.line(place.start).start)..end.min(self.line(place.end).end)
    }

    /// The page that `at` is on, from 1, if the text has pages.
    pub fn page(&self, at: usize) -> Option<usize> {
        let ends = self.page_ends.get_or_init(|| self.offsets_of(FORM_FEED));
        (!ends.is_empty()).then(|| 1 + ends.partition_point(|end| *end < at))
    }

    fn line_ends(&self) -> &[usize] {
        self.line_ends.get_or_init(|| self.offsets_of('\n'))
    }

    fn offsets_of(&self, mark: char) -> Vec<usize> {
        self.text().match_indices(mark).map(|(at, _)| at).collect()
    }
}

/// Those of `places` that start within `range`.
pub fn within<'a>(places: &'a [Range<usize>], range: &Range<usize>) -> &'a [Range<usize>] {
    let rest = &places[places.partition_point(|place| place.start < range.start)..];
    &rest[..rest.partition_point(|place| place.start < range.end)]
}

/// `places` from the first at or after `from`, and then those before it.
pub fn onwards(places: &[Range<usize>], from: usize) -> impl Iterator<Item = &Range<usize>> {
    let (before, after) = places.split_at(places.partition_point(|place| place.start < from));
    after.iter().chain(before)
}
