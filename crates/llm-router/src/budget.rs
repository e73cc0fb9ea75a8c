//! One request's calls and time, shared out so that no model can starve the ones after it.

use llm_core::{Category, ChatError, Scope};
use tokio::time::Instant;

use crate::{
    Model, Policy,
    memory::{Moment, after},
};

pub fn out_of_budget() -> ChatError {
    ChatError::new(
        Category::Timeout,
        Scope::Request,
        "the request's budget of calls or time ran out; raise it",
    )
}

/// What one part of a request may spend.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// The request's count of calls at which it must stop.
    pub max_calls: usize,
    /// When it must stop starting calls.
    pub last_start: Instant,
    /// When a call in progress is broken off.
    pub deadline: Instant,
    /// Whether another model comes after it.
    pub has_next: bool,
    /// Failures that were learned before this are put to the test, and not believed.
    pub doubted: Moment,
}

impl Share {
    pub fn whole(policy: &Policy) -> Self {
        let deadline = after(Instant::now(), policy.deadline);
        Self {
            max_calls: policy.max_calls,
            last_start: deadline,
            deadline,
            has_next: false,
            doubted: Moment::default(),
        }
    }

    pub fn is_spent(&self, calls: usize) -> bool {
        calls >= self.max_calls || Instant::now() >= self.last_start
    }

    /// The part for the first of `models`, after `calls` calls. What it leaves goes to the rest.
    pub fn first_of(&self, models: &[&Model], calls: usize, policy: &Policy) -> Self {
        let now = Instant::now();
        let later = models
            .iter()
            .skip(1)
            .filter(|model| !model.is_out(now, self.deadline, self.doubted))
            .count();
        let parts = u32::try_from(later + 1).unwrap_or(u32::MAX);
        let time = self.deadline.saturating_duration_since(now);
        // A call that is making progress may run on, as long as each later model can make one.
        let reserved = (time - time / parts).min(policy.timeout.saturating_mul(parts - 1));
        Self {
            max_calls: calls + self.max_calls.saturating_sub(calls).div_ceil(later + 1),
            last_start: self.last_start.min(now + time / parts),
            deadline: now + (time - reserved),
            has_next: later > 0,
            doubted: self.doubted,
        }
    }
}

/// `models` in the order to try them: those that are cooling down go last.
pub fn in_order(models: &[Model]) -> Vec<&Model> {
    let now = Instant::now();
    let mut ordered: Vec<_> = models.iter().collect();
    ordered.sort_by_cached_key(|model| model.is_cooling(now));
    ordered
}
