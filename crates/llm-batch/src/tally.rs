//! What a run has done, and what it has cost.

use std::{collections::BTreeMap, fmt};

use llm_core::{Answer, AskError, Attempt, PollOutcome, Rung, Usage};

/// The totals of a run. `Display` sums up its answers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tally {
    /// The jobs that were answered in this run.
    pub answered: usize,
    /// Those that got no answer.
    pub failed: usize,
    /// Those whose answer is from an earlier run.
    pub kept: usize,
    /// The calls to models.
    pub calls: usize,
    /// Their tokens and cost.
    pub usage: Usage,
    rungs: BTreeMap<Rung, usize>,
    cached: usize,
    pruned: usize,
    agreed: usize,
    /// How many jobs took a call.
    pub(crate) paid: usize,
    /// A model that replied at a cost that is not known.
    pub(crate) unpriced: Option<String>,
}

impl Tally {
    pub(crate) fn add(&mut self, result: &Result<Answer, AskError>) {
        let answer = match result {
            Ok(answer) => answer,
            Err(error) => {
                self.failed += 1;
                return self.pay(&error.attempts);
            }
        };
        self.answered += 1;
        if answer.is_cached {
            self.cached += 1;
        } else {
            *self.rungs.entry(answer.rung).or_default() += 1;
        }
        if !answer.dropped.is_empty() {
            self.pruned += 1;
        }
        if answer.vote.as_ref().is_some_and(|vote| vote.outcome == PollOutcome::Agreed) {
            self.agreed += 1;
        }
        self.pay(&answer.attempts);
    }

    fn pay(&mut self, attempts: &[Attempt]) {
        if !attempts.is_empty() {
            self.paid += 1;
        }
        self.calls += attempts.len();
        self.usage = self.usage + attempts.iter().sum();
        if let Some(attempt) = attempts.iter().find(|attempt| attempt.has_unknown_cost()) {
            self.unpriced = Some(attempt.model.clone());
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} answered", self.answered)?;
        let mut ways: Vec<_> =
            self.rungs.iter().map(|(rung, count)| format!("{count} {rung}")).collect();
        if self.cached > 0 {
            ways.push(format!("{} cached", self.cached));
        }
        if !ways.is_empty() {
            write!(f, " ({})", ways.join(", "))?;
        }
        write!(f, ", {} failed", self.failed)?;
        for (count, what) in [
            (self.agreed, "by agreement"),
            (self.pruned, "with values dropped"),
            (self.kept, "kept from an earlier run"),
        ] {
            if count > 0 {
                write!(f, ", {count} {what}")?;
            }
        }
        Ok(())
    }
}
