//! Where a run stands. Turns that are taken and turns that are read from a log move it alike.

use llm_core::{Basis, Completion, CompletionDetector, Cost, Obstacle, Status, Usage};

use crate::{Audit, Output, Stop, Summary, Work, prompts, verdict};

/// What is due.
#[derive(Clone, Debug, Default)]
pub enum Next {
    #[default]
    Work,
    /// The checks and the auditor, on work with this claim.
    Review(Box<Completion>),
    Done,
}

#[derive(Debug, Default)]
pub struct State {
    pub next: Next,
    /// The worker's last round.
    pub round: usize,
    /// The rounds in which a usage limit kept the worker from working, which count against no limit.
    pub lost_rounds: usize,
    pub cost: Option<Cost>,
    /// The worker's last message.
    pub message: String,
    /// The auditor's last advice.
    advice: Option<String>,
    /// Why the last work did not reach the auditor.
    guidance: Option<String>,
}

/// Reads `output`, and gives it the fault that its envelope tells of.
fn read(detector: &dyn CompletionDetector, output: &mut Output) -> Completion {
    let mut found = detector.detect(&output.text);
    let run_fault = found
        .run
        .as_ref()
        .filter(|run| run.is_ended || output.fault.is_none())
        .and_then(|run| run.fault.clone());
    // Some programs tell of their limit only on stderr, whose end is in the fault.
    let on_stderr = output
        .fault
        .as_deref()
        .and_then(|fault| detector.detect(&fault.replace('"', " ")).obstacle);
    let on_stderr = on_stderr.filter(|obstacle| *obstacle == Obstacle::UsageLimit);
    found.obstacle = on_stderr.or(found.obstacle);
    output.fault = run_fault.filter(|_| on_stderr.is_none()).or(output.fault.take());
    found
}

/// What a turn cost, by its envelope or by its calls to models.
fn cost_of(found: &Completion, output: &Output) -> Option<Cost> {
    let of_calls = || Cost::from_dollars(output.attempts.iter().sum::<Usage>().cost?);
    found.run.as_ref().and_then(|run| run.cost).or_else(of_calls)
}

impl State {
    pub fn spend(&mut self, cost: Option<Cost>) {
        if let Some(cost) = cost {
            self.cost = Some(self.cost.unwrap_or_default() + cost);
        }
    }

    /// Takes in the worker's turn.
    pub fn worked(
        &mut self,
        detector: &dyn CompletionDetector,
        task: &str,
        mut output: Output,
    ) -> Work {
        let mut claim = read(detector, &mut output);
        let is_limited = claim.obstacle == Some(Obstacle::UsageLimit);
        let is_stated_undone = claim.basis == Basis::Stated
            && matches!(claim.status, Status::Failed | Status::Incomplete);
        let is_audited = output.fault.is_none() && !is_stated_undone && !is_limited;
        if output.fault.is_some() && claim.status == Status::Done {
            // What a run that was stopped has claimed does not count.
            claim.status = Status::Unknown;
        }
        self.round += 1;
        self.next = if is_audited { Next::Review(Box::new(claim.clone())) } else { Next::Work };
        if is_limited {
            self.lost_rounds += 1;
        } else {
            self.message = claim.message(&output.text).into();
            self.guidance = (!is_audited).then(|| prompts::guidance(&output, claim.status));
        }
        let cost = cost_of(&claim, &output);
        Work { round: self.round, claim, is_audited, output, cost, task: task.into() }
    }

    /// Takes in a check that did not pass.
    pub fn failed_check(&mut self, command: &str, fault: &str, output: &str) {
        self.guidance = Some(prompts::failed_check(command, fault, output));
        self.next = Next::Work;
    }

    /// Takes in the auditor's turn.
    pub fn audited(&mut self, detector: &dyn CompletionDetector, mut output: Output) -> Audit {
        let mut verdict = read(detector, &mut output);
        let doubt = verdict::doubt(detector, &verdict, &output, &self.message);
        if doubt.is_some() {
            verdict.status = Status::Unknown;
            verdict.obstacle =
                verdict.obstacle.filter(|obstacle| *obstacle == Obstacle::UsageLimit);
        }
        let advice = verdict::advice(&verdict, &output);
        // A program may exit with an error to refuse the work, but then it says so.
        let is_refusal = verdict.basis == Basis::Stated
            && verdict.run.is_none()
            && matches!(verdict.status, Status::Failed | Status::Incomplete);
        let has_crashed = output.fault.is_some() && !is_refusal;
        // After a crash or a usage limit, the review is still due.
        if !has_crashed && verdict.obstacle != Some(Obstacle::UsageLimit) {
            self.advice.clone_from(&advice);
            self.next = if verdict.status == Status::Done { Next::Done } else { Next::Work };
        }
        let cost = cost_of(&verdict, &output);
        Audit { round: self.round, verdict, doubt: doubt.map(Into::into), advice, output, cost }
    }

    /// What the worker is told of its last attempt.
    pub fn feedback(&self) -> String {
        if self.round == self.lost_rounds {
            return String::new();
        }
        prompts::feedback(&self.message, self.advice.as_deref(), self.guidance.as_deref())
    }

    pub fn into_summary(self, stop: Stop) -> Summary {
        Summary { rounds: self.round, text: self.message, stop, cost: self.cost }
    }
}
