//! What an annotation is, and how a document is looked at to get them.

use std::ops::Range;

use serde::Serialize;

use crate::Selector;

/// What annotations are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// They show a text's skeleton.
    Overview,
    /// They provoke the reader.
    Depth,
}

/// A mode, and the persona that reads in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lens {
    pub(crate) mode: Mode,
    pub(crate) persona: Option<String>,
}

impl Lens {
    /// The overview, with no persona.
    pub fn overview() -> Self {
        Self { mode: Mode::Overview, persona: None }
    }

    /// The reading in depth, by Jerry.
    pub fn depth() -> Self {
        Self { mode: Mode::Depth, persona: None }
    }

    /// Reads as this persona or overlay of the [`Prompts`](crate::Prompts).
    #[must_use]
    pub fn with_persona(self, persona: impl Into<String>) -> Self {
        Self { persona: Some(persona.into()), ..self }
    }
}

/// A note on one place in a document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Annotation {
    /// A UUID. The same note on the same place always gets the same one.
    pub id: String,
    /// The mode that gave it.
    pub(crate) mode: Mode,
    /// Its type, such as `core_claim` or `counterargument`.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// A title of a few words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The words that it is about.
    pub anchor: Selector,
    /// What it says.
    pub content: Content,
    /// The section that an overview note sums up, if both its ends were found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chunk: Option<Chunk>,
    /// The anchor's bytes in the document.
    #[serde(skip)]
    pub range: Range<usize>,
}

/// What an annotation says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Content {
    /// The summary or the provocation.
    pub note: String,
    /// Why it matters, if the model said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why_it_matters: Option<String>,
    /// A question for the reader, if the model gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
}

/// A section of the document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Chunk {
    /// Its first words.
    pub start: Selector,
    /// Its last words.
    pub end: Selector,
}
