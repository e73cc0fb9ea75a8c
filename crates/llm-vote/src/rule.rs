//! How many must agree, and on what.

use std::{collections::BTreeMap, fmt};

use llm_core::{Schema, Subschemas, text::excerpt};

/// How many voters must agree, and on what. By default two, on the whole value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rule {
    /// How many must agree.
    pub agree: usize,
    /// JSON Pointers to the parts that must agree, all of them at once. With none, the whole value.
    pub compare: Vec<String>,
    /// The measured share of right answers for each [`Way`], by its name.
    pub confidence: BTreeMap<String, f64>,
}

impl Default for Rule {
    fn default() -> Self {
        Self { agree: 2, compare: Vec::new(), confidence: BTreeMap::new() }
    }
}

/// A way in which a plan can reach an answer. `Display` gives its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// The plan is one model.
    Alone,
    /// The vote was won when this many had been asked.
    AgreedAfter(usize),
    /// The vote was lost, and the decider answered.
    Decided,
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Alone => f.write_str("alone"),
            Self::AgreedAfter(asked) => write!(f, "agreed_after_{asked}"),
            Self::Decided => f.write_str("decided"),
        }
    }
}

/// Why a vote cannot be held.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// A model would agree with itself.
    #[error("{0} is named twice, and a model agrees with itself; name another")]
    NamedTwice(String),
    /// Fewer than two would have to agree.
    #[error("a lone vote is no agreement; at least 2 must agree")]
    LoneVote,
    /// There are fewer voters than must agree.
    #[error("{agree} must agree, but only {voters} can vote; name more voters")]
    TooFewVoters {
        /// How many must agree.
        agree: usize,
        /// How many there are.
        voters: usize,
    },
    /// What is to be compared is not a JSON Pointer, or is not in the schema.
    #[error(
        "{0} is no field of the answer, so it cannot be compared; give a JSON Pointer such as /answer"
    )]
    UnknownField(String),
}

impl Rule {
    /// Sets how many must agree.
    #[must_use]
    pub fn with_agree(self, agree: usize) -> Self {
        Self { agree, ..self }
    }

    /// Adds a part that must agree.
    #[must_use]
    pub fn with_compare(mut self, pointer: impl Into<String>) -> Self {
        self.compare.push(pointer.into());
        self
    }

    /// The measured share of right answers among those reached in this `way`.
    pub fn confidence_in(&self, way: Way) -> Option<f64> {
        self.confidence.get(&way.to_string()).copied()
    }

    /// Checks that `voters` can hold a vote under this rule, with `deciders` behind them.
    ///
    /// # Errors
    /// The first reason why they cannot.
    pub fn check(&self, voters: &[String], deciders: &[String]) -> Result<(), PlanError> {
        for (index, voter) in voters.iter().enumerate() {
            if voters[..index].contains(voter) || deciders.contains(voter) {
                return Err(PlanError::NamedTwice(excerpt(voter, 100)));
            }
        }
        if self.agree < 2 {
            Err(PlanError::LoneVote)
        } else if voters.len() < self.agree {
            Err(PlanError::TooFewVoters { agree: self.agree, voters: voters.len() })
        } else {
            self.check_fields(None)
        }
    }

    /// Checks that answers to `schema` can have all that is compared.
    ///
    /// # Errors
    /// [`PlanError::UnknownField`].
    pub fn check_fields(&self, schema: Option<&dyn Schema>) -> Result<(), PlanError> {
        let root = schema.map(|schema| Subschemas::root(schema.source().view()));
        for pointer in &self.compare {
            if !pointer.starts_with('/') || root.as_ref().is_some_and(|root| !root.has(pointer)) {
                return Err(PlanError::UnknownField(excerpt(pointer, 120)));
            }
        }
        Ok(())
    }
}
