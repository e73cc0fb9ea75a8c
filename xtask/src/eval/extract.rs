//! Extraction on public labels: with scripted models, and with a real one beside one plain request.

mod contracts;
mod real;
mod receipts;
mod scripted;

use std::path::PathBuf;

use anyhow::Result;
use ladder::{
    jsonfix::Options,
    llm_router::{Provider, Router},
};
use test_support::Scripted;

#[derive(clap::Args)]
#[group(required = true, multiple = true)]
pub struct Args {
    /// The folder `data` of github.com/zzzDavid/ICDAR-2019-SROIE; every fourth receipt is read
    #[arg(long, value_name = "FOLDER")]
    receipts: Option<PathBuf>,
    /// The folder `train` of github.com/applicaai/kleister-nda, with in.tsv unpacked
    #[arg(long, value_name = "FOLDER")]
    contracts: Option<PathBuf>,
    /// Also run 40 of the receipts through the 360M model
    #[arg(long, requires = "receipts")]
    real: bool,
    /// Let the 1.7B model (a 3.4 GB download) mend what the 360M model gets wrong
    #[arg(long, requires = "real")]
    escalate: bool,
    /// A server that has those models, in place of an Ollama that is started for them
    #[arg(long, value_name = "URL", requires = "real")]
    endpoint: Option<String>,
    /// Write those 40 receipts as cases for `ladder tune`
    #[arg(long, value_name = "FILE", requires = "receipts")]
    cases: Option<PathBuf>,
}

pub async fn run(args: Args) -> Result<()> {
    if let Some(folder) = &args.receipts {
        let all = receipts::read(folder)?;
        scripted::run(&all).await?;
        let sample: Vec<_> = all.iter().step_by(4).collect();
        if let Some(path) = &args.cases {
            std::fs::write(path, sample.iter().map(|receipt| receipt.case()).collect::<String>())?;
        }
        if args.real {
            real::run(&sample, args.endpoint, args.escalate).await?;
        }
    }
    if let Some(folder) = &args.contracts {
        contracts::run(folder).await?;
    }
    Ok(())
}

fn router(model: Scripted) -> Router {
    Router::new(Provider::new(model).models(["scripted"]), Options::new())
}

/// How many of some trials came out one way.
#[derive(Clone, Copy, Default)]
struct Share {
    hits: usize,
    trials: usize,
}

impl Share {
    fn add(&mut self, is_hit: bool) {
        self.hits += usize::from(is_hit);
        self.trials += 1;
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({} of {})", super::percent(self.hits, self.trials), self.hits, self.trials)
    }
}
