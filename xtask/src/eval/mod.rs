//! `cargo xtask eval`.

mod agreement;
mod extract;
mod ladder;
mod plain;
mod repair;
mod speakers;
mod status;

use std::time::Duration;

use anyhow::Result;
use test_support::simulation::{self, Strategy, Task};

#[derive(clap::Subcommand)]
pub enum Subject {
    /// The repairer, on generated documents and the labelled cases
    Repair(repair::Args),
    /// The whole ladder, on 25 tasks and a real model
    Ladder,
    /// Extraction, on public receipts and contracts
    Extract(extract::Args),
    /// Tuning and voting, through the command, on your own labelled cases and models
    Agreement(agreement::Args),
    /// The router, on simulated faults
    Faults,
    /// The completion detector, on the labelled outputs of workers
    Status(status::Args),
    /// Speaker attribution, on labelled novels
    Speakers(speakers::Args),
}

pub async fn run(subject: Subject) -> Result<()> {
    match subject {
        Subject::Repair(args) => tokio::task::spawn_blocking(move || repair::run(args)).await?,
        Subject::Status(args) => status::run(&args),
        Subject::Agreement(args) => agreement::run(&args).await,
        Subject::Ladder => ladder::run().await,
        Subject::Extract(args) => extract::run(args).await,
        Subject::Speakers(args) => speakers::run(&args).await,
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
    for (name, task, strategy) in [
        ("Values, by plain retrying", Task::Value, Strategy::PlainRetry),
        ("Values, `--no-local-repair`", Task::Value, Strategy::NoLocalRepair),
        ("Values, by the ladder", Task::Value, Strategy::Ladder),
        ("Some values wrong, by plain retrying", Task::CheckedValue, Strategy::PlainRetry),
        ("Some values wrong, by the ladder with a check", Task::CheckedValue, Strategy::Ladder),
        ("Tool calls, by the ladder", Task::ToolCall, Strategy::Ladder),
    ] {
        let score = simulation::run(task, strategy);
        println!(
            "| {name} | {} | {} | {} | {:.3} |",
            percent(score.right, simulation::REQUESTS),
            score.wrong,
            score.over_budget,
            score.calls_per_answer()
        );
    }
    println!(
        "\n| Three providers | Right | Wrong or cut off | Over budget | Calls per answer | Median, s | 99th percentile, s |\n|---|---|---|---|---|---|---|"
    );
    for (name, hedge) in
        [("One after another", None), ("`--hedge-ms 3000`", Some(Duration::from_secs(3)))]
    {
        let score = simulation::run_across_providers(hedge);
        println!(
            "| {name} | {} | {} | {} | {:.3} | {:.1} | {:.1} |",
            percent(score.right, simulation::REQUESTS),
            score.wrong,
            score.over_budget,
            score.calls_per_answer(),
            score.time_at(50).as_secs_f64(),
            score.time_at(99).as_secs_f64(),
        );
    }
}
