//! Whether a value stands at its field's caption.
//!
//! A caption's words are the schema's own: the field's name, title and description. A value's label is
//! the few words before it on its line, or on the line above if it stands alone.

use std::{cmp::Reverse, ops::Range};

use llm_core::{Json, text::split_camel_case};
use text_values::{Moment, TextIndex, is_currency};

use crate::{
    document::Document,
    form::{Field, Kind},
    tree::Verdict,
};

/// How far from a value its label is looked for, in bytes.
const REACH: usize = 120;
/// More words than this are a sentence, and no label.
const MAX_LABEL: usize = 7;
/// How many places of a value, or of a caption's word, are looked at.
const MAX_PLACES: usize = 64;

pub struct Caption<'a> {
    document: &'a Document,
    kind: Kind,
    /// The object that the field is in.
    parent: &'a Field,
    /// The words of the field's name, and those of its title.
    names: [Vec<String>; 2],
    description: Vec<String>,
}

/// How well a label fits a caption.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It shares no word.
    Other,
    /// It shares some words and has others, as "Due date" does for `invoice_date`.
    Akin,
    /// It is a part of the name, as "Date" is.
    Short,
    /// It has all the name.
    Full,
    /// It has all the name, and no more.
    Exact,
}

/// What sort of value a caption must have for that to be a rival.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Number { has_decimals: bool },
    Moment(Moment),
    Words,
}

impl<'a> Caption<'a> {
    pub fn new(document: &'a Document, parent: &'a Field, name: &str, field: &Field) -> Self {
        Self {
            document,
            kind: field.kind,
            parent,
            names: [name, &field.title].map(|name| telling_words(&split_camel_case(name))),
            description: telling_words(&field.description),
        }
    }

    /// The verdict on `value`, which stands at `places`, of which there is at least one.
    pub fn judge(&self, value: &Json, places: &[Range<usize>]) -> Verdict {
        let mut best = (Fit::Other, &places[0]);
        let mut labels = Vec::new();
        for place in places.iter().take(MAX_PLACES) {
            let label = self.label(place);
            let fit = self.fit(&label.words).max(self.fit_after(place));
            if fit > best.0 {
                best = (fit, place);
            }
            labels.push(label);
        }
        let (fit, place) = (best.0, best.1.clone());
        if fit >= Fit::Short || places.len() > MAX_PLACES {
            return Verdict::Found(place);
        }
        let sort = self.sort(value, &place);
        let is_labelled = labels.iter().any(|label| label.is_caption_of(sort));
        let least = if fit == Fit::Akin { Fit::Full } else { Fit::Short };
        match is_labelled.then(|| self.rival(sort, least)).flatten() {
            Some(rival) => Verdict::Doubted { place, rival },
            None => Verdict::Found(place),
        }
    }

    /// A value that stands at this caption, for a field that has no good one.
    pub fn offer(&self) -> Option<Range<usize>> {
        let sort = match self.kind {
            Kind::Number => Sort::Number { has_decimals: true },
            Kind::Integer => Sort::Number { has_decimals: false },
            Kind::Moment(moment) => Sort::Moment(moment),
            Kind::AsPrinted => return self.rival(Sort::Words, Fit::Exact),
        };
        self.rival(sort, Fit::Short)
    }

    fn sort(&self, value: &Json, place: &Range<usize>) -> Sort {
        let printed = &self.document.text()[place.clone()];
        let number = Sort::Number { has_decimals: has_decimals(printed) };
        match self.kind {
            Kind::Moment(moment) => Sort::Moment(moment),
            _ if value.view().is_number() => number,
            _ if TextIndex::new(printed).moments(Moment::Date).next().is_some() => {
                Sort::Moment(Moment::Date)
            }
            _ if has_decimals(printed) && telling_words(printed).is_empty() => number,
            _ => Sort::Words,
        }
    }

    /// The value of this `sort` whose label fits best, and no worse than `least`. A row of several values
    /// comes after one that stands alone. Of equals it is the last, since a later figure corrects an earlier.
    fn rival(&self, sort: Sort, least: Fit) -> Option<Range<usize>> {
        let mut words: Vec<_> = self.names.iter().flatten().chain(&self.description).collect();
        words.sort_unstable();
        words.dedup();
        let mut rivals = Vec::new();
        for word in words {
            for place in self.document.places_of_words(word).iter().take(MAX_PLACES) {
                let Some(value) = self.value_after(place, sort) else { continue };
                let label = self.label(&value);
                let fit = self.fit(&label.words);
                // The 3 of "Total items 3" is no rival to a price.
                let is_alike = fit == Fit::Exact
                    || sort != Sort::Number { has_decimals: true }
                    || has_decimals(&self.document.text()[value.clone()]);
                if fit >= least && is_alike && label.is_caption_of(sort) {
                    let after =
                        &self.document.text()[value.end..self.document.around(&value, REACH).end];
                    let is_alone = !after.split_whitespace().any(is_value);
                    rivals.push(((is_alone, fit, Reverse(label.words.len()), value.start), value));
                }
            }
        }
        rivals.into_iter().max_by_key(|(rank, _)| *rank).map(|(_, value)| value)
    }

    /// The first value of this `sort` after the word at `place`: on its line, or else alone on the next.
    fn value_after(&self, place: &Range<usize>, sort: Sort) -> Option<Range<usize>> {
        let text = self.document.text();
        let first_in = |range: Range<usize>| {
            let found = first_value(&text[range.clone()], sort)?;
            Some(range.start + found.start..range.start + found.end)
        };
        let end = self.document.around(place, REACH).end;
        first_in(place.end..end).or_else(|| {
            let next = end + text[end..].strip_prefix('\n').map(|_| 1)?;
            let line = self.document.around(&(next..next), REACH);
            let values =
                text[line.clone()].split_whitespace().filter(|word| word.contains(is_digit));
            first_in(line).filter(|_| sort != Sort::Words && values.count() == 1)
        })
    }

    fn label(&self, place: &Range<usize>) -> Label {
        let text = self.document.text();
        let start = self.document.around(place, REACH).start;
        let label = Label::ending(&text[start..place.start]);
        let Some(above) = text[..start].strip_suffix('\n').filter(|_| label.words.is_empty())
        else {
            return label;
        };
        let line = &text[self.document.around(&(above.len()..above.len()), REACH)];
        if line.split_whitespace().any(is_value) { label } else { Label::ending(line) }
    }

    /// In "3 adults, 2 children" the captions come after their values.
    fn fit_after(&self, place: &Range<usize>) -> Fit {
        let rest = &self.document.text()[place.end..self.document.around(place, REACH).end];
        let clause = rest.split([',', ';', '\t']).next().unwrap_or_default();
        if clause.contains(':') || clause.split_whitespace().any(is_value) {
            return Fit::Other;
        }
        let words = telling_words(clause);
        if self.fit(&words[..words.len().min(MAX_LABEL)]) >= Fit::Short {
            Fit::Short
        } else {
            Fit::Other
        }
    }

    fn fit(&self, label: &[String]) -> Fit {
        let by_name = self.names.iter().map(|name| fit_to_name(label, name)).max();
        // "Sub total" is no caption of `total` beside a field `subtotal`.
        if by_name != Some(Fit::Exact) && self.parent.has_caption(label) {
            return Fit::Other;
        }
        // One word of a long description, such as the tax of "the sum with tax", says little.
        let is_telling = label.len() > 1 || self.description.len() <= 3;
        let is_described =
            !label.is_empty() && self.description.windows(label.len()).any(|words| words == label);
        let by_description = if is_described && is_telling { Fit::Short } else { Fit::Other };
        by_name.unwrap_or(Fit::Other).max(by_description)
    }
}

fn fit_to_name(label: &[String], name: &[String]) -> Fit {
    // "Totals" and "dated" are forms of a word, but "subtotal" is another word.
    let is_form = |word: &String, of: &String| {
        word.strip_prefix(of)
            .is_some_and(|ending| ending.is_empty() || (of.len() > 3 && ending.len() < 3))
    };
    let shared = name.iter().filter(|part| label.iter().any(|word| is_form(word, part))).count();
    if !name.is_empty() && label.concat() == name.concat() {
        Fit::Exact
    } else if shared == 0 {
        Fit::Other
    } else if shared == name.len() {
        Fit::Full
    } else if shared == label.len() {
        Fit::Short
    } else {
        Fit::Akin
    }
}

struct Label {
    words: Vec<String>,
    has_colon: bool,
}

impl Label {
    /// The words that `text` ends in, back to the value or the clause before them.
    fn ending(text: &str) -> Self {
        let mut words = Vec::new();
        for piece in text.split_whitespace().rev() {
            if piece.ends_with([',', ';']) || (is_value(piece) && !words.is_empty()) {
                break;
            }
            words.splice(..0, telling_words(piece));
        }
        Self { words, has_colon: text.trim_end().ends_with([':', '：']) }
    }

    /// Words before words are a caption only if a colon says so.
    fn is_caption_of(&self, sort: Sort) -> bool {
        (1..=MAX_LABEL).contains(&self.words.len()) && (self.has_colon || sort != Sort::Words)
    }
}

/// The words of `text` that can tell one caption from another.
pub fn telling_words(text: &str) -> Vec<String> {
    let mut words = text_values::words(text);
    words.retain(|word| word.len() >= 3 && !word.contains(is_digit) && !is_currency(word));
    words
}

fn first_value(text: &str, sort: Sort) -> Option<Range<usize>> {
    match sort {
        Sort::Number { .. } => TextIndex::new(text).numerals().find(|place| {
            let after = &text[place.end..];
            !after.trim_start().starts_with('%') && !after.starts_with(['/', ':'])
        }),
        Sort::Moment(moment) => TextIndex::new(text).moments(moment).next(),
        Sort::Words => {
            let (_, rest) = text.split_once([':', '：'])?;
            let rest = rest.trim_start();
            (!rest.is_empty()).then_some(text.len() - rest.len()..text.len())
        }
    }
}

/// Whether a piece of a line is a value of its own, as the 6% of "Total with 6% tax" is not.
fn is_value(piece: &str) -> bool {
    piece.matches(is_digit).count() >= 3 && !piece.contains('%')
}

pub fn has_decimals(printed: &str) -> bool {
    matches!(
        printed.trim_end_matches(|c| !is_digit(c)).as_bytes(),
        [.., b'.' | b',', b'0'..=b'9', _]
    )
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}
