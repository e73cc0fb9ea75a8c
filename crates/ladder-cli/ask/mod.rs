//! `ladder ask`.

mod journal;
mod many;

use std::{num::NonZeroUsize, path::PathBuf, sync::Arc};

use futures_util::StreamExt;
use ladder::{
    Answer, AskEvent, Asker, Json, Ladder, Question, Schema,
    llm_core::{AskError, Attempt, Certainty, Check},
};
use serde::Serialize;

use crate::{
    checks::CheckArgs,
    failure::{Failure, Outcome},
    input,
    interrupt::until_interrupted,
    options::ModelArgs,
    output::{self, Report},
    schema::SchemaArgs,
};

#[derive(clap::Args)]
pub struct Args {
    /// What to ask; with --batch, the file of questions [default: stdin]
    prompt: Option<String>,
    #[command(flatten)]
    schema: SchemaArgs,
    /// Print an object with the value, the rung reached and every attempt
    #[arg(long)]
    report: bool,
    /// Print lines of {"partial"}, {"item"} and {"restart"} as the reply arrives, and last {"value"}
    #[arg(long, conflicts_with = "batch")]
    stream: bool,
    /// The most tokens in a reply; it is doubled after a reply is cut off
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// The sampling temperature [default: 0.2]
    #[arg(long, value_name = "T", value_parser = temperature)]
    temperature: Option<f64>,
    /// Read JSON Lines of {"prompt", "schema"?, "id"?}, and print a report for each as it finishes
    #[arg(long)]
    batch: bool,
    /// How many of a batch's questions are asked at once
    #[arg(long, value_name = "N", default_value = "4", requires = "batch")]
    concurrency: NonZeroUsize,
    /// Write the batch's reports to this file, and skip the questions that it has answers for
    #[arg(long, value_name = "FILE", requires = "batch")]
    out: Option<PathBuf>,
    #[command(flatten)]
    checks: CheckArgs,
    #[command(flatten)]
    models: ModelArgs,
}

fn temperature(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=2.0).contains(value)).ok_or("give a number from 0 to 2")
}

impl Args {
    fn question(
        &self,
        prompt: String,
        schema: Option<Schema>,
        checks: &[Arc<dyn Check>],
    ) -> Question {
        let mut question = Question::new(prompt);
        (question.request.max_tokens, question.request.temperature) =
            (self.max_tokens, self.temperature);
        question.schema = schema.map(|schema| Arc::new(schema) as _);
        question.checks = checks.to_vec();
        question
    }
}

#[derive(Serialize)]
struct Unanswered<'a> {
    error: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reply: Option<&'a str>,
    attempts: &'a [Attempt],
}

fn report(result: &Result<Answer, AskError>) -> Report<'_, &Answer, Unanswered<'_>> {
    Report::new(result.as_ref().map_err(|error| Unanswered {
        error: &error.message,
        reply: error.reply.as_deref(),
        attempts: &error.attempts,
    }))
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
    let settings = args.models.settings()?;
    let checks = args.checks.load(&settings)?;
    let ladder = || Ladder::new(&settings, args.models.stage());
    if args.batch {
        let schemas = args.schema.per_line()?;
        return many::run(args, &ladder()?, schemas, &checks).await;
    }
    let schema = args.schema.load()?;
    let ladder = ladder()?;
    let question = args.question(input::argument(args.prompt.as_deref())?, schema, &checks);
    // A check's program is in a group of its own, which Ctrl-C does not reach.
    let result = until_interrupted(async {
        if args.stream {
            stream(&ladder, &question).await
        } else {
            Ok(Asker::ask(&ladder, &question).await)
        }
    })
    .await?;
    if args.report {
        output::line(&report(&result))?;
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

async fn stream(ladder: &Ladder, question: &Question) -> Outcome<Result<Answer, AskError>> {
    let mut events = ladder.ask_stream(question);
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
