//! `cargo xtask eval agreement`: tunes on a sample of cases, and scores the plan on the rest.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use ladder::{
    Json,
    llm_core::Expense,
    llm_vote::tune::{Case, Reply, Score, Trial},
};
use serde_json::Value;

use crate::shell::{self, cargo, ladder, output};

#[derive(clap::Args)]
pub struct Args {
    /// JSON Lines of {"prompt", "expect"}
    cases: PathBuf,
    /// The answers' schema
    #[arg(long)]
    schema: PathBuf,
    /// A server that lists its models with their prices, the strong one last
    #[arg(long)]
    endpoint: String,
    /// How many cases each plan is tuned on
    #[arg(long, default_value_t = 200)]
    sample: usize,
    /// How many samples are drawn
    #[arg(long, default_value_t = 20)]
    splits: u64,
}

/// The default of `ladder tune`, in points.
const TOLERANCE: f64 = 2.0;

impl Args {
    /// What `ladder ask` with `flags` answers to each case.
    async fn answers(&self, flags: &[&str]) -> Result<Vec<Reply>> {
        let mut ask = ladder();
        ask.args(["ask", "--batch"]).arg(&self.cases).arg("--schema").arg(&self.schema).args(flags);
        let printed = ask.env_remove("OPENAI_API_KEY").output().await?.stdout;
        let reports = serde_json::Deserializer::from_slice(&printed).into_iter::<Value>();
        let mut reports: Vec<_> = reports.collect::<Result<_, _>>()?;
        reports.sort_by_key(|report| report["line"].as_u64());
        let reply = |report: &Value| {
            let costs = report["attempts"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|call| call["cost"].as_f64());
            let expense = Expense { cost: Some(costs.sum()), ms: 0.0 };
            Reply { value: report.get("value").cloned().map(Json::from), expense }
        };
        Ok(reports.iter().map(reply).collect())
    }

    /// Writes the plan that is tuned on `sample` to `plan`.
    async fn tune(
        &self,
        sample: &str,
        models: &[String],
        folder: &Path,
        plan: &Path,
    ) -> Result<()> {
        let cases = folder.join("sample.jsonl");
        fs::write(&cases, sample)?;
        let mut tune = ladder();
        tune.arg("tune").arg(cases).arg("--schema").arg(&self.schema).arg("--out").arg(plan);
        tune.args(["--endpoint", &self.endpoint]).env_remove("OPENAI_API_KEY");
        output(tune.args(models.iter().flat_map(|model| ["--model", model]))).await.map(drop)
    }
}

/// The score of `answers` on the cases at the indices `rest`.
fn score(lines: &[&str], answers: &[Reply], rest: &[usize]) -> Result<Score> {
    let case = |&at: &usize| {
        let expect = Json::new(lines[at])?.view().get("expect").map(Json::from);
        Ok(Case { expect, replies: vec![answers.get(at).context("a case got no report")?.clone()] })
    };
    let cases = rest.iter().map(case).collect::<Result<_>>()?;
    Ok(Trial { models: vec![String::new()], compare: Vec::new(), cases }
        .tune(TOLERANCE / 100.0)?
        .chosen)
}

pub async fn run(args: &Args) -> Result<()> {
    shell::run(&mut cargo("build --locked --bin ladder")).await?;
    let listed = ladder::openai_compat::Client::new(&args.endpoint)?.models().await?;
    let models: Vec<_> = listed.into_iter().map(|model| model.id).collect();
    let strong = models.last().context("the server lists no models")?;
    let text = fs::read_to_string(&args.cases)?;
    let lines: Vec<_> = text.lines().collect();
    let alone = args.answers(&["--endpoint", &args.endpoint, "--model", strong]).await?;

    let folder = tempfile::tempdir()?;
    let plan = folder.path().join("plan.json5");
    let mut played = HashMap::new();
    let mut rows = Vec::new();
    println!("| Split | Strong model | Plan | Cheaper by | Plan's models |\n|---|---|---|---|---|");
    for split in 0..args.splits {
        let mut order: Vec<_> = (0..lines.len()).collect();
        fastrand::Rng::with_seed(split).shuffle(&mut order);
        let (sample, rest) =
            order.split_at_checked(args.sample).context("there are too few cases")?;
        let sample: Vec<_> = sample.iter().map(|&at| lines[at]).collect();
        args.tune(&sample.join("\n"), &models, folder.path(), &plan).await?;
        let settings = ladder::Settings::resolve(&Default::default(), |_| None, Some(&plan))?;
        let stage = settings.stage("draft").context("the plan has no stage")?;
        let name =
            format!("{} of {:?}; else {:?}", stage.agree.unwrap_or(0), stage.vote, stage.models);
        if !played.contains_key(&name) {
            played
                .insert(name.clone(), args.answers(&["--config", &plan.to_string_lossy()]).await?);
        }
        let (base, tuned) = (score(&lines, &alone, rest)?, score(&lines, &played[&name], rest)?);
        let row = [base.right * 100.0, tuned.right * 100.0, base.price / tuned.price];
        println!("| {split} | {:.1}% | {:.1}% | {:.2}× | {name} |", row[0], row[1], row[2]);
        rows.push(row);
    }
    let [base, tuned, saving] =
        [0, 1, 2].map(|at| rows.iter().map(|row| row[at]).sum::<f64>() / rows.len() as f64);
    let beyond = rows.iter().filter(|row| row[0] - row[1] > TOLERANCE).count();
    println!(
        "| Mean | {base:.1}% | {tuned:.1}% | {saving:.2}× | {:.2} points lost; {beyond} splits lose over {TOLERANCE} |",
        base - tuned
    );
    Ok(())
}
