//! What an answer must satisfy beyond its schema.

use std::fmt;

use crate::{BoxFuture, Json};

/// A test of a value that already fits its schema. It may be called for each reply.
pub trait Check: Send + Sync {
    /// Passes `value`, or says what is wrong with it.
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>>;

    /// Whatever decides its [`Fallback`]s, so that a stored answer is known from another check's.
    fn settings(&self) -> String {
        String::new()
    }
}

impl fmt::Debug for dyn Check + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Check")
    }
}

/// Why a value did not pass a check.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Complaint {
    /// What is wrong. The model is asked again with it.
    pub message: String,
    /// Whether the check itself is at fault, so that no other reply could pass it.
    pub is_fatal: bool,
    /// Whether the model has had its chance, so that only another is worth asking.
    pub is_final: bool,
    /// What of the value would pass, to be the answer if no model does better.
    pub fallback: Option<Fallback>,
}

impl Complaint {
    /// Something wrong with the value.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_fatal: false, is_final: false, fallback: None }
    }

    /// Something wrong with the check, which ends the question with no further call.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self { is_fatal: true, ..Self::new(message) }
    }
}

/// A value with its faulty parts taken out. It must still fit the schema and pass every check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fallback {
    /// What is left.
    pub value: Json,
    /// JSON Pointers to what went, as the value had it.
    pub dropped: Vec<String>,
    /// How much is left, by any measure of the check's own. The highest wins.
    pub worth: usize,
}

impl Fallback {
    /// `value`, without what was `dropped`.
    pub fn new(value: Json, dropped: Vec<String>, worth: usize) -> Self {
        Self { value, dropped, worth }
    }
}
