//! What a run says about itself.

use llm_core::{ChatError, Json, Usage};
use serde::Serialize;

use crate::{Accuracy, Attribution, Reliability, book::ChapterCount};

/// A span that was rewritten.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Its chapter's `chapter_index`.
    pub chapter_index: i64,
    /// Its `id`.
    pub id: Json,
    /// Its words.
    pub quote: String,
    /// What Stage A wrote.
    pub from: Attribution,
    /// What stands now.
    pub to: Attribution,
}

/// A run that wrote its book.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The quotes that were unknown or doubtful.
    pub candidates: usize,
    /// Those that the cache answered.
    pub cache_hits: usize,
    /// Those that were not asked about, since their chapter's roster is empty.
    pub without_roster: usize,
    /// Those that got no answer because requests failed. The next run asks them again.
    pub failed: usize,
    /// The last such failure.
    pub failure: Option<ChatError>,
    /// The requests sent, retries included.
    pub requests: usize,
    /// Their tokens and cost.
    pub usage: Usage,
    /// The spans that were rewritten, in order.
    pub changes: Vec<Change>,
    /// How each chapter stands.
    pub(crate) chapters: Vec<ChapterCount>,
    /// The quotes whose speaker is still Unknown.
    pub unknown: usize,
    /// The score, if true speakers were given.
    pub accuracy: Option<Accuracy>,
    /// What went wrong without stopping the run.
    pub warnings: Vec<String>,
    /// The candidates that context alone brought to the skip threshold.
    pub settled: usize,
    /// The spans whose speaker a person decided on.
    pub corrections: usize,
    /// Under a cascade, how the model did on quotes that context is sure of, if there were enough.
    pub reliability: Option<Reliability>,
    /// Stage A's confident labels that the conversation contradicts, as changes that were not made.
    pub contradicted: Vec<Change>,
}

/// News from a run that is under way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The server is being started, or the model fetched.
    Readying,
    /// How far the voting is.
    #[non_exhaustive]
    Progress {
        /// The prompts that are settled.
        done: usize,
        /// All that have to be.
        total: usize,
    },
    /// Something went wrong that does not stop the run. It is also in the report.
    Warning(String),
}
