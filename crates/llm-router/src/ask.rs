//! The climb up the rungs.

use llm_core::{
    Answer, AskError, AskErrorKind, BoxFuture, Category, ChatError, ChatModel, ChatReply,
    ChatRequest, Content, Ending, FinishReason, ModelRepairError, Outcome, Question, Repair,
    RepairKind, Repaired, ResponseFormat, Role, Rung, Schema, text::printable,
};
use tracing::info;

use crate::{
    Model, Router,
    budget::{Share, in_order},
    call::{Run, no_models},
    judge::judge,
    prompt,
    watch::Watch,
};

/// Why one model gave no answer.
enum Setback {
    Failed(ChatError),
    Unusable(String),
}

struct Climb<'a> {
    run: Run<'a>,
    question: &'a Question,
    watch: Watch<'a>,
    /// The highest rung reached so far.
    rung: Rung,
    /// The last reply that could not be used.
    unusable: Option<String>,
}

pub async fn climb<'a>(
    router: &'a Router,
    question: &'a Question,
    watch: Watch<'a>,
) -> Result<Answer, AskError> {
    check(router, question)?;
    let mut climb =
        Climb { run: Run::new(router), question, watch, rung: Rung::StrictParse, unusable: None };
    let (models, budget) = (in_order(&router.models), Share::whole(&router.policy));
    let mut setbacks = Vec::new();
    for (index, model) in models.iter().enumerate() {
        let calls = climb.run.calls();
        if index > 0 && budget.is_spent(calls) {
            break;
        }
        let share = budget.first_of(&models[index..], calls, &router.policy);
        match climb.ask(model, share).await {
            Ok((read, answered_by)) => {
                router.count(|counters| *counters.answers.entry(climb.rung).or_default() += 1);
                info!(rung = %climb.rung, "answered");
                return Ok(Answer::new(read, climb.rung, answered_by, climb.run.into_attempts()));
            }
            Err(setback) => setbacks.push((model.id(), setback)),
        }
        if matches!(setbacks.last(), Some((_, Setback::Failed(error))) if error.category == Category::Abort)
        {
            break;
        }
    }
    router.count(|counters| counters.failures += 1);
    Err(climb.give_up(setbacks))
}

fn check(router: &Router, question: &Question) -> Result<(), AskError> {
    let says_something =
        |content: &Content| content.as_text().is_none_or(|text| !text.trim().is_empty());
    let messages = &question.request.messages;
    if router.models.is_empty() {
        Err(AskError::new(AskErrorKind::BadQuestion, no_models().message))
    } else if !messages
        .iter()
        .any(|message| message.role != Role::System && says_something(&message.content))
    {
        Err(AskError::new(
            AskErrorKind::BadQuestion,
            "the prompt is empty; say what the model should do",
        ))
    } else {
        Ok(())
    }
}

impl Climb<'_> {
    /// The first four rungs, on one model. Gives the value, and the name that the model goes by.
    async fn ask(&mut self, model: &Model, share: Share) -> Result<(Repaired, String), Setback> {
        let (router, schema) = (self.run.router, self.question.schema.as_deref());
        let mut request = prompt::first(self.question, &router.policy);
        let mut rung = if self.run.calls() == 0 { Rung::StrictParse } else { Rung::NextModel };
        let (mut max_tokens, mut reasks) = (request.max_tokens, 0);
        loop {
            self.rung = self.rung.max(rung);
            let reply = self
                .run
                .reply(model, request, rung, share, &mut self.watch)
                .await
                .map_err(Setback::Failed)?;
            let name = || reply.model.clone().unwrap_or_else(|| model.id.clone());
            let flaw = match judge(router, &reply, schema) {
                Ok(read) => {
                    let local =
                        if read.repairs.is_empty() { Rung::StrictParse } else { Rung::LocalRepair };
                    self.rung = self.rung.max(local);
                    self.run.amend_last(|attempt| {
                        (attempt.rung, attempt.outcome) = (rung.max(local), Outcome::Ok)
                    });
                    return Ok((read, name()));
                }
                Err(flaw) => flaw,
            };
            info!(problem = flaw.problem, "unusable reply");
            self.reject(if flaw.is_cut { Outcome::Cut } else { Outcome::Invalid }, &flaw.problem);
            self.watch.take_back(None).await;
            if flaw.is_restorable
                && let Some(read) = self.restate(&reply.content, schema, share).await
            {
                self.rung = self.rung.max(Rung::RepairModel);
                return Ok((read, name()));
            }
            request = prompt::first(self.question, &router.policy);
            if reply.finish == Some(FinishReason::Length) {
                max_tokens = Some(prompt::more_tokens(max_tokens, reply.usage.completion_tokens));
            }
            request.max_tokens = max_tokens;
            prompt::correct(&mut request, &reply.content, &flaw.problem);
            self.unusable = Some(reply.content);
            if reasks == router.policy.max_reasks || share.is_spent(self.run.calls()) {
                let remedy = match reply.finish {
                    Some(FinishReason::Length) => "raise the token limit, or ask for less",
                    _ => "try a clearer prompt, a simpler schema or a stronger model",
                };
                return Err(Setback::Unusable(format!(
                    "its last reply cannot be used: {}; {remedy}",
                    flaw.problem
                )));
            }
            (rung, reasks) = (Rung::AskAgain, reasks + 1);
        }
    }

    fn reject(&self, outcome: Outcome, problem: &str) {
        self.run.amend_last(|attempt| {
            (attempt.outcome, attempt.error) = (outcome, Some(problem.to_owned()))
        });
    }

    /// The third rung.
    async fn restate(
        &mut self,
        text: &str,
        schema: Option<&dyn Schema>,
        share: Share,
    ) -> Option<Repaired> {
        let (repairer, models) = self.run.router.repair.as_ref()?;
        let calls = self.run.calls();
        // One call is kept back for asking again, unless there is only one.
        let share = Share {
            max_calls: share.max_calls.saturating_sub(1).max(share.max_calls.min(calls + 1)),
            ..share
        };
        match repairer.repair(&Lent { run: &self.run, models, share }, text, schema).await {
            Ok(value) => Some(Repaired::new(
                value,
                Ending::Complete,
                vec![Repair::new(RepairKind::Restated, 0..text.len())],
            )),
            Err(ModelRepairError::Unavailable(_)) => None,
            Err(error) => {
                info!(%error, "failed repair");
                if self.run.calls() > calls {
                    self.reject(Outcome::Invalid, &error.to_string());
                }
                None
            }
        }
    }

    fn give_up(self, setbacks: Vec<(&str, Setback)>) -> AskError {
        // Models that failed alike, as on one bad key, share one line.
        let mut lines: Vec<(Vec<&str>, String)> = Vec::new();
        let mut cause = None;
        for (model, setback) in setbacks {
            let (why, error) = match setback {
                Setback::Failed(error) => (error.message.clone(), Some(Box::new(error))),
                Setback::Unusable(why) => (why, None),
            };
            cause = error;
            match lines.iter_mut().find(|(_, earlier)| *earlier == why) {
                Some((models, _)) => models.push(model),
                None => lines.push((vec![model], why)),
            }
        }
        let attempts = self.run.into_attempts();
        let separator = if lines.len() == 1 { " " } else { "\n  " };
        let lines: String = lines
            .iter()
            .map(|(models, why)| format!("{separator}{}: {why}", printable(&models.join(", "))))
            .collect();
        let kind = if self.unusable.is_some() {
            AskErrorKind::NoValidAnswer
        } else {
            AskErrorKind::Unavailable
        };
        let calls = if attempts.len() == 1 {
            "1 call".to_owned()
        } else {
            format!("{} calls", attempts.len())
        };
        let mut error = AskError::new(kind, format!("no answer after {calls}:{lines}"));
        (error.cause, error.reply, error.attempts) = (cause, self.unusable, attempts);
        error
    }
}

/// The repair models as one model, whose calls count against the request's budget.
struct Lent<'a> {
    run: &'a Run<'a>,
    models: &'a [Model],
    share: Share,
}

impl ChatModel for Lent<'_> {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async move {
            let mut request = request.clone();
            if !self.run.router.policy.native_format {
                request.format = ResponseFormat::Text;
            }
            self.run
                .first_reply(
                    self.models,
                    &request,
                    Some(Rung::RepairModel),
                    self.share,
                    &mut Watch::nobody(),
                )
                .await
        })
    }
}
