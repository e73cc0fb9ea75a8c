//! `cargo xtask eval`.

mod ladder;
mod repair;

use std::path::PathBuf;

use anyhow::Result;
use test_support::simulation::{self, Strategy};

#[derive(clap::Subcommand)]
pub enum Subject {
    /// The repairer, on generated documents and the labelled cases
    Repair {
        /// Cut the documents' strings from these files, and not from the committed sample
        texts: Vec<PathBuf>,
        /// The generator's seed; the costs were tuned on 1
        #[arg(long, default_value_t = 2031)]
        seed: u64,
        /// The number of documents in each set
        #[arg(long, default_value_t = 10_000)]
        count: usize,
    },
    /// The whole ladder, on 25 tasks and a real model
    Ladder,
    /// The router, on simulated faults
    Faults,
}

pub async fn run(subject: Subject) -> Result<()> {
    match subject {
        Subject::Repair { texts, seed, count } => {
            tokio::task::spawn_blocking(move || repair::run(&texts, seed, count)).await?
        }
        Subject::Ladder => ladder::run().await,
        Subject::Faults => Ok(tokio::task::spawn_blocking(faults).await?),
    }
}

fn percent(part: usize, whole: usize) -> String {
    format!("{:.2}%", 100.0 * part as f64 / whole.max(1) as f64)
}

fn faults() {
    println!(
        "| Strategy | Right | Wrong or cut off | Over budget | Calls per answer |\n|---|---|---|---|---|"
    );
    for (name, strategy) in [
        ("Plain retrying", Strategy::PlainRetry),
        ("`--no-local-repair`", Strategy::NoLocalRepair),
        ("The ladder", Strategy::Ladder),
    ] {
        let score = simulation::run(strategy);
        println!(
            "| {name} | {} | {} | {} | {:.3} |",
            percent(score.right, simulation::REQUESTS),
            score.wrong,
            score.over_budget,
            score.calls_per_answer()
        );
    }
}
