//! The loop.

use std::fmt;

use llm_core::{BoxStream, CompletionDetector, Emitter, Status, event_stream};

use crate::{Agent, Audit, Error, Event, Prompts, Summary, Work, prompts, verdict};

/// A worker and its auditor.
pub struct Team {
    worker: Box<dyn Agent>,
    auditor: Box<dyn Agent>,
    detector: Box<dyn CompletionDetector>,
    prompts: Prompts,
    max_rounds: usize,
}

impl Team {
    /// A team with the default prompts, and five rounds at most.
    pub fn new(
        worker: impl Agent + 'static,
        auditor: impl Agent + 'static,
        detector: impl CompletionDetector + 'static,
    ) -> Self {
        Self {
            worker: Box::new(worker),
            auditor: Box::new(auditor),
            detector: Box::new(detector),
            prompts: Prompts::default(),
            max_rounds: 5,
        }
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

    /// Works on `task` while the stream is polled. Dropping the stream stops whoever is running.
    pub fn run<'a>(&'a self, task: &'a str) -> BoxStream<'a, Result<Event, Error>> {
        event_stream(move |events| async move {
            self.prompts.check()?;
            if task.trim().is_empty() {
                return Err(Error::Config(
                    "the task is empty; say what the worker should do".into(),
                ));
            }
            let summary = self.rounds(task.trim_end(), &events).await?;
            events.emit(Event::Ended(summary)).await;
            Ok(())
        })
    }

    async fn rounds(&self, task: &str, events: &Emitter<Event>) -> Result<Summary, Error> {
        let (mut feedback, mut advice, mut text) = (String::new(), None, String::new());
        for round in 1..=self.max_rounds {
            let output = self.worker.run(&self.prompts.for_worker(task, &feedback)).await?;
            // What a run that was stopped has claimed does not count.
            let claim = if output.fault.is_none() {
                self.detector.detect(&output.text)
            } else {
                Default::default()
            };
            let is_audited =
                output.fault.is_none() && matches!(claim.status, Status::Done | Status::Unknown);
            let guidance = (!is_audited).then(|| prompts::guidance(&output, claim.status));
            let prompt = is_audited.then(|| self.prompts.for_auditor(task, &output.text, &claim));
            text.clone_from(&output.text);
            events.emit(Event::Worked(Work { round, claim, is_audited, output })).await;

            if let Some(prompt) = prompt {
                let output = self.auditor.run(&prompt).await?;
                let (verdict, doubt) = verdict::read(&*self.detector, &output, &text);
                let is_done = verdict.status == Status::Done;
                advice = verdict::advice(&verdict, &output);
                events
                    .emit(Event::Audited(Audit {
                        round,
                        verdict,
                        doubt,
                        advice: advice.clone(),
                        output,
                    }))
                    .await;
                if is_done {
                    return Ok(Summary { is_done, rounds: round, text });
                }
            }
            feedback = prompts::feedback(&text, advice.as_deref(), guidance.as_deref());
        }
        Ok(Summary { is_done: false, rounds: self.max_rounds, text })
    }
}

impl fmt::Debug for Team {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Team").field("max_rounds", &self.max_rounds).finish_non_exhaustive()
    }
}
