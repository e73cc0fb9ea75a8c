//! Running totals.

use std::collections::BTreeMap;

use llm_core::{Rung, Usage};
use serde::Serialize;

/// What a router and its clones have done so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// Calls to models, of any kind.
    pub calls: u64,
    /// Calls that repeated a failed one.
    pub retries: u64,
    /// Moves to the next key.
    pub key_rotations: u64,
    /// Streams that broke off or could not be read.
    pub stream_parse_failures: u64,
    /// Streams that were replaced by a buffered request.
    pub buffered_fallbacks: u64,
    /// Questions answered, by the highest rung climbed.
    pub answers: BTreeMap<Rung, u64>,
    /// Requests that ended in an error.
    pub failures: u64,
    /// The calls to each provider that has a name.
    pub providers: BTreeMap<String, ProviderCounters>,
    /// The tokens and cost of all calls.
    #[serde(flatten)]
    pub usage: Usage,
}

/// What one provider has been sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProviderCounters {
    /// Calls, of any kind.
    pub calls: u64,
    /// Those that brought no reply.
    pub failures: u64,
}
