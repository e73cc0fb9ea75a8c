//! Why there is no finding.

use crate::Finding;

/// A failed search. Its text holds no key, and no control characters.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting or the input is at fault, and nothing was sent.
    #[error("{0}")]
    Setup(String),
    /// Every key was refused, or is out of credit.
    #[error("Perplexity refused the key ({0}); check the key and its credit")]
    Key(String),
    /// The Sonar API was asked for, and has been shut down.
    #[error("Perplexity has retired Sonar chat completions; the key is fine, so use the Agent API")]
    SonarRetired,
    /// The request was refused, and would be again.
    #[error("Perplexity refused the request ({0}); check the model's name and the input")]
    Rejected(String),
    /// Every attempt met a failure that may pass.
    #[error("Perplexity did not answer ({0}); check the connection, or try later")]
    Unavailable(String),
    /// The answer broke off; this is as far as it got.
    #[error("Perplexity's answer was cut off; shorten the input")]
    Cut(Box<Finding>),
}
