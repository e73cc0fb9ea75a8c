//! `ladder ask`.

mod image;
pub mod many;
mod stream;

use std::{path::PathBuf, sync::Arc};

use ladder::{
    Question, llm_batch,
    llm_core::{Certainty, Message},
};

use crate::{
    asking::AskingArgs,
    bulk::BulkArgs,
    failure::{Failure, Outcome},
    input::{self, Input},
    interrupt::until_interrupted,
    output,
    schema::SchemaArgs,
};

#[derive(clap::Args)]
#[command(mut_group("BulkArgs", |group| group.requires("batch")))]
pub struct Args {
    /// What to ask, before any text that is piped in; with --batch, the file of questions [default: stdin]
    prompt: Option<String>,
    #[command(flatten)]
    schema: SchemaArgs,
    /// A text, PDF, DOCX, mail or HTML file to put after the prompt; - is stdin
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
    /// Print the value's own text as it arrives. If that must be taken back, the answer follows on a new line
    #[arg(long, conflicts_with_all = ["batch", "stream", "report"])]
    stream_text: bool,
    /// Read JSON Lines of {"prompt", "input"?, "id"?, "schema"?, "system"?, "images"?, "temperature"?,
    /// "max_tokens"?, "seed"?}, and print a report for each as it finishes
    #[arg(long)]
    batch: bool,
    /// Write the reports to this file, and skip the questions that it has answers for
    #[arg(long, value_name = "FILE", requires = "batch")]
    out: Option<PathBuf>,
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
        let text = input.document()?;
        if text.trim().is_empty() {
            return Err(Failure::Usage(format!("{name} is empty; give --input a text")));
        }
        Ok(match &self.prompt {
            Some(prompt) => format!("{}\n\n{text}", input::argument(Some(prompt))?),
            None => text,
        })
    }
}

pub async fn run(args: &Args) -> Outcome {
    let images: Vec<_> =
        args.images.iter().map(|name| image::part(name)).collect::<Outcome<_>>()?;
    let mut question = Question::from(args.asking.template());
    if args.batch {
        let schemas = args.schema.per_line()?;
        let asking = args.asking.load(schemas.fallback().map(|schema| schema as _), true)?;
        question.checks.clone_from(&asking.checks);
        let questions = many::Questions { template: question, images, schemas };
        return many::run(args, questions, &asking).await;
    }
    question.schema = args.schema.load()?.map(|schema| Arc::new(schema) as _);
    let asking = args.asking.load(question.schema.as_deref(), args.report)?;
    question.checks.clone_from(&asking.checks);
    question
        .request
        .messages
        .push(Message::user(image::before(&images, input::with_pipe(args.text()?)?)));
    // A check's program is in a group of its own, which Ctrl-C does not reach.
    let result = until_interrupted(async {
        if args.stream {
            stream::lines(asking.asker(), &question).await
        } else if args.stream_text {
            stream::text(asking.asker(), &question).await
        } else {
            Ok(asking.asker().ask(&question).await)
        }
    })
    .await?;
    if args.report {
        output::line(&llm_batch::outcome(&result))?;
    }
    let answer = result?;
    if answer.certainty == Certainty::Guess {
        output::warn("the value is a guess at what the model meant");
    }
    if args.report || args.stream_text {
        Ok(())
    } else if args.stream {
        output::line(&stream::Progress::Value { value: &answer.value })
    } else {
        output::json(answer.value.as_str())
    }
}
