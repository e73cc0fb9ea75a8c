//! What happens in the loop. Each event serializes as one line of a log.

use llm_core::Completion;
use serde::Serialize;

use crate::Output;

/// One step.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The worker has had its turn.
    Worked(Work),
    /// The auditor has had its turn.
    Audited(Audit),
    /// The loop is over. This ends the stream.
    Ended(Summary),
}

/// A worker's turn.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Work {
    /// The round, from 1.
    pub round: usize,
    /// What it claims, and how that was read.
    #[serde(flatten)]
    pub claim: Completion,
    /// Whether the auditor is asked: always, unless the worker clearly failed or is unfinished.
    pub is_audited: bool,
    /// What it said.
    #[serde(flatten)]
    pub output: Output,
}

/// An auditor's turn.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// The round, from 1.
    pub round: usize,
    /// Its verdict, and how that was read.
    #[serde(flatten)]
    pub verdict: Completion,
    /// Why a "done" in its reply does not count, if one does not.
    pub doubt: Option<String>,
    /// Its reason and advice.
    pub advice: Option<String>,
    /// What it said.
    #[serde(flatten)]
    pub output: Output,
}

/// How the loop ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Whether the auditor said done. If not, the rounds ran out.
    pub is_done: bool,
    /// The rounds that were taken.
    pub rounds: usize,
    /// The worker's last output.
    pub text: String,
}
