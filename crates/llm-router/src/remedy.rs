//! The one function from a failure to the next step.

use std::time::Duration;

use llm_core::{Category, ChatError, Feature, Scope};

use crate::Policy;

/// Where the attempts at one model stand.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// The calls made with this key, the failed one included.
    pub tries: usize,
    /// The waits so far, over all keys.
    pub waits: u32,
    pub has_next_key: bool,
    pub has_next_model: bool,
    /// Whether the request has what was refused, and could go without it.
    pub can_adapt: bool,
    /// How much longer this model may be waited for.
    pub time_left: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Send it again at once, with that feature changed or left out.
    Adapt(Feature),
    /// Send it again after this wait.
    Retry(Duration),
    /// Send it with the next key after this wait.
    NextKey(Duration),
    /// Give this model up.
    NextModel,
}

pub fn next_step(error: &ChatError, at: Position, policy: &Policy) -> Step {
    let next_key = |wait| if at.has_next_key { Step::NextKey(wait) } else { Step::NextModel };
    if at.can_adapt
        && let Some(feature) = error.refused
    {
        return Step::Adapt(feature);
    }
    match (error.category, error.scope) {
        (Category::Permanent, Scope::Key | Scope::Account) => next_key(Duration::ZERO),
        (category, _) if !category.is_retryable() => Step::NextModel,
        // Another key does not help when the model's own provider is the one that limits it.
        (Category::RateLimit, Scope::Model)
            if at.has_next_model || at.tries >= policy.attempts_per_key =>
        {
            Step::NextModel
        }
        (_, scope) => {
            let backoff = policy
                .backoff
                .saturating_mul(2_u32.saturating_pow(at.waits))
                .min(policy.max_backoff);
            let wait = error.retry_after.map_or(backoff, |asked| asked.max(backoff));
            // A wait that the server asked of one key or account does not bind another.
            let binds_all = matches!(scope, Scope::Request | Scope::Model);
            match (wait < at.time_left, at.tries < policy.attempts_per_key) {
                (true, true) => Step::Retry(wait),
                (true, false) => next_key(if binds_all { wait } else { backoff }),
                (false, _) if binds_all => Step::NextModel,
                (false, _) => next_key(Duration::ZERO),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_failure_has_its_remedy() {
        use {Category::*, Scope::*, Step::*};
        let ms = Duration::from_millis;
        let first = Position {
            tries: 1,
            waits: 0,
            has_next_key: true,
            has_next_model: true,
            can_adapt: false,
            time_left: ms(60_000),
        };
        let second = Position { tries: 2, waits: 1, ..first };
        let table = [
            (Upstream5xx, Model, None, first, Retry(ms(250))),
            (Upstream5xx, Model, None, second, NextKey(ms(500))),
            (Timeout, Request, None, Position { waits: 40, ..first }, Retry(ms(2000))),
            (Network, Request, None, Position { has_next_key: false, ..second }, NextModel),
            (Permanent, Key, None, first, NextKey(ms(0))),
            (Permanent, Model, None, first, NextModel),
            (Permanent, Request, None, first, NextModel),
            (RateLimit, Key, Some(7000), first, Retry(ms(7000))),
            (RateLimit, Key, Some(7000), second, NextKey(ms(500))),
            (RateLimit, Model, None, first, NextModel),
            (RateLimit, Model, None, Position { has_next_model: false, ..first }, Retry(ms(250))),
            (RateLimit, Account, Some(3_600_000), first, NextKey(ms(0))),
            (Upstream5xx, Model, Some(3_600_000), first, NextModel),
        ];
        for (category, scope, wait, at, step) in table {
            let mut error = ChatError::new(category, scope, "");
            error.retry_after = wait.map(ms);
            assert_eq!(next_step(&error, at, &Policy::default()), step, "{error:?} {at:?}");
        }
    }
}
