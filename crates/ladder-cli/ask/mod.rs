//! `ladder ask`.

mod image;
mod many;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use futures_util::StreamExt;
use ladder::{
    Answer, AskEvent, Asker, Json, Question,
    llm_core::{AskError, Certainty, Message},
};
use serde::Serialize;

use crate::{
    asking::AskingArgs,
    bulk::{self, BulkArgs},
    failure::{Failure, Outcome},
    input::{self, Input},
    interrupt::until_interrupted,
    output::{self, Report},
    schema::SchemaArgs,
};

#[derive(clap::Args)]
#[command(mut_group("BulkArgs", |group| group.requires("batch")))]
pub struct Args {
    /// What to ask; with --batch, the file of questions [default: stdin]
    prompt: Option<String>,
    #[command(flatten)]
    schema: SchemaArgs,
    /// A text to put after the prompt; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "batch")]
    input: Option<PathBuf>,
    /// A PNG, JPEG, GIF or WebP image to show the model, or its URL; repeat it for more
    #[arg(long = "image", value_name = "FILE")]
    images: Vec<String>,
    /// Print an object with the value, the rung reached and every attempt
    #[arg(long)]
    report: bool,
    /// Print lines of {"partial"}, {"item"} and {"restart"} as the reply arrives, and last {"value"}
    #[arg(long, conflicts_with = "batch")]
    stream: bool,
    /// Read JSON Lines of {"prompt", "id"?, "schema"?, "system"?, "images"?, "temperature"?,
    /// "max_tokens"?, "seed"?}, and print a report for each as it finishes
    #[arg(long)]
    batch: bool,
    #[command(flatten)]
    bulk: BulkArgs,
    #[command(flatten)]
    asking: AskingArgs,
}

impl Args {
    fn text(&self) -> Outcome<String> {
        let Some(path) = &self.input else { return input::argument(self.prompt.as_deref()) };
        let input = Input::open(Some(path))?;
        let name = input.name.clone();
        let text = input.text()?;
        if text.trim().is_empty() {
            return Err(Failure::Usage(format!("{name} is empty; give --input a text")));
        }
        Ok(match &self.prompt {
            Some(prompt) => format!("{}\n\n{text}", input::argument(Some(prompt))?),
            None => text,
        })
    }
}

/// Scripts rely on stdin being left unread, so text that waits there is only pointed out.
fn warn_of_unread_stdin() -> bool {
    let is_waiting = input::is_waiting_on_stdin();
    if is_waiting {
        output::warn("the text on stdin is not sent; add `--input -` to send it after the prompt");
    }
    is_waiting
}

/// A line of `--stream`.
#[derive(Serialize)]
#[serde(untagged)]
enum Progress<'a> {
    Partial { partial: &'a Json },
    Item { item: &'a Json, path: &'a str, index: usize },
    Restart { restart: bool },
    Value { value: &'a Json },
}

pub async fn run(args: &Args) -> Outcome {
    let images: Vec<_> =
        args.images.iter().map(|name| image::part(name)).collect::<Outcome<_>>()?;
    let mut question = Question::from(args.asking.template());
    if args.batch {
        let schemas = args.schema.per_line()?;
        let asking = args.asking.load()?;
        question.checks.clone_from(&asking.checks);
        let questions = many::Questions { template: question, images, schemas };
        return many::run(args.prompt.as_deref().map(Path::new), questions, &args.bulk, &asking)
            .await;
    }
    question.schema = args.schema.load()?.map(|schema| Arc::new(schema) as _);
    let asking = args.asking.load()?;
    question.checks.clone_from(&asking.checks);
    question.request.messages.push(Message::user(image::before(&images, args.text()?)));
    let has_warned = warn_of_unread_stdin();
    // A check's program is in a group of its own, which Ctrl-C does not reach.
    let result = until_interrupted(async {
        match args.stream {
            true => stream(asking.asker(), &question).await,
            false => Ok(asking.asker().ask(&question).await),
        }
    })
    .await?;
    // The program at the pipe's other end may have been slow to start.
    if !has_warned {
        warn_of_unread_stdin();
    }
    if args.report {
        output::line(&Report::new(bulk::outcome(&result)))?;
    }
    let answer = result?;
    if answer.certainty == Certainty::Guess {
        output::warn("the value is a guess at what the model meant");
    }
    match (args.report, args.stream) {
        (true, _) => Ok(()),
        (_, true) => output::line(&Progress::Value { value: &answer.value }),
        _ => output::json(answer.value.as_str()),
    }
}

async fn stream(asker: &dyn Asker, question: &Question) -> Outcome<Result<Answer, AskError>> {
    let mut events = asker.ask_stream(question);
    while let Some(event) = events.next().await {
        match event {
            Ok(AskEvent::Partial(partial)) => {
                output::line(&Progress::Partial { partial: &partial })?
            }
            Ok(AskEvent::Item(item)) => output::line(&Progress::Item {
                item: &item.value,
                path: &item.path,
                index: item.index,
            })?,
            Ok(AskEvent::Restart) => output::line(&Progress::Restart { restart: true })?,
            Ok(AskEvent::Answer(answer)) => return Ok(Ok(answer)),
            Ok(_) => {}
            Err(error) => return Ok(Err(error)),
        }
    }
    Err(Failure::NoResult("the stream ended without an answer; try again".into()))
}
