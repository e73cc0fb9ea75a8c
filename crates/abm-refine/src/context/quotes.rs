//! Where a chapter's quotes lie among its tokens, and what the book already says of their speakers.

use std::{collections::HashMap, ops::Range};

use super::{
    cast::{Cast, Id},
    tokens::Token,
};
use crate::book::{Chapter, Method};

/// Who decided on a speaker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Person,
    /// Stage A, at the skip threshold or above.
    Confident,
    Doubtful,
}

#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub speaker: Id,
    pub source: Source,
}

pub struct Quote {
    /// Its place among the chapter's spans.
    pub span: usize,
    pub tokens: Range<usize>,
    pub label: Option<Label>,
}

/// A chapter as tokens, with its quotes in order. No two of them overlap.
pub struct Text {
    pub tokens: Vec<Token>,
    pub quotes: Vec<Quote>,
}

impl Text {
    pub fn new(chapter: &Chapter, tokens: Vec<Token>, cast: &mut Cast) -> Self {
        let token_at = |byte| tokens.partition_point(|token| token.at < byte);
        let mut known = HashMap::new();
        let mut done = 0;
        let quotes = chapter.spoken().into_iter().map(|(place, span)| {
            let start = token_at(span.range.start).max(done);
            done = token_at(span.range.end).max(start);
            let source = match span.method {
                // Stage A writes `Unknown-YoungMan` for somebody whom it can only describe.
                _ if span.said_by.is_unknown() || span.said_by.speaker.starts_with("Unknown-") => {
                    None
                }
                // An earlier guess from the same text is no evidence.
                Method::Context => None,
                Method::Manual => Some(Source::Person),
                _ if span.is_candidate => Some(Source::Doubtful),
                _ => Some(Source::Confident),
            };
            let name = &span.said_by.speaker;
            let admit = || cast.admit(chapter.roster.resolve(name).unwrap_or(name));
            let label = source
                .map(|source| Label { speaker: *known.entry(name).or_insert_with(admit), source });
            Quote { span: place, tokens: start..done, label }
        });
        let quotes = quotes.collect();
        Self { tokens, quotes }
    }

    /// The narration before quote `at`; for the number of quotes, that after the last.
    pub fn gap(&self, at: usize) -> Range<usize> {
        let start = at.checked_sub(1).map_or(0, |last| self.quotes[last].tokens.end);
        start..self.quotes.get(at).map_or(self.tokens.len(), |quote| quote.tokens.start)
    }
}
