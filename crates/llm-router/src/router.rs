//! The router's parts. `ask` and `chat` have the ways to use it.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{Arc, Mutex},
    task::Poll,
    time::Duration,
};

use llm_core::{ModelRepairer, Repairer};

use crate::{Counters, Model, Policy, lock};

/// At its worst, less text than this takes a few milliseconds to repair.
const HEAVY_BYTES: usize = 4096;

type Blocking = fn(usize, &mut dyn FnMut());

/// One stage of a pipeline: its models in order, its repairers and its policy.
///
/// It needs a Tokio runtime with time enabled. Clones share their counters.
#[derive(Clone, derive_more::Debug)]
#[debug("Router({models:?}, {policy:?})")]
pub struct Router {
    pub(crate) models: Vec<Model>,
    pub(crate) local: Arc<dyn Repairer>,
    pub(crate) repair: Option<(Arc<dyn ModelRepairer>, Vec<Model>)>,
    pub(crate) policy: Policy,
    blocking: Option<Blocking>,
    counters: Arc<Mutex<Counters>>,
    random: Arc<Mutex<fastrand::Rng>>,
}

impl Router {
    /// A router over `models`, with the default policy and no repair model.
    pub fn new(models: Vec<Model>, local: impl Repairer + 'static) -> Self {
        Self {
            models,
            local: Arc::new(local),
            repair: None,
            policy: Policy::default(),
            blocking: None,
            counters: Arc::default(),
            random: Arc::default(),
        }
    }

    /// Adds the third rung: `repairer`, working through the first of `models` that answers.
    #[must_use]
    pub fn with_repair(self, repairer: impl ModelRepairer + 'static, models: Vec<Model>) -> Self {
        Self { repair: Some((Arc::new(repairer), models)), ..self }
    }

    /// Replaces the policy.
    #[must_use]
    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// Replaces the models, as for another stage.
    #[must_use]
    pub fn with_models(self, models: Vec<Model>) -> Self {
        Self { models, ..self }
    }

    /// Has `run` do each stretch of work on a long reply or schema, so that a server can move it out of
    /// its other requests' way. It is given the bytes of text and the work, which it must call once.
    #[must_use]
    pub fn with_blocking(self, run: Blocking) -> Self {
        Self { blocking: Some(run), ..self }
    }

    /// Makes the jitter repeatable.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { random: Arc::new(Mutex::new(fastrand::Rng::with_seed(seed))), ..self }
    }

    /// The models, in order.
    pub fn models(&self) -> &[Model] {
        &self.models
    }

    /// The policy.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// The totals so far.
    pub fn counters(&self) -> Counters {
        lock(&self.counters).clone()
    }

    /// Awaits `work`, which reads about `bytes` of text.
    pub(crate) async fn work_on<T>(&self, bytes: usize, work: impl Future<Output = T>) -> T {
        let run = match self.blocking {
            Some(run) if bytes >= HEAVY_BYTES => run,
            _ => return work.await,
        };
        let mut work = pin!(work);
        poll_fn(|context| {
            let mut state = Poll::Pending;
            run(bytes, &mut || state = work.as_mut().poll(context));
            state
        })
        .await
    }

    pub(crate) fn count(&self, count: impl FnOnce(&mut Counters)) {
        count(&mut lock(&self.counters));
    }

    pub(crate) fn jitter(&self) -> Duration {
        self.policy.jitter.min(self.policy.deadline).mul_f64(lock(&self.random).f64())
    }
}
