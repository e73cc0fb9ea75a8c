//! `ladder doc`.

mod annotate;
mod parts;
mod print;
mod summarize;
mod write;

use std::path::PathBuf;

use ladder::{
    Settings,
    doc_assist::{Assistant, Error, Prompts},
};

use crate::{
    failure::{Failure, Outcome},
    input::Input,
    no_model,
    options::{self, ModelArgs},
    output,
};

const MODELS: &str = "The models are those of the stage `doc`, or else of `draft`, whose default models are free. \
On OpenRouter, OPENROUTER_MODEL names another; OPENROUTER_REASONING_MODEL writes essays and edits, and OPENROUTER_ROUTER_MODEL sorts requests. \
For a local model give --model NAME@ollama.";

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
    /// Print a JSON array with a summary of each page or section
    #[command(after_help = MODELS)]
    Summarize(summarize::Args),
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
    /// The most tokens in a reply [default: the task's own limit]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// The sampling temperature [default: the task's own]
    #[arg(long, value_name = "T", value_parser = options::temperature)]
    temperature: Option<f64>,
    #[command(flatten)]
    models: ModelArgs,
}

impl Common {
    /// `roles` are the models given for the stages `doc-reasoning` and `doc-router`.
    fn settings(&self, roles: [&[String]; 2]) -> Outcome<Settings> {
        self.models.refuse_vote()?;
        let mut flags = self.models.flags();
        // Models that a flag chooses take every role, whatever the environment says.
        let chosen = self.models.chosen()?;
        for (stage, given) in ["doc", "doc-reasoning", "doc-router"]
            .into_iter()
            .zip([&[][..]].into_iter().chain(roles))
        {
            let models =
                if given.is_empty() { chosen.clone() } else { Some(given.iter().collect()) };
            flags.stages.extend(models.map(|models| (stage.to_owned(), models)));
        }
        self.models.load(&flags)
    }

    fn assistant(&self, settings: &Settings) -> Outcome<Assistant> {
        let own = |path| {
            Prompts::overridden(&Input::open(Some(path))?.text()?)
                .map_err(|error| Failure::Usage(format!("{}: {error}", path.display())))
        };
        let prompts = self.prompts.as_deref().map(own).transpose()?.unwrap_or_default();
        no_model::require(settings)?;
        let assistant = ladder::assistant(settings)?.with_prompts(prompts);
        Ok(assistant.with_max_tokens(self.max_tokens).with_temperature(self.temperature))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::NoDocument => Self::Usage(
                "there is no document to edit; give --document FILE, or pipe it in".into(),
            ),
            error if error.is_input() => Self::Usage(error.to_string()),
            error => Self::NoResult(error.to_string()),
        }
    }
}

pub async fn run(args: &Args) -> Outcome {
    match &args.command {
        Command::Annotate(args) => annotate::run(args).await,
        Command::Sketch(args) => write::sketch(args).await,
        Command::Summarize(args) => summarize::run(args).await,
        Command::Chat(args) => write::chat(args).await,
        Command::Questions(args) => write::questions(args).await,
        Command::Prompts => output::pretty(&Prompts::default()),
    }
}
