//! Whether a worker says that it has finished.

use std::{
    fmt,
    ops::{Add, Range},
};

use serde::{Serialize, Serializer};

use crate::{Json, text::head};

/// Reads a worker's output for its claim about its task.
pub trait CompletionDetector: Send + Sync {
    /// What `text` claims. When in doubt, it is not [`Status::Done`].
    fn detect(&self, text: &str) -> Completion;

    /// What one `line` of a running program's output adds to its messages, for a person to follow.
    /// It ends in a line break unless the next line may continue it.
    fn message_in(&self, line: &str) -> String;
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
    /// By asking a model, where the rules could not tell.
    Model,
    /// It was not.
    #[default]
    None,
}

/// How far a status can be trusted to be what the writer meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// It is given outright: under a key, as a marker, or by the program that ran the agent.
    Stated,
    /// The wording suggests it, or nothing does.
    #[default]
    Inferred,
}

/// Why another try is of no use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Obstacle {
    /// The task is stated to be impossible.
    Impossible,
    /// The agent's plan, quota or credit is used up.
    UsageLimit,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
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
pub struct Excerpt {
    /// The bytes `start..end` of the text.
    pub text: String,
    /// Its first byte.
    pub start: usize,
    /// The byte after its last.
    pub end: usize,
}

impl Excerpt {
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
    pub evidence: Option<Excerpt>,
    /// The JSON, or the keys and values, that the text holds. None is ever made up.
    pub fields: Option<Json>,
    /// Whether the status is stated or inferred.
    pub basis: Basis,
    /// Whether a done rests only on an account of work, such as "Added a test", which approves nothing.
    #[serde(skip)]
    pub is_implied: bool,
    /// Whether a text of unknown status lacks a proper end, so that no other reader may call it done.
    #[serde(skip)]
    pub may_be_cut: bool,
    /// Why another try is of no use, if the text says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Obstacle>,
    /// What the text tells of the run, if it is a coding agent's JSON output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<AgentRun>,
}

impl Completion {
    /// What the agent itself said in `text`, which this was read from: all of it, unless it is an envelope.
    pub fn message<'a>(&'a self, text: &'a str) -> &'a str {
        self.run.as_ref().map_or(text, |run| &run.message)
    }
}

/// One run of a coding agent, as its JSON output tells it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AgentRun {
    /// Whose format it is, such as `codex`.
    pub agent: String,
    /// The agent's last message. It is empty if there was none.
    pub message: String,
    /// Whether the output goes on to the end of the run.
    pub is_ended: bool,
    /// Why the agent did not finish its turn, if it did not. Then no "done" in the message counts.
    pub fault: Option<String>,
    /// What the run cost, if the output says.
    pub cost: Option<Cost>,
}

/// An amount of money, in whole billionths so that totals are exact. It serializes as dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost(u64);

impl Cost {
    const PER_DOLLAR: f64 = 1e9;

    /// This many dollars, unless that is negative or no number.
    pub fn from_dollars(dollars: f64) -> Option<Self> {
        let is_amount = dollars.is_finite() && dollars >= 0.0;
        is_amount.then(|| Self((dollars * Self::PER_DOLLAR).round() as u64))
    }

    /// The amount in dollars.
    pub fn dollars(self) -> f64 {
        self.0 as f64 / Self::PER_DOLLAR
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Serialize for Cost {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.dollars())
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${:.4}", self.dollars())
    }
}
