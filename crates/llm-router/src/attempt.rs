//! One call, recorded and held to its time.

use std::{pin::pin, time::Duration};

use futures_util::StreamExt;
use llm_core::{
    Attempt, Category, ChatError, ChatEvent, ChatReply, ChatRequest, Outcome, ResponseFormat, Rung,
    Scope,
};
use tokio::time::{Instant, timeout_at};
use tracing::{Instrument, info};

use crate::{
    Model,
    budget::Share,
    lock,
    memory::after,
    relay::Relay,
    run::{AttemptId, Run},
    span,
};

/// A reply, and the call that brought it.
pub struct Replied {
    pub reply: ChatReply,
    pub attempt: AttemptId,
}

impl Run<'_> {
    pub async fn attempt(
        &self,
        model: &Model,
        key: usize,
        request: &ChatRequest,
        rung: Rung,
        share: Share,
        relay: &mut Relay<'_>,
    ) -> Result<Replied, ChatError> {
        let provider = model.provider();
        let span = span::start(model, request, relay.streams());
        let mut attempt = Attempt::new(&model.id, key + 1, rung, Outcome::Pending);
        attempt.provider = provider.map(str::to_owned);
        let started = self.begin(attempt);
        let call = Call { run: self, model, key, began: started.since, deadline: share.deadline };
        relay.announce(|| self.attempts()).await;
        let result = if relay.streams() {
            call.streamed(request, relay).instrument(span.clone()).await
        } else {
            call.buffered(request, relay).instrument(span.clone()).await
        };
        span::end(&span, &result);
        match &result {
            Ok(_) => {
                model.note_success();
                lock(&model.provider.retries).note_reply();
                lock(&model.provider.queue).note_reply(call.began..Instant::now());
                info!(model = model.id, provider, key = key + 1, %rung, time = ?call.began.elapsed(), "replied");
            }
            Err(error) => {
                model.note_failure(key, error, Instant::now());
                info!(model = model.id, provider, key = key + 1, %rung, %error, "failed");
            }
        }
        let attempt = started.end(&result);
        result.map(|reply| Replied { reply, attempt })
    }
}

struct Call<'a> {
    run: &'a Run<'a>,
    model: &'a Model,
    key: usize,
    began: Instant,
    deadline: Instant,
}

impl Call<'_> {
    async fn buffered(
        &self,
        request: &ChatRequest,
        relay: &mut Relay<'_>,
    ) -> Result<ChatReply, ChatError> {
        let client = &self.model.provider.keys[self.key];
        let silence = self.run.router.policy.longest_silence(client.is_local());
        let mut reply = match self.in_time(Instant::now(), silence, client.chat(request)).await? {
            Err(ChatError { empty_reply: Some(reply), .. }) if self.run.follows_result => *reply,
            reply => reply?,
        };
        reply.provider = self.model.provider().map(str::to_owned);
        self.note_served();
        relay.show_whole(&reply).await;
        Ok(reply)
    }

    async fn streamed(
        &self,
        request: &ChatRequest,
        relay: &mut Relay<'_>,
    ) -> Result<ChatReply, ChatError> {
        let client = &self.model.provider.keys[self.key];
        let policy = &self.run.router.policy;
        let mut silence = policy.longest_silence(client.is_local());
        let mut events = client.stream(request);
        let mut reply = ChatReply::default();
        if let Some(provider) = self.model.provider() {
            let event = ChatEvent::Provider(provider.to_owned());
            relay.show(&event).await;
            reply.push(event);
        }
        let mut progress = Instant::now();
        let mut is_served = false;
        loop {
            let event: ChatEvent = match self.in_time(progress, silence, events.next()).await {
                Ok(Some(Err(error))) if error.empty_reply.is_some() && self.run.follows_result => {
                    break;
                }
                Ok(Some(event)) => event?,
                Ok(None) => break,
                // Only the usage was still to come.
                Err(_) if reply.finish.is_some() => break,
                Err(timeout) => return Err(timeout),
            };
            if !std::mem::replace(&mut is_served, true) {
                self.note_served();
                // The model has loaded, and only a call is written in silence.
                if !request.has_tools() && request.format != ResponseFormat::Text {
                    silence = policy.timeout;
                }
            }
            // The time that the consumer takes is not the model's silence.
            let shown = Instant::now();
            relay.show(&event).await;
            progress = match &event {
                // Endless white space is how a model under a grammar gets stuck.
                ChatEvent::Text(text) if text.trim().is_empty() => progress + shown.elapsed(),
                ChatEvent::Extra(_) => progress + shown.elapsed(),
                ChatEvent::Finish(_) if reply.finish.is_some() => progress + shown.elapsed(),
                _ => Instant::now(),
            };
            reply.push(event);
        }
        relay.take_floor().await;
        Ok(reply)
    }

    /// The key and the model work, so the requests that wait on a probe need not wait for its end.
    fn note_served(&self) {
        self.model.lift_bans(self.key);
        self.run.set_probe(None);
    }

    /// Runs `work`, for a call that last made progress at `since`.
    async fn in_time<T>(
        &self,
        mut since: Instant,
        silence: Duration,
        work: impl Future<Output = T>,
    ) -> Result<T, ChatError> {
        let mut work = pin!(work);
        let message = loop {
            let quiet_until = after(since, silence);
            let limit = quiet_until.min(self.deadline);
            // A stream that is always ready would never let the timer fire.
            if Instant::now() < limit
                && let Ok(output) = timeout_at(limit, &mut work).await
            {
                return Ok(output);
            }
            match lock(&self.model.provider.queue).last_moved(self.began) {
                _ if quiet_until > self.deadline => {
                    break "the model had not finished by the deadline; raise it, or set a token limit".to_owned();
                }
                Some(moved) if moved > since => since = moved,
                _ => {
                    break format!(
                        "the model was silent for {silence:?}; raise the timeout, or use a faster model"
                    );
                }
            }
        };
        Err(ChatError::new(Category::Timeout, Scope::Request, message))
    }
}
