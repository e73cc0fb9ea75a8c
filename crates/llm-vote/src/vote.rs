//! Holding a vote.

use futures_util::future::join_all;
use llm_core::{
    Answer, AskError, AskErrorKind, Asker, Attempt, BoxFuture, Candidate, Json, Poll, PollOutcome,
    Question, Rung, Subschemas, text::excerpt,
};

use crate::{
    PlanError, Rule, Way, compare,
    count::{Standing, standing},
};

/// Voters who are asked in order until their vote is won or lost, and a decider for when it is lost.
///
/// The answer is one asker's whole value, with the calls of all. Its `vote` says what each voter said.
#[must_use]
pub struct Vote<'a> {
    rule: Rule,
    names: Vec<String>,
    voters: Vec<&'a dyn Asker>,
    decider: Option<&'a dyn Asker>,
}

impl<'a> Vote<'a> {
    /// A vote under `rule`, with no voters yet.
    pub fn new(rule: Rule) -> Self {
        Self { rule, names: Vec::new(), voters: Vec::new(), decider: None }
    }

    /// Adds the next voter. Put the cheapest first.
    pub fn with_voter(mut self, name: impl Into<String>, voter: &'a dyn Asker) -> Self {
        self.names.push(name.into());
        self.voters.push(voter);
        self
    }

    /// Sets who answers when the voters do not agree. Without one, that is an error.
    pub fn with_decider(self, decider: &'a dyn Asker) -> Self {
        Self { decider: Some(decider), ..self }
    }

    async fn hold(&self, question: &Question) -> Result<Answer, AskError> {
        let refuse = |error: PlanError| AskError::new(AskErrorKind::BadQuestion, error.to_string());
        self.rule.check(&self.names, &[]).map_err(refuse)?;
        let root = question.schema.as_ref().map(|schema| Subschemas::root(schema.source().view()));
        let is_declared =
            |pointer: &String| root.as_ref().is_some_and(|root| root.declares(pointer));
        let are_declared = self.rule.compare.iter().all(is_declared);
        let mut ballots = Ballots { are_declared, ..Ballots::default() };
        match (self.rule.check_fields(question.schema.as_deref()), self.decider) {
            (Ok(()), _) => {}
            (Err(_), Some(decider)) => return self.decide(decider, question, ballots).await,
            (Err(error), None) => return Err(refuse(error)),
        }
        loop {
            match standing(&ballots.keys, self.voters.len(), self.rule.agree) {
                Standing::Needs(count) => {
                    let next = self.voters.iter().skip(ballots.keys.len()).take(count);
                    for result in join_all(next.map(|voter| voter.ask(question))).await {
                        ballots.cast(result, &self.rule.compare)?;
                    }
                }
                Standing::Won(winner) => {
                    let Ok(mut answer) = ballots.results[winner].clone() else { break };
                    answer.vote =
                        Some(self.poll(&ballots, PollOutcome::Agreed, Some(&answer.value)));
                    answer.confidence =
                        self.rule.confidence_in(Way::AgreedAfter(ballots.keys.len()));
                    answer.attempts = ballots.attempts;
                    return Ok(answer);
                }
                Standing::Lost => break,
            }
        }
        match self.decider {
            Some(decider) => self.decide(decider, question, ballots).await,
            None => Err(self.no_agreement(ballots)),
        }
    }

    async fn decide(
        &self,
        decider: &dyn Asker,
        question: &Question,
        ballots: Ballots,
    ) -> Result<Answer, AskError> {
        match decider.ask(question).await {
            Ok(mut answer) => {
                answer.vote = Some(self.poll(&ballots, PollOutcome::Decided, Some(&answer.value)));
                if !ballots.keys.is_empty() {
                    answer.rung = Rung::NextModel;
                    answer.confidence = self.rule.confidence_in(Way::Decided);
                }
                answer.attempts.splice(..0, ballots.attempts);
                Ok(answer)
            }
            Err(mut error) => {
                error.vote = Some(self.poll(&ballots, PollOutcome::NoAgreement, None).into());
                error.attempts.splice(..0, ballots.attempts);
                Err(error)
            }
        }
    }

    fn poll(&self, ballots: &Ballots, outcome: PollOutcome, answer: Option<&Json>) -> Poll {
        let chosen = answer.and_then(|answer| ballots.key(answer, &self.rule.compare));
        let said = self.names.iter().zip(&ballots.results).zip(&ballots.keys);
        let candidates = said.map(|((name, result), key)| Candidate {
            model: name.clone(),
            value: result.as_ref().ok().map(|answer| answer.value.clone()),
            error: result.as_ref().err().map(|error| error.message.clone()),
            agrees: key.is_some() && *key == chosen,
        });
        Poll { outcome, candidates: candidates.collect() }
    }

    fn no_agreement(&self, ballots: Ballots) -> AskError {
        let mut message =
            "the voters do not agree; settle it yourself, or name a model to decide".to_owned();
        for (name, result) in self.names.iter().zip(&ballots.results) {
            let said = match result {
                Ok(answer) => self.compared(&answer.value),
                Err(error) => error.message.clone(),
            };
            message += &format!("\n  {}: {}", excerpt(name, 100), excerpt(&said, 300));
        }
        // If nobody voted, there is no disagreement to settle, but a failure to mend.
        let mut errors = ballots.results.iter().filter_map(|result| result.as_ref().err());
        let mut error = match errors.next_back() {
            Some(error) if ballots.results.iter().all(Result::is_err) => error.clone(),
            _ => AskError::new(AskErrorKind::NoAgreement, message),
        };
        error.vote = Some(self.poll(&ballots, PollOutcome::NoAgreement, None).into());
        error.attempts = ballots.attempts;
        error
    }

    /// The parts of `value` that count, for a person to read.
    fn compared(&self, value: &Json) -> String {
        let parts = self.rule.compare.iter().filter_map(|pointer| value.view().at(pointer));
        let parts: Vec<_> = parts.map(|part| part.as_str()).collect();
        if parts.is_empty() { value.to_string() } else { parts.join(", ") }
    }
}

impl Asker for Vote<'_> {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> {
        Box::pin(self.hold(question))
    }

    fn identity(&self) -> String {
        let voters: Vec<_> =
            self.names.iter().zip(self.voters.iter().map(|voter| voter.identity())).collect();
        let plan = (voters, self.rule.agree, &self.rule.compare, self.decider.map(Asker::identity));
        Json::encode(&plan).unwrap_or_default().to_string()
    }
}

/// What the voters have said so far.
#[derive(Default)]
struct Ballots {
    /// Whether the schema names the fields that are compared.
    are_declared: bool,
    results: Vec<Result<Answer, AskError>>,
    keys: Vec<Option<String>>,
    attempts: Vec<Attempt>,
}

impl Ballots {
    /// The normal form of `value`. Voters often say the very same, and the answer is mostly a voter's.
    fn key(&self, value: &Json, pointers: &[String]) -> Option<String> {
        let is_same =
            |result: &Result<Answer, _>| result.as_ref().is_ok_and(|said| said.value == *value);
        match self.results.iter().position(is_same) {
            Some(voter) => self.keys[voter].clone(),
            None => compare::key(value.view(), pointers, self.are_declared),
        }
    }

    /// Takes in one voter's result. A question that is at fault is so for every voter.
    fn cast(
        &mut self,
        mut result: Result<Answer, AskError>,
        pointers: &[String],
    ) -> Result<(), AskError> {
        match &mut result {
            Err(error) if error.kind == AskErrorKind::BadQuestion => return Err(error.clone()),
            Err(error) => {
                self.keys.push(None);
                self.attempts.append(&mut error.attempts);
            }
            Ok(answer) => {
                self.keys.push(self.key(&answer.value, pointers));
                self.attempts.append(&mut answer.attempts);
            }
        }
        self.results.push(result);
        Ok(())
    }
}
