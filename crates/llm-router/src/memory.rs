//! What is remembered about a provider between requests.

use std::{
    collections::{HashMap, VecDeque},
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use llm_core::ChatError;
use tokio::time::Instant;

use crate::quirks::Quirks;

/// A proxy's clients can name any number of models.
const MAX_MODELS: usize = 1024;

/// `wait` after `now`, or at any rate far off.
pub fn after(now: Instant, wait: Duration) -> Instant {
    now + wait.min(Duration::from_secs(365 * 24 * 3600))
}

/// A failure that stands until some time.
#[derive(Clone)]
pub struct Ban {
    pub until: Instant,
    pub error: ChatError,
    pub learned: Moment,
}

/// A place in the order of events, which a clock is too coarse to give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(u64);

impl Moment {
    pub fn now() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(1);
        Self(COUNT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Default)]
pub struct ModelState {
    pub retired: Option<Ban>,
    /// The keys that cannot be used with this model for now, though they may with others.
    pub barred_keys: HashMap<usize, Ban>,
    pub cool_until: Option<Instant>,
    pub failures: u32,
    pub quirks: Quirks,
}

#[derive(Default)]
pub struct Memory {
    pub models: HashMap<String, ModelState>,
    pub refused_keys: HashMap<usize, Ban>,
    /// The keys whose account has hit its limit for metered models.
    pub capped_keys: HashMap<usize, Ban>,
    /// The start times given to the latest paced calls.
    pub slots: VecDeque<Instant>,
}

impl Memory {
    pub fn model(&mut self, id: &str) -> &mut ModelState {
        if self.models.len() >= MAX_MODELS && !self.models.contains_key(id) {
            self.models.clear();
        }
        self.models.entry(id.to_owned()).or_default()
    }
}
