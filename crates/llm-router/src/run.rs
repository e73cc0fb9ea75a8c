//! One request's record of calls. A call is entered when it starts, so calls may overlap.

use std::sync::Mutex;

use llm_core::{Attempt, Category, ChatError, ChatReply, ChatRequest, Flaw, Outcome, Remedy, Role};
use tokio::{sync::OwnedMutexGuard, time::Instant};

use crate::{Model, Router, lock};

/// A call's place in its request's record.
#[derive(Clone, Copy)]
pub struct AttemptId(usize);

/// One request, and the calls made for it.
pub struct Run<'a> {
    pub router: &'a Router,
    /// Whether its replies are judged. Plain chat is passed on as the caller wrote it.
    pub is_judged: bool,
    /// Whether the model is given a tool's result, after which it may have nothing more to say.
    pub follows_result: bool,
    attempts: Mutex<Vec<Attempt>>,
    /// The models that were given up after a failure that may pass.
    outages: Mutex<Vec<Model>>,
    /// Its turn to probe, until a server answers.
    probe: Mutex<Option<OwnedMutexGuard<()>>>,
}

impl<'a> Run<'a> {
    pub fn judged(router: &'a Router, request: &ChatRequest) -> Self {
        let mut latest =
            request.messages.iter().rev().take_while(|turn| turn.role != Role::Assistant);
        Self {
            router,
            follows_result: latest.any(|turn| turn.role == Role::Tool),
            is_judged: true,
            attempts: Mutex::default(),
            outages: Mutex::default(),
            probe: Mutex::default(),
        }
    }

    pub fn plain(router: &'a Router, request: &ChatRequest) -> Self {
        Self { is_judged: false, ..Self::judged(router, request) }
    }

    pub fn calls(&self) -> usize {
        lock(&self.attempts).len()
    }

    pub fn attempts(&self) -> Vec<Attempt> {
        lock(&self.attempts).clone()
    }

    pub fn take_attempts(&self) -> Vec<Attempt> {
        std::mem::take(&mut lock(&self.attempts))
    }

    pub fn note_outage(&self, model: &Model) {
        lock(&self.outages).push(model.clone());
    }

    /// Whether the provider of `model` has already failed this request in a way that may pass.
    pub fn has_met_outage(&self, model: &Model) -> bool {
        lock(&self.outages).iter().any(|failed| failed.shares_provider(model))
    }

    pub fn set_probe(&self, turn: Option<OwnedMutexGuard<()>>) {
        *lock(&self.probe) = turn;
    }

    pub fn begin(&self, attempt: Attempt) -> Started<'_> {
        self.router.count(|counters| {
            counters.calls += 1;
            if let Some(name) = &attempt.provider {
                counters.providers.entry(name.clone()).or_default().calls += 1;
            }
        });
        let mut attempts = lock(&self.attempts);
        attempts.push(attempt);
        Started { run: self, id: AttemptId(attempts.len() - 1), since: Instant::now() }
    }

    pub fn amend(&self, id: AttemptId, amend: impl FnOnce(&mut Attempt)) {
        if let Some(attempt) = lock(&self.attempts).get_mut(id.0) {
            amend(attempt);
        }
    }

    /// Notes that a call's reply could not be used.
    pub fn refuse(&self, id: AttemptId, flaw: &Flaw) {
        self.amend(id, |attempt| {
            let is_cut = matches!(flaw.remedy, Remedy::Finish);
            attempt.outcome = if is_cut { Outcome::Cut } else { Outcome::Invalid };
            attempt.error = Some(flaw.problem.clone());
        });
    }
}

/// A call under way. Dropping it notes the time, and that it was cancelled if it has no outcome yet.
pub struct Started<'a> {
    run: &'a Run<'a>,
    id: AttemptId,
    pub since: Instant,
}

impl Started<'_> {
    pub fn end(self, result: &Result<ChatReply, ChatError>) -> AttemptId {
        let usage = result.as_ref().map_or_else(|error| error.usage, |reply| reply.usage);
        let failure = result.as_ref().err();
        let mut failed_provider = None;
        self.run.amend(self.id, |attempt| {
            failed_provider = failure.and_then(|_| attempt.provider.clone());
            attempt.outcome = match result {
                Ok(reply) if reply.is_cut() => Outcome::Cut,
                Ok(_) => Outcome::Ok,
                Err(_) => Outcome::Failed,
            };
            attempt.usage = usage;
            attempt.category = failure.map(|error| error.category);
            attempt.scope = failure.map(|error| error.scope);
            attempt.error = failure.map(|error| error.message.clone());
        });
        self.run.router.count(|counters| {
            counters.usage = counters.usage + usage;
            if let Some(name) = failed_provider {
                counters.providers.entry(name).or_default().failures += 1;
            }
            counters.stream_parse_failures +=
                u64::from(failure.is_some_and(|error| error.category == Category::StreamParse));
        });
        self.id
    }
}

impl Drop for Started<'_> {
    fn drop(&mut self) {
        self.run.amend(self.id, |attempt| {
            attempt.time = self.since.elapsed();
            if attempt.outcome == Outcome::Pending {
                attempt.outcome = Outcome::Cancelled;
            }
        });
    }
}
