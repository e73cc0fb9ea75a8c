//! One question of many, and where it comes from.

use std::path::{Component, Path, PathBuf};

use llm_core::{AskError, Json, Question};
use serde::{Deserialize, Serialize};

/// Where in the input a question comes from. Its report repeats it. Give a `source`, a `line` or both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// The file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The user's own name for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<Json>,
    /// Its line, from 1. It may move between runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

impl Label {
    /// The id as text that does not depend on its layout.
    pub(crate) fn id_text(&self) -> String {
        self.id.as_ref().map(|id| id.compact().to_string()).unwrap_or_default()
    }
}

/// One question of a batch.
#[derive(Clone, Debug)]
pub struct Job {
    /// Where it comes from.
    pub label: Label,
    /// The question, or why the input gives none.
    pub question: Result<Question, AskError>,
}

/// Gives a file one name, whether it was typed as `docs/a`, `./docs/a` or in full.
#[derive(Debug)]
pub struct Sources(PathBuf);

impl Sources {
    pub fn in_current_folder() -> Self {
        Self(std::env::current_dir().unwrap_or_default())
    }

    pub fn name(&self, source: Option<&str>) -> String {
        let path = Path::new(source.unwrap_or_default());
        let parts = path.strip_prefix(&self.0).unwrap_or(path).components();
        parts.filter(|part| *part != Component::CurDir).collect::<PathBuf>().display().to_string()
    }
}
