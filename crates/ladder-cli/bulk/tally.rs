//! What a run has done, and what it has cost.

use std::time::Duration;

use ladder::{Answer, llm_core::AskError, llm_router::Counters};

#[derive(Default)]
pub struct Tally {
    answered: usize,
    pub failed: usize,
    pub kept: usize,
    cached: usize,
    /// How many answers had something dropped.
    pruned: usize,
    /// How many questions took a call.
    pub paid: usize,
    /// Whether a model has answered one.
    pub has_reply: bool,
}

impl Tally {
    pub fn add(&mut self, result: &Result<Answer, AskError>) {
        match result {
            Ok(answer) => {
                self.answered += 1;
                self.has_reply |= !answer.is_cached;
                self.cached += usize::from(answer.is_cached);
                self.pruned += usize::from(!answer.dropped.is_empty());
                self.paid += usize::from(!answer.attempts.is_empty());
            }
            Err(error) => {
                self.failed += 1;
                self.paid += usize::from(!error.attempts.is_empty());
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.answered + self.failed + self.kept == 0
    }

    pub fn summary(&self, counters: &Counters, time: Duration) -> String {
        let Self { answered, failed, .. } = self;
        let some = |count: usize, what: &str| (count > 0).then(|| format!("{count} {what}"));
        let rungs = counters.answers.iter().map(|(rung, count)| format!("{count} {rung}"));
        let ways = rungs.chain(some(self.cached, "cached")).collect::<Vec<_>>().join(", ");
        let ways = if ways.is_empty() { ways } else { format!(" ({ways})") };
        let more =
            [some(self.pruned, "with values dropped"), some(self.kept, "kept from an earlier run")];
        let more: String = more.into_iter().flatten().map(|count| format!(", {count}")).collect();
        let cost = counters.usage.cost.map(|cost| format!(", cost {cost:.6}")).unwrap_or_default();
        format!(
            "{answered} answered{ways}, {failed} failed{more}, in {time:.1?}\ncalls: {} (retries: {}, key rotations: {}); tokens: {} read, {} written{cost}",
            counters.calls,
            counters.retries,
            counters.key_rotations,
            counters.usage.prompt_tokens,
            counters.usage.completion_tokens,
        )
    }
}
