//! A judged request, from its first call to its answer or its error.

use llm_core::{Answer, AskError, AskErrorKind, ChatRequest, Content, Judge, Question, Role, Rung};
use tracing::info;

use crate::{
    Router,
    climb::Climb,
    run::Run,
    setback::{NO_MODELS, ask_error},
    value::ValueJudge,
    watch::Watch,
};

/// The value that answers `question`.
pub async fn value(
    router: &Router,
    question: &Question,
    watch: Watch<'_>,
) -> Result<Answer, AskError> {
    let says_something =
        |content: &Content| content.as_text().is_none_or(|text| !text.trim().is_empty());
    let mut turns = question.request.messages.iter().filter(|message| message.role != Role::System);
    if !turns.any(|message| says_something(&message.content)) {
        let message = "the prompt is empty; say what the model should do";
        return Err(AskError::new(AskErrorKind::BadQuestion, message));
    }
    let mut request = question.request.clone();
    request.temperature = request.temperature.or(router.policy.temperature);
    request.demand_json(question.schema.as_deref());
    judged(router, &request, &ValueJudge::new(router, question), watch).await
}

/// The first reply to `request` that `judge` accepts.
pub async fn judged<J: Judge + ?Sized>(
    router: &Router,
    request: &ChatRequest,
    judge: &J,
    mut watch: Watch<'_>,
) -> Result<Answer<J::Output>, AskError> {
    if router.models.is_empty() {
        return Err(AskError::new(AskErrorKind::BadQuestion, NO_MODELS));
    }
    let run = Run::judged(router);
    let result = Climb::new(&run, request, judge).finish(&mut watch).await;
    let attempts = run.take_attempts();
    match result {
        Ok(accepted) => {
            let rung = attempts.iter().map(|attempt| attempt.rung).fold(accepted.rung, Rung::max);
            router.count(|counters| *counters.answers.entry(rung).or_default() += 1);
            info!(%rung, "answered");
            Ok(Answer::new(accepted.read, rung, accepted.model, attempts))
        }
        Err(setbacks) => {
            router.count(|counters| counters.failures += 1);
            Err(ask_error(setbacks, attempts))
        }
    }
}
