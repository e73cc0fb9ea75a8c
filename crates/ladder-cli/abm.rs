//! `ladder abm-refine`.

use std::{io::IsTerminal, path::PathBuf};

use clap::ValueEnum;
use indicatif::ProgressBar;
use ladder::{
    Ladder, Settings,
    abm_refine::{self, Backend, Config, Error, Event, Files, Report},
    jsonfix,
    llm_core::Category,
    ollama_service::Ollama,
};

use crate::{
    failure::{Failure, Outcome},
    output::{self, plural},
};

/// One failed call in a run of hours should cost no more than a wait.
const ATTEMPTS: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Stage A's combined.json
    #[arg(long, value_name = "FILE")]
    tagged: PathBuf,
    /// Where to write the refined book
    #[arg(long, value_name = "FILE")]
    out_json: PathBuf,
    /// Where to write the review, in Markdown
    #[arg(long, value_name = "FILE")]
    out_md: Option<PathBuf>,
    /// An OpenAI-style endpoint; its key is OPENAI_API_KEY
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:11434/v1")]
    endpoint: String,
    /// The model to ask
    #[arg(long, default_value = "llama3.1:8b-instruct-q6_K")]
    model: String,
    /// Start Ollama if it is down, pull the model if it is missing, and stop what was started
    #[arg(long)]
    manage_llm: bool,
    /// Leave alone a named speaker at this confidence or more
    #[arg(long, value_name = "P", default_value_t = 0.9)]
    skip_threshold: f64,
    /// The requests for each decision
    #[arg(long, value_name = "N", default_value_t = 3)]
    votes: usize,
    /// How votes are counted
    #[arg(long, value_enum, default_value_t = Vote::Confidence)]
    vote: Vote,
    /// How much one request asks
    #[arg(long, value_enum, default_value_t = Mode::Span)]
    mode: Mode,
    /// When an answer replaces Stage A's
    #[arg(long, value_enum, default_value_t = Accept::Floor)]
    accept: Accept,
    /// The least confidence at which a name is taken [default: 0.7; for a majority, over half]
    #[arg(long, value_name = "P")]
    floor: Option<f64>,
    /// Corrections to every roster: {"Name": ["alias"], "Not a name": null}
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// The cache [default: OUT_JSON.cache.sqlite, or the Python tool's file if it is there]
    #[arg(long, value_name = "FILE")]
    cache: Option<PathBuf>,
    /// Keep the cache in this folder, as llm.cache.sqlite
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Ask again where the cache says Unknown
    #[arg(long)]
    retry_unknown: bool,
    /// The most requests at once
    #[arg(long, value_name = "N", default_value_t = 4)]
    max_concurrency: usize,
    /// The most time for one request, its wait in the server's queue included
    #[arg(long, value_name = "MS", default_value_t = 120_000)]
    timeout_ms: u64,
    /// Count candidates, cache hits, requests and tokens; send and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the accuracy against these JSON Lines of {"chapter_index", "id", "speaker"}
    #[arg(long, value_name = "FILE")]
    gold: Option<PathBuf>,
    /// Add a line of JSON for each candidate to this file
    #[arg(long, value_name = "FILE")]
    metrics_jsonl: Option<PathBuf>,
    /// Write an evaluation of the refined book to --eval-dir
    #[arg(long)]
    eval_after: bool,
    /// The folder for that evaluation
    #[arg(long, value_name = "DIR", default_value = "reports")]
    eval_dir: PathBuf,
    /// How progress is shown
    #[arg(long, value_enum, default_value_t = Status::Auto)]
    status: Status,
}

#[derive(Clone, Copy, ValueEnum)]
enum Vote {
    /// The highest reported confidence wins
    Confidence,
    /// The commonest answer wins, and its share is the confidence
    Majority,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// One quote
    Span,
    /// All candidates of a passage
    Passage,
}

#[derive(Clone, Copy, ValueEnum)]
enum Accept {
    /// Not below the floor, and never Unknown for a name
    Floor,
    /// As the Python tool does: low scores are lifted to the floor
    Original,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Status {
    /// A bar, on a terminal
    Auto,
    /// A bar on a terminal, and elsewhere a line for each tenth
    Rich,
    /// The same as rich
    Tqdm,
    /// Nothing
    None,
}

impl Args {
    fn files(&self) -> Files {
        let mut files = Files::new(&self.tagged, &self.out_json);
        files.cache = self
            .cache
            .clone()
            .or(self.cache_dir.as_ref().map(|folder| folder.join("llm.cache.sqlite")));
        files.eval_dir = self.eval_after.then(|| self.eval_dir.clone());
        (files.out_md, files.metrics) = (self.out_md.clone(), self.metrics_jsonl.clone());
        (files.roster, files.gold) = (self.roster.clone(), self.gold.clone());
        files
    }

    fn config(&self) -> Config {
        let mut config = Config::default();
        (config.skip_threshold, config.floor, config.votes) =
            (self.skip_threshold, self.floor, self.votes);
        (config.retry_unknown, config.max_concurrency) = (self.retry_unknown, self.max_concurrency);
        config.vote = match self.vote {
            Vote::Confidence => abm_refine::Vote::Confidence,
            Vote::Majority => abm_refine::Vote::Majority,
        };
        config.mode = match self.mode {
            Mode::Span => abm_refine::Mode::Span,
            Mode::Passage => abm_refine::Mode::Passage,
        };
        config.accept = match self.accept {
            Accept::Floor => abm_refine::Accept::Floor,
            Accept::Original => abm_refine::Accept::Original,
        };
        config
    }

    /// `ladder.json5` is not read: the defaults are the Python tool's.
    fn backend(&self) -> Outcome<Backend> {
        let mut flags = ladder::Config::default();
        flags.stages.insert("draft".into(), vec![self.model.clone()]);
        (flags.endpoint, flags.attempts_per_key) = (Some(self.endpoint.clone()), Some(ATTEMPTS));
        (flags.timeout_ms, flags.deadline_ms) = (
            Some(self.timeout_ms),
            Some(self.timeout_ms.saturating_mul(ATTEMPTS as u64).max(300_000)),
        );
        let ladder = Ladder::new(
            &Settings::resolve(&flags, |name| std::env::var(name).ok(), None)?,
            "draft",
        )?;
        let backend = Backend::new(&self.model, ladder, jsonfix::Options::new());
        Ok(match self.manage_llm {
            true => backend.with_service(
                Ollama::new(&self.endpoint).map_err(|error| Failure::Usage(error.to_string()))?,
            ),
            false => backend,
        })
    }

    fn failure(&self, error: Error) -> Failure {
        match error {
            Error::Unavailable(error)
                if error.category == Category::Network && !self.manage_llm =>
            {
                Failure::NoResult(format!("{error}, or add --manage-llm to have Ollama started"))
            }
            Error::Config(_) | Error::Read { .. } | Error::Invalid { .. } => {
                Failure::Usage(error.to_string())
            }
            _ => Failure::NoResult(error.to_string()),
        }
    }
}

pub async fn run(args: &Args) -> Outcome {
    let (files, config) = (args.files(), args.config());
    if args.dry_run {
        let plan = abm_refine::estimate(&files, &args.model, &config)
            .map_err(|error| args.failure(error))?;
        plan.warnings.iter().for_each(|warning| output::warn(warning));
        return output::text(&format!(
            "candidates: {}\ncache hits: {}\nwithout a roster: {}\nrequests: {}\nprompt tokens: {} (estimated)",
            plan.candidates,
            plan.cache_hits,
            plan.without_roster,
            plan.requests,
            plan.prompt_tokens
        ));
    }
    let backend = args.backend()?;
    let bar = if args.status == Status::None {
        ProgressBar::hidden()
    } else {
        output::progress_bar(Some(0))
    };
    let prints_lines =
        matches!(args.status, Status::Rich | Status::Tqdm) && !std::io::stderr().is_terminal();
    let work = abm_refine::refine_document_with(&files, &backend, &config, |event| match event {
        Event::Readying => bar
            .suspend(|| output::note("Readying Ollama; pulling a missing model can take minutes.")),
        Event::Warning(warning) => bar.suspend(|| output::warn(&warning)),
        Event::Progress { done, total, .. } => {
            let is_new_tenth = done * 10 / total > bar.position() as usize * 10 / total;
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            if prints_lines && is_new_tenth {
                output::note(&format!("{done}/{total}, {:.0?} left", bar.eta()));
            }
        }
        _ => {}
    });
    let report = crate::interrupt::until_interrupted(async {
        work.await.map_err(|error| args.failure(error))
    })
    .await;
    bar.finish_and_clear();
    summarize(&report?)
}

fn summarize(report: &Report) -> Outcome {
    if report.without_roster > 0 {
        output::warn(&format!(
            "an empty roster left {} unasked; give names with --roster",
            plural(report.without_roster, "quote")
        ));
    }
    output::note(&format!(
        "{}, {} from the cache, {} changed; {} still Unknown\n{}; tokens: {} read, {} written",
        plural(report.candidates, "candidate"),
        report.cache_hits,
        report.changes.len(),
        report.chapters.iter().map(|chapter| chapter.unknown).sum::<usize>(),
        plural(report.requests, "request"),
        report.usage.prompt_tokens,
        report.usage.completion_tokens
    ));
    if let Some(score) = &report.accuracy {
        if score.unmatched > 0 {
            output::warn(&format!(
                "the book has no span for {}",
                plural(score.unmatched, "gold label")
            ));
        }
        let share = |count: usize| {
            format!(
                "{:.1}% ({count}/{})",
                100.0 * count as f64 / score.scored.max(1) as f64,
                score.scored
            )
        };
        output::text(&format!(
            "accuracy: {}\nleft Unknown: {}\neach chapter's commonest speaker: {}",
            share(score.right),
            share(score.unknown),
            share(score.baseline)
        ))?;
    }
    match &report.failure {
        Some(error) => Err(Failure::NoResult(format!(
            "the book is written, but {} got no answer ({error}); run the same command again to ask only those",
            plural(report.failed, "quote")
        ))),
        None => Ok(()),
    }
}
