//! `ladder doc summarize`.

use std::path::PathBuf;

use futures_util::TryStreamExt;
use ladder::doc_assist::{Error, PageSummary};
use serde::Serialize;

use super::parts::{Lines, PartArgs};
use crate::{
    failure::Outcome,
    input::Input,
    output::{self, plural},
};

#[derive(clap::Args)]
pub struct Args {
    /// The text [default: stdin]
    file: Option<PathBuf>,
    /// What gets a summary of its own
    #[arg(long, value_enum, default_value_t = By::Page)]
    by: By,
    #[command(flatten)]
    parts: PartArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum By {
    /// Each page; form feeds separate them
    Page,
    /// Each section, from a Markdown heading or a line such as "Chapter 4" to the next
    Heading,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    place: Location<'a>,
    summary: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// What was paid for of a page that failed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<Entry<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Location<'a> {
    Page { page: usize },
    Section { heading: Option<&'a str>, lines: [usize; 2] },
    Part { lines: [usize; 2] },
}

fn entry<'a>(page: &'a PageSummary, by: By, lines: &Lines) -> Entry<'a> {
    let paid_for = if page.summary.is_err() { &page.parts[..] } else { &[] };
    let parts = paid_for.iter().map(|part| Entry {
        place: Location::Part { lines: lines.of(&part.range) },
        summary: part.summary.as_deref().ok(),
        error: part.summary.as_ref().err().map(Error::to_string),
        parts: Vec::new(),
    });
    Entry {
        place: match by {
            By::Page => Location::Page { page: page.page },
            By::Heading => {
                Location::Section { heading: page.heading.as_deref(), lines: lines.of(&page.range) }
            }
        },
        summary: page.summary.as_ref().ok().and_then(Option::as_deref),
        error: page.summary.as_ref().err().map(Error::to_string),
        parts: parts.collect(),
    }
}

pub async fn run(args: &Args) -> Outcome {
    let work = args.parts.start(true)?;
    let document = Input::open(args.file.as_deref())?.document()?;
    let pages = match args.by {
        By::Page => work.assistant.summarize(&document),
        By::Heading => work.assistant.summarize_sections(&document),
    };
    let pages: Vec<_> = pages.try_collect().await?;
    drop(work);

    let lines = Lines::new(&document);
    let entries: Vec<_> = pages.iter().map(|page| entry(page, args.by, &lines)).collect();
    let errors: Vec<_> = pages.iter().filter_map(|page| page.summary.as_ref().err()).collect();
    let Some(&cause) = errors.first() else { return output::pretty(&entries) };
    let noun = match args.by {
        By::Page => "page",
        By::Heading => "section",
    };
    let message = format!("{} got no summary: {cause}", plural(errors.len(), noun));
    let all = entries.iter().flat_map(|entry| entry.parts.iter().chain([entry]));
    let has_any = all.filter_map(|entry| entry.summary).next().is_some();
    if has_any {
        output::pretty(&entries)?;
    }
    Err(args.parts.failure(message, cause, has_any))
}
