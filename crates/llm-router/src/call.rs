//! Getting a reply, of any content, through failures of keys, servers and streams.

use llm_core::{Category, ChatError, ChatRequest, Feature, Rung, Scope};
use tokio::{
    sync::SemaphorePermit,
    time::{Instant, sleep, sleep_until, timeout_at},
};
use tracing::debug;

use crate::{
    Model,
    attempt::Replied,
    budget::{Share, out_of_budget},
    lock,
    quirks::{self, Parameter},
    relay::Relay,
    remedy::{Position, Step, next_step},
    run::Run,
};

/// The calls for one reply.
#[derive(Default)]
struct Tries {
    key: usize,
    with_key: usize,
    waits: u32,
    /// What has been left out. It is remembered only if a reply shows that it was the cause.
    parameters: Vec<Parameter>,
    failure: Option<ChatError>,
}

impl Tries {
    fn next_key(&mut self) {
        self.key += 1;
        self.with_key = 0;
    }
}

impl Run<'_> {
    /// The reply of `model`, by any of its keys.
    pub async fn reply(
        &self,
        model: &Model,
        mut request: ChatRequest,
        rung: Rung,
        share: Share,
        relay: &mut Relay<'_>,
    ) -> Result<Replied, ChatError> {
        self.admit(model)?;
        request.model = Some(model.id.clone());
        quirks::keep_own_reasoning(&mut request, model.provider());
        let mut tries = Tries::default();
        while tries.key < model.provider.keys.len() && !share.is_spent(self.calls()) {
            let permit = match self.wait_for_turn(model, tries.key, share).await {
                // A model that was started beside this one may have made the last call meanwhile.
                Ok(_) if self.calls() >= share.max_calls => break,
                Ok(permit) => permit,
                Err(error) => {
                    tries.failure.get_or_insert(error);
                    tries.next_key();
                    continue;
                }
            };
            model.quirks().apply(&mut request);
            let error = match self.attempt(model, tries.key, &request, rung, share, relay).await {
                Ok(reply) => {
                    for parameter in tries.parameters {
                        model.learn(|quirks| quirks.add_parameter(parameter));
                    }
                    return Ok(reply);
                }
                Err(error) => error,
            };
            drop(permit);
            let goes_on = self.recover(model, &mut request, &error, share, &mut tries, relay).await;
            tries.failure = Some(error);
            if !goes_on {
                break;
            }
        }
        let failure = tries.failure.ok_or_else(out_of_budget)?;
        model.cool_down(&failure, Instant::now());
        if failure.category.is_retryable() {
            self.note_outage(model);
        }
        Err(failure)
    }

    /// Turning to one more failing model of a provider that has just failed is a retry like any other.
    fn admit(&self, model: &Model) -> Result<(), ChatError> {
        let has_met_outage = self.has_met_outage(model);
        let is_retry = has_met_outage && model.is_failing();
        let mut retries = lock(&model.provider.retries);
        if !has_met_outage {
            retries.note_request();
        }
        if is_retry && !retries.withdraw(Instant::now()) {
            let message =
                "it was not tried, since most calls to its provider are failing; try later";
            return Err(ChatError::new(Category::Upstream5xx, Scope::Model, message));
        }
        Ok(())
    }

    /// Takes the next step after `error`. Says whether that leads to another call to this model.
    async fn recover(
        &self,
        model: &Model,
        request: &mut ChatRequest,
        error: &ChatError,
        share: Share,
        tries: &mut Tries,
        relay: &mut Relay<'_>,
    ) -> bool {
        let router = self.router;
        let falls_back =
            relay.streams() && (relay.has_shown || error.category == Category::StreamParse);
        relay.take_back(error).await;
        tries.with_key += 1;
        if falls_back {
            relay.stop_streaming();
            // The one buffered request that replaces a stream is owed, whatever came before it.
            tries.with_key = router.policy.attempts_per_key.saturating_sub(1);
        }
        let position = Position {
            tries: tries.with_key,
            waits: tries.waits,
            has_next_key: tries.key + 1 < model.provider.keys.len(),
            has_next_model: share.has_next,
            can_adapt: quirks::can_adapt(request, error),
            time_left: share.last_start.saturating_duration_since(Instant::now()),
        };
        let step = next_step(error, position, &router.policy);
        debug!(?step, "next");
        let wait = match step {
            Step::NextModel => return false,
            _ if self.calls() >= share.max_calls => return false,
            Step::Adapt(feature) => {
                adapt(model, request, feature, error, tries);
                return true;
            }
            _ if error.category.is_retryable()
                && !lock(&model.provider.retries).withdraw(Instant::now()) =>
            {
                debug!("the provider's budget of retries is spent");
                return false;
            }
            Step::Retry(wait) => wait,
            Step::NextKey(wait) => {
                router.count(|counters| counters.key_rotations += 1);
                tries.next_key();
                wait
            }
        };
        router.count(|counters| {
            counters.retries += 1;
            counters.buffered_fallbacks += u64::from(falls_back);
        });
        if !wait.is_zero() {
            tries.waits += 1;
            sleep(wait.saturating_add(router.jitter()).min(position.time_left)).await;
        }
        true
    }

    /// Waits out a known limit on `key`, the other calls, and the pace. Fails if that would take too long.
    async fn wait_for_turn<'m>(
        &self,
        model: &'m Model,
        key: usize,
        share: Share,
    ) -> Result<Option<SemaphorePermit<'m>>, ChatError> {
        let too_many = |limit: &str| {
            let message = format!(
                "the {limit} leaves no turn before the deadline; send fewer requests at once"
            );
            ChatError::new(Category::RateLimit, Scope::Account, message)
        };
        let now = Instant::now();
        if let Some(mut ban) = model.ban(key, now, share.doubted) {
            if !ban.error.category.is_retryable() || ban.until >= share.last_start {
                ban.error.retry_after = ban.error.retry_after.map(|_| ban.until - now);
                return Err(ban.error);
            }
            sleep_until(ban.until).await;
        }
        let mut permit = None;
        if let Some(permits) = &model.provider.permits {
            let acquired = timeout_at(share.last_start, permits.acquire()).await;
            permit = acquired.map_err(|_| too_many("provider's max_concurrency"))?.ok();
        }
        let now = Instant::now();
        let slot = model
            .reserve_slot(now, share.deadline)
            .ok_or_else(|| too_many("requests-per-minute limit"))?;
        if slot > now {
            sleep_until(slot).await;
        }
        Ok(permit)
    }
}

/// Changes `request`, or what is known of `model`, so that the next call is not refused for `feature`.
fn adapt(
    model: &Model,
    request: &mut ChatRequest,
    feature: Feature,
    error: &ChatError,
    tries: &mut Tries,
) {
    tries.with_key = tries.with_key.saturating_sub(1);
    match (feature, &error.parameter) {
        (Feature::MaxTokens | Feature::TotalTokens, _) => {
            model.learn(|quirks| quirks.add_limit(request, error));
            request.max_tokens = quirks::fewer_tokens(request, error);
        }
        (Feature::Parameter, Some(name)) => {
            let parameter = Parameter::new(name, request);
            parameter.remove(request);
            tries.parameters.push(parameter);
        }
        _ => model.learn(|quirks| quirks.add(feature, request)),
    }
}
