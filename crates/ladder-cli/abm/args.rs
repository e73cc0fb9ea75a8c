//! The flags, and what they become.

use std::path::PathBuf;

use clap::ValueEnum;
use ladder::{
    Ladder, ProviderConfig, Settings,
    abm_refine::{Accept, Backend, Config, Error, Files, Mode, Strategy, Vote},
    jsonfix,
    llm_core::Category,
    ollama_service::Ollama,
};

use crate::{
    failure::{Failure, Outcome},
    output,
};

/// One failed call in a run of hours should cost no more than a wait.
const ATTEMPTS: usize = 4;
/// The provider of a model that is given neither one nor an endpoint.
const OLLAMA: &str = "ollama";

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
    /// Who decides [default: cascade; with --accept original, model]
    #[arg(long, value_enum)]
    strategy: Option<Strategy>,
    /// Who says "I" in a first-person book [default: looked for]
    #[arg(long, value_name = "NAME")]
    narrator: Option<String>,
    /// Name the speakers of the least sure quotes yourself, before the book is written
    #[arg(long, conflicts_with = "dry_run")]
    pub review: bool,
    /// Where your own decisions are kept across runs [default: OUT_JSON.corrections.jsonl]
    #[arg(long, value_name = "FILE")]
    corrections: Option<PathBuf>,
    /// An OpenAI-style endpoint, whose key is OPENAI_API_KEY [default: Ollama at OLLAMA_HOST, with no key]
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// The model to ask; MODEL@NAME names a provider, in place of --endpoint
    #[arg(long, default_value = "llama3.1:8b-instruct-q6_K")]
    pub model: String,
    /// The settings file that describes that provider [default: as for `ask`]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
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
    /// Changes to every roster: {"Name": ["alias"], "Not a name": null}
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// Add the book's roster to each chapter's
    #[arg(long)]
    book_roster: bool,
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
    #[arg(long = "concurrency", alias = "max-concurrency", value_name = "N", default_value_t = 4)]
    max_concurrency: usize,
    /// The most time for one request, its wait in the server's queue included
    #[arg(long, value_name = "MS", default_value_t = 120_000)]
    timeout_ms: u64,
    /// Count candidates, cache hits, requests and tokens; send and write nothing
    #[arg(long)]
    pub dry_run: bool,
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
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Status {
    /// A bar, on a terminal
    Auto,
    /// A bar on a terminal, and elsewhere a line for each tenth
    Rich,
    /// Another name for rich
    Tqdm,
    /// Nothing
    None,
}

impl Args {
    pub fn files(&self) -> Files {
        let mut files = Files::new(&self.tagged, &self.out_json);
        files.cache = self
            .cache
            .clone()
            .or(self.cache_dir.as_ref().map(|folder| folder.join("llm.cache.sqlite")));
        files.eval_dir = self.eval_after.then(|| self.eval_dir.clone());
        files.out_md = self.out_md.clone();
        files.metrics = self.metrics_jsonl.clone();
        files.roster = self.roster.clone();
        files.gold = self.gold.clone();
        files.corrections = self.corrections.clone();
        files
    }

    pub fn config(&self) -> Config {
        let mut config = Config::default();
        config.skip_threshold = self.skip_threshold;
        config.floor = self.floor;
        config.votes = self.votes;
        config.retry_unknown = self.retry_unknown;
        config.max_concurrency = self.max_concurrency;
        config.narrator = self.narrator.clone();
        config.book_roster = self.book_roster;
        config.vote = self.vote;
        config.mode = self.mode;
        config.accept = self.accept;
        config.strategy = match self.strategy {
            Some(strategy) => strategy,
            None if self.accept == Accept::Original => Strategy::Model,
            None => Strategy::default(),
        };
        config
    }

    /// The provider that the model is at, unless it is at --endpoint.
    fn provider(&self) -> Option<&str> {
        match self.model.rsplit_once('@') {
            Some((_, provider)) => Some(provider),
            None if self.endpoint.is_none() => Some(OLLAMA),
            None => None,
        }
    }

    /// The model's name at its server.
    fn model_id(&self) -> &str {
        self.model.rsplit_once('@').map_or(&self.model, |(id, _)| id)
    }

    fn settings(&self) -> Outcome<Settings> {
        let model = match self.provider() {
            Some(provider) => format!("{}@{provider}", self.model_id()),
            None => self.model.clone(),
        };
        let mut flags = ladder::Config::default();
        flags.stages.insert("draft".into(), [model].into_iter().collect());
        if self.provider() == Some(OLLAMA) {
            // Only a provider that is mentioned shows its endpoint in the settings.
            flags.providers.insert(OLLAMA.into(), ProviderConfig::default());
        }
        flags.endpoint.clone_from(&self.endpoint);
        flags.attempts_per_key = Some(ATTEMPTS);
        flags.timeout_ms = Some(self.timeout_ms);
        flags.deadline_ms = Some(self.timeout_ms.saturating_mul(ATTEMPTS as u64).max(300_000));
        // The defaults are the Python tool's, so no file is read unless it may describe the provider.
        if self.config.is_none() && !self.model.contains('@') {
            return Ok(Settings::resolve(&flags, |name| std::env::var(name).ok(), None)?);
        }
        let settings = Settings::load(&flags, self.config.as_deref())?;
        for warning in settings.warnings() {
            output::warn(warning);
        }
        Ok(settings)
    }

    pub fn backend(&self) -> Outcome<Backend> {
        if self.manage_llm && self.model.contains('@') {
            return Err(Failure::Usage(
                "--manage-llm starts the Ollama at OLLAMA_HOST or --endpoint; name the model without its @provider".into(),
            ));
        }
        let settings = self.settings()?;
        // Cache keys hold the model as it was typed, without a provider that was only implied.
        let backend =
            Backend::new(&self.model, Ladder::new(&settings, "draft")?, jsonfix::Options::new());
        if !self.manage_llm {
            return Ok(backend);
        }
        let preset =
            settings.config().providers.get(OLLAMA).and_then(|one| one.endpoint.as_deref());
        let ollama = Ollama::new(self.endpoint.as_deref().or(preset).unwrap_or_default());
        Ok(backend.with_service(ollama.map_err(|error| Failure::Usage(error.to_string()))?))
    }

    pub fn failure(&self, error: Error) -> Failure {
        match error {
            Error::Unavailable(error)
                if error.category == Category::Network && !self.manage_llm =>
            {
                Failure::NoResult(format!("{error}, or add --manage-llm to have Ollama started"))
            }
            Error::Unavailable(_) | Error::Service(_) | Error::Write { .. } => {
                Failure::NoResult(error.to_string())
            }
            _ => Failure::Usage(error.to_string()),
        }
    }
}
