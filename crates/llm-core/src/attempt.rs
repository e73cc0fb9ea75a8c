//! The record of what an answer cost.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize, Serializer};

use crate::{Category, Scope, Usage};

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
    /// Whether a model replied, and nobody knows what that cost.
    pub fn has_unknown_cost(&self) -> bool {
        self.usage.cost.is_none()
            && matches!(self.outcome, Outcome::Ok | Outcome::Invalid | Outcome::Cut)
    }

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
