//! The one climb: a model's rungs, within its share of the budget, until the judge accepts a reply.

use std::pin::pin;

use llm_core::{
    Category, Certainty, ChatError, ChatReply, ChatRequest, Emitter, Ending, Feature, FinishReason,
    Flaw, Judge, Outcome, Remedy, Repaired, ResponseFormat, Rung, Scope,
};
use tokio::time::{timeout, timeout_at};
use tracing::info;

use crate::{
    Model,
    attempt::Replied,
    budget::Share,
    correction::{Correction, more_tokens},
    failure::{Cause, ModelFailure},
    relay::{Relay, Subscriber},
    run::{AttemptId, Run},
};

/// One request, on its way up.
pub struct Climb<'a, J: ?Sized> {
    pub run: &'a Run<'a>,
    pub models: &'a [Model],
    pub request: &'a ChatRequest,
    pub judge: &'a J,
    pub budget: Share,
    /// The rung of all its calls, if it is itself a rung of another climb.
    pub rung: Option<Rung>,
}

/// A reply that the judge accepted.
pub struct Accepted<T> {
    pub read: Repaired<T>,
    pub reply: ChatReply,
    pub attempt: AttemptId,
    /// The name that the model goes by.
    pub model: String,
    /// The highest rung that this model's reply needed.
    pub rung: Rung,
}

/// One model's part of a climb.
pub struct ModelRun<'a, T> {
    pub model: &'a Model,
    pub share: Share,
    pub subscriber: &'a Subscriber<'a>,
    pub relay: Relay<'a>,
    pub news: &'a Emitter<ModelEvent<T>>,
}

/// What a turn has to say.
pub enum ModelEvent<T> {
    /// It has waited for a reply for longer than the policy's `hedge`.
    Slow,
    Accepted(Box<Accepted<T>>),
    Failed(Box<ModelFailure>),
}

impl<'a, J: Judge + ?Sized> Climb<'a, J> {
    /// A climb over all the router's models, on its whole budget.
    pub fn new(run: &'a Run<'a>, request: &'a ChatRequest, judge: &'a J) -> Self {
        let budget = Share::whole(&run.router.policy);
        Self { run, models: &run.router.models, request, judge, budget, rung: None }
    }

    /// The first four rungs, on one model. The last reply that it refuses is left in `unusable`.
    pub async fn ask(
        &self,
        turn: &mut ModelRun<'_, J::Output>,
        unusable: &mut Option<ChatReply>,
    ) -> Result<Accepted<J::Output>, Cause> {
        let ModelRun { model, share, .. } = *turn;
        let first = if self.run.calls() == 0 { Rung::StrictParse } else { Rung::NextModel };
        let mut rung = self.rung.unwrap_or(first);
        let mut max_tokens = self.request.max_tokens;
        let mut correction: Option<Correction> = None;
        let mut reasks = 0;
        loop {
            let mut request = self.prepared();
            let mut has_tools = true;
            if model.quirks().refuses_tools()
                && let Some(prompted) = self.judge.without_tools(&request)
            {
                request = prompted;
                has_tools = false;
            }
            request.max_tokens = max_tokens;
            if !self.run.router.policy.native_format && self.run.is_judged {
                request.format = ResponseFormat::Text;
            }
            if let Some(correction) = &correction {
                correction.add_to(&mut request);
            }

            let replied = match self.reply(turn, request, rung).await {
                Err(error) if has_tools && error.refused == Some(Feature::Tools) => {
                    model.learn(|quirks| quirks.add(Feature::Tools, self.request));
                    match self.judge.without_tools(self.request) {
                        Some(_) if !share.is_spent(self.run.calls()) => continue,
                        _ => return Err(Cause::Failed(error)),
                    }
                }
                replied => replied.map_err(Cause::Failed)?,
            };
            let (reply, flaw) = match self.judge(model, replied, rung, share, &mut turn.relay).await
            {
                Ok(accepted) => return Ok(accepted),
                Err(refused) => refused,
            };
            let is_capped = self.run.router.policy.hard_max_tokens && max_tokens.is_some();
            if reply.finish == Some(FinishReason::Length) && !is_capped {
                max_tokens = Some(more_tokens(max_tokens, reply.usage.completion_tokens));
            }
            correction = Some(Correction::new(&reply, &flaw));
            *unusable = Some(reply);
            if matches!(flaw.remedy, Remedy::NextModel | Remedy::GiveUp)
                || reasks == self.run.router.policy.max_reasks
                || share.is_spent(self.run.calls())
            {
                return Err(Cause::Flawed(flaw));
            }
            rung = Rung::AskAgain;
            reasks += 1;
        }
    }

    fn prepared(&self) -> ChatRequest {
        let mut request = self.request.clone();
        self.judge.prepare(&mut request);
        request
    }

    async fn reply(
        &self,
        turn: &mut ModelRun<'_, J::Output>,
        request: ChatRequest,
        rung: Rung,
    ) -> Result<Replied, ChatError> {
        let mut reply =
            pin!(self.run.reply(turn.model, request, rung, turn.share, &mut turn.relay));
        // The repair models are of the same budget, which is kept for answers.
        if self.rung.is_none()
            && let Some(hedge) = self.run.router.policy.hedge
        {
            match timeout(hedge, &mut reply).await {
                Ok(result) => return result,
                // A stream that has begun is not slow.
                Err(_) if turn.subscriber.is_listening() => {}
                Err(_) => turn.news.emit(ModelEvent::Slow).await,
            }
        }
        reply.await
    }

    /// The first three rungs, on one reply: as it is, repaired locally, or restated.
    async fn judge(
        &self,
        model: &Model,
        Replied { mut reply, attempt }: Replied,
        rung: Rung,
        share: Share,
        relay: &mut Relay<'_>,
    ) -> Result<Accepted<J::Output>, (ChatReply, Flaw)> {
        let model = reply.model.clone().unwrap_or_else(|| model.id.clone());
        if self.run.is_judged {
            reply.model = Some(model.clone());
        }
        let flaw = match self.verdict(&reply).await {
            Ok(read) => {
                let is_repaired = read.certainty != Certainty::Exact;
                let rung = if is_repaired { rung.max(Rung::LocalRepair) } else { rung };
                self.run.amend(attempt, |attempt| {
                    attempt.rung = rung;
                    // The token limit may have come just after a whole value.
                    if read.ending != Ending::Cut {
                        attempt.outcome = Outcome::Ok;
                    }
                });
                return Ok(Accepted { read, reply, attempt, model, rung });
            }
            Err(flaw) => flaw,
        };
        self.run.refuse(attempt, &flaw);
        relay.take_back(&ChatError::new(Category::Permanent, Scope::Request, &flaw.problem)).await;
        let Remedy::Restate(schema) = &flaw.remedy else { return Err((reply, flaw)) };
        let restating = self.restate(&reply, schema.as_deref(), share);
        let restating = self.run.router.work_on(self.bytes(&reply), restating);
        let Ok(Some(restated)) = timeout_at(self.budget.deadline, restating).await else {
            return Err((reply, flaw));
        };
        match self.verdict(&ChatReply::finished(restated.value.as_str())).await {
            Ok(mut read) => {
                read.certainty = read.certainty.max(restated.certainty);
                read.repairs = restated.repairs;
                Ok(Accepted { read, reply, attempt, model, rung: rung.max(Rung::RepairModel) })
            }
            Err(flaw) => {
                if let Some(attempt) = restated.attempt {
                    self.run.refuse(attempt, &flaw);
                }
                Err((reply, flaw))
            }
        }
    }

    async fn verdict(&self, reply: &ChatReply) -> Result<Repaired<J::Output>, Flaw> {
        let late = |_| Flaw::new("its check had not finished by the deadline", Remedy::GiveUp);
        let judging = self.run.router.work_on(self.bytes(reply), self.judge.judge(reply));
        let verdict = timeout_at(self.budget.deadline, judging).await.map_err(late)?;
        verdict.inspect_err(|flaw| info!(problem = flaw.problem, "unusable reply"))
    }

    /// How much text it takes to judge `reply`.
    fn bytes(&self, reply: &ChatReply) -> usize {
        let schema = match &self.request.format {
            ResponseFormat::JsonSchema(schema) => schema.as_str().len(),
            _ => 0,
        };
        let arguments: usize = reply.tool_calls.iter().map(|call| call.arguments.len()).sum();
        if self.run.is_judged { reply.content.len() + arguments + schema } else { 0 }
    }
}
