//! Counts, in Prometheus's text format.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use ladder::llm_router::{Counters, ProviderCounters};

#[derive(Default)]
struct Counts {
    by_status: BTreeMap<u16, u64>,
    time: Duration,
    broken_streams: u64,
}

#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

impl Metrics {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, status: u16, time: Duration) {
        let mut counts = self.counts();
        *counts.by_status.entry(status).or_default() += 1;
        counts.time += time;
    }

    pub fn note_broken_stream(&self) {
        self.counts().broken_streams += 1;
    }
}

pub fn page(metrics: &Metrics, router: &Counters, in_flight: usize) -> String {
    let own = metrics.counts();
    let mut page = String::new();
    let mut add = |name: &str, help: &str, samples: Vec<(String, f64)>| {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        page += &format!("# HELP ladder_{name} {help}\n# TYPE ladder_{name} {kind}\n");
        page.extend(
            samples.iter().map(|(labels, value)| format!("ladder_{name}{labels} {value}\n")),
        );
    };
    add(
        "requests_total",
        "Completion requests, by HTTP status.",
        own.by_status
            .iter()
            .map(|(status, count)| (format!("{{status=\"{status}\"}}"), *count as f64))
            .collect(),
    );
    add(
        "answers_total",
        "Structured answers, by the highest rung climbed.",
        router
            .answers
            .iter()
            .map(|(rung, count)| (format!("{{rung=\"{rung}\"}}"), *count as f64))
            .collect(),
    );
    // A provider's name holds nothing that a label must escape.
    let by_provider = |count: fn(&ProviderCounters) -> u64| {
        let sample =
            |(name, counters)| (format!("{{provider=\"{name}\"}}"), count(counters) as f64);
        router.providers.iter().map(sample).collect()
    };
    add("provider_calls_total", "Calls, by provider.", by_provider(|counters| counters.calls));
    add(
        "provider_failures_total",
        "Calls that brought no reply, by provider.",
        by_provider(|counters| counters.failures),
    );
    for (name, help, value) in [
        ("requests_in_flight", "Completions under way.", in_flight as f64),
        (
            "request_seconds_total",
            "Time from a request to its reply's headers.",
            own.time.as_secs_f64(),
        ),
        (
            "broken_streams_total",
            "Streams that ended in an error event.",
            own.broken_streams as f64,
        ),
        ("calls_total", "Calls to models.", router.calls as f64),
        ("retries_total", "Calls that repeated a failed one.", router.retries as f64),
        ("key_rotations_total", "Moves to the next key.", router.key_rotations as f64),
        (
            "stream_parse_failures_total",
            "Upstream streams that broke off.",
            router.stream_parse_failures as f64,
        ),
        (
            "buffered_fallbacks_total",
            "Upstream streams replaced by a buffered request.",
            router.buffered_fallbacks as f64,
        ),
        ("prompt_tokens_total", "Tokens read by models.", router.usage.prompt_tokens as f64),
        (
            "completion_tokens_total",
            "Tokens written by models.",
            router.usage.completion_tokens as f64,
        ),
        ("cost_total", "Cost in the provider's credits.", router.usage.cost.unwrap_or(0.0)),
    ] {
        add(name, help, vec![(String::new(), value)]);
    }
    page
}
