//! The router, and the traits through which it is used.

use std::{
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

use llm_core::{
    Answer, AskError, AskEvent, Asker, BoxFuture, BoxStream, ChatError, ChatEvent, ChatModel,
    ChatReply, ChatRequest, ModelRepairer, Question, Repairer, event_stream,
};
use tracing::{Instrument, info_span};

use crate::{Counters, Model, Policy, ask, budget::Share, call::Run, lock, watch::Watch};

/// One stage of a pipeline: its models in order, its repairers and its policy.
///
/// It needs a Tokio runtime with time enabled. Clones share their counters.
#[derive(Clone)]
pub struct Router {
    pub(crate) models: Vec<Model>,
    pub(crate) local: Arc<dyn Repairer>,
    pub(crate) repair: Option<(Arc<dyn ModelRepairer>, Vec<Model>)>,
    pub(crate) policy: Policy,
    counters: Arc<Mutex<Counters>>,
    random: Arc<Mutex<fastrand::Rng>>,
}

impl Router {
    /// A router over `models`, with the default policy and no repair model.
    pub fn new(models: Vec<Model>, local: impl Repairer + 'static) -> Self {
        let (counters, random) = Default::default();
        Self {
            models,
            local: Arc::new(local),
            repair: None,
            policy: Policy::default(),
            counters,
            random,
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

    pub(crate) fn count(&self, count: impl FnOnce(&mut Counters)) {
        count(&mut lock(&self.counters));
    }

    pub(crate) fn jitter(&self) -> Duration {
        self.policy.jitter.min(self.policy.deadline).mul_f64(lock(&self.random).f64())
    }

    async fn converse(
        &self,
        request: &ChatRequest,
        watch: &mut Watch<'_>,
    ) -> Result<ChatReply, ChatError> {
        let run = Run::new(self);
        let result =
            run.first_reply(&self.models, request, None, Share::whole(&self.policy), watch);
        match result.instrument(info_span!("chat")).await {
            Ok(mut reply) => {
                reply.attempts = run.into_attempts();
                reply.usage = reply.attempts.iter().sum();
                Ok(reply)
            }
            Err(mut error) => {
                self.count(|counters| counters.failures += 1);
                error.attempts = run.into_attempts();
                error.usage = error.attempts.iter().sum();
                Err(error)
            }
        }
    }
}

impl Asker for Router {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> {
        Box::pin(ask::climb(self, question, Watch::nobody()).instrument(info_span!("ask")))
    }

    fn ask_stream<'a>(
        &'a self,
        question: &'a Question,
    ) -> BoxStream<'a, Result<AskEvent, AskError>> {
        event_stream(move |events| async move {
            let climb = ask::climb(self, question, Watch::values(&events, &*self.local));
            events.emit(AskEvent::Answer(climb.instrument(info_span!("ask")).await?)).await;
            Ok(())
        })
    }
}

/// Plain chat gets the retries and fallbacks, and its content is left alone. Usage sums all calls.
impl ChatModel for Router {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async move { self.converse(request, &mut Watch::nobody()).await })
    }

    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        event_stream(move |events| async move {
            let reply = self.converse(request, &mut Watch::text(&events)).await?;
            let last = [ChatEvent::Usage(reply.usage), ChatEvent::Attempts(reply.attempts)];
            for event in reply.finish.map(ChatEvent::Finish).into_iter().chain(last) {
                events.emit(event).await;
            }
            Ok(())
        })
    }
}

impl fmt::Debug for Router {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Router")
            .field("models", &self.models)
            .field("policy", &self.policy)
            .finish_non_exhaustive()
    }
}
