//! `ladder extract`.

mod documents;
pub mod options;
mod print;
mod review;

use std::path::{Path, PathBuf};

use ladder::{
    llm_batch::{Batch, Columns, Job},
    llm_core::{AskError, AskErrorKind},
};

use self::{options::ExtractorArgs, print::Printer, review::Review};
use crate::{
    asking::AskingArgs,
    bulk::{self, BulkArgs, Progress},
    failure::{Failure, Outcome},
    schema::SchemaArgs,
};

#[derive(clap::Args)]
pub struct Args {
    /// Text, PDF, DOCX, mail or HTML files, or folders of them [default: stdin]
    #[arg(value_name = "FILE|FOLDER")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    schema: SchemaArgs,
    /// Take each row of a CSV or JSON Lines file as a document, whose text is in this column
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    #[command(flatten)]
    extractor: ExtractorArgs,
    /// The form of the results [default: jsonl, or csv if --out ends in .csv]
    #[arg(long)]
    format: Option<Format>,
    /// Write the results to this file, and skip the documents that it has answers for
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a page for review: each document with its values marked, the doubted and dropped ones first
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    bulk: BulkArgs,
    #[command(flatten)]
    asking: AskingArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A report on each line
    Jsonl,
    /// A row for each document, and a column for each field
    Csv,
}

impl Args {
    fn is_csv(&self) -> bool {
        match self.format {
            Some(format) => format == Format::Csv,
            None => self
                .out
                .as_deref()
                .and_then(Path::extension)
                .is_some_and(|kind| kind.eq_ignore_ascii_case("csv")),
        }
    }

    /// The files of the run itself but for its page, which are no documents.
    fn own_files(&self) -> Vec<PathBuf> {
        let mut own = Vec::from_iter(self.extractor.examples.clone());
        if let Some(out) = &self.out {
            own.extend([out.clone(), Batch::reports_of(out)]);
        }
        if let Some(cache) = &self.asking.cache {
            own.extend(
                ["", "-wal", "-shm"].map(|suffix| format!("{}{suffix}", cache.display()).into()),
            );
        }
        own
    }
}

pub async fn run(args: &Args) -> Outcome {
    let schema = args.schema.load()?.ok_or_else(|| {
        Failure::Usage("there is nothing to fill in; give a JSON Schema with --schema".into())
    })?;
    let columns = args.is_csv().then(|| Columns::new(&schema, args.column.is_some()));
    let extractor = args.extractor.extractor(schema.clone(), args.asking.template())?;
    let asking = args.asking.load(Some(&schema), true)?;
    let mut own = args.own_files();
    let mut review = args.html.as_deref().map(|path| Review::new(path, &own)).transpose()?;
    own.extend(args.html.clone());
    let files = documents::list(&args.paths, &own)?;
    let (documents, total) = documents::read(files, args.column.as_deref())?;

    let checks = asking.checks.clone();
    let texts = review.as_ref().map(Review::texts);
    let jobs = documents.enumerate().map(move |(index, document)| {
        let documents::Document { label, text } = document?;
        if let (Some(texts), Ok(text)) = (&texts, &text) {
            texts.keep(index, text);
        }
        let text = text.map_err(|why| AskError::new(AskErrorKind::BadQuestion, why));
        let mut question = text.and_then(|text| extractor.question(&text));
        if let Ok(question) = &mut question {
            question.checks.extend_from_slice(&checks);
        }
        Ok(Job { label, question })
    });
    let batch = args.bulk.apply(Batch::new(), &asking.ladder);
    let (mut batch, mut printer) = match (&args.out, columns) {
        (Some(out), Some(columns)) => (batch.with_table(out, columns)?, None),
        (Some(out), None) => (batch.with_reports(out)?, None),
        (None, columns) => (batch, Some(Printer::new(columns))),
    };
    let progress = Progress::new(total, args.out.is_some());
    let print = |report| {
        if let Some(review) = &mut review {
            review.add(&report);
        }
        printer.as_mut().map_or(Ok(()), |printer| printer.add(report))
    };
    let outcome = progress.run(&mut batch, asking.asker(), bulk::read_ahead(jobs, 1), print).await;
    let printed = printer.map_or(Ok(()), Printer::finish);
    let written = printed.and(review.map_or(Ok(()), Review::write));
    bulk::require_all(progress.conclude(batch, &asking.ladder, written.and(outcome))?, "document")
}
