//! The record of a vote among models.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Json;

/// How a vote ended, and what each voter said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Poll {
    /// How it ended.
    pub outcome: PollOutcome,
    /// The voters that were asked, in order.
    pub candidates: Vec<Candidate>,
}

/// How a vote ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PollOutcome {
    /// Enough voters agreed.
    Agreed,
    /// They did not, or could not be compared, and another model decided.
    Decided,
    /// They did not, and no other model gave an answer.
    NoAgreement,
}

impl fmt::Display for PollOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What one voter said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// The voter.
    pub model: String,
    /// Its whole value, if it gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Json>,
    /// Why it cast no vote, if it did not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Whether the answer agrees with it.
    pub agrees: bool,
}
