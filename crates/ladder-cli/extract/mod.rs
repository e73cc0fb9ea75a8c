//! `ladder extract`.

mod documents;
mod results;
mod rows;

use std::path::{Path, PathBuf};

use ladder::{
    Extractor, Json, Schema,
    jsonfix::Options,
    llm_core::{AskError, AskErrorKind},
};

use self::results::{Format, Results};
use crate::{
    asking::AskingArgs,
    batch,
    bulk::{BulkArgs, Job, Plan},
    failure::{Failure, Outcome},
    input::{self, Input},
    schema::SchemaArgs,
};

#[derive(clap::Args)]
pub struct Args {
    /// Text files, or folders of them [default: stdin]
    #[arg(value_name = "FILE|FOLDER")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    schema: SchemaArgs,
    /// Take each row of a CSV or JSON Lines file as a document, whose text is in this column
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// The instruction before each text [default: Extract the details from this text.]
    #[arg(long, value_name = "TEXT")]
    prompt: Option<String>,
    /// JSON Lines of {"input", "output"}, to show the model
    #[arg(long, value_name = "FILE")]
    examples: Option<PathBuf>,
    /// A field that need not be in the text, such as /summary or /items/*/note; repeat it for more
    #[arg(long, value_name = "POINTER")]
    free: Vec<String>,
    /// Accept values that are not in the text
    #[arg(long)]
    no_grounding: bool,
    /// The form of the results [default: jsonl, or csv if --out ends in .csv]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    bulk: BulkArgs,
    #[command(flatten)]
    asking: AskingArgs,
}

impl Args {
    fn extractor(&self, schema: Schema) -> Outcome<Extractor> {
        let mut extractor = Extractor::new(schema).with_request(self.asking.template());
        if let Some(prompt) = &self.prompt {
            extractor = extractor.with_prompt(input::literal(prompt)?);
        }
        for pointer in &self.free {
            extractor = extractor
                .with_free(pointer)
                .map_err(|error| Failure::Usage(format!("--free: {error}")))?;
        }
        if self.no_grounding {
            extractor = extractor.without_grounding();
        }
        self.examples.iter().try_fold(extractor, |extractor, path| with_examples(extractor, path))
    }
}

fn with_examples(mut extractor: Extractor, path: &Path) -> Outcome<Extractor> {
    let fault = |why: String| Failure::Usage(format!("{}: {why}", path.display()));
    let mut lines = batch::lines(Input::file(path)?, Options::MAX_BYTES).peekable();
    lines
        .peek()
        .ok_or_else(|| fault("it holds no examples; add one, or leave the flag out".into()))?;
    for line in lines {
        let line = line?;
        let text = line.text("input").map_err(fault)?;
        let answer = line.field("output").map_err(fault)?.map(Json::from);
        let answer = answer
            .ok_or_else(|| fault(format!("line {} has no \"output\"; add one", line.number)))?;
        extractor = extractor.with_example(&text, &answer).map_err(|violations| {
            fault(format!(
                "the output of line {} does not fit the schema ({violations}); correct it",
                line.number
            ))
        })?;
    }
    Ok(extractor)
}

pub async fn run(args: &Args) -> Outcome {
    let schema = args.schema.load()?.ok_or_else(|| {
        Failure::Usage("there is nothing to fill in; give a JSON Schema with --schema".into())
    })?;
    let mut results =
        Results::new(args.format, args.bulk.out.as_deref(), &schema, args.column.is_some())?;
    let journal = results.journal();
    let extractor = args.extractor(schema)?;
    let asking = args.asking.load()?;
    let own = [&args.bulk.out, &journal, &args.asking.cache, &args.examples];
    let files = documents::list(&args.paths, &own.into_iter().flatten().collect::<Vec<_>>())?;
    let total = args.column.is_none().then_some(files.len() as u64);

    let maker = extractor.clone();
    let checks = asking.checks.clone();
    let jobs = documents::read(files, args.column.clone()).map(move |document| {
        let rows::Document { label, text } = document?;
        let question = match &text {
            Ok(text) => maker.question(text).map(|mut question| {
                question.checks.extend_from_slice(&checks);
                question
            }),
            Err(why) => Err(AskError::new(AskErrorKind::BadQuestion, why)),
        };
        Ok(Job { label, question, text: text.unwrap_or_default() })
    });
    let mut sink = |index, line: &str| results.add(index, line);
    let plan = Plan {
        args: &args.bulk,
        asking: &asking,
        noun: "document",
        total,
        journal: journal.as_deref(),
        extractor: Some(&extractor),
        sink: Some(&mut sink),
    };
    let outcome = plan.run(jobs).await;
    results.finish().and(outcome)
}
