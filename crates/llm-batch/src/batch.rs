//! Running the jobs: concurrency, cost and resuming.

use std::{
    collections::VecDeque,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    pin::pin,
};

use futures_util::{
    Stream, StreamExt,
    future::{Either, select},
    stream::{self, FuturesUnordered},
};
use llm_core::{Answer, AskError, Asker, Question};

use crate::{
    Columns, Error, Job, Label, Report, Tally,
    journal::{Found, Journal, Ticket},
    report,
    table::Table,
};

/// Many questions, and the files that their reports go to.
#[derive(Debug)]
#[must_use]
pub struct Batch {
    concurrency: usize,
    max_cost: Option<f64>,
    journal: Option<Journal>,
    table: Option<Table>,
    keeps_refusals: bool,
    tally: Tally,
}

impl Default for Batch {
    fn default() -> Self {
        Self::new()
    }
}

impl Batch {
    /// A batch that asks four questions at once, with no limit on cost and no file.
    pub fn new() -> Self {
        Self {
            concurrency: 4,
            max_cost: None,
            journal: None,
            table: None,
            keeps_refusals: false,
            tally: Tally::default(),
        }
    }

    /// Sets how many questions are asked at once.
    pub fn with_concurrency(self, concurrency: NonZeroUsize) -> Self {
        Self { concurrency: concurrency.get(), ..self }
    }

    /// Starts no question once the run has cost this many dollars, or a reply's cost is unknown.
    pub fn with_max_cost(self, dollars: f64) -> Self {
        Self { max_cost: Some(dollars), ..self }
    }

    /// Does not ask again where an earlier run paid for replies that could not be used.
    pub fn with_refusals_kept(self) -> Self {
        Self { keeps_refusals: true, ..self }
    }

    /// Adds each report to this file of JSON Lines, and takes from it the answers of earlier runs.
    ///
    /// # Errors
    /// If it holds anything but reports, or another run is using it. It is then left alone.
    pub fn with_reports(self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let journal =
            Journal::open(path).map_err(|cause| Error::Open { path: path.into(), cause })?;
        Ok(Self { journal: Some(journal), ..self })
    }

    /// Keeps a CSV of the results, with the reports [beside it](Self::reports_of). Rows of earlier runs
    /// stay, as do cells and columns that a person has changed or added.
    ///
    /// # Errors
    /// If the file is not such a table, and those of [`with_reports`](Self::with_reports).
    pub fn with_table(self, path: impl AsRef<Path>, columns: Columns) -> Result<Self, Error> {
        let path = path.as_ref();
        let reports = Self::reports_of(path);
        let table = Table::open(path, columns, reports.exists());
        let table = table.map_err(|cause| Error::Open { path: path.into(), cause })?;
        Self { table: Some(table), ..self }.with_reports(reports)
    }

    /// Where the reports of a table are: its own name with `.jsonl` added.
    pub fn reports_of(table: &Path) -> PathBuf {
        table.with_added_extension("jsonl")
    }

    /// The totals so far.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// The reports on `questions`, in their order.
    ///
    /// # Errors
    /// If the limit on cost is reached, or a file cannot be written.
    pub async fn ask_all(
        mut self,
        asker: &dyn Asker,
        questions: impl IntoIterator<Item = Question>,
    ) -> Result<Vec<Report>, Error> {
        let jobs = (1..).zip(questions).map(|(line, question)| {
            Ok(Job {
                label: Label { line: Some(line), ..Label::default() },
                question: Ok(question),
            })
        });
        let mut reports = Vec::new();
        let collect = |report| {
            reports.push(report);
            Ok(())
        };
        let ran = self.run(asker, stream::iter(jobs), collect).await;
        self.finish().and(ran)?;
        reports.sort_by_key(|report| report.index);
        Ok(reports)
    }

    /// Asks `jobs`, and gives each report to `show` as it comes. Then call [`finish`](Self::finish),
    /// also if this fails or is dropped.
    ///
    /// # Errors
    /// The first of `jobs`, of `show`, of writing, or of the limit on cost. The questions that are under
    /// way at an error of `jobs` or of cost have been paid for, so they finish first.
    pub async fn run<E: From<Error>>(
        &mut self,
        asker: &dyn Asker,
        jobs: impl Stream<Item = Result<Job, E>>,
        show: impl FnMut(Report) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.keeps_refusals
            && let Some(journal) = &mut self.journal
        {
            journal.keep_refusals();
        }
        let mut run = Run {
            batch: self,
            identity: asker.identity(),
            show,
            waiting: VecDeque::new(),
            held: Vec::new(),
            stop: None,
        };
        let mut jobs = pin!(jobs.enumerate());
        let mut running = FuturesUnordered::new();
        let mut is_reading = true;
        loop {
            while run.batch.has_room(running.len())
                && let Some(ticket) = run.next_to_ask()
            {
                running.push(ask(asker, ticket));
            }
            // After a stop, the rest is read only to find where the answers of earlier runs now belong.
            is_reading &= run.stop.is_none() || run.batch.journal.is_some();
            let event = match (is_reading && run.waiting.is_empty(), running.is_empty()) {
                (false, true) => break,
                (false, false) => Either::Left(running.next().await),
                (true, true) => Either::Right(jobs.next().await),
                (true, false) => match select(running.next(), jobs.next()).await {
                    Either::Left((asked, _)) => Either::Left(asked),
                    Either::Right((job, _)) => Either::Right(job),
                },
            };
            match event {
                Either::Left(None) => {}
                Either::Left(Some((ticket, result))) => run.record(&ticket, &result)?,
                Either::Right(Some((index, Ok(job)))) => run.take(index, job)?,
                Either::Right(Some((_, Err(error)))) => {
                    run.stop = Some(error);
                    is_reading = false;
                }
                Either::Right(None) => {
                    run.settle_held()?;
                    is_reading = false;
                }
            }
        }
        if let Some(error) = run.stop {
            return Err(error);
        }
        if let Some(journal) = &mut self.journal {
            journal.note_end_of_input();
        }
        Ok(())
    }

    /// Writes the table, and tidies the reports: failures that were asked again go, and lines are renumbered.
    ///
    /// # Errors
    /// If a file cannot be written. The reports lose nothing by that.
    pub fn finish(self) -> Result<(), Error> {
        let Some(mut journal) = self.journal else { return Ok(()) };
        // The table's old rows are known by the reports' old lines, so it goes first.
        if let Some(table) = &self.table {
            table
                .update(&journal)
                .map_err(|cause| Error::Write { path: table.path.clone(), cause })?;
        }
        journal.tidy()
    }

    /// Whether another question may start beside those that are `running`.
    fn has_room(&self, running: usize) -> bool {
        // Those under way count at the mean so far, so a limit is passed by about one question.
        let is_affordable = self.max_cost.is_none_or(|limit| {
            let Tally { paid, usage, .. } = self.tally;
            let spent = usage.cost.unwrap_or(0.0);
            paid > 0 && spent + spent / paid as f64 * (running as f64) < limit
        });
        running == 0 || (running < self.concurrency && is_affordable)
    }

    fn check_cost(&self) -> Result<(), Error> {
        let Some(limit) = self.max_cost else { return Ok(()) };
        match (&self.tally.unpriced, self.tally.usage.cost) {
            (Some(model), _) => Err(Error::UnknownCost(llm_core::text::excerpt(model, 100))),
            (None, Some(spent)) if spent >= limit && spent > 0.0 => {
                Err(Error::MaxCost { spent, limit })
            }
            _ => Ok(()),
        }
    }
}

async fn ask(asker: &dyn Asker, ticket: Ticket) -> (Ticket, Result<Answer, AskError>) {
    let result = match &ticket.job.question {
        Ok(question) => asker.ask(question).await,
        Err(error) => Err(error.clone()),
    };
    (ticket, result)
}

/// One pass over some jobs, with one asker.
struct Run<'a, F, E> {
    batch: &'a mut Batch,
    identity: String,
    show: F,
    /// The jobs that have to be asked.
    waiting: VecDeque<Ticket>,
    /// Those that can be told from their twins only once all the input is known.
    held: Vec<Ticket>,
    stop: Option<E>,
}

impl<F: FnMut(Report) -> Result<(), E>, E: From<Error>> Run<'_, F, E> {
    fn take(&mut self, index: usize, job: Job) -> Result<(), E> {
        let mut ticket = Ticket::new(index, job, &self.identity);
        let found = match &mut self.batch.journal {
            Some(journal) => journal.find(&mut ticket, &self.identity),
            None => Found::Nothing,
        };
        self.dispatch(ticket, found)
    }

    fn settle_held(&mut self) -> Result<(), E> {
        let Some(journal) = &mut self.batch.journal else { return Ok(()) };
        for (ticket, found) in journal.settle(std::mem::take(&mut self.held), &self.identity) {
            self.dispatch(ticket, found)?;
        }
        Ok(())
    }

    fn dispatch(&mut self, ticket: Ticket, found: Found) -> Result<(), E> {
        match (found, &self.batch.journal) {
            (Found::Answer(entry), Some(journal)) => {
                let json = journal.report(entry).map_err(|cause| journal.error(cause))?;
                self.batch.tally.kept += 1;
                (self.show)(Report { index: ticket.index, json, is_kept: true })?;
            }
            (Found::Undecided, _) => self.held.push(ticket),
            _ => self.waiting.push_back(ticket),
        }
        Ok(())
    }

    fn next_to_ask(&mut self) -> Option<Ticket> {
        let ticket = self.waiting.pop_front()?;
        if self.stop.is_none() {
            self.stop = self.batch.check_cost().err().map(E::from);
        }
        if self.stop.is_some() {
            self.waiting.clear();
            return None;
        }
        Some(ticket)
    }

    fn record(&mut self, ticket: &Ticket, result: &Result<Answer, AskError>) -> Result<(), E> {
        let json = report::line(ticket, result);
        self.batch.tally.add(result);
        if let Some(journal) = &mut self.batch.journal {
            journal.append(ticket, &json, result.is_ok())?;
        }
        (self.show)(Report { index: ticket.index, json, is_kept: false })
    }
}
