//! `ladder ask --batch`.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
    sync::Arc,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use indicatif::ProgressBar;
use ladder::{
    Asker, Ladder, Schema,
    jsonfix::Options,
    llm_core::{AskError, AskErrorKind, Check},
};
use tokio::sync::mpsc;

use super::{
    Args,
    journal::{Fingerprint, Journal},
    report,
};
use crate::{
    batch::{self, Cached, Line},
    failure::{Failure, Outcome},
    input::Input,
    output::{self, plural},
};

#[derive(Default)]
struct Tally {
    answered: usize,
    failed: usize,
    kept: usize,
}

pub async fn run(
    args: &Args,
    ladder: &Ladder,
    schemas: Cached<Schema>,
    checks: &[Arc<dyn Check>],
) -> Outcome {
    let path = args.prompt.as_deref().map(Path::new);
    let lines = read_ahead(Input::open(path)?);
    let journal = args.out.as_deref().map(Journal::open).transpose()?;
    let mut batch =
        Batch { args, ladder, checks, journal, bar: progress_bar(path), tally: Tally::default() };
    let outcome = crate::interrupt::until_interrupted(batch.answer_all(lines, schemas)).await;
    batch.summarize();
    let again = if args.out.is_some() { "; run the same command again to go on" } else { "" };
    match (outcome, batch.tally.failed) {
        (Err(Failure::Interrupted), _) => {
            output::note(&format!("Interrupted{again}."));
            Err(Failure::Interrupted)
        }
        (Ok(()), failed @ 1..) => Err(Failure::NoResult(format!(
            "{} got no answer, as each one's \"error\" says{again}",
            plural(failed, "line")
        ))),
        (outcome, _) => outcome,
    }
}

/// Reads on a thread of its own, so that a slow pipe holds up neither the replies nor Ctrl-C.
fn read_ahead(input: Input) -> mpsc::Receiver<Outcome<Line>> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        batch::lines(input, Options::MAX_BYTES).try_for_each(|line| sender.blocking_send(line).ok())
    });
    receiver
}

fn progress_bar(path: Option<&Path>) -> ProgressBar {
    let file = path.filter(|path| path.is_file()).and_then(|path| File::open(path).ok());
    let lines = file.map(|file| {
        BufReader::new(ladder::llm_core::file::transcode(file)).split(b'\n').map_while(Result::ok)
    });
    let bar = output::progress_bar(
        lines.map(|lines| lines.filter(|line| !line.trim_ascii().is_empty()).count() as u64),
    );
    bar.tick();
    bar
}

struct Batch<'a> {
    args: &'a Args,
    ladder: &'a Ladder,
    checks: &'a [Arc<dyn Check>],
    journal: Option<Journal>,
    bar: ProgressBar,
    tally: Tally,
}

impl Batch<'_> {
    async fn answer_all(
        &mut self,
        mut lines: mpsc::Receiver<Outcome<Line>>,
        mut schemas: Cached<Schema>,
    ) -> Outcome {
        let (args, ladder) = (self.args, self.ladder);
        let (mut running, mut unreadable) = (FuturesUnordered::new(), None);
        loop {
            tokio::select! {
                biased;
                Some((line, fingerprint, result)) = running.next() => self.record(&line, fingerprint, &result)?,
                Some(line) = lines.recv(), if running.len() < args.concurrency.get() && unreadable.is_none() => {
                    // What is under way has been paid for, so it is let finish.
                    let Ok(line) = line.map_err(|failure| unreadable = Some(failure)) else { continue };
                    let question = line.text("prompt").and_then(|prompt| Ok(args.question(prompt, schemas.of(&line)?, self.checks)));
                    let fingerprint = question.as_ref().ok().map(|question| Fingerprint::of(line.id.as_ref(), question));
                    if self.journal.as_mut().zip(fingerprint).is_some_and(|(journal, fingerprint)| journal.claim(fingerprint)) {
                        self.tally.kept += 1;
                        self.bar.inc(1);
                        self.bar.reset_eta();
                        continue;
                    }
                    running.push(async move {
                        let result = match question {
                            Ok(question) => Asker::ask(ladder, &question).await,
                            Err(message) => Err(AskError::new(AskErrorKind::BadQuestion, message)),
                        };
                        (line, fingerprint, result)
                    });
                }
                else => return unreadable.map_or(Ok(()), Err),
            }
        }
    }

    fn record(
        &mut self,
        line: &Line,
        fingerprint: Option<Fingerprint>,
        result: &Result<ladder::Answer, AskError>,
    ) -> Outcome {
        let mut report = report(result);
        (report.id, report.line) = (line.id.as_ref(), Some(line.number));
        report.fingerprint = fingerprint.map(|fingerprint| fingerprint.to_string());
        match &mut self.journal {
            Some(journal) => journal.append(output::to_line(&report)?)?,
            None => self.bar.suspend(|| output::line(&report))?,
        }
        *if report.ok { &mut self.tally.answered } else { &mut self.tally.failed } += 1;
        self.bar.inc(1);
        Ok(())
    }

    fn summarize(&self) {
        self.bar.finish_and_clear();
        let (Tally { answered, failed, kept }, counters) =
            (&self.tally, self.ladder.router().counters());
        let rungs: Vec<_> =
            counters.answers.iter().map(|(rung, count)| format!("{count} {rung}")).collect();
        let rungs =
            if rungs.is_empty() { String::new() } else { format!(" ({})", rungs.join(", ")) };
        let kept =
            if *kept == 0 { String::new() } else { format!(", {kept} kept from an earlier run") };
        let cost = counters.usage.cost.map(|cost| format!(", cost {cost:.6}")).unwrap_or_default();
        output::note(&format!(
            "{answered} answered{rungs}, {failed} failed{kept}, in {:.1?}\ncalls: {} (retries: {}, key rotations: {}); tokens: {} read, {} written{cost}",
            self.bar.elapsed(),
            counters.calls,
            counters.retries,
            counters.key_rotations,
            counters.usage.prompt_tokens,
            counters.usage.completion_tokens,
        ));
    }
}
