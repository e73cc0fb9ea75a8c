//! The flags, progress and signals of a batch, for `ask --batch`, `extract` and `tune`.

use std::{num::NonZeroUsize, time::Instant};

use futures_util::{Stream, stream};
use indicatif::ProgressBar;
use ladder::{
    Asker, Ladder,
    llm_batch::{Batch, Job, Report},
};
use tokio::sync::mpsc;

use crate::{
    failure::{Failure, Outcome},
    interrupt::until_interrupted,
    output::{self, plural},
};

#[derive(clap::Args)]
pub struct BulkArgs {
    /// How many questions are asked at once [default: 4, but 1 for Ollama]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Start no question once this run has cost so much, or a reply's cost is unknown
    #[arg(long, value_name = "USD", value_parser = crate::options::amount)]
    max_cost: Option<f64>,
}

impl BulkArgs {
    /// `batch` with these flags, for the models of `ladder`.
    pub fn apply(&self, batch: Batch, ladder: &Ladder) -> Batch {
        let batch =
            batch.with_concurrency(self.concurrency.unwrap_or_else(|| ladder.concurrency()));
        match self.max_cost {
            Some(dollars) => batch.with_max_cost(dollars),
            None => batch,
        }
    }
}

/// Reads up to `ahead` jobs on a thread of its own, so that a slow pipe holds up neither the replies nor Ctrl-C.
pub fn read_ahead(
    mut jobs: impl Iterator<Item = Outcome<Job>> + Send + 'static,
    ahead: usize,
) -> impl Stream<Item = Outcome<Job>> {
    let (sender, mut receiver) = mpsc::channel(ahead);
    std::thread::spawn(move || jobs.try_for_each(|job| sender.blocking_send(job).ok()));
    stream::poll_fn(move |context| receiver.poll_recv(context))
}

/// What the user sees of a batch.
pub struct Progress {
    bar: ProgressBar,
    began: Instant,
    can_resume: bool,
}

impl Progress {
    /// `total` is the number of jobs, if that is known.
    pub fn new(total: Option<usize>, can_resume: bool) -> Self {
        let bar = output::progress_bar(total.map(|total| total as u64));
        bar.tick();
        Self { bar, began: Instant::now(), can_resume }
    }

    /// Runs `jobs` until they end or a signal comes.
    pub async fn run(
        &self,
        batch: &mut Batch,
        asker: &dyn Asker,
        jobs: impl Stream<Item = Outcome<Job>>,
        mut show: impl FnMut(Report) -> Outcome,
    ) -> Outcome {
        let show = |report: Report| {
            self.bar.inc(1);
            if report.is_kept {
                self.bar.reset_eta();
            }
            self.bar.suspend(|| show(report))
        };
        until_interrupted(batch.run(asker, jobs, show)).await
    }

    /// Finishes the batch's files and sums the run up, however it ended. Gives the number of failed jobs.
    pub fn conclude(self, batch: Batch, ladder: &Ladder, outcome: Outcome) -> Outcome<usize> {
        self.bar.finish_and_clear();
        let tally = batch.tally().clone();
        let finished = batch.finish();
        // Input that is refused at once needs no more said.
        if tally.answered + tally.failed + tally.kept > 0
            || !matches!(outcome, Err(Failure::Usage(_)))
        {
            let counters = ladder.router().counters();
            let cost =
                counters.usage.cost.map(|cost| format!(", cost {cost:.6}")).unwrap_or_default();
            output::note(&format!(
                "{tally}, in {:.1?}\ncalls: {} (retries: {}, key rotations: {}); tokens: {} read, {} written{cost}",
                self.began.elapsed(),
                counters.calls,
                counters.retries,
                counters.key_rotations,
                counters.usage.prompt_tokens,
                counters.usage.completion_tokens,
            ));
        }
        finished?;
        let again = if self.can_resume {
            "run the same command again to go on"
        } else {
            "give --out to be able to resume"
        };
        match outcome {
            Ok(()) => Ok(tally.failed),
            Err(Failure::Interrupted) => {
                output::note(&format!("Interrupted; {again}."));
                Err(Failure::Interrupted)
            }
            Err(Failure::OverCost(message)) => {
                Err(Failure::NoResult(format!("{message}; {again}")))
            }
            Err(failure) => Err(failure),
        }
    }
}

/// Fails if any jobs have, each of which is a `noun`.
pub fn require_all(failed: usize, noun: &str) -> Outcome {
    if failed == 0 {
        return Ok(());
    }
    Err(Failure::NoResult(format!(
        "{} got no answer, as each one's \"error\" says",
        plural(failed, noun)
    )))
}
