//! What a run would cost.

use std::fmt;

/// What a run would do. Displayed, it is a line for each count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    /// The quotes that are unknown or doubtful.
    pub(crate) candidates: usize,
    /// Those that the cache answers.
    pub(crate) cache_hits: usize,
    /// Those that cannot be asked about, since their chapter's roster is empty.
    pub(crate) without_roster: usize,
    /// The requests to send, before retries; a majority vote may need fewer.
    pub requests: usize,
    /// Their prompts' tokens, reckoned at four bytes each.
    pub prompt_tokens: usize,
    /// What is wrong with the cache, the corrections or the rosters.
    pub warnings: Vec<String>,
    /// The candidates that context alone brings to the skip threshold.
    pub(crate) settled: usize,
    /// Those of them that are asked all the same, to measure the model. If it fails, no more are.
    pub(crate) probes: usize,
    /// Unless the strategy is [`Model`](crate::Strategy::Model), the requests that it would send with no cache.
    pub(crate) requests_without_context: Option<usize>,
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "candidates: {}", self.candidates)?;
        if self.requests_without_context.is_some() {
            writeln!(f, "settled by context: {}", self.settled)?;
        }
        if self.probes > 0 {
            writeln!(f, "asked all the same, to measure the model: {}", self.probes)?;
        }
        writeln!(f, "cache hits: {}", self.cache_hits)?;
        writeln!(f, "without a roster: {}", self.without_roster)?;
        writeln!(f, "requests: {}", self.requests)?;
        if let Some(all @ 1..) = self.requests_without_context {
            let saving = 100.0 * (1.0 - self.requests as f64 / all as f64);
            let way = if saving < 0.0 { "more" } else { "fewer" };
            writeln!(
                f,
                "requests of --strategy model: {all}; these are {:.0}% {way}",
                saving.abs()
            )?;
        }
        write!(f, "prompt tokens: {} (estimated)", self.prompt_tokens)
    }
}
