//! The loop.

use std::borrow::Cow;

use child_process::{Fault, Program, Secrets};
use llm_core::{
    BoxStream, Completion, CompletionDetector, Cost, Emitter, Obstacle, event_stream,
    text::printable,
};

use crate::{
    Agent, CheckResult, Error, Event, Log, Output, Prompts, Role, Stop, program,
    progress::Relay,
    state::{Next, State},
};

/// How many characters of the end of a check's output the worker hears.
const CHECK_OUTPUT: usize = 4000;
/// How often an auditor that breaks off is asked about the same work.
const AUDIT_TRIES: usize = 2;

/// A worker, and the checks and the auditor that judge its work.
#[derive(derive_more::Debug)]
#[debug("Team")]
pub struct Team {
    worker: Box<dyn Agent>,
    checks: Vec<Program>,
    auditor: Option<Box<dyn Agent>>,
    detector: Box<dyn CompletionDetector>,
    prompts: Prompts,
    max_rounds: usize,
    max_cost: Option<Cost>,
}

impl Team {
    /// A team with the default prompts, and five rounds at most.
    pub fn new(
        worker: impl Agent + 'static,
        auditor: impl Agent + 'static,
        detector: impl CompletionDetector + 'static,
    ) -> Self {
        Self { auditor: Some(Box::new(auditor)), ..Self::without_auditor(worker, detector) }
    }

    /// A team with no auditor, so that checks alone decide. It needs at least [one](Self::with_check).
    pub fn without_auditor(
        worker: impl Agent + 'static,
        detector: impl CompletionDetector + 'static,
    ) -> Self {
        Self {
            worker: Box::new(worker),
            checks: Vec::new(),
            auditor: None,
            detector: Box::new(detector),
            prompts: Prompts::default(),
            max_rounds: 5,
            max_cost: None,
        }
    }

    /// Adds a program, such as a test suite, that must exit with 0 before the auditor is asked.
    /// It gets the worker's message on stdin. If it fails, the worker gets the end of its output.
    #[must_use]
    pub fn with_check(mut self, check: Program) -> Self {
        self.checks.push(check);
        self
    }

    /// Replaces the prompts.
    #[must_use]
    pub fn with_prompts(self, prompts: Prompts) -> Self {
        Self { prompts, ..self }
    }

    /// Sets the most rounds.
    #[must_use]
    pub fn with_max_rounds(self, max_rounds: usize) -> Self {
        Self { max_rounds, ..self }
    }

    /// Gives no agent another turn once the known costs add up to this, or once a turn has
    /// not reported its cost.
    #[must_use]
    pub fn with_max_cost(self, max_cost: Cost) -> Self {
        Self { max_cost: Some(max_cost), ..self }
    }

    /// Works on `task` while the stream is polled. Dropping the stream stops whoever is running.
    pub fn run<'a>(&'a self, task: &'a str) -> BoxStream<'a, Result<Event, Error>> {
        self.resume(task, &Log::default())
    }

    /// Works on `task` from where the run in `log` stood. Its rounds and cost count against the limits.
    pub fn resume<'a>(&'a self, task: &'a str, log: &Log) -> BoxStream<'a, Result<Event, Error>> {
        let task = task.trim_end();
        let fault = if task.trim().is_empty() {
            Some(Error::EmptyTask)
        } else if log.task().is_some_and(|logged| logged != task) {
            Some(Error::OtherTask)
        } else if self.auditor.is_none() && self.checks.is_empty() {
            Some(Error::NoJudge)
        } else {
            None
        };
        let state = log.replay(&*self.detector);
        event_stream(move |events| async move {
            self.prompts.check()?;
            if let Some(fault) = fault {
                return Err(fault);
            }
            let mut run = Run { team: self, task, events: &events, state, has_unknown_cost: false };
            let stop = run.until_stop().await?;
            events.emit(Event::Ended(run.state.into_summary(stop))).await;
            Ok(())
        })
    }
}

/// A team at work on one task. Each turn gives the reason to stop, if there is one.
struct Run<'a> {
    team: &'a Team,
    task: &'a str,
    events: &'a Emitter<Event>,
    state: State,
    /// Whether a turn of this run has not reported its cost.
    has_unknown_cost: bool,
}

impl Run<'_> {
    async fn until_stop(&mut self) -> Result<Stop, Error> {
        if matches!(self.state.next, Next::Done) {
            // The files, or the checks, may have changed since the log was written.
            self.passes_checks().await?;
        }
        loop {
            let stop = match self.state.next.clone() {
                Next::Work => self.work().await?,
                Next::Review(claim) => self.review(&claim).await?,
                Next::Done => Some(Stop::Done),
            };
            if let Some(stop) = stop {
                return Ok(stop);
            }
        }
    }

    async fn work(&mut self) -> Result<Option<Stop>, Error> {
        if self.state.round - self.state.lost_rounds >= self.team.max_rounds {
            return Ok(Some(Stop::MaxRounds));
        }
        if let Some(stop) = self.stop_for_cost() {
            return Ok(Some(stop));
        }
        let prompt = self.team.prompts.for_worker(self.task, &self.state.feedback());
        let output = self.ask(Role::Worker, &*self.team.worker, &prompt).await?;
        let work = self.state.worked(&*self.team.detector, self.task, output);
        self.spend(work.cost);
        // That a task is impossible is not for the worker to decide.
        let stop = (work.claim.obstacle == Some(Obstacle::UsageLimit)).then_some(Stop::UsageLimit);
        self.events.emit(Event::Worked(work)).await;
        Ok(stop)
    }

    async fn review(&mut self, claim: &Completion) -> Result<Option<Stop>, Error> {
        if !self.passes_checks().await? {
            return Ok(None);
        }
        let Some(auditor) = &self.team.auditor else { return Ok(Some(Stop::Done)) };
        let prompt = self.team.prompts.for_auditor(self.task, &self.state.message, claim);
        for _ in 0..AUDIT_TRIES {
            if let Some(stop) = self.stop_for_cost() {
                return Ok(Some(stop));
            }
            let output = self.ask(Role::Auditor, &**auditor, &prompt).await?;
            let audit = self.state.audited(&*self.team.detector, output);
            self.spend(audit.cost);
            let obstacle = audit.verdict.obstacle;
            self.events.emit(Event::Audited(audit)).await;
            match (obstacle, &self.state.next) {
                (Some(Obstacle::Impossible), _) => return Ok(Some(Stop::Impossible)),
                (Some(Obstacle::UsageLimit), _) => return Ok(Some(Stop::UsageLimit)),
                (_, Next::Review(_)) => {}
                _ => return Ok(None),
            }
        }
        Ok(Some(Stop::NoVerdict))
    }

    async fn passes_checks(&mut self) -> Result<bool, Error> {
        for check in &self.team.checks {
            if !self.passes(check).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn passes(&mut self, check: &Program) -> Result<bool, Error> {
        let message = &self.state.message;
        let running = |lines| async move { program::run(check, message, &lines).await };
        let finished = self.relay(Role::Check, &check.secrets()).run(running).await?;
        let words =
            std::iter::once(check.name()).chain(check.arguments().iter().map(AsRef::as_ref));
        let result = CheckResult {
            round: self.state.round,
            command: words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "),
            text: printable(&finished.last_words(CHECK_OUTPUT)).into(),
            fault: match finished.fault {
                None | Some(Fault::NotText) => None,
                Some(fault) => Some(fault.to_string()),
            },
        };
        if let Some(fault) = &result.fault {
            self.state.failed_check(&result.command, fault, &result.text);
        }
        let is_passed = result.fault.is_none();
        self.events.emit(Event::Checked(result)).await;
        Ok(is_passed)
    }

    async fn ask(&self, role: Role, agent: &dyn Agent, prompt: &str) -> Result<Output, Error> {
        let secrets = agent.secrets();
        let running = |lines| async move { agent.run(prompt, &lines).await };
        let mut output = self.relay(role, &secrets).run(running).await?;
        // An envelope may hold a key in pieces, which only its message joins.
        if let Some(run) = self.team.detector.detect(&output.text).run
            && let Cow::Owned(message) = secrets.redact(&run.message)
        {
            output.text = message;
            output.fault = run.fault.or(output.fault);
        }
        Ok(output)
    }

    fn relay<'a>(&'a self, role: Role, secrets: &'a Secrets) -> Relay<'a> {
        Relay::new(role, &*self.team.detector, secrets, self.events)
    }

    fn spend(&mut self, cost: Option<Cost>) {
        self.state.spend(cost);
        self.has_unknown_cost |= cost.is_none();
    }

    fn stop_for_cost(&self) -> Option<Stop> {
        if self.state.cost.unwrap_or_default() >= self.team.max_cost? {
            Some(Stop::MaxCost)
        } else {
            self.has_unknown_cost.then_some(Stop::UnknownCost)
        }
    }
}
