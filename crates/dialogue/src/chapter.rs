//! A story, as the caller describes it.

use std::ops::Range;

/// A chapter, with its quotes marked.
#[derive(Clone, Debug)]
pub struct Chapter<'a> {
    /// Its narration and its quotes.
    pub text: &'a str,
    /// Who may be given as an answer: each name, with its aliases.
    pub roster: Vec<(&'a str, &'a [String])>,
    /// Its quotes, in any order.
    pub quotes: Vec<Quote<'a>>,
}

/// Something that somebody says or thinks.
#[derive(Clone, Debug)]
pub struct Quote<'a> {
    /// The caller's number for it, which no other quote of the chapter has.
    pub span: usize,
    /// Its bytes in the chapter's text, with its quote marks.
    pub range: Range<usize>,
    /// Who is already thought to say it, and how far that is trusted.
    pub label: Option<(&'a str, Trust)>,
}

/// How far a label is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// A person decided, and the text cannot overrule them.
    Person,
    /// A program was sure.
    Confident,
    /// A program guessed.
    Doubtful,
}

/// Where a quote is in a story.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SpanIndex {
    /// The place of its chapter, from 0.
    pub chapter: usize,
    /// Its [`span`](Quote::span).
    pub span: usize,
}
