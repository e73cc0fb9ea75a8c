//! A judged request, from its first call to its answer or its error.

use futures_util::TryStreamExt;
use llm_core::{
    Answer, AskError, AskErrorKind, AskEvent, Asker, BoxFuture, BoxStream, ChatRequest, ClimbEvent,
    Climber, Content, Json, Judge, Outcome, Question, Role, Rung, event_stream,
};
use tracing::{Instrument, info, info_span};

use crate::{
    Router,
    climb::Climb,
    failure::{NO_MODELS, ask_error},
    relay::Subscriber,
    run::Run,
    value::ValueJudge,
};

impl Router {
    /// The first reply to `request` that `judge` accepts, by the cheapest remedies that it names.
    pub async fn climb<J: Judge + ?Sized>(
        &self,
        request: &ChatRequest,
        judge: &J,
    ) -> Result<Answer<J::Output>, AskError> {
        judged(self, request, judge, Subscriber::nobody()).instrument(info_span!("climb")).await
    }

    /// The judge that [`ask`](Asker::ask) uses for `question`, to build another judge on.
    pub fn value_judge<'a>(&'a self, question: &'a Question) -> impl Judge<Output = Json> + 'a {
        ValueJudge::new(self, question)
    }
}

/// The timeout counts only silence.
impl<T: Send> Climber<T> for Router {
    fn climb_stream<'a>(
        &'a self,
        request: &'a ChatRequest,
        judge: &'a dyn Judge<Output = T>,
    ) -> BoxStream<'a, Result<ClimbEvent<T>, AskError>> {
        event_stream(move |events| async move {
            let events = &events;
            let mut pieces = event_stream(|pieces| async move {
                let climb = judged(self, request, judge, Subscriber::text(&pieces));
                events.emit(ClimbEvent::Answer(climb.instrument(info_span!("climb")).await?)).await;
                Ok::<_, AskError>(())
            });
            while let Some(piece) = pieces.try_next().await? {
                events.emit(ClimbEvent::Reply(piece)).await;
            }
            Ok(())
        })
    }
}

impl Asker for Router {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> {
        if let Some(procedure) = &question.procedure {
            return procedure.answer(question, self);
        }
        Box::pin(value(self, question, Subscriber::nobody()).instrument(info_span!("ask")))
    }

    fn ask_stream<'a>(
        &'a self,
        question: &'a Question,
    ) -> BoxStream<'a, Result<AskEvent, AskError>> {
        event_stream(move |events| async move {
            let climb = value(self, question, Subscriber::values(&events, &*self.local));
            events.emit(AskEvent::Answer(climb.instrument(info_span!("ask")).await?)).await;
            Ok(())
        })
    }
}

/// The value that answers `question`.
async fn value(
    router: &Router,
    question: &Question,
    subscriber: Subscriber<'_>,
) -> Result<Answer, AskError> {
    let says_something =
        |content: &Content| content.as_text().is_none_or(|text| !text.trim().is_empty());
    let mut turns = question.request.messages.iter().filter(|message| message.role != Role::System);
    if !turns.any(|message| says_something(&message.content)) {
        let message = "the prompt is empty; say what the model should do";
        return Err(AskError::new(AskErrorKind::BadQuestion, message));
    }
    if question.schema.is_none() && router.local.has_own_schema() {
        let message = "the schema in the repairer's options is not the question's; give it with `Question::with_schema`";
        return Err(AskError::new(AskErrorKind::BadQuestion, message));
    }
    let mut request = question.request.clone();
    if request.temperature.is_none() {
        request.temperature = router.policy.temperature;
        request.optional.push("temperature");
    }
    request.demand_json(question.schema.as_deref());
    let judge = ValueJudge::new(router, question);
    let result = climb(router, &request, &judge, subscriber).await.or_else(|error| {
        match judge.take_fallback() {
            Some(mut answer) => {
                answer.attempts = error.attempts;
                Ok(answer)
            }
            None => Err(error),
        }
    });
    conclude(router, result)
}

/// The first reply to `request` that `judge` accepts.
async fn judged<J: Judge + ?Sized>(
    router: &Router,
    request: &ChatRequest,
    judge: &J,
    subscriber: Subscriber<'_>,
) -> Result<Answer<J::Output>, AskError> {
    conclude(router, climb(router, request, judge, subscriber).await)
}

async fn climb<J: Judge + ?Sized>(
    router: &Router,
    request: &ChatRequest,
    judge: &J,
    subscriber: Subscriber<'_>,
) -> Result<Answer<J::Output>, AskError> {
    if router.models.is_empty() {
        return Err(AskError::new(AskErrorKind::BadQuestion, NO_MODELS));
    }
    let run = Run::judged(router, request);
    let result = Climb::new(&run, request, judge).finish(&subscriber).await;
    let attempts = run.take_attempts();
    match result {
        Ok(accepted) => {
            let mut answer = Answer::new(accepted.read, accepted.rung, accepted.model, attempts);
            answer.reply = Some(accepted.reply.into());
            Ok(answer)
        }
        Err(failures) => Err(ask_error(failures, attempts)),
    }
}

/// Gives an answer the highest rung that any of its calls climbed, and counts the result.
fn conclude<T>(
    router: &Router,
    mut result: Result<Answer<T>, AskError>,
) -> Result<Answer<T>, AskError> {
    match &mut result {
        Ok(answer) => {
            let ended =
                answer.attempts.iter().filter(|attempt| attempt.outcome != Outcome::Cancelled);
            answer.rung = ended.map(|attempt| attempt.rung).fold(answer.rung, Rung::max);
            router.count(|counters| *counters.answers.entry(answer.rung).or_default() += 1);
            info!(rung = %answer.rung, "answered");
        }
        Err(_) => router.count(|counters| counters.failures += 1),
    }
    result
}
