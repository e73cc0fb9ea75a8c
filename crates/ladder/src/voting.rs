//! A stage's vote, with one budget for its voters and its deciders.

use std::sync::{Mutex, PoisonError};

use llm_core::{
    Answer, AskError, AskErrorKind, Asker, BoxFuture, Candidate, Question, text::excerpt,
};
use llm_router::{Policy, Router};
use llm_vote::Vote;
use tokio::time::Instant;

use crate::Ladder;

impl Ladder {
    /// Holds the stage's vote on `question`. `ask` gets one answer from a voter's router, or the deciders'.
    ///
    /// [`Asker::ask`] does this for values. Call it yourself to vote on replies of another kind.
    ///
    /// # Errors
    /// If the voters do not agree, and no other model answers.
    pub async fn vote_with<F>(&self, question: &Question, ask: F) -> Result<Answer, AskError>
    where
        F: for<'a> Fn(Router, &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> + Sync,
    {
        let policy = self.router().policy();
        let decider = Some(self.router()).filter(|router| !router.models().is_empty());
        let seats = self.voters.len() + usize::from(decider.is_some());
        let budget = Budget {
            policy,
            began: Instant::now(),
            left: Mutex::new(Left { calls: policy.max_calls, seats }),
        };
        let seat = |router| Seat { router, budget: &budget, ask: &ask };
        let voters: Vec<_> =
            self.voters.iter().map(|(name, router)| (name, seat(router))).collect();
        let decider = decider.map(seat);
        let mut vote = Vote::new(self.plan().rule());
        for (name, voter) in &voters {
            vote = vote.with_voter(*name, voter);
        }
        if let Some(decider) = &decider {
            vote = vote.with_decider(decider);
        }
        let answer = vote.ask(question).await?;
        self.warn_of_failures(&answer);
        Ok(answer)
    }

    /// A voter that always fails leaves the answers right, and every one at the decider's price.
    fn warn_of_failures(&self, answer: &Answer) {
        for Candidate { model, error, .. } in answer.vote.iter().flat_map(|poll| &poll.candidates) {
            let Some(error) = error else { continue };
            let mut warned = self.silent_voters.lock().unwrap_or_else(PoisonError::into_inner);
            if warned.insert(model.clone()) {
                tracing::warn!("{} cast no vote: {}", excerpt(model, 100), excerpt(error, 300));
            }
        }
    }
}

struct Budget<'a> {
    policy: &'a Policy,
    began: Instant,
    left: Mutex<Left>,
}

struct Left {
    calls: usize,
    /// How many may yet be asked.
    seats: usize,
}

impl Budget<'_> {
    /// The policy of the next to be asked: an equal share of the calls, and time that leaves some for the rest.
    fn take_share(&self) -> Policy {
        let mut left = self.left.lock().unwrap_or_else(PoisonError::into_inner);
        let mut share = self.policy.clone();
        share.max_calls = left.calls.div_ceil(left.seats.max(1));
        share.deadline = self.policy.deadline.saturating_sub(self.began.elapsed());
        left.calls -= share.max_calls;
        left.seats = left.seats.saturating_sub(1);
        if left.seats > 0 {
            share.deadline -= (share.deadline / 2).min(self.policy.timeout);
        }
        share
    }

    fn give_back(&self, calls: usize) {
        self.left.lock().unwrap_or_else(PoisonError::into_inner).calls += calls;
    }
}

/// A voter or the deciders, within a share of the budget.
struct Seat<'a, F> {
    router: &'a Router,
    budget: &'a Budget<'a>,
    ask: &'a F,
}

impl<F> Asker for Seat<'_, F>
where
    F: for<'a> Fn(Router, &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> + Sync,
{
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> {
        Box::pin(async move {
            let share = self.budget.take_share();
            let allowed = share.max_calls;
            if allowed == 0 {
                let message = "the question's budget of calls ran out; raise it";
                return Err(AskError::new(AskErrorKind::Unavailable, message));
            }
            let result = (self.ask)(self.router.clone().with_policy(share), question).await;
            let attempts =
                result.as_ref().map_or_else(|error| &error.attempts, |answer| &answer.attempts);
            self.budget.give_back(allowed.saturating_sub(attempts.len()));
            result
        })
    }
}
