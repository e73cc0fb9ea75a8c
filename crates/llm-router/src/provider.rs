//! Where models are served.

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex},
};

use llm_core::ChatModel;
use tokio::sync::Semaphore;

use crate::{memory::Memory, queue::Queue, retries::RetryBudget};

/// Says, by a model's id, whether a limit applies to it.
type Selection = fn(&str) -> bool;

/// An endpoint: one client for each of its keys, and what has been learned about it.
///
/// Clones share what has been learned, so one provider should serve all stages.
#[derive(Clone, derive_more::Debug)]
#[debug("Provider({name:?}, {} keys)", keys.len())]
pub struct Provider {
    pub(crate) name: Option<Arc<str>>,
    pub(crate) keys: Vec<Arc<dyn ChatModel>>,
    /// Which models the account's own rate limits apply to.
    pub(crate) is_metered: Selection,
    pub(crate) pace: Option<(NonZeroUsize, Selection)>,
    /// One permit for each call that may be under way.
    pub(crate) permits: Option<Arc<Semaphore>>,
    pub(crate) memory: Arc<Mutex<Memory>>,
    pub(crate) retries: Arc<Mutex<RetryBudget>>,
    pub(crate) queue: Arc<Mutex<Queue>>,
    /// Held by the one request that is testing whether a remembered failure still stands.
    pub(crate) probe: Arc<tokio::sync::Mutex<()>>,
}

impl Provider {
    /// An endpoint with one key, or none.
    pub fn new(client: impl ChatModel + 'static) -> Self {
        Self {
            name: None,
            keys: vec![Arc::new(client)],
            is_metered: |_| true,
            pace: None,
            permits: None,
            memory: Arc::default(),
            retries: Arc::default(),
            queue: Arc::default(),
            probe: Arc::default(),
        }
    }

    /// Gives it the name that attempts, logs, counters and errors know it by.
    #[must_use]
    pub fn with_name(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Has further calls wait while this many are under way. Zero means no limit.
    #[must_use]
    pub fn with_max_concurrency(self, limit: usize) -> Self {
        let permits = (limit > 0).then(|| Semaphore::new(limit.min(Semaphore::MAX_PERMITS)).into());
        Self { permits, ..self }
    }

    /// Adds a client with the next key to try.
    #[must_use]
    pub fn with_backup(mut self, client: impl ChatModel + 'static) -> Self {
        self.keys.push(Arc::new(client));
        self
    }

    /// Says which models share the account's rate limits, such as its free ones. By default, all.
    #[must_use]
    pub fn with_metered(self, is_metered: fn(&str) -> bool) -> Self {
        Self { is_metered, ..self }
    }

    /// Paces the calls to the models that `is_paced` picks, together. Zero means no limit.
    #[must_use]
    pub fn with_requests_per_minute(self, limit: usize, is_paced: fn(&str) -> bool) -> Self {
        Self { pace: NonZeroUsize::new(limit).map(|limit| (limit, is_paced)), ..self }
    }
}
