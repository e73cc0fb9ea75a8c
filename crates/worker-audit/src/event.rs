//! What happens in the loop. Each event serializes as one line of a log.

use std::fmt;

use llm_core::{Completion, Cost};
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
    /// A check has been run.
    Checked(CheckResult),
    /// A running program has said something.
    Said(Remark),
}

/// Who has a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// The worker.
    Worker,
    /// A check.
    Check,
    /// The auditor.
    Auditor,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One line of a running program's messages.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// Whose it is.
    pub role: Role,
    /// The line.
    pub text: String,
}

/// A check's turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CheckResult {
    /// The round, from 1.
    pub round: usize,
    /// Its program and arguments.
    pub command: String,
    /// How it ended, unless it passed.
    pub fault: Option<String>,
    /// The end of its stdout and stderr.
    pub text: String,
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
    /// Whether it goes to the checks and the auditor: always, unless it stopped short or states that it is not done.
    pub is_audited: bool,
    /// What it said.
    #[serde(flatten)]
    pub output: Output,
    /// What the turn cost, if that is known.
    pub cost: Option<Cost>,
    /// The task.
    pub task: String,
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
    /// What the turn cost, if that is known.
    pub cost: Option<Cost>,
}

/// Why the loop ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The work passed the checks and the auditor.
    Done,
    /// The rounds ran out.
    MaxRounds,
    /// The cost reached its limit.
    MaxCost,
    /// The cost has a limit, and an agent's turn did not report its own.
    UnknownCost,
    /// The auditor's verdict is that the task cannot be done.
    Impossible,
    /// An agent's plan, quota or credit is used up.
    UsageLimit,
    /// The auditor broke off twice in a row without a verdict. The work still waits for one.
    NoVerdict,
}

/// How the loop ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The rounds that were taken.
    pub rounds: usize,
    /// The worker's last message.
    pub text: String,
    /// Why it ended.
    pub stop: Stop,
    /// The total of the costs that are known, if any is.
    pub cost: Option<Cost>,
}
