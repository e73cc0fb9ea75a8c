//! The third rung: a repair model restates a reply, on the request's own budget.

use std::sync::Mutex;

use llm_core::{
    BoxFuture, Certainty, ChatError, ChatModel, ChatReply, ChatRequest, Ending, Flaw, Json,
    ModelRepairError, Remedy, Repair, RepairKind, Repaired, Rung, Schema, Stopped, json::View,
};
use tracing::info;

use crate::{
    Model,
    budget::Share,
    chat::AnyReply,
    climb::Climb,
    failure::chat_error,
    lock,
    relay::Subscriber,
    run::{AttemptId, Run},
};

pub struct Restated {
    pub value: Json,
    pub certainty: Certainty,
    pub repairs: Vec<Repair>,
    /// The call that gave it, unless the repairer made none.
    pub attempt: Option<AttemptId>,
}

impl<J: ?Sized> Climb<'_, J> {
    pub async fn restate(
        &self,
        reply: &ChatReply,
        schema: Option<&dyn Schema>,
        share: Share,
    ) -> Option<Restated> {
        let Self { run, request: question, .. } = *self;
        let (repairer, models) = run.router.repair.as_ref()?;
        // One call is kept back for asking again, unless there is only one.
        let max_calls = share.max_calls.saturating_sub(1).max(share.max_calls.min(run.calls() + 1));
        let models = RepairModels {
            run,
            question,
            models,
            budget: Share { max_calls, ..share },
            last: Mutex::default(),
        };
        let result = repairer.repair(&models, &reply.content, schema).await;
        let attempt = *lock(&models.last);
        match result {
            Ok(value) => {
                let outline = run.router.local.repair(&reply.content, None, Stopped::ByItself).ok();
                let kinds =
                    [RepairKind::Restated].into_iter().chain(doubt(&value, outline.as_ref()));
                let repairs = kinds.map(|kind| Repair::new(kind, 0..reply.content.len())).collect();
                let Repaired { value, certainty, repairs, .. } =
                    Repaired::new(value, Ending::Complete, repairs);
                Some(Restated { value, certainty, repairs, attempt })
            }
            Err(ModelRepairError::Unavailable(_)) => None,
            Err(error) => {
                info!(%error, "failed repair");
                run.refuse(attempt?, &Flaw::new(error.to_string(), Remedy::AskAgain));
                None
            }
        }
    }
}

/// What makes a restated value a guess. Its words are all in the text, but only the text's own
/// JSON, its `outline`, can vouch for which belongs where.
fn doubt(value: &Json, outline: Option<&Repaired>) -> Option<RepairKind> {
    match outline {
        Some(outline) if has_place(value.view(), outline.value.view()) => {
            outline.guess().map(|_| RepairKind::Ambiguous)
        }
        _ => Some(RepairKind::DrawnFromProse),
    }
}

/// Whether each part of `value` stands where `outline` has one.
fn has_place(value: View, outline: View) -> bool {
    if let Some(members) = value.members() {
        members.into_iter().all(|(key, member)| {
            let place = key.string().and_then(|key| outline.get_any_case(&key));
            member.as_str() == "null" || place.is_some_and(|place| has_place(member, place))
        })
    } else if let Some(items) = value.items() {
        let places = outline.items().filter(|places| places.len() == items.len());
        places.is_some_and(|places| {
            items.into_iter().zip(places).all(|(item, place)| has_place(item, place))
        })
    } else {
        !outline.as_str().starts_with(['{', '['])
    }
}

/// The repair models as one model, whose calls count against the request's budget.
struct RepairModels<'a> {
    run: &'a Run<'a>,
    question: &'a ChatRequest,
    models: &'a [Model],
    budget: Share,
    /// The call that gave the latest reply.
    last: Mutex<Option<AttemptId>>,
}

impl ChatModel for RepairModels<'_> {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async move {
            let Self { run, question, models, budget, .. } = *self;
            let mut request = request.clone();
            request.trace.clone_from(&question.trace);
            if run.router.policy.hard_max_tokens && question.max_tokens.is_some() {
                request.max_tokens = question.max_tokens;
            }
            let rung = Some(Rung::RepairModel);
            let climb = Climb { run, models, request: &request, judge: &AnyReply, budget, rung };
            let accepted = climb.finish(&Subscriber::nobody()).await.map_err(chat_error)?;
            *lock(&self.last) = Some(accepted.attempt);
            Ok(accepted.reply)
        })
    }
}
