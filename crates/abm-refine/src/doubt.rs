//! The quotes that a person should look at first.

use dialogue::Context;
use llm_core::Json;

use crate::{
    Attribution,
    book::{Chapter, SpanIndex},
    passage,
};

/// As many as there are number keys.
const MAX_SPEAKERS: usize = 9;

/// A quote whose speaker is not sure.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Doubt {
    /// Its chapter's `chapter_index`.
    pub chapter_index: i64,
    /// Its `id`.
    pub id: Json,
    /// Its words.
    pub quote: String,
    /// The text around it, shortened, with a speaker in brackets before each other quote.
    pub passage: String,
    /// Up to nine who may say it, the likeliest first.
    pub speakers: Vec<Attribution>,
    pub(crate) place: SpanIndex,
}

impl Doubt {
    /// What stands before the quote in [`passage`](Self::passage).
    pub const MARK: &str = "[WHO?]";

    pub(crate) fn new(chapters: &[Chapter], context: Option<&Context>, place: SpanIndex) -> Self {
        let chapter = &chapters[place.chapter];
        let speakers = |span: usize| -> Vec<_> {
            let said_by = &chapter.spans[span].said_by;
            match context {
                Some(context) => {
                    context.speakers(SpanIndex { span, ..place }).take(MAX_SPEAKERS).collect()
                }
                None => Vec::from_iter((!said_by.is_unknown()).then(|| said_by.clone())),
            }
        };
        let mark = |span: usize| match &chapter.spans[span] {
            _ if span == place.span => Self::MARK.trim_matches(['[', ']']).to_owned(),
            other if !other.is_candidate => other.said_by.speaker.clone(),
            _ => format!("{}?", speakers(span).first().map_or("", |guess| &guess.speaker)),
        };
        Self {
            chapter_index: chapter.index,
            id: chapter.spans[place.span].id.clone(),
            quote: chapter.quote(place.span).into(),
            passage: passage::around(chapter, place.span, mark),
            speakers: speakers(place.span),
            place,
        }
    }
}
