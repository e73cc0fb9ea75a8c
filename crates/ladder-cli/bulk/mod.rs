//! Asking many questions, for `ask --batch` and `extract`: concurrency, cost, progress and resuming.

mod fingerprint;
mod job;
mod journal;
mod tally;

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use indicatif::ProgressBar;
use ladder::{
    Answer, Extractor,
    grounding::Evidence,
    llm_core::{AskError, text::excerpt},
};
use serde::Serialize;
use tokio::sync::mpsc;

pub use self::job::{Job, Label, outcome};
use self::{fingerprint::Fingerprint, journal::Journal, tally::Tally};
use crate::{
    asking::Asking,
    failure::{Failure, Outcome},
    interrupt::until_interrupted,
    output::{self, Report, plural},
};

#[derive(clap::Args)]
pub struct BulkArgs {
    /// How many questions are asked at once [default: 4, but 1 for Ollama]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Write the results to this file, and skip the questions that it has answers for
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Start no question once this run has cost so much, as the server reports it
    #[arg(long, value_name = "USD", value_parser = crate::options::amount)]
    max_cost: Option<f64>,
}

/// Takes the report on each job, with the job's place in the input.
pub type Sink<'a> = &'a mut dyn FnMut(usize, &str) -> Outcome;

/// A run, as its command sets it up.
pub struct Plan<'a> {
    pub args: &'a BulkArgs,
    pub asking: &'a Asking,
    /// What one job is called in messages.
    pub noun: &'static str,
    /// How many jobs there are, if that is known.
    pub total: Option<u64>,
    pub journal: Option<&'a Path>,
    /// What finds the evidence for an answer, if reports have any.
    pub extractor: Option<&'a Extractor>,
    /// It also gets the reports that are kept from an earlier run.
    pub sink: Option<Sink<'a>>,
}

#[derive(Serialize)]
struct Line<'a, T> {
    #[serde(flatten)]
    label: &'a Label,
    #[serde(flatten)]
    report: T,
    /// An answer has this field itself, unless the list is empty.
    #[serde(rename = "dropped", skip_serializing_if = "Option::is_none")]
    nothing_dropped: Option<[(); 0]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<Evidence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    version: u32,
}

impl Plan<'_> {
    pub async fn run(self, jobs: impl Iterator<Item = Outcome<Job>> + Send + 'static) -> Outcome {
        let mut run = Run {
            journal: self.journal.map(Journal::open).transpose()?,
            bar: output::progress_bar(self.total),
            plan: self,
            tally: Tally::default(),
            has_named_other_model: false,
        };
        run.bar.tick();
        let outcome = until_interrupted(run.answer_all(read_ahead(jobs))).await;
        run.conclude(outcome)
    }
}

/// Reads on a thread of its own, so that a slow pipe holds up neither the replies nor Ctrl-C.
fn read_ahead(
    mut jobs: impl Iterator<Item = Outcome<Job>> + Send + 'static,
) -> mpsc::Receiver<Outcome<Job>> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || jobs.try_for_each(|job| sender.blocking_send(job).ok()));
    receiver
}

struct Run<'a> {
    plan: Plan<'a>,
    journal: Option<Journal>,
    bar: ProgressBar,
    tally: Tally,
    has_named_other_model: bool,
}

impl Run<'_> {
    async fn answer_all(&mut self, mut jobs: mpsc::Receiver<Outcome<Job>>) -> Outcome {
        let asking = self.plan.asking;
        let mut running = FuturesUnordered::new();
        let mut taken = 0;
        // What is under way has been paid for, so a stop lets it finish.
        let mut stop = None;
        loop {
            tokio::select! {
                biased;
                Some((index, job, result)) = running.next() => self.record(index, &job, &result)?,
                Some(job) = jobs.recv(), if stop.is_none() && self.has_room(running.len()) => {
                    let index = taken;
                    taken += 1;
                    match job {
                        Err(failure) => stop = Some(failure),
                        Ok(job) if self.keep(index, &job)? => {}
                        Ok(job) => match self.over_cost() {
                            Some(failure) => stop = Some(failure),
                            None => running.push(async move {
                                let result = match &job.question {
                                    Ok(question) => asking.asker().ask(question).await,
                                    Err(error) => Err(error.clone()),
                                };
                                (index, job, result)
                            }),
                        },
                    }
                }
                else => return stop.map_or(Ok(()), Err),
            }
        }
    }

    fn cost(&self) -> Option<f64> {
        self.plan.asking.ladder.router().counters().usage.cost
    }

    /// Whether another question may start beside those that are `running`.
    fn has_room(&self, running: usize) -> bool {
        let Plan { args, asking, .. } = self.plan;
        // Those under way count at the mean so far, so a limit is passed by about one question.
        let is_affordable = args.max_cost.is_none_or(|limit| {
            let spent = self.cost().unwrap_or(0.0);
            self.tally.paid > 0 && spent + spent / self.tally.paid as f64 * (running as f64) < limit
        });
        let most = args.concurrency.unwrap_or_else(|| asking.ladder.concurrency());
        running == 0 || (running < most.get() && is_affordable)
    }

    fn over_cost(&self) -> Option<Failure> {
        let limit = self.plan.args.max_cost?;
        let spent = self.cost().filter(|spent| *spent >= limit && *spent > 0.0)?;
        let again = match self.journal {
            Some(_) => "run the same command again to go on",
            None => "raise it, and give --out to be able to resume",
        };
        Some(Failure::NoResult(format!(
            "stopped at a cost of {spent:.6}, as --max-cost is {limit}; {again}"
        )))
    }

    /// Takes the job's answer from an earlier run, if there is one.
    fn keep(&mut self, index: usize, job: &Job) -> Outcome<bool> {
        let (Some(journal), Ok(question)) = (&mut self.journal, &job.question) else {
            return Ok(false);
        };
        let kept = journal.claim(Fingerprint::of(&job.label, question));
        let unversioned = || journal.claim(Fingerprint::unversioned(&job.label, question)?);
        let Some(kept) = kept.or_else(unversioned) else { return Ok(false) };
        if let Some(sink) = &mut self.plan.sink {
            sink(index, &journal.read(&kept)?)?;
        }
        let models = self.plan.asking.ladder.router().models();
        if let Some(model) = kept.model.filter(|id| models.iter().all(|model| model.id() != id))
            && !std::mem::replace(&mut self.has_named_other_model, true)
        {
            self.warn(&format!(
                "the model has changed: answers of {} are kept. To ask them again, name another --out file",
                excerpt(&model, 100)
            ));
        }
        self.tally.kept += 1;
        self.bar.inc(1);
        self.bar.reset_eta();
        Ok(true)
    }

    fn record(&mut self, index: usize, job: &Job, result: &Result<Answer, AskError>) -> Outcome {
        let extracted = self.plan.extractor.zip(result.as_ref().ok());
        let line = output::to_line(&Line {
            label: &job.label,
            report: Report::new(outcome(result)),
            nothing_dropped: extracted.filter(|(_, answer)| answer.dropped.is_empty()).map(|_| []),
            evidence: extracted
                .map(|(extractor, answer)| extractor.evidence(&job.text, &answer.value)),
            fingerprint: job
                .question
                .as_ref()
                .ok()
                .map(|question| Fingerprint::of(&job.label, question).to_string()),
            version: job::VERSION,
        })?;
        if let Some(journal) = &mut self.journal {
            journal.append(&line)?;
        }
        if let Some(sink) = &mut self.plan.sink {
            self.bar.suspend(|| sink(index, &line))?;
        }
        let has_had_reply = self.tally.has_reply;
        self.tally.add(result);
        if self.plan.args.max_cost.is_some()
            && self.tally.has_reply
            && !has_had_reply
            && self.cost().is_none()
        {
            self.warn("the server reports no cost, so --max-cost cannot stop this run");
        }
        self.bar.inc(1);
        Ok(())
    }

    fn warn(&self, message: &str) {
        self.bar.suspend(|| output::warn(message));
    }

    fn conclude(self, outcome: Outcome) -> Outcome {
        self.bar.finish_and_clear();
        let counters = self.plan.asking.ladder.router().counters();
        // Input that is refused at once needs no more said.
        if !self.tally.is_empty() || !matches!(outcome, Err(Failure::Usage(_))) {
            output::note(&self.tally.summary(&counters, self.bar.elapsed()));
        }
        let again =
            if self.journal.is_some() { "; run the same command again to go on" } else { "" };
        match (outcome, self.tally.failed) {
            (Err(Failure::Interrupted), _) => {
                output::note(&format!("Interrupted{again}."));
                Err(Failure::Interrupted)
            }
            (Ok(()), failed @ 1..) => Err(Failure::NoResult(format!(
                "{} got no answer, as each one's \"error\" says{again}",
                plural(failed, self.plan.noun)
            ))),
            (outcome, _) => outcome,
        }
    }
}
