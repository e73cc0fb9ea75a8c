//! The one climb: each model in turn, within its share of the budget, until the judge accepts a reply.

use llm_core::{
    Category, Certainty, ChatError, ChatReply, ChatRequest, Ending, Feature, FinishReason, Flaw,
    Judge, Outcome, Remedy, Repaired, ResponseFormat, Rung, Scope,
};
use tokio::time::timeout_at;
use tracing::info;

use crate::{
    Model,
    budget::{Share, in_order},
    call::Replied,
    correction::{Correction, more_tokens},
    restate::restate,
    run::{AttemptId, Run},
    setback::{Cause, Setback},
    watch::Watch,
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

impl<'a, J: Judge + ?Sized> Climb<'a, J> {
    /// A climb over all the router's models, on its whole budget.
    pub fn new(run: &'a Run<'a>, request: &'a ChatRequest, judge: &'a J) -> Self {
        let budget = Share::whole(&run.router.policy);
        Self { run, models: &run.router.models, request, judge, budget, rung: None }
    }

    pub async fn finish(&self, watch: &mut Watch<'_>) -> Result<Accepted<J::Output>, Vec<Setback>> {
        let models = in_order(self.models);
        let mut setbacks = Vec::new();
        for (index, model) in models.iter().enumerate() {
            let calls = self.run.calls();
            if index > 0 && self.budget.is_spent(calls) {
                break;
            }
            let share = self.budget.first_of(&models[index..], calls, &self.run.router.policy);
            let mut setback = Setback::new(model);
            match self.ask(model, share, watch, &mut setback.reply).await {
                Ok(accepted) => return Ok(accepted),
                Err(cause) => setback.cause = cause,
            }
            setback.was_called = self.run.calls() > calls;
            let is_final = self.is_final(&setback.cause);
            setbacks.push(setback);
            if is_final {
                break;
            }
        }
        Err(setbacks)
    }

    fn is_final(&self, cause: &Cause) -> bool {
        match cause {
            // The caller can put refused tools in the prompt, and so keep its first choice of model.
            Cause::Failed(error) if error.refused == Some(Feature::Tools) => {
                self.judge.without_tools(self.request).is_none()
            }
            Cause::Failed(error) => error.category == Category::Abort,
            Cause::Flawed(flaw) => matches!(flaw.remedy, Remedy::GiveUp),
        }
    }

    /// The first four rungs, on one model. The last reply that it refuses is left in `unusable`.
    async fn ask(
        &self,
        model: &Model,
        share: Share,
        watch: &mut Watch<'_>,
        unusable: &mut Option<ChatReply>,
    ) -> Result<Accepted<J::Output>, Cause> {
        let first = if self.run.calls() == 0 { Rung::StrictParse } else { Rung::NextModel };
        let mut rung = self.rung.unwrap_or(first);
        let mut max_tokens = self.request.max_tokens;
        let mut correction: Option<Correction> = None;
        let mut reasks = 0;
        loop {
            let without_tools = model
                .quirks()
                .refuses_tools()
                .then(|| self.judge.without_tools(self.request))
                .flatten();
            let has_tools = without_tools.is_none();
            let mut request = without_tools.unwrap_or_else(|| self.request.clone());
            request.max_tokens = max_tokens;
            if !self.run.router.policy.native_format && self.run.is_judged {
                request.format = ResponseFormat::Text;
            }
            if let Some(correction) = &correction {
                correction.add_to(&mut request);
            }

            let replied = match self.run.reply(model, request, rung, share, watch).await {
                Err(error) if has_tools && error.refused == Some(Feature::Tools) => {
                    model.learn(|quirks| quirks.add(Feature::Tools, self.request));
                    match self.judge.without_tools(self.request) {
                        Some(_) if !share.is_spent(self.run.calls()) => continue,
                        _ => return Err(Cause::Failed(error)),
                    }
                }
                replied => replied.map_err(Cause::Failed)?,
            };
            let (reply, flaw) = match self.judge(model, replied, rung, share, watch).await {
                Ok(accepted) => return Ok(accepted),
                Err(refused) => refused,
            };
            if reply.finish == Some(FinishReason::Length) {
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

    /// The first three rungs, on one reply: as it is, repaired locally, or restated.
    async fn judge(
        &self,
        model: &Model,
        Replied { mut reply, attempt }: Replied,
        rung: Rung,
        share: Share,
        watch: &mut Watch<'_>,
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
        watch.take_back(&ChatError::new(Category::Permanent, Scope::Request, &flaw.problem)).await;
        let Remedy::Restate(schema) = &flaw.remedy else { return Err((reply, flaw)) };
        let Some(restated) = restate(self.run, &reply, schema.as_deref(), share).await else {
            return Err((reply, flaw));
        };
        match self.verdict(&ChatReply::text(restated.value.as_str())).await {
            Ok(mut read) => {
                read.certainty = read.certainty.max(restated.certainty);
                read.repairs = restated.repairs;
                Ok(Accepted { read, reply, attempt, model, rung: rung.max(Rung::RepairModel) })
            }
            Err(flaw) => {
                restated.attempt.into_iter().for_each(|attempt| self.run.refuse(attempt, &flaw));
                Err((reply, flaw))
            }
        }
    }

    async fn verdict(&self, reply: &ChatReply) -> Result<Repaired<J::Output>, Flaw> {
        let late = |_| Flaw::new("its check had not finished by the deadline", Remedy::GiveUp);
        let verdict =
            timeout_at(self.budget.deadline, self.judge.judge(reply)).await.map_err(late)?;
        verdict.inspect_err(|flaw| info!(problem = flaw.problem, "unusable reply"))
    }
}
