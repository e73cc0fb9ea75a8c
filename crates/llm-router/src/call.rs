//! Getting a reply, of any content, through failures of keys, servers and streams.

use std::time::Duration;

use futures_util::StreamExt;
use llm_core::{
    Attempt, Category, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest, Feature, Outcome,
    Rung, Scope,
};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tracing::{Instrument, debug, debug_span, info};

use crate::{
    Model,
    budget::{Share, after},
    quirks,
    remedy::{Position, Step, next_step},
    run::{AttemptId, Run},
    watch::Watch,
};

/// A reply, and the call that brought it.
pub struct Replied {
    pub reply: ChatReply,
    pub attempt: AttemptId,
}

pub fn out_of_budget() -> ChatError {
    ChatError::new(
        Category::Timeout,
        Scope::Request,
        "the request's budget of calls or time ran out; raise it",
    )
}

impl Run<'_> {
    /// The reply of `model`, by any of its keys.
    pub async fn reply(
        &self,
        model: &Model,
        mut request: ChatRequest,
        rung: Rung,
        share: Share,
        watch: &mut Watch<'_>,
    ) -> Result<Replied, ChatError> {
        let (router, keys) = (self.router, model.provider.keys.len());
        let (mut key, mut tries, mut waits, mut failure) = (0, 0, 0, None);
        request.model = Some(model.id.clone());
        while key < keys && !share.is_spent(self.calls()) {
            if let Err(error) = self.wait_for_turn(model, key, share).await {
                failure.get_or_insert(error);
                (key, tries) = (key + 1, 0);
                continue;
            }
            model.quirks().apply(&mut request);
            let error = match self.attempt(model, key, &request, rung, share, watch).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            let falls_back =
                watch.streams && (watch.has_shown || error.category == Category::StreamParse);
            watch.take_back(&error).await;
            watch.streams &= !falls_back;
            // The one buffered request that replaces a stream is owed, whatever came before it.
            tries = if falls_back {
                router.policy.attempts_per_key.saturating_sub(1)
            } else {
                tries + 1
            };
            let position = Position {
                tries,
                waits,
                has_next_key: key + 1 < keys,
                has_next_model: share.has_next,
                can_adapt: error.refused.is_some_and(|feature| quirks::can_drop(&request, feature)),
                time_left: share.last_start.saturating_duration_since(Instant::now()),
            };
            let step = next_step(&error, position, &router.policy);
            debug!(?step, "next");
            failure = Some(error);
            let wait = match step {
                Step::NextModel => break,
                _ if self.calls() >= share.max_calls => break,
                Step::Adapt(feature) => {
                    model.learn(|quirks| quirks.add(feature, &request));
                    if feature == Feature::MaxTokens {
                        request.max_tokens = request.max_tokens.map(|limit| limit / 2);
                    }
                    tries = tries.saturating_sub(1);
                    continue;
                }
                Step::Retry(wait) => wait,
                Step::NextKey(wait) => {
                    router.count(|counters| counters.key_rotations += 1);
                    (key, tries) = (key + 1, 0);
                    wait
                }
            };
            router.count(|counters| {
                counters.retries += 1;
                counters.buffered_fallbacks += u64::from(falls_back);
            });
            if !wait.is_zero() {
                waits += 1;
                sleep(wait.saturating_add(router.jitter()).min(position.time_left)).await;
            }
        }
        failure.iter().for_each(|error| model.cool_down(error, Instant::now()));
        Err(failure.unwrap_or_else(out_of_budget))
    }

    /// Waits out a known limit on `key`, and the pace. Fails if that would take too long.
    async fn wait_for_turn(
        &self,
        model: &Model,
        key: usize,
        share: Share,
    ) -> Result<(), ChatError> {
        let mut now = Instant::now();
        if let Some(mut ban) = model.ban(key, now) {
            if !ban.error.category.is_retryable() || ban.until >= share.last_start {
                ban.error.retry_after = ban.error.retry_after.map(|_| ban.until - now);
                return Err(ban.error);
            }
            sleep_until(ban.until).await;
            now = Instant::now();
        }
        let slot = model.reserve_slot(now, share.deadline).ok_or_else(|| {
            let message = "the requests-per-minute limit leaves no turn before the deadline; send fewer requests at once";
            ChatError::new(Category::RateLimit, Scope::Account, message)
        })?;
        if slot > now {
            sleep_until(slot).await;
        }
        Ok(())
    }

    /// One call, recorded.
    async fn attempt(
        &self,
        model: &Model,
        key: usize,
        request: &ChatRequest,
        rung: Rung,
        share: Share,
        watch: &mut Watch<'_>,
    ) -> Result<Replied, ChatError> {
        let client = &*model.provider.keys[key];
        let limit = Limit { silence: self.router.policy.timeout, deadline: share.deadline };
        let span = debug_span!("call", model = model.id, key = key + 1, %rung);
        let started = self.begin(Attempt::new(&model.id, key + 1, rung, Outcome::Pending));
        watch.announce(|| self.attempts()).await;
        let result = match watch.streams {
            true => streamed(client, request, limit, watch).instrument(span).await,
            false => buffered(client, request, limit, watch).instrument(span).await,
        };
        match &result {
            Ok(_) => {
                model.note_success();
                info!(model = model.id, key = key + 1, %rung, time = ?started.since.elapsed(), "replied");
            }
            Err(error) => {
                model.note_failure(key, error, Instant::now());
                info!(model = model.id, key = key + 1, %rung, %error, "failed");
            }
        }
        let attempt = started.end(&result);
        result.map(|reply| Replied { reply, attempt })
    }
}

/// How long one call may take.
#[derive(Clone, Copy)]
struct Limit {
    silence: Duration,
    deadline: Instant,
}

impl Limit {
    /// Runs `work`, for a call that last made progress at `since`.
    async fn run<T>(self, since: Instant, work: impl Future<Output = T>) -> Result<T, ChatError> {
        let quiet_until = after(since, self.silence);
        let timed_out = || {
            let message = match quiet_until <= self.deadline {
                true => format!(
                    "the model was silent for {:?}; raise the timeout, or use a faster model",
                    self.silence
                ),
                false => {
                    "the model had not finished by the deadline; raise it, or set a token limit"
                        .to_owned()
                }
            };
            ChatError::new(Category::Timeout, Scope::Request, message)
        };
        // A stream that is always ready would never let the timer fire.
        if Instant::now() >= self.deadline.min(quiet_until) {
            return Err(timed_out());
        }
        timeout_at(quiet_until.min(self.deadline), work).await.map_err(|_| timed_out())
    }
}

async fn buffered(
    client: &dyn ChatModel,
    request: &ChatRequest,
    limit: Limit,
    watch: &mut Watch<'_>,
) -> Result<ChatReply, ChatError> {
    let reply = limit.run(Instant::now(), client.chat(request)).await??;
    if watch.wants_whole_replies() {
        for event in reply.clone().into_events() {
            watch.show(&event).await;
        }
    }
    Ok(reply)
}

async fn streamed(
    client: &dyn ChatModel,
    request: &ChatRequest,
    limit: Limit,
    watch: &mut Watch<'_>,
) -> Result<ChatReply, ChatError> {
    let (mut events, mut reply) = (client.stream(request), ChatReply::default());
    let mut progress = Instant::now();
    loop {
        let event: ChatEvent = match limit.run(progress, events.next()).await {
            Ok(Some(event)) => event?,
            Ok(None) => return Ok(reply),
            // Only the usage was still to come.
            Err(_) if reply.finish.is_some() => return Ok(reply),
            Err(timeout) => return Err(timeout),
        };
        // The time that the consumer takes is not the model's silence.
        let shown = Instant::now();
        watch.show(&event).await;
        progress = match &event {
            // Endless white space is how a model under a grammar gets stuck.
            ChatEvent::Text(text) if text.trim().is_empty() => progress + shown.elapsed(),
            ChatEvent::Finish(_) if reply.finish.is_some() => progress + shown.elapsed(),
            _ => Instant::now(),
        };
        reply.push(event);
    }
}
