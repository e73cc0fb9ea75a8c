//! The router, and the traits through which it is used.

use std::{
    fmt,
    future::poll_fn,
    pin::pin,
    sync::{Arc, Mutex},
    task::Poll,
    time::Duration,
};

use futures_util::TryStreamExt;
use llm_core::{
    Answer, AskError, AskEvent, Asker, BoxFuture, BoxStream, ChatError, ChatEvent, ChatModel,
    ChatReply, ChatRequest, ClimbEvent, Json, Judge, ModelRepairer, Question, Repairer,
    event_stream,
};
use tracing::{Instrument, info_span};

use crate::{Counters, Model, Policy, ask, chat, lock, value::ValueJudge, watch::Audience};

/// At its worst, less text than this takes a few milliseconds to repair.
const HEAVY_BYTES: usize = 4096;

/// One stage of a pipeline: its models in order, its repairers and its policy.
///
/// It needs a Tokio runtime with time enabled. Clones share their counters.
#[derive(Clone)]
pub struct Router {
    pub(crate) models: Vec<Model>,
    pub(crate) local: Arc<dyn Repairer>,
    pub(crate) repair: Option<(Arc<dyn ModelRepairer>, Vec<Model>)>,
    pub(crate) policy: Policy,
    blocking: Option<fn(&mut dyn FnMut())>,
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
    /// its other requests' way. It must call its argument once.
    #[must_use]
    pub fn with_blocking(self, run: fn(&mut dyn FnMut())) -> Self {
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

    /// The first reply to `request` that `judge` accepts, by the cheapest remedies that it names.
    pub async fn climb<J: Judge + ?Sized>(
        &self,
        request: &ChatRequest,
        judge: &J,
    ) -> Result<Answer<J::Output>, AskError> {
        ask::judged(self, request, judge, Audience::nobody()).instrument(info_span!("climb")).await
    }

    /// The same, with each reply as it arrives. The timeout then counts only silence.
    pub fn climb_stream<'a, J: Judge + ?Sized>(
        &'a self,
        request: &'a ChatRequest,
        judge: &'a J,
    ) -> BoxStream<'a, Result<ClimbEvent<J::Output>, AskError>> {
        event_stream(move |events| async move {
            let events = &events;
            let mut pieces = event_stream(|pieces| async move {
                let climb = ask::judged(self, request, judge, Audience::text(&pieces));
                events.emit(ClimbEvent::Answer(climb.instrument(info_span!("climb")).await?)).await;
                Ok::<_, AskError>(())
            });
            while let Some(piece) = pieces.try_next().await? {
                events.emit(ClimbEvent::Reply(piece)).await;
            }
            Ok(())
        })
    }

    /// The judge that [`ask`](Asker::ask) uses for `question`, to build another judge on.
    pub fn value_judge<'a>(&'a self, question: &'a Question) -> impl Judge<Output = Json> + 'a {
        ValueJudge::new(self, question)
    }

    /// Awaits `work`, which reads about `bytes` of text.
    pub(crate) async fn work_on<T>(&self, bytes: usize, work: impl Future<Output = T>) -> T {
        let Some(run) = self.blocking.filter(|_| bytes >= HEAVY_BYTES) else { return work.await };
        let mut work = pin!(work);
        poll_fn(|context| {
            let mut state = Poll::Pending;
            run(&mut || state = work.as_mut().poll(context));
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

impl Asker for Router {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> {
        Box::pin(ask::value(self, question, Audience::nobody()).instrument(info_span!("ask")))
    }

    fn ask_stream<'a>(
        &'a self,
        question: &'a Question,
    ) -> BoxStream<'a, Result<AskEvent, AskError>> {
        event_stream(move |events| async move {
            let climb = ask::value(self, question, Audience::values(&events, &*self.local));
            events.emit(AskEvent::Answer(climb.instrument(info_span!("ask")).await?)).await;
            Ok(())
        })
    }
}

/// Plain chat gets the retries and fallbacks, and its content is left alone. Usage sums all calls.
impl ChatModel for Router {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(chat::reply(self, request, Audience::nobody()).instrument(info_span!("chat")))
    }

    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        event_stream(move |events| async move {
            let reply = chat::reply(self, request, Audience::text(&events))
                .instrument(info_span!("chat"))
                .await?;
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
