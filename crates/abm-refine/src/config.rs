//! What to read and write, and how to decide.

use std::path::{Path, PathBuf};

use text_file::is_same;

use crate::{Error, UNKNOWN};

/// The files of one run. Start from [`new`](Self::new) and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Files {
    /// Stage A's `combined.json`.
    pub tagged: PathBuf,
    /// The refined book. It may be `tagged` itself.
    pub out_json: PathBuf,
    /// The review, in Markdown.
    pub out_md: Option<PathBuf>,
    /// The cache, if not [the default](Self::cache_path).
    pub cache: Option<PathBuf>,
    /// Corrections to every roster: an object from each name to its aliases, or to null to remove it.
    pub roster: Option<PathBuf>,
    /// True speakers to score against: JSON Lines of `chapter_index`, `id` and `speaker`.
    pub gold: Option<PathBuf>,
    /// JSON Lines, to which a line is added for each candidate.
    pub metrics: Option<PathBuf>,
    /// A folder for an evaluation of the refined book.
    pub eval_dir: Option<PathBuf>,
    /// The speakers that a person decided on, if not in [the default file](Self::corrections_path).
    pub corrections: Option<PathBuf>,
}

impl Files {
    /// Reads `tagged`, and writes only `out_json` and the files that are kept beside it.
    pub fn new(tagged: impl Into<PathBuf>, out_json: impl Into<PathBuf>) -> Self {
        let tagged = tagged.into();
        let out_json = out_json.into();
        Self {
            tagged,
            out_json,
            out_md: None,
            cache: None,
            roster: None,
            gold: None,
            metrics: None,
            eval_dir: None,
            corrections: None,
        }
    }

    /// `cache`, or else `<out_json>.cache.sqlite`, unless the Python tool left its own default there.
    pub fn cache_path(&self) -> PathBuf {
        let original = self.out_json.with_extension("cache.sqlite");
        match &self.cache {
            Some(cache) => cache.clone(),
            None if original.is_file() => original,
            None => with_suffix(&self.out_json, ".cache.sqlite"),
        }
    }

    /// `corrections`, or else `<out_json>.corrections.jsonl`. It is made when there is one to keep.
    pub fn corrections_path(&self) -> PathBuf {
        self.corrections
            .clone()
            .unwrap_or_else(|| with_suffix(&self.out_json, ".corrections.jsonl"))
    }

    /// Refuses a run that would write one of its files over another, or over a folder.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let cache = self.cache_path();
        let corrections = self.corrections_path();
        let written = [&self.out_json, &cache, &corrections];
        let mut taken: Vec<_> = self.roster.iter().chain(&self.gold).collect();
        for path in written.into_iter().chain(&self.out_md).chain(&self.metrics) {
            if path.is_dir() {
                return Err(Error::Folder(path.clone()));
            }
            if taken.iter().any(|other| is_same(path, other)) {
                return Err(Error::SameFile(path.clone()));
            }
            // Only the output, which comes first, may replace the input.
            taken.extend([path, &self.tagged]);
        }
        Ok(())
    }
}

pub fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Who decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Strategy {
    /// The model, on every candidate, as the Python tool does.
    Model,
    /// The conversation alone: turn-taking, tags, and who is addressed. It reads English, and needs no model.
    Context,
    /// The conversation, with the model's votes as evidence where it is not sure. For a book that is
    /// not in English, the model alone.
    #[default]
    Cascade,
}

/// How much one request asks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Mode {
    /// One quote, in its context.
    #[default]
    Span,
    /// All candidates of a passage, with its known speakers shown.
    Passage,
}

/// How votes are counted. Under either rule, Unknown never wins over a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Vote {
    /// The highest confidence that the model reported wins.
    #[default]
    Confidence,
    /// The commonest answer wins, its share is the confidence, and voting stops once it is decided.
    Majority,
}

/// When an answer replaces Stage A's. Under either rule it must name another speaker or be surer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Accept {
    /// It must also reach the floor, and Unknown never replaces a name.
    #[default]
    Floor,
    /// The Python tool's rule: a low score is lifted to the floor, and its shared cache keys are honoured.
    Original,
}

/// How to decide. Start from the default and set fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Config {
    /// A named speaker at this confidence or more is left alone. Default 0.9.
    pub skip_threshold: f64,
    /// The requests for each decision. Default 3.
    pub votes: usize,
    /// How much one request asks.
    pub mode: Mode,
    /// How votes are counted.
    pub vote: Vote,
    /// When an answer is taken.
    pub accept: Accept,
    /// The least confidence at which a name is taken. By default 0.7, or for a majority, over half.
    pub floor: Option<f64>,
    /// Whether a cached Unknown is asked again, with new seeds. Default false.
    pub retry_unknown: bool,
    /// The most requests at once. Default 4.
    pub max_concurrency: usize,
    /// Who decides.
    pub strategy: Strategy,
    /// Whom "I" means, for context. They are put on every roster. By default they are looked for.
    pub narrator: Option<String>,
    /// Whether the book's `book_roster` is added to each chapter's. Default false.
    pub book_roster: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            skip_threshold: 0.9,
            votes: 3,
            mode: Mode::default(),
            vote: Vote::default(),
            accept: Accept::default(),
            floor: None,
            retry_unknown: false,
            max_concurrency: 4,
            strategy: Strategy::default(),
            narrator: None,
            book_roster: false,
        }
    }
}

impl Config {
    pub(crate) fn check(&self) -> Result<(), Error> {
        if !(1..=1000).contains(&self.votes) {
            return Err(Error::OutOfRange("number of votes", "from 1 to 1000"));
        }
        if self.max_concurrency == 0 {
            return Err(Error::OutOfRange("concurrency", "at least 1"));
        }
        // Just over 1 is a way to revisit every quote.
        if !(0.0..2.0).contains(&self.skip_threshold) {
            return Err(Error::OutOfRange("skip threshold", "from 0 to 1, such as 0.9"));
        }
        if self.floor.is_some_and(|floor| !(0.0..=1.0).contains(&floor)) {
            return Err(Error::OutOfRange("floor", "from 0 to 1"));
        }
        let reads_context = self.strategy != Strategy::Model;
        if reads_context && self.accept == Accept::Original {
            return Err(Error::LiftedProbability);
        }
        match self.narrator.as_deref().map(str::trim) {
            Some(_) if !reads_context => Err(Error::UnusedNarrator),
            Some("" | UNKNOWN) => Err(Error::Nameless("narrator")),
            _ => Ok(()),
        }
    }
}
