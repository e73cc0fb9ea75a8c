//! What all requests share.

use std::{sync::Arc, time::Duration};

use ladder::{Ladder, Settings, llm_core::Schema, tool_calls::Toolbox};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Options, compiled::Compiled, failure::Failure, guard::Guard, metrics::Metrics};

pub struct Shared {
    pub settings: Settings,
    /// It has no models: each request picks its own.
    pub ladder: Ladder,
    pub options: Options,
    pub guard: Guard,
    /// One for each completion that may be under way at once.
    pub places: Arc<Semaphore>,
    pub metrics: Metrics,
    pub schemas: Compiled<Arc<dyn Schema>>,
    pub toolboxes: Compiled<Arc<Toolbox>>,
}

impl Shared {
    pub fn new(settings: Settings, mut options: Options) -> Result<Self, ladder::Error> {
        let ladder = Ladder::for_models(&settings, &[] as &[&str])?;
        options.fallback.iter().try_for_each(|stage| ladder.stage(stage).map(drop))?;
        Ok(Self {
            ladder,
            guard: Guard::new(options.token.take().as_deref()),
            places: Arc::new(Semaphore::new(options.max_concurrency)),
            metrics: Metrics::default(),
            schemas: Compiled::default(),
            toolboxes: Compiled::default(),
            settings,
            options,
        })
    }

    /// The most time for one request.
    pub fn deadline(&self) -> Duration {
        self.ladder.router().policy().deadline
    }

    pub fn take_place(&self) -> Result<OwnedSemaphorePermit, Failure> {
        self.places.clone().try_acquire_owned().map_err(|_| Failure::busy())
    }
}
