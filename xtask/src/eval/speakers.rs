//! Speaker attribution on labelled novels: from context, with scripted models, and with a simulated person.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use ladder::{
    abm_refine::{Backend, Config, Draft, Files, Report, Strategy, refine_document},
    jsonfix,
    llm_core::{
        ChatRequest,
        text::{head, tail},
    },
};
use serde_json::{Value, json};
use tempfile::TempDir;
use test_support::{Act, Scripted, score::parse_lines};

/// The probability from which an answer is called sure.
const SURE: f64 = 0.9;
/// How often each scripted model is right.
const RELIABILITIES: [f64; 3] = [0.4, 0.7, 0.9];
/// The share of the quotes that the simulated person answers.
const REVIEWED: f64 = 0.1;
/// The code points on each side of a quote by which a scripted model knows it.
const SURROUNDINGS: usize = 60;
/// A scripted model's wrong answer is a speaker of the quotes this near, as a real model's mostly is.
const NEARBY: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Folders that each hold a combined.json, and in gold.jsonl the true speakers of its Unknown quotes
    #[arg(required = true, value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Leave out the scripted models and the simulated review
    #[arg(long)]
    context_only: bool,
}

/// A chapter's index and a span's id, as JSON.
type SpanId = (String, String);

struct Novel {
    folder: PathBuf,
    book: Value,
    gold: HashMap<SpanId, String>,
}

impl Novel {
    fn read(folder: &Path) -> Result<Self> {
        let read = |name| {
            let path = folder.join(name);
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let label = |line: Value| {
            let span = (line["chapter_index"].to_string(), line["id"].to_string());
            Some((span, line["speaker"].as_str()?.to_owned()))
        };
        let gold: Option<HashMap<_, _>> =
            parse_lines(&read("gold.jsonl")?).into_iter().map(label).collect();
        let gold = gold.context("a line of gold.jsonl has no speaker")?;
        ensure!(!gold.is_empty(), "{} has no labels", folder.display());
        Ok(Self {
            folder: folder.into(),
            book: serde_json::from_str(&read("combined.json")?)?,
            gold,
        })
    }

    fn truth(&self, chapter_index: impl ToString, id: impl ToString) -> Option<&str> {
        self.gold.get(&(chapter_index.to_string(), id.to_string())).map(String::as_str)
    }

    /// A run that names every candidate, with one vote on each, and the folder of its output.
    fn settings(&self, strategy: Strategy) -> Result<(Files, Config, TempDir)> {
        let scratch = tempfile::tempdir()?;
        let mut files =
            Files::new(self.folder.join("combined.json"), scratch.path().join("out.json"));
        files.gold = Some(self.folder.join("gold.jsonl"));
        let mut config = Config::default();
        config.strategy = strategy;
        config.floor = Some(0.0);
        config.votes = 1;
        Ok((files, config, scratch))
    }

    /// The shares that are right, that the baseline gets, that are sure, and that are right among those.
    fn context_row(&self) -> Result<Vec<f64>> {
        let (files, config, _scratch) = self.settings(Strategy::Context)?;
        let report = Draft::open(&files, &config)?.write()?;
        let sure = report.changes.iter().filter(|change| change.to.confidence >= SURE);
        let verdicts: Vec<_> = sure
            .filter_map(|change| {
                Some(self.truth(change.chapter_index, &change.id)? == change.to.speaker)
            })
            .collect();
        let score = report.accuracy.context("no score")?;
        Ok(vec![
            share(score.right, score.scored),
            share(score.baseline, score.scored),
            share(verdicts.len(), score.scored),
            share(verdicts.iter().filter(|is_right| **is_right).count(), verdicts.len()),
        ])
    }

    /// The share that is right once a person has answered the least sure quotes.
    fn review_row(&self) -> Result<Vec<f64>> {
        let (files, config, _scratch) = self.settings(Strategy::Context)?;
        let mut draft = Draft::open(&files, &config)?;
        for _ in 0..(REVIEWED * self.gold.len() as f64) as usize {
            let Some(doubt) = draft.next_doubt() else { break };
            match self.truth(doubt.chapter_index, &doubt.id) {
                Some(speaker) => drop(draft.correct(&doubt, speaker)?),
                None => draft.skip(&doubt),
            }
        }
        Ok(vec![right(&draft.write()?)])
    }

    /// The shares that are right by the model alone and by the cascade, and the share of requests saved.
    async fn cascade_row(&self, reliability: f64) -> Result<Vec<f64>> {
        let backend = Backend::new("scripted", self.model(reliability), jsonfix::Options::new());
        let run = async |strategy| -> Result<Report> {
            let (files, config, _scratch) = self.settings(strategy)?;
            Ok(refine_document(&files, &backend, &config).await?)
        };
        let alone = run(Strategy::Model).await?;
        let cascade = run(Strategy::Cascade).await?;
        Ok(vec![right(&alone), right(&cascade), 1.0 - share(cascade.requests, alone.requests)])
    }

    /// A model that is right about this share of the quotes, and always gives a quote the same answer.
    fn model(&self, reliability: f64) -> Scripted {
        let mut random = fastrand::Rng::with_seed(1);
        let mut answers = HashMap::new();
        for chapter in self.book["chapters"].as_array().into_iter().flatten() {
            let text: Vec<_> = chapter["text"].as_str().unwrap_or_default().chars().collect();
            let spans = chapter["spans"].as_array().map_or(&[][..], Vec::as_slice);
            let speakers: Vec<_> = spans
                .iter()
                .map(|span| {
                    self.truth(&chapter["chapter_index"], &span["id"]).or(span["speaker"].as_str())
                })
                .collect();
            for (at, span) in spans.iter().enumerate() {
                let near =
                    &speakers[at.saturating_sub(NEARBY)..speakers.len().min(at + NEARBY + 1)];
                let others: Vec<_> = near.iter().filter(|other| **other != speakers[at]).collect();
                let wrong = random.choice(others).copied().flatten();
                let answer = if random.f64() < reliability { speakers[at] } else { wrong };
                let [start, end] =
                    ["start", "end"].map(|key| span[key].as_u64().unwrap_or(0) as usize);
                let window = text
                    .get(start.saturating_sub(SURROUNDINGS)..text.len().min(end + SURROUNDINGS));
                answers.insert(
                    String::from_iter(window.unwrap_or_default()),
                    answer.map(str::to_owned),
                );
            }
        }
        Scripted::by(move |request| {
            let answer = window(request).and_then(|window| answers.get(&window)?.as_deref());
            Act::say(
                &json!({"speaker": answer.unwrap_or("Unknown"), "confidence": SURE}).to_string(),
            )
        })
    }
}

/// The quote that `request` asks about, with its surroundings.
fn window(request: &ChatRequest) -> Option<String> {
    let (_, text) = request.messages.last()?.content.as_text()?.split_once("\n\nText:\n")?;
    let (text, _) = text.rsplit_once("\n\nWho ")?;
    let (before, rest) = text.split_once("<quote>")?;
    let (quote, after) = rest.split_once("</quote>")?;
    Some([tail(before, SURROUNDINGS), quote, head(after, SURROUNDINGS)].concat())
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

fn right(report: &Report) -> f64 {
    report.accuracy.as_ref().map_or(0.0, |score| share(score.right, score.scored))
}

/// Prints a row of shares for each novel, and their means.
fn table(title: &str, columns: &[&str], novels: &[Novel], rows: &[Vec<f64>]) {
    let print = |name: &str, shares: &[f64]| {
        let cells: Vec<_> = shares.iter().map(|share| format!("{:.1}%", 100.0 * share)).collect();
        println!("| {name} | {} |", cells.join(" | "));
    };
    println!("| {title} | {} |\n|---|{}", columns.join(" | "), "---|".repeat(columns.len()));
    for (novel, row) in novels.iter().zip(rows) {
        let name = novel.folder.file_name().unwrap_or_default().to_string_lossy();
        print(&format!("{name} ({})", novel.gold.len()), row);
    }
    let mean = |column: usize| rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64;
    print("Mean", &(0..columns.len()).map(mean).collect::<Vec<_>>());
    println!();
}

pub async fn run(args: &Args) -> Result<()> {
    let novels =
        args.folders.iter().map(|folder| Novel::read(folder)).collect::<Result<Vec<_>>>()?;
    let rows = novels.iter().map(Novel::context_row).collect::<Result<Vec<_>>>()?;
    let columns = [
        "Right",
        "Each chapter's commonest true speaker",
        "Given 0.9 or more",
        "Right among those",
    ];
    table("From context", &columns, &novels, &rows);
    if args.context_only {
        return Ok(());
    }
    let rows = novels.iter().map(Novel::review_row).collect::<Result<Vec<_>>>()?;
    table("With a tenth reviewed", &["Right"], &novels, &rows);
    for reliability in RELIABILITIES {
        let mut rows = Vec::new();
        for novel in &novels {
            rows.push(novel.cascade_row(reliability).await?);
        }
        let title = format!("With a model that is {:.0}% right", 100.0 * reliability);
        table(&title, &["Model", "Cascade", "Requests saved"], &novels, &rows);
    }
    Ok(())
}
