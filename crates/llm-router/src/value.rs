//! The judge of a structured answer: parsed or repaired, whole, valid, and past its checks.

use std::sync::{Arc, Mutex};

use llm_core::{
    Answer, BoxFuture, Certainty, ChatReply, Check, Complaint, Ending, Fallback, Flaw, Json, Judge,
    Question, Remedy, Repair, RepairError, RepairKind, Repaired, Rung, Schema, Stopped,
    reasoning::after_reasoning,
};

use crate::{Router, lock};

/// The marks after which a sentence must go on.
const OPEN_MARKS: &str = ",;:-–—/&([{，、；：（「『،؛";

pub struct ValueJudge<'a> {
    router: &'a Router,
    schema: Option<&'a Arc<dyn Schema>>,
    checks: &'a [Arc<dyn Check>],
    /// The best of the refused values, cut down to what passes, and its worth.
    fallback: Mutex<Option<(Answer, usize)>>,
}

impl Judge for ValueJudge<'_> {
    type Output = Json;

    fn judge<'a>(&'a self, reply: &'a ChatReply) -> BoxFuture<'a, Result<Repaired, Flaw>> {
        Box::pin(async move {
            let read = self.read(reply)?;
            if let Err(complaint) = self.check(&read.value).await {
                // What no model said as it stands, but a repair model restated, is too doubtful to cut down.
                if let Some((fallback, model)) = complaint.fallback.zip(reply.model.clone()) {
                    self.offer(fallback, read, model).await;
                }
                let remedy = if complaint.is_fatal {
                    Remedy::GiveUp
                } else if complaint.is_final {
                    Remedy::NextModel
                } else {
                    Remedy::AskAgain
                };
                return Err(Flaw::new(complaint.message, remedy));
            }
            Ok(read)
        })
    }
}

impl<'a> ValueJudge<'a> {
    pub fn new(router: &'a Router, question: &'a Question) -> Self {
        Self {
            router,
            schema: question.schema.as_ref(),
            checks: &question.checks,
            fallback: Mutex::default(),
        }
    }

    pub fn take_fallback(&self) -> Option<Answer> {
        lock(&self.fallback).take().map(|(answer, _)| answer)
    }

    async fn check(&self, value: &Json) -> Result<(), Complaint> {
        for check in self.checks {
            check.check(value).await?;
        }
        Ok(())
    }

    async fn offer(&self, fallback: Fallback, mut read: Repaired, model: String) {
        // Of equals, a later model's is taken, since a stage ends strong.
        let is_better = lock(&self.fallback).as_ref().is_none_or(|(best, worth)| {
            fallback.worth > *worth || (fallback.worth == *worth && best.model != model)
        });
        let is_valid = || self.schema.is_none_or(|schema| schema.validate(&fallback.value).is_ok());
        if is_better && is_valid() && self.check(&fallback.value).await.is_ok() {
            read.value = fallback.value;
            read.certainty = Certainty::Guess;
            let mut answer = Answer::new(read, Rung::StrictParse, model, Vec::new());
            answer.dropped = fallback.dropped;
            *lock(&self.fallback) = Some((answer, fallback.worth));
        }
    }

    fn read(&self, reply: &ChatReply) -> Result<Repaired, Flaw> {
        let policy = &self.router.policy;
        if let Some(read) = self.read_prose(reply) {
            return read;
        }
        let read = if policy.local_repair { self.repair(reply) } else { self.parse(reply) };
        let problem = match read {
            Ok(read) if !read.is_whole(reply.finish.as_ref()) => return Err(Flaw::cut(reply)),
            Ok(read) => match read.guess() {
                Some(guess) if !policy.accept_guess => {
                    format!("reading it takes a guess ({guess})")
                }
                _ => return Ok(read),
            },
            Err(problem) => problem,
        };
        Err(self.diagnose(reply, problem))
    }

    /// The verdict on a whole reply in plain words, for a schema that takes one.
    fn read_prose(&self, reply: &ChatReply) -> Option<Result<Repaired, Flaw>> {
        if reply.is_cut() || stops_in_a_sentence(reply) || !self.router.policy.local_repair {
            return None;
        }
        let schema = self.schema?;
        let value = schema.read_prose(after_reasoning(&reply.content))?;
        if let Err(violations) = schema.validate(&value).and_then(|()| schema.reject_echo(&value)) {
            return Some(Err(Flaw::new(violations.to_string(), Remedy::AskAgain)));
        }
        let repair = Repair::new(RepairKind::UnquotedString, 0..reply.content.len());
        Some(Ok(Repaired::new(value, Ending::Complete, vec![repair])))
    }

    fn repair(&self, reply: &ChatReply) -> Result<Repaired, String> {
        let schema = self.schema.map(|schema| &**schema);
        let read = self.router.local.repair(&reply.content, schema, reply.finish.as_ref().into());
        read.map_err(|error| match error {
            RepairError::NoAnswer => "it holds no JSON".to_owned(),
            error => error.to_string(),
        })
    }

    /// Takes only valid JSON. The repairer still reads it, since that too may not say what was meant.
    fn parse(&self, reply: &ChatReply) -> Result<Repaired, String> {
        let text = reply.content.as_str();
        Json::new(text).map_err(|error| format!("it is not valid JSON ({error})"))?;
        let read = self.router.local.repair(text, None, reply.finish.as_ref().into());
        let read = read.map_err(|error| error.to_string())?;
        if let Some(schema) = self.schema {
            let checked =
                schema.validate(&read.value).and_then(|()| schema.reject_echo(&read.value));
            checked.map_err(|violations| RepairError::Mismatch(violations).to_string())?;
        }
        Ok(read)
    }

    /// Finds the remedy for a reply that gave no value.
    fn diagnose(&self, reply: &ChatReply, problem: String) -> Flaw {
        let text = reply.content.as_str();
        let stopped = Stopped::from(reply.finish.as_ref());
        if reply.is_cut() {
            return Flaw::cut(reply);
        } else if after_reasoning(text).is_empty() {
            return Flaw::new("it is empty", Remedy::AskAgain);
        }
        let may_restate = match self.router.local.repair(text, None, stopped) {
            Ok(outline) if !outline.is_whole(reply.finish.as_ref()) => return Flaw::cut(reply),
            Ok(outline) => self.restating_may_mend(reply, &outline),
            Err(_) if stops_in_a_sentence(reply) => return Flaw::cut(reply),
            Err(_) => true,
        };
        let remedy =
            if may_restate { Remedy::Restate(self.schema.cloned()) } else { Remedy::AskAgain };
        Flaw::new(problem, remedy)
    }

    /// A repair model may change the form of what a reply says, and never a value.
    fn restating_may_mend(&self, reply: &ChatReply, outline: &Repaired) -> bool {
        let Some(schema) = self.schema else { return true };
        let Err(violations) = schema.fit(&outline.value) else {
            return self.repair(reply).is_ok();
        };
        outline.guess().is_some() || violations.0.iter().all(|violation| violation.is_of_form)
    }
}

/// Whether prose may have been cut: it has no closing mark, and the server does not say that it ended.
fn stops_in_a_sentence(reply: &ChatReply) -> bool {
    Stopped::from(reply.finish.as_ref()) != Stopped::ByItself
        && reply
            .content
            .trim_end()
            .ends_with(|c: char| c.is_alphanumeric() || OPEN_MARKS.contains(c))
}
