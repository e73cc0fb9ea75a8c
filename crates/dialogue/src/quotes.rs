//! Where a chapter's quotes lie among its tokens, and what the book already says of their speakers.

use std::ops::Range;

use crate::{
    Chapter, Trust,
    cast::{Cast, Id},
    tokens::Token,
};

#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub speaker: Id,
    pub trust: Trust,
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
        let mut in_order = Vec::from_iter(&chapter.quotes);
        in_order.sort_by_key(|quote| quote.range.start);
        let mut done = 0;
        let quotes = in_order.into_iter().map(|quote| {
            let start = token_at(quote.range.start).max(done);
            done = token_at(quote.range.end).max(start);
            let label = quote.label.map(|(name, trust)| Label { speaker: cast.admit(name), trust });
            Quote { span: quote.span, tokens: start..done, label }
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
