//! What `annotate` and `summarize` share: a document is asked about in parts.

use std::{num::NonZeroUsize, ops::Range, path::PathBuf, sync::Arc};

use indicatif::ProgressBar;
use ladder::{
    DocCache,
    doc_assist::{Assistant, Error},
};

use super::Common;
use crate::{
    failure::{Failure, Outcome},
    output,
};

#[derive(clap::Args)]
pub struct PartArgs {
    /// The most text in one request; more is split on paragraphs
    #[arg(long, value_name = "BYTES", default_value_t = 8000)]
    part_bytes: usize,
    /// How many parts are asked about at once [default: 4, but 1 for Ollama]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Keep each part's result in this SQLite file, so that a rerun asks only for what is missing
    #[arg(long, value_name = "FILE")]
    pub cache: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

/// An assistant at work. Dropping it clears its progress bar, and warns if the cache has failed.
pub struct Work {
    pub assistant: Assistant,
    bar: ProgressBar,
    cache: Option<Arc<DocCache>>,
}

impl PartArgs {
    /// A bar would get in the way of results that are printed as they come.
    pub fn start(&self, shows_bar: bool) -> Outcome<Work> {
        let settings = self.common.settings(Default::default())?;
        let mut assistant = self.common.assistant(&settings)?.with_part_bytes(self.part_bytes);
        if let Some(concurrency) = self.concurrency {
            assistant = assistant.with_concurrency(concurrency);
        }
        let cache = self.cache.as_ref().map(|path| DocCache::open(&settings, path).map(Arc::new));
        let cache = cache.transpose()?;
        if let Some(cache) = &cache {
            assistant = assistant.with_cache(cache.clone());
        }
        let bar = if shows_bar { output::progress_bar(Some(0)) } else { ProgressBar::hidden() };
        let shown = bar.clone();
        let assistant = assistant.with_progress(move |done, parts| {
            shown.set_length(parts as u64);
            shown.set_position(done as u64);
        });
        Ok(Work { assistant, bar, cache })
    }

    /// `message`, on a run in which a part failed for `cause`, and the flag that would help.
    pub fn failure(&self, message: String, cause: &Error, has_results: bool) -> Failure {
        let remedy = match &self.cache {
            _ if cause.is_too_long() => "\nTo send less at a time, lower --part-bytes.",
            _ if !has_results => "",
            Some(_) => "\nRun it again to ask for only what is missing.",
            None => "\nWith --cache FILE, a rerun asks for only what is missing.",
        };
        Failure::NoResult(message + remedy)
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        if let Some(error) = self.cache.as_deref().and_then(DocCache::take_failure) {
            output::warn(&error.to_string());
        }
    }
}

/// The numbers of a document's lines.
pub struct Lines<'a> {
    document: &'a str,
    ends: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(document: &'a str) -> Self {
        // A lone carriage return ends a line too, as on old Macs.
        let ends = document.match_indices(['\n', '\r']).map(|(at, _)| at);
        Self { document, ends: ends.filter(|&at| !document[at..].starts_with("\r\n")).collect() }
    }

    /// The first line of `range`, and its last that is not blank.
    pub fn of(&self, range: &Range<usize>) -> [usize; 2] {
        let end = range.start + self.document[range.clone()].trim_end().len();
        [range.start, end].map(|at| 1 + self.ends.partition_point(|&end| end < at))
    }
}
