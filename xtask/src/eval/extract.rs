//! Extraction on a real model, beside one plain request.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ladder::{Extractor, Json, Schema, llm_core::ChatRequest};
use serde_json::Value;

use super::{percent, plain};
use crate::model::{self, LARGE, LocalModel, SMALL};

/// Model-written texts, each with the accepted forms of every value that it gives.
const DOCUMENTS: &str = include_str!("../../../tests/cases/documents.jsonl");
const SCHEMAS: &str = include_str!("../../../tests/cases/document-schemas.json");
/// The prompts were chosen on this many documents of each schema, the first.
const TUNED_ON: usize = 2;
const ESCALATED: usize = 15;

#[derive(clap::Args)]
pub struct Args {
    /// Run 15 documents through a stage of the 360M and then the 1.7B model (a 3.4 GB download)
    #[arg(long)]
    escalate: bool,
}

struct Document {
    schema: Schema,
    text: String,
    values: Value,
    /// Its place among those of its schema.
    rank: usize,
}

fn documents() -> Result<Vec<Document>> {
    let schemas = Json::new(SCHEMAS)?;
    let mut counts = BTreeMap::new();
    let document = |line: &str| {
        let fields: Value = serde_json::from_str(line)?;
        let text = |name: &str| fields[name].as_str().unwrap_or_default().to_owned();
        let schema =
            Schema::new(schemas.view().get(&text("schema")).context("an unknown schema")?)?;
        let rank = *counts.entry(text("schema")).and_modify(|count| *count += 1).or_default();
        Ok(Document { schema, text: text("text"), values: fields["values"].clone(), rank })
    };
    DOCUMENTS.lines().map(document).collect()
}

/// Counts of values. One that the text gives and the answer has wrong is wrong, and not also missed.
#[derive(Clone, Copy, Default)]
struct Score {
    right: usize,
    wrong: usize,
    missed: usize,
    unanswered: usize,
    calls: usize,
}

impl Score {
    fn add(&mut self, document: &Document, answer: Option<&Json>, calls: usize) {
        let found: Value = answer.and_then(|answer| answer.decode().ok()).unwrap_or_default();
        let given = found.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        for (name, value) in given {
            let is_same = |accepted: &Value| match (accepted.as_str(), value.as_str()) {
                (Some(accepted), Some(value)) => {
                    accepted.to_lowercase() == value.trim().to_lowercase()
                }
                _ => test_support::score::same(accepted, value),
            };
            match document.values[name].as_array().into_iter().flatten().any(is_same) {
                true => self.right += 1,
                false => self.wrong += 1,
            }
        }
        let labelled = document.values.as_object().into_iter().flatten();
        self.missed += labelled.filter(|(name, _)| found[name].is_null()).count();
        self.unanswered += usize::from(answer.is_none());
        self.calls += calls;
    }
}

#[derive(Clone, Copy)]
enum Way {
    Plain(&'static str),
    Extract(&'static [&'static str]),
}

impl Way {
    /// The answer, and the calls that it took.
    async fn take(self, server: &LocalModel, document: &Document) -> Result<(Option<Json>, usize)> {
        let Document { schema, text, .. } = document;
        Ok(match self {
            Self::Plain(model) => {
                let prompt = format!("Extract the details from this text.\n\n{text}");
                (plain::ask(server, model, &prompt, schema, true).await?, 1)
            }
            Self::Extract(models) => {
                let extractor = Extractor::new(schema.clone())
                    .with_request(plain::sampled(ChatRequest::default()));
                match extractor.extract(&server.ladder(models, true)?, text).await {
                    Ok(found) => (Some(found.answer.value), found.answer.attempts.len()),
                    Err(error) => (None, error.attempts.len()),
                }
            }
        })
    }
}

pub async fn run(args: Args) -> Result<()> {
    let mut documents = documents()?;
    let server = LocalModel::start(model::require_ollama().await?).await?;
    let mut ways = vec![
        ("One plain request with `response_format`", Way::Plain(SMALL.name)),
        ("`ladder extract`", Way::Extract(&[SMALL.name])),
    ];
    if args.escalate {
        server.import(&LARGE).await?;
        documents.retain(|document| document.rank >= TUNED_ON);
        documents.sort_by_key(|document| document.rank);
        documents.truncate(ESCALATED);
        ways.push((
            "`ladder extract`, 360M and then 1.7B",
            Way::Extract(&[SMALL.name, LARGE.name]),
        ));
        ways.push(("One plain request to the 1.7B model", Way::Plain(LARGE.name)));
    }
    println!(
        "| Documents | | Right | Wrong | Missed | Right, of those returned | No answer | Calls |\n|---|---|---|---|---|---|---|---|"
    );
    for (name, way) in ways {
        let mut all = Score::default();
        let mut unseen = Score::default();
        for document in &documents {
            let (answer, calls) = way.take(&server, document).await?;
            let shown =
                answer.as_ref().map_or("(no answer)".into(), |answer| answer.compact().to_string());
            eprintln!("{calls} {}", ladder::llm_core::text::excerpt(&shown, 240));
            all.add(document, answer.as_ref(), calls);
            if document.rank >= TUNED_ON {
                unseen.add(document, answer.as_ref(), calls);
            }
        }
        let count = documents.iter().filter(|document| document.rank >= TUNED_ON).count();
        let sets = [(format!("{count} unseen"), unseen), (format!("All {}", documents.len()), all)];
        for (set, Score { right, wrong, missed, unanswered, calls }) in
            &sets[..if args.escalate { 1 } else { 2 }]
        {
            println!(
                "| {set} | {name} | {right} | {wrong} | {missed} | {} | {unanswered} | {calls} |",
                percent(*right, right + wrong)
            );
        }
    }
    server.stop().await;
    Ok(())
}
