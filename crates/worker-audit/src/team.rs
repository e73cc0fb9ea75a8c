//! The loop.

use std::fmt;

use child_process::Command;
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

/// A worker, and the checks and the auditor that judge its work.
pub struct Team {
    worker: Box<dyn Agent>,
    checks: Vec<Command>,
    auditor: Option<Box<dyn Agent>>,
    detector: Box<dyn CompletionDetector>,
    prompts: Prompts,
    max_rounds: usize,
    max_cost: Option<Cost>,
    has_progress: bool,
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

    /// The same with no auditor, so that checks alone decide. It needs at least [one](Self::with_check).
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
            has_progress: false,
        }
    }

    /// Adds a program, such as a test suite, that must exit with 0 before the auditor is asked.
    /// It gets the worker's message on stdin. If it fails, the worker gets the end of its output.
    #[must_use]
    pub fn with_check(mut self, check: Command) -> Self {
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

    /// Gives no agent another turn once the known costs add up to this.
    #[must_use]
    pub fn with_max_cost(self, max_cost: Cost) -> Self {
        Self { max_cost: Some(max_cost), ..self }
    }

    /// Adds an [`Event::Said`] for each line of a program's messages, as it comes.
    #[must_use]
    pub fn with_progress(self) -> Self {
        Self { has_progress: true, ..self }
    }

    /// Works on `task` while the stream is polled. Dropping the stream stops whoever is running.
    pub fn run<'a>(&'a self, task: &'a str) -> BoxStream<'a, Result<Event, Error>> {
        self.resume(task, &Log::default())
    }

    /// The same, from where the run in `log` stood. Its rounds and cost count against the limits.
    pub fn resume<'a>(&'a self, task: &'a str, log: &Log) -> BoxStream<'a, Result<Event, Error>> {
        let task = task.trim_end();
        let fault = if task.trim().is_empty() {
            Some("the task is empty; say what the worker should do")
        } else if log.task().is_some_and(|logged| logged != task) {
            Some("the log is of another task; leave the task out to resume that one")
        } else if self.auditor.is_none() && self.checks.is_empty() {
            Some("nothing would judge the work; add a check or an auditor")
        } else {
            None
        };
        let state = log.replay(&*self.detector);
        event_stream(move |events| async move {
            self.prompts.check()?;
            if let Some(fault) = fault {
                return Err(Error::Config(fault.into()));
            }
            let mut run = Run { team: self, task, events: &events, state };
            let stop = run.until_stop().await?;
            events.emit(Event::Ended(run.state.into_summary(stop))).await;
            Ok(())
        })
    }
}

impl fmt::Debug for Team {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Team").field("max_rounds", &self.max_rounds).finish_non_exhaustive()
    }
}

/// A team at work on one task. Each turn gives the reason to stop, if there is one.
struct Run<'a> {
    team: &'a Team,
    task: &'a str,
    events: &'a Emitter<Event>,
    state: State,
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
        if self.is_spent() {
            return Ok(Some(Stop::MaxCost));
        }
        let prompt = self.team.prompts.for_worker(self.task, &self.state.feedback());
        let output = self.ask(Role::Worker, &*self.team.worker, &prompt).await?;
        let work = self.state.worked(&*self.team.detector, self.task, output);
        self.state.spend(work.cost);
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
        if self.is_spent() {
            return Ok(Some(Stop::MaxCost));
        }
        let prompt = self.team.prompts.for_auditor(self.task, &self.state.message, claim);
        let output = self.ask(Role::Auditor, &**auditor, &prompt).await?;
        let audit = self.state.audited(&*self.team.detector, output);
        self.state.spend(audit.cost);
        let stop = match audit.verdict.obstacle {
            Some(Obstacle::Impossible) => Some(Stop::Impossible),
            Some(Obstacle::UsageLimit) => Some(Stop::UsageLimit),
            _ => None,
        };
        self.events.emit(Event::Audited(audit)).await;
        Ok(stop)
    }

    async fn passes_checks(&mut self) -> Result<bool, Error> {
        for check in &self.team.checks {
            if !self.passes(check).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn passes(&mut self, check: &Command) -> Result<bool, Error> {
        let message = &self.state.message;
        let running = |lines| async move { program::run(check, message, Some(&lines)).await };
        let finished = self.relay(Role::Check).run(running).await?;
        let words = std::iter::once(&check.program).chain(&check.arguments);
        let result = CheckResult {
            round: self.state.round,
            command: words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "),
            text: printable(&finished.last_words(CHECK_OUTPUT)).into(),
            fault: finished.fault.map(|fault| fault.to_string()),
        };
        if let Some(fault) = &result.fault {
            self.state.failed_check(&result.command, fault, &result.text);
        }
        let is_passed = result.fault.is_none();
        self.events.emit(Event::Checked(result)).await;
        Ok(is_passed)
    }

    async fn ask(&self, role: Role, agent: &dyn Agent, prompt: &str) -> Result<Output, Error> {
        self.relay(role)
            .run(|lines| async move { agent.run_with_progress(prompt, &lines).await })
            .await
    }

    fn relay(&self, role: Role) -> Relay<'_> {
        Relay::new(role, &*self.team.detector, Some(self.events).filter(|_| self.team.has_progress))
    }

    fn is_spent(&self) -> bool {
        self.team.max_cost.is_some_and(|limit| self.state.cost.unwrap_or_default() >= limit)
    }
}
