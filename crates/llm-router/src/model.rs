//! One model at one provider, and what its calls add to that provider's memory.

use std::{sync::Arc, time::Duration};

use llm_core::{Category, ChatError, Scope};
use tokio::time::Instant;

use crate::{
    Provider, lock,
    memory::{Ban, Moment, after},
    quirks::Quirks,
};

/// How long a retired model or a refused key is skipped. Models get pulled, and keys turned on.
const RECHECK: Duration = Duration::from_secs(600);
/// How long a failing model goes to the back of the list; it doubles each time, up to `RECHECK`.
const COOL_DOWN: Duration = Duration::from_secs(30);
const MINUTE: Duration = Duration::from_secs(60);

impl Provider {
    /// These models of this provider, in order.
    pub fn models(&self, ids: impl IntoIterator<Item = impl Into<String>>) -> Vec<Model> {
        ids.into_iter().map(|id| Model { id: id.into(), provider: self.clone() }).collect()
    }
}

/// One model at one provider. A router's list can mix providers.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) id: String,
    pub(crate) provider: Provider,
}

impl Model {
    /// The model's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its provider's name, if that has one.
    pub fn provider(&self) -> Option<&str> {
        self.provider.name.as_deref()
    }

    pub(crate) fn shares_provider(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.provider.memory, &other.provider.memory)
    }

    /// What stands against calling this model with `key`. What was learned before `doubted` is
    /// passed over, unless the server itself said how long to wait.
    pub(crate) fn ban(&self, key: usize, now: Instant, doubted: Moment) -> Option<Ban> {
        let memory = lock(&self.provider.memory);
        let state = memory.models.get(&self.id);
        let retired = state.and_then(|state| state.retired.as_ref());
        let barred = state.and_then(|state| state.barred_keys.get(&key));
        let is_metered = (self.provider.is_metered)(&self.id);
        let capped = if is_metered { memory.capped_keys.get(&key) } else { None };
        [retired, memory.refused_keys.get(&key), capped, barred]
            .into_iter()
            .flatten()
            .find(|ban| {
                ban.until > now && (ban.learned > doubted || ban.error.category.is_retryable())
            })
            .cloned()
    }

    /// Whether no key could call this model before `deadline`.
    pub(crate) fn is_out(&self, now: Instant, deadline: Instant, doubted: Moment) -> bool {
        let is_barred = |key| {
            self.ban(key, now, doubted)
                .is_some_and(|ban| !ban.error.category.is_retryable() || ban.until > deadline)
        };
        (0..self.provider.keys.len()).all(is_barred)
    }

    pub(crate) fn is_cooling(&self, now: Instant) -> bool {
        lock(&self.provider.memory)
            .models
            .get(&self.id)
            .is_some_and(|state| state.cool_until > Some(now))
    }

    /// Whether it has been given up since it last replied.
    pub(crate) fn is_failing(&self) -> bool {
        lock(&self.provider.memory).models.get(&self.id).is_some_and(|state| state.failures > 0)
    }

    pub(crate) fn quirks(&self) -> Quirks {
        lock(&self.provider.memory)
            .models
            .get(&self.id)
            .map(|state| state.quirks.clone())
            .unwrap_or_default()
    }

    pub(crate) fn learn(&self, learn: impl FnOnce(&mut Quirks)) {
        learn(&mut lock(&self.provider.memory).model(&self.id).quirks);
    }

    pub(crate) fn note_success(&self) {
        if let Some(state) = lock(&self.provider.memory).models.get_mut(&self.id) {
            state.failures = 0;
            state.cool_until = None;
        }
    }

    /// Forgets the refusals that being served under `key` disproves.
    pub(crate) fn lift_bans(&self, key: usize) {
        let mut memory = lock(&self.provider.memory);
        memory.refused_keys.remove(&key);
        if let Some(state) = memory.models.get_mut(&self.id) {
            state.retired = None;
            state
                .barred_keys
                .retain(|barred, ban| *barred != key || ban.error.category.is_retryable());
        }
    }

    /// Remembers a failure that will also hit later requests.
    pub(crate) fn note_failure(&self, key: usize, error: &ChatError, now: Instant) {
        let mut memory = lock(&self.provider.memory);
        let ban =
            |wait| Ban { until: after(now, wait), error: error.clone(), learned: Moment::now() };
        match (error.category, error.scope, error.retry_after) {
            (Category::Permanent, Scope::Model, _) => {
                memory.model(&self.id).retired = Some(ban(RECHECK))
            }
            (Category::Permanent, Scope::Key, _) => {
                _ = memory.refused_keys.insert(key, ban(RECHECK))
            }
            (Category::RateLimit, Scope::Account, Some(wait)) => {
                _ = memory.capped_keys.insert(key, ban(wait))
            }
            (Category::Permanent, Scope::Account, wait)
            | (Category::RateLimit, Scope::Key, wait @ Some(_)) => {
                memory.model(&self.id).barred_keys.insert(key, ban(wait.unwrap_or(RECHECK)));
            }
            _ => {}
        }
    }

    /// Sends the model to the back of the list for a while, if `error` may pass.
    pub(crate) fn cool_down(&self, error: &ChatError, now: Instant) {
        if !error.category.is_retryable() || error.scope == Scope::Account {
            return;
        }
        let mut memory = lock(&self.provider.memory);
        let state = memory.model(&self.id);
        // Requests that fail together are one failure.
        if state.cool_until <= Some(now) {
            let wait = COOL_DOWN.saturating_mul(2_u32.saturating_pow(state.failures));
            state.cool_until =
                Some(after(now, wait.max(error.retry_after.unwrap_or_default()).min(RECHECK)));
            state.failures += 1;
        }
    }

    /// Reserves the earliest start that the pace allows, unless that is after `latest`.
    pub(crate) fn reserve_slot(&self, now: Instant, latest: Instant) -> Option<Instant> {
        let Some((limit, _)) = self.provider.pace.filter(|(_, is_paced)| is_paced(&self.id)) else {
            return Some(now);
        };
        let slots = &mut lock(&self.provider.memory).slots;
        let oldest = slots.len().checked_sub(limit.get()).and_then(|index| slots.get(index));
        let slot = oldest.map_or(now, |oldest| now.max(after(*oldest, MINUTE)));
        if slot > latest {
            return None;
        }
        slots.push_back(slot);
        slots.drain(..slots.len().saturating_sub(limit.get()));
        Some(slot)
    }
}
