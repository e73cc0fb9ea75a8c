//! `ladder doc`.

mod annotate;
mod write;

use std::path::PathBuf;

use futures_util::TryStreamExt;
use ladder::doc_assist::{Assistant, Error, Prompts};
use serde::Serialize;

use crate::{
    failure::{Failure, Outcome},
    input::Input,
    options::ModelArgs,
    output::{self, plural},
};

const MODELS: &str = "The model is OPENROUTER_MODEL, by default meta/muse-spark-1.3-contributor, which is PAID. \
OPENROUTER_REASONING_MODEL writes essays and edits, and OPENROUTER_ROUTER_MODEL sorts requests; both default to it. \
For free models give --stage draft, and for a local one --endpoint and --model.";

#[derive(clap::Args)]
#[command(after_help = MODELS)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a JSON array of notes, each anchored to the document's own words
    #[command(after_help = MODELS)]
    Annotate(annotate::Args),
    /// Stream a reader's position on a text, from their purpose and reactions
    #[command(after_help = MODELS)]
    Sketch(write::SketchArgs),
    /// Print a JSON array with a summary of each page; form feeds separate pages
    #[command(after_help = MODELS)]
    Summarize(SummarizeArgs),
    /// Stream an answer, an essay, an edit or an outline
    #[command(after_help = MODELS)]
    Chat(write::ChatArgs),
    /// Print five multiple-choice questions that clarify a writing task
    #[command(after_help = MODELS)]
    Questions(write::QuestionsArgs),
    /// Print the built-in prompts, as a start for --prompts
    Prompts,
}

#[derive(clap::Args)]
struct Common {
    /// A prompts.json, whose entries replace the built-in ones
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    #[command(flatten)]
    models: ModelArgs,
}

impl Common {
    /// `roles` are the models given for the stages `doc-reasoning` and `doc-router`.
    fn assistant(&self, roles: [&[String]; 2]) -> Outcome<Assistant> {
        let own = |path| {
            Prompts::overridden(&Input::open(Some(path))?.text()?)
                .map_err(|error| Failure::Usage(format!("{}: {error}", path.display())))
        };
        let prompts = self.prompts.as_deref().map(own).transpose()?.unwrap_or_default();
        // Models that a flag chooses take every role, whatever the environment says.
        let (mut flags, chosen) = (self.models.flags(), self.models.chosen()?);
        for (stage, given) in ["doc", "doc-reasoning", "doc-router"]
            .into_iter()
            .zip([&[][..]].into_iter().chain(roles))
        {
            let models = if given.is_empty() { chosen.clone() } else { Some(given.to_vec()) };
            flags.stages.extend(models.map(|models| (stage.to_owned(), models)));
        }
        Ok(ladder::assistant(&self.models.load(&flags)?)?.with_prompts(prompts))
    }
}

#[derive(clap::Args)]
struct SummarizeArgs {
    /// The text [default: stdin]
    file: Option<PathBuf>,
    /// The most text in one request; a longer page is summed up in parts
    #[arg(long, value_name = "BYTES", default_value_t = 8000)]
    part_bytes: usize,
    #[command(flatten)]
    common: Common,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(message) => Self::Usage(message),
            error => Self::NoResult(error.to_string()),
        }
    }
}

pub async fn run(args: &Args) -> Outcome {
    match &args.command {
        Command::Annotate(args) => annotate::run(args).await,
        Command::Sketch(args) => write::sketch(args).await,
        Command::Summarize(args) => summarize(args).await,
        Command::Chat(args) => write::chat(args).await,
        Command::Questions(args) => write::questions(args).await,
        Command::Prompts => output::pretty(&Prompts::default()),
    }
}

#[derive(Serialize)]
struct Page {
    page: usize,
    summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

async fn summarize(args: &SummarizeArgs) -> Outcome {
    let assistant = args.common.assistant(Default::default())?.with_part_bytes(args.part_bytes);
    let (document, bar) =
        (Input::open(args.file.as_deref())?.text()?, output::progress_bar(Some(0)));
    let pages = assistant.summarize(&document).map_ok(|page| {
        bar.set_length(page.pages as u64);
        bar.inc(1);
        Page {
            page: page.page,
            error: page.summary.as_ref().err().map(Error::to_string),
            summary: page.summary.unwrap_or_default(),
        }
    });
    let pages = pages.try_collect::<Vec<_>>().await;
    bar.finish_and_clear();
    let pages = pages?;
    let errors: Vec<_> = pages.iter().filter_map(|page| page.error.as_deref()).collect();
    if pages.iter().any(|page| page.summary.is_some()) {
        output::pretty(&pages)?;
    }
    errors.first().map_or(Ok(()), |error| {
        Err(Failure::NoResult(format!("{} got no summary: {error}", plural(errors.len(), "page"))))
    })
}
