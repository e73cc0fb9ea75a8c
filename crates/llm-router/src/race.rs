//! The order of a climb's models: one after another, or the next beside one that is slow.

use std::convert::Infallible;

use futures_util::{StreamExt, stream::SelectAll};
use llm_core::{Category, Emitter, Judge, Remedy, event_stream};
use tokio::time::{Instant, timeout_at};
use tracing::info;

use crate::{
    Model,
    budget::{Share, in_order},
    climb::{Accepted, Climb, ModelEvent, ModelRun},
    failure::{Cause, ModelFailure},
    lock,
    memory::Moment,
    relay::Subscriber,
};

impl<J: Judge + ?Sized> Climb<'_, J> {
    /// The first reply that the judge accepts. Calls that are still under way are then cancelled.
    pub async fn finish(
        &self,
        subscriber: &Subscriber<'_>,
    ) -> Result<Accepted<J::Output>, Vec<ModelFailure>> {
        let budget = self.probe_if_all_are_out().await;
        let mut models = in_order(self.models);
        let mut turns = SelectAll::new();
        let mut failures = Vec::new();
        let mut started = 0;
        let mut wants_next = true;
        let mut is_over = false;
        loop {
            let calls = self.run.calls();
            if wants_next
                && !is_over
                && started < models.len()
                && (started == 0 || !budget.is_spent(calls))
            {
                let index = started;
                let model = models[index];
                let share = budget.first_of(&models[index..], calls, &self.run.router.policy);
                let turn = event_stream(move |news| self.take_turn(model, share, subscriber, news));
                turns.push(turn.map(move |Ok(news)| (index, news)));
                started += 1;
            }
            let Some((index, news)) = turns.next().await else { break };
            wants_next = index + 1 == started;
            match news {
                ModelEvent::Slow => info!(model = models[index].id, "slow"),
                ModelEvent::Accepted(accepted) => return Ok(*accepted),
                ModelEvent::Failed(failure) => {
                    is_over |= is_final(&failure.cause);
                    if index < self.models.len()
                        && deserves_second_turn(models[index], &failure.cause)
                    {
                        models.push(models[index]);
                    }
                    failures.push((index, *failure));
                }
            }
        }
        failures.sort_by_key(|(index, _)| *index);
        Err(failures.into_iter().map(|(_, failure)| failure).collect())
    }

    async fn take_turn(
        &self,
        model: &Model,
        share: Share,
        subscriber: &Subscriber<'_>,
        news: Emitter<ModelEvent<J::Output>>,
    ) -> Result<(), Infallible> {
        let calls = self.run.calls();
        let mut failure = ModelFailure::new(model);
        let mut turn =
            ModelRun { model, share, subscriber, relay: subscriber.relay(), news: &news };
        let end = match self.ask(&mut turn, &mut failure.reply).await {
            Ok(accepted) => ModelEvent::Accepted(accepted.into()),
            Err(cause) => {
                failure.cause = cause;
                failure.was_called = self.run.calls() > calls;
                ModelEvent::Failed(failure.into())
            }
        };
        news.emit(end).await;
        Ok(())
    }

    /// The budget. If memory leaves nothing to try, it doubts what was learned before this request came.
    ///
    /// One request probes at a time, and those that wait for it believe what it finds.
    async fn probe_if_all_are_out(&self) -> Share {
        let Share { deadline, doubted, .. } = self.budget;
        let are_out = |doubted| {
            self.models.iter().all(|model| model.is_out(Instant::now(), deadline, doubted))
        };
        // A repair model is not the request's only hope.
        if self.rung.is_some() || !are_out(doubted) {
            return self.budget;
        }
        let Some(first) = self.models.first() else { return self.budget };
        let arrival = Moment::now();
        match timeout_at(deadline, first.provider.probe.clone().lock_owned()).await {
            Ok(turn) if are_out(doubted) => {
                self.run.set_probe(Some(turn));
                Share { doubted: arrival, ..self.budget }
            }
            _ => self.budget,
        }
    }
}

/// Whether no other model could do better.
fn is_final(cause: &Cause) -> bool {
    match cause {
        Cause::Failed(error) => error.category == Category::Abort,
        Cause::Flawed(flaw) => matches!(flaw.remedy, Remedy::GiveUp),
    }
}

/// Whether a model that has been given up should get a second turn, after all the others.
fn deserves_second_turn(model: &Model, cause: &Cause) -> bool {
    let may_pass = matches!(cause, Cause::Failed(error) if error.category.is_retryable() && error.retry_after.is_none());
    may_pass && lock(&model.provider.queue).is_lively()
}
