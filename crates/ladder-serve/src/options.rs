//! The proxy's own settings.

use std::time::Duration;

/// How the proxy serves, and guards the keys that it spends. Start from the default and set fields.
#[derive(Clone, derive_more::Debug)]
#[non_exhaustive]
pub struct Options {
    /// What clients must send as their API key. Any address but loopback needs one.
    #[debug(skip)]
    pub token: Option<String>,
    /// The stage for a request that names no model. Default `draft`.
    pub default_stage: String,
    /// The largest request. Default 16 MiB.
    pub max_body_bytes: usize,
    /// The most bytes of large requests at once. More wait for up to a minute, and then get HTTP 429. Default 128 MiB.
    pub max_bytes_in_flight: usize,
    /// The most completions at once; more get HTTP 429. Default 1,024.
    pub max_concurrency: usize,
    /// The stage whose models are tried after one that a client names.
    pub fallback: Option<String>,
    /// Whether streamed JSON goes out before it is validated, unless a request's `x-ladder-stream` says otherwise.
    pub eager_stream: bool,
    /// Whether a client's token limit holds even if the client lets it be raised, with `x-ladder-max-tokens: soft`.
    pub hard_max_tokens: bool,
    /// How long a connection may send no request, or take none of its reply. Default 65 s.
    pub idle_timeout: Duration,
    /// How long a stream may be silent before it gets an event that says nothing. Default 10 s.
    pub keep_alive: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            token: None,
            default_stage: "draft".into(),
            max_body_bytes: 16 << 20,
            max_bytes_in_flight: 128 << 20,
            max_concurrency: 1024,
            fallback: None,
            eager_stream: false,
            hard_max_tokens: false,
            // A little longer than the usual load balancer keeps its own.
            idle_timeout: Duration::from_secs(65),
            keep_alive: Duration::from_secs(10),
        }
    }
}
