//! What an answer must satisfy beyond its schema.

use std::fmt;

use crate::{BoxFuture, Json};

/// A test of a value that already fits its schema. It may be called for each reply.
pub trait Check: Send + Sync {
    /// Passes `value`, or says what is wrong with it.
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>>;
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
}

impl Complaint {
    /// Something wrong with the value.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_fatal: false }
    }

    /// Something wrong with the check, which ends the question with no further call.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self { is_fatal: true, ..Self::new(message) }
    }
}
