//! Reading and checking Stage A's `combined.json`.

use std::ops::Range;

pub use dialogue::SpanIndex;
use llm_core::{
    Json,
    json::View,
    text::{excerpt, head, tail},
};

use crate::{
    Attribution, Config, Strategy, UNKNOWN,
    roster::{Entries, Roster},
};

/// The most faults that are listed for one book.
const MAX_FAULTS: usize = 10;
/// The code points shown on each side of a quote. Cache keys hold them, so this cannot change.
const WINDOW: usize = 480;

pub struct Chapter {
    /// Its `chapter_index`, or else its place.
    pub index: i64,
    pub text: String,
    pub roster: Roster,
    pub spans: Vec<Span>,
}

/// How a span got its speaker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Manual,
    Context,
    Model,
    /// By any rule of Stage A.
    StageA,
}

impl Method {
    /// What is written for it. Stage B writes none of Stage A's, which have many names.
    pub fn name(self) -> &'static str {
        match self {
            Self::Manual => "manual",
            Self::Context => "context",
            Self::Model => "llm",
            Self::StageA => "rule",
        }
    }
}

pub struct Span {
    /// In bytes of the book's JSON.
    pub source: Range<usize>,
    /// Its `id`, or else its place from 1.
    pub id: Json,
    /// `Dialogue` or `Thought`; none for the types that nobody says.
    pub kind: Option<&'static str>,
    pub said_by: Attribution,
    pub method: Method,
    /// In bytes of the chapter's text.
    pub range: Range<usize>,
    pub is_candidate: bool,
}

/// An object's members, with their keys decoded once.
struct Object<'a>(Vec<(String, View<'a>)>);

impl<'a> Object<'a> {
    fn new(value: View<'a>) -> Result<Self, String> {
        let members = value.members().ok_or("it is not an object")?;
        Ok(Self(
            members.into_iter().filter_map(|(key, value)| Some((key.string()?, value))).collect(),
        ))
    }

    fn get(&self, key: &str) -> Option<View<'a>> {
        let found = self.0.iter().rfind(|(name, _)| name == key);
        found.map(|(_, value)| *value).filter(|value| value.as_str() != "null")
    }

    /// The value under `key` as `read` has it; a fault if it is there but is not `expected`.
    fn optional<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl Fn(View<'a>) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let wrong = |value: View| {
            format!("\"{key}\" is {}, and not {expected}", excerpt(value.as_str(), 40))
        };
        self.get(key).map(|value| read(value).ok_or_else(|| wrong(value))).transpose()
    }

    fn required<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl Fn(View<'a>) -> Option<T>,
    ) -> Result<T, String> {
        self.optional(key, expected, read)?.ok_or_else(|| format!("\"{key}\" is missing"))
    }
}

/// Tables that pass through pandas write 12 as `12.0`.
fn number<T: std::str::FromStr>(value: View) -> Option<T> {
    value.as_str().trim_end_matches(".0").parse().ok()
}

/// What is the same for every chapter of a book that is being read.
struct Reader<'a> {
    book: View<'a>,
    /// Added to every roster.
    shared_roster: Entries,
    roster_changes: &'a Entries,
    config: &'a Config,
}

/// The book's chapters, or its faults with their places.
pub fn read(book: View, roster_changes: &Entries, config: &Config) -> Result<Vec<Chapter>, String> {
    let not_a_book = |fault| format!("{fault}; give Stage A's combined.json");
    let fields = Object::new(book).map_err(not_a_book)?;
    let listed = fields.required("chapters", "a list", View::items).map_err(not_a_book)?;
    let shared_roster = match fields.get("book_roster") {
        _ if !config.book_roster => Entries::default(),
        Some(roster) => {
            Entries::read(roster).map_err(|fault| format!("\"book_roster\": {fault}"))?
        }
        None => return Err("\"book_roster\" is missing; add it, or leave out --book-roster".into()),
    };
    let reader = Reader { book, shared_roster, roster_changes, config };
    let mut faults = Vec::new();
    let chapters = (0..)
        .zip(listed)
        .filter_map(|(place, source)| chapter(place, source, &reader, &mut faults))
        .collect();
    let more = faults.len().saturating_sub(MAX_FAULTS);
    faults.truncate(MAX_FAULTS);
    if more > 0 {
        faults.push(format!("and {more} more"));
    }
    match &faults[..] {
        [] => Ok(chapters),
        [only] => Err(format!("{only}; correct it, or run Stage A again")),
        _ => Err(format!("correct these, or run Stage A again:\n  {}", faults.join("\n  "))),
    }
}

fn chapter(place: i64, source: View, reader: &Reader, faults: &mut Vec<String>) -> Option<Chapter> {
    let mut index = place;
    let parts = Object::new(source).and_then(|chapter| {
        index = chapter.get("chapter_index").and_then(number).unwrap_or(place);
        let spans = chapter.optional("spans", "a list", View::items)?.unwrap_or_default();
        let text = if spans.is_empty() {
            String::new()
        } else {
            chapter.required("text", "a string", View::string)?
        };
        Ok((text, chapter.get("roster").map(Entries::read).transpose()?.unwrap_or_default(), spans))
    });
    let (text, roster, listed) = match parts {
        Ok(parts) => parts,
        Err(fault) => {
            faults.push(format!("chapter {index}: {fault}"));
            return None;
        }
    };
    let offsets: Vec<_> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
    let mut spans = Vec::with_capacity(listed.len());
    for (place, source) in (1_u64..).zip(listed) {
        let fields = Object::new(source);
        let id = fields.as_ref().ok().and_then(|fields| fields.get("id"));
        let id = id.map_or_else(|| serde_json::Value::from(place).into(), Json::from);
        match fields.and_then(|fields| span(source, id.clone(), &fields, &text, &offsets, reader)) {
            Ok(span) => spans.push(span),
            Err(fault) => {
                faults.push(format!("chapter {index}, span {}: {fault}", excerpt(id.as_str(), 40)))
            }
        }
    }
    let roster = Roster::new(roster.with(&reader.shared_roster), reader.roster_changes);
    Some(Chapter { index, text, roster, spans })
}

fn span(
    source: View,
    id: Json,
    fields: &Object,
    text: &str,
    offsets: &[usize],
    reader: &Reader,
) -> Result<Span, String> {
    let kind = fields.required("type", "a string", View::string)?;
    let kind = ["Dialogue", "Thought"].into_iter().find(|spoken| *spoken == kind);
    let said_by = Attribution {
        speaker: fields
            .optional("speaker", "a string", View::string)?
            .unwrap_or_else(|| UNKNOWN.into()),
        confidence: fields.optional("confidence", "a number", number)?.unwrap_or(0.0),
    };
    let method = fields.get("method").and_then(View::string).unwrap_or_default();
    let method = [Method::Manual, Method::Context, Method::Model]
        .into_iter()
        .find(|known| method.trim().eq_ignore_ascii_case(known.name()))
        .unwrap_or(Method::StageA);
    let is_candidate = kind.is_some()
        && match method {
            Method::Manual => false,
            // Its neighbours may have been corrected since.
            Method::Context if reader.config.strategy != Strategy::Model => true,
            _ => said_by.is_unknown() || said_by.confidence < reader.config.skip_threshold,
        };
    let offset = |key| fields.required::<usize>(key, "a whole number from 0", number);
    let start = offset("start")?;
    let end = offset("end")?;
    let range = match (offsets.get(start), offsets.get(end)) {
        _ if start > end => return Err(format!("its offsets {start}..{end} run backwards")),
        (Some(&start), Some(&end)) => start..end,
        _ => {
            return Err(format!(
                "its offsets {start}..{end} run past the text's {} code points",
                offsets.len() - 1
            ));
        }
    };
    // The model would be asked about other words than those that its answer is written to.
    let found = &text[range.clone()];
    if is_candidate
        && let Some(quote) = fields.get("text").and_then(View::string)
        && !quote.split_whitespace().eq(found.split_whitespace())
    {
        let found = excerpt(found, 40);
        let quote = excerpt(&quote, 40);
        return Err(format!(
            "its offsets {start}..{end}, in code points, give `{found}` and not its text `{quote}`"
        ));
    }
    let start = source.as_str().as_ptr().addr() - reader.book.as_str().as_ptr().addr();
    let source = start..start + source.as_str().len();
    Ok(Span { source, id, kind, said_by, method, range, is_candidate })
}

/// The candidates of a book, in its order.
pub fn candidates(chapters: &[Chapter]) -> impl Iterator<Item = SpanIndex> {
    chapters.iter().enumerate().flat_map(|(chapter, Chapter { spans, .. })| {
        (0..spans.len())
            .filter(|&span| spans[span].is_candidate)
            .map(move |span| SpanIndex { chapter, span })
    })
}

impl Chapter {
    /// The quotes with their places among the spans, in the order of the text.
    pub fn spoken(&self) -> Vec<(usize, &Span)> {
        let mut spoken: Vec<_> =
            self.spans.iter().enumerate().filter(|(_, span)| span.kind.is_some()).collect();
        spoken.sort_by_key(|(_, span)| span.range.start);
        spoken
    }

    pub fn count(&self) -> ChapterCount {
        let quotes = || self.spans.iter().filter(|span| span.kind.is_some());
        ChapterCount {
            chapter_index: self.index,
            quotes: quotes().count(),
            unknown: quotes().filter(|span| span.said_by.is_unknown()).count(),
        }
    }

    /// The words of span `at`.
    pub fn quote(&self, at: usize) -> &str {
        &self.text[self.spans[at].range.clone()]
    }

    /// The text before span `at`, the span, and the text after it.
    pub fn window(&self, at: usize) -> [&str; 3] {
        let Range { start, end } = self.spans[at].range;
        [tail(&self.text[..start], WINDOW), &self.text[start..end], head(&self.text[end..], WINDOW)]
    }
}

/// How one chapter stands after a run.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ChapterCount {
    /// Its `chapter_index`.
    pub chapter_index: i64,
    /// Its spans of dialogue and thought.
    pub quotes: usize,
    /// Those whose speaker is Unknown.
    pub unknown: usize,
}
