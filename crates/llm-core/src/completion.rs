//! Whether a worker says that it has finished.

use std::{fmt, ops::Range};

use serde::Serialize;

use crate::{Json, text::head};

/// Reads a worker's output for its claim about its task.
pub trait CompletionDetector: Send + Sync {
    /// What `text` claims. When in doubt, it is not [`Status::Done`].
    fn detect(&self, text: &str) -> Completion;
}

/// What a worker claims.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The task is done.
    Done,
    /// It failed, or was given up.
    Failed,
    /// It is under way, partly done, or waiting for something.
    Incomplete,
    /// The text does not say.
    #[default]
    Unknown,
}

/// How a status was found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// In valid JSON.
    StrictJson,
    /// In JSON that needed repair.
    RepairedJson,
    /// In a key and its value, outside any object.
    KeyValue,
    /// In the wording.
    PlainText,
    /// It was not.
    #[default]
    None,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The part of a text that shows its status.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The bytes `start..end` of the text.
    pub text: String,
    /// Its first byte.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
}

impl Evidence {
    /// `range` of `text`, or its first 300 characters.
    pub fn new(text: &str, range: Range<usize>) -> Self {
        let text = head(text.get(range.clone()).unwrap_or_default(), 300).to_owned();
        Self { start: range.start, end: range.start + text.len(), text }
    }
}

/// A status, and how it is known. The default is that of a text that says nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Completion {
    /// What is claimed.
    pub status: Status,
    /// How that was found.
    pub method: Method,
    /// Where.
    pub evidence: Option<Evidence>,
    /// The JSON, or the keys and values, that the text holds. None is ever made up.
    pub fields: Option<Json>,
}
