//! Requests to a stage that votes. A value or a forced call can be compared, and nothing else.

use std::sync::Arc;

use ladder::{
    Answer, Asker, Ladder, Question,
    llm_core::{ChatRequest, Schema},
    llm_router::Router,
};

use crate::{failure::Failure, finished::Finished, tools::Offer, value};

/// What the voters are asked for.
pub enum Motion {
    Value(Question),
    /// The question's schema is that of the tool's arguments.
    Call(Question, Offer),
}

impl Motion {
    /// None if the reply to `request` could not be compared.
    pub fn of(
        request: &ChatRequest,
        schema: Option<&Arc<dyn Schema>>,
        offer: Option<&Offer>,
    ) -> Option<Self> {
        let asking = |schema| {
            let mut question = Question::from(request.clone());
            question.schema = Some(schema);
            question
        };
        Some(match offer {
            Some(offer) => Self::Call(asking(offer.forced_schema(request)?), offer.clone()),
            None => Self::Value(asking(schema?.clone())),
        })
    }

    /// The reply that `stage` settles on. `fit` readies each of its routers for this request.
    pub async fn put(
        self,
        stage: &Ladder,
        fit: impl Fn(Router) -> Router + Sync,
    ) -> Result<Finished, Failure> {
        match self {
            Self::Value(question) => {
                let answer = stage.vote_with(&question, |router, question| {
                    let router = fit(router);
                    Box::pin(async move { router.ask(question).await })
                });
                Ok(value::finished(winner_last(answer.await?)))
            }
            Self::Call(question, offer) => {
                let answer = stage.vote_with(&question, |router, question| {
                    let (router, offer) = (fit(router), offer.clone());
                    Box::pin(async move { offer.forced_call(&router, &question.request).await })
                });
                let answer = winner_last(answer.await?);
                let whole = answer.reply.clone().unwrap_or_default();
                Ok(Finished::answered(answer, |reply, _| *reply = *whole))
            }
        }
    }
}

/// A reply's usage and provider are read from the last call that was accepted.
fn winner_last(mut answer: Answer) -> Answer {
    let provider = answer.reply.as_deref().and_then(|reply| reply.provider.clone());
    let model = answer.model.clone();
    answer.attempts.sort_by_key(|attempt| attempt.model == model && attempt.provider == provider);
    answer
}
