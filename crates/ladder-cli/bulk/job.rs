//! One question of many, and the line that reports on it.

use ladder::{
    Answer, Json, Question,
    llm_core::{AskError, Attempt},
};
use serde::Serialize;

/// The format of a report's line. Lines of format 1 do not name theirs.
pub const VERSION: u32 = 2;

/// Where in the input a question comes from.
#[derive(Default, Serialize)]
pub struct Label {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

pub struct Job {
    pub label: Label,
    /// The question, or why the input gives none.
    pub question: Result<Question, AskError>,
    /// The text that the answer's evidence is in.
    pub text: String,
}

#[derive(Serialize)]
pub struct Unanswered<'a> {
    error: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reply: Option<&'a str>,
    attempts: &'a [Attempt],
}

/// The part of a report that is the same for one question as for many.
pub fn outcome(result: &Result<Answer, AskError>) -> Result<&Answer, Unanswered<'_>> {
    result.as_ref().map_err(|error| Unanswered {
        error: &error.message,
        reply: error.reply.as_deref(),
        attempts: &error.attempts,
    })
}
