//! The record of what an answer cost.

use std::{fmt, iter::Sum, ops::Add, time::Duration};

use serde::{Deserialize, Serialize, Serializer};

use crate::{Category, Scope};

/// A step of the ladder, from cheapest to dearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Rung {
    /// The reply was valid as it stood.
    StrictParse,
    /// The reply was repaired without a call.
    LocalRepair,
    /// A small model restated the reply.
    RepairModel,
    /// The model was asked again, and told what was wrong.
    AskAgain,
    /// A later model of the list was asked.
    NextModel,
}

impl fmt::Display for Rung {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// Its reply was used.
    Ok,
    /// Its reply held no value that could be used.
    Invalid,
    /// Its reply was cut off.
    Cut,
    /// It brought no reply.
    Failed,
    /// It is still under way.
    Pending,
    /// It was broken off, as its reply was no longer wanted.
    Cancelled,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One call to one model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Attempt {
    /// The model that was asked.
    pub model: String,
    /// The provider that serves it, if that has a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// Which key was used, counted from 1.
    pub key: usize,
    /// The rung that the call belongs to.
    pub rung: Rung,
    /// How it ended.
    pub outcome: Outcome,
    /// The kind of failure, if it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<Category>,
    /// What that failure condemned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<Scope>,
    /// What was wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// How long it took.
    #[serde(rename = "ms", serialize_with = "milliseconds")]
    pub time: Duration,
    /// Its tokens and cost.
    #[serde(flatten)]
    pub usage: Usage,
}

impl Attempt {
    /// A call with no time or usage recorded yet.
    pub fn new(model: impl Into<String>, key: usize, rung: Rung, outcome: Outcome) -> Self {
        Self {
            model: model.into(),
            provider: None,
            key,
            rung,
            outcome,
            category: None,
            scope: None,
            error: None,
            time: Duration::ZERO,
            usage: Usage::default(),
        }
    }
}

fn milliseconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(time.as_millis().try_into().unwrap_or(u64::MAX))
}

/// Tokens and cost, as the server reported them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens read.
    pub prompt_tokens: u64,
    /// Tokens written, reasoning included.
    pub completion_tokens: u64,
    /// The cost in the provider's credits, if it said.
    pub cost: Option<f64>,
    /// How many of the tokens read came from the server's cache, if it said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cached_tokens: Option<u64>,
    /// How many of the tokens written were reasoning, if it said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_tokens: Option<u64>,
}

impl Usage {
    /// Tokens read, tokens written, and cost.
    pub fn new(prompt_tokens: u64, completion_tokens: u64, cost: Option<f64>) -> Self {
        Self { prompt_tokens, completion_tokens, cost, ..Self::default() }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = |one: Option<u64>, other: Option<u64>| {
            one.into_iter().chain(other).reduce(u64::saturating_add)
        };
        Self {
            prompt_tokens: self.prompt_tokens.saturating_add(other.prompt_tokens),
            completion_tokens: self.completion_tokens.saturating_add(other.completion_tokens),
            cost: self.cost.into_iter().chain(other.cost).reduce(f64::add),
            cached_tokens: sum(self.cached_tokens, other.cached_tokens),
            reasoning_tokens: sum(self.reasoning_tokens, other.reasoning_tokens),
        }
    }
}

impl<'a> Sum<&'a Attempt> for Usage {
    fn sum<I: Iterator<Item = &'a Attempt>>(attempts: I) -> Self {
        attempts.fold(Self::default(), |sum, attempt| sum + attempt.usage)
    }
}
