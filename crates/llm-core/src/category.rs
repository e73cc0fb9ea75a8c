//! The kinds of failure, which both an error and the record of a call name.

use serde::{Deserialize, Serialize};

/// What kind of failure it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Category {
    /// Too many requests.
    RateLimit,
    /// The server, or the provider behind it, failed.
    #[serde(rename = "upstream_5xx")]
    Upstream5xx,
    /// No answer in time.
    Timeout,
    /// A stream broke off or could not be read.
    StreamParse,
    /// The server could not be reached, or the connection dropped.
    Network,
    /// A repeat of the call would fail too.
    Permanent,
    /// The call was cancelled.
    Abort,
}

impl Category {
    /// Whether the same call may work later.
    pub fn is_retryable(self) -> bool {
        !matches!(self, Self::Permanent | Self::Abort)
    }
}

/// What a failure condemns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// This request alone.
    Request,
    /// This model, under any key.
    Model,
    /// This key.
    Key,
    /// The account behind this key.
    Account,
}
