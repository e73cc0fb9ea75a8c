//! The workspace's own commands.

mod bench;
mod clients;
mod conda;
mod demo;
mod dist;
mod eval;
mod fuzz;
mod lint;
mod model;
mod packages;
mod shell;

use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::Parser;

use self::{
    model::LocalModel,
    shell::{cargo, run},
};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Repair a broken reply, then ask, vote and tune on real local models; sets up all that it needs
    Demo,
    /// Run all tests and doctests, with no network and no model
    Test,
    /// Check formatting, lints, docs, features and the dependency rule
    Lint,
    /// Run the tests that need a real Ollama, or the SDKs' own packages
    Live,
    /// Measure accuracy
    #[command(subcommand)]
    Eval(eval::Subject),
    /// Run the benchmarks, and print their ratios beside the targets
    Bench(bench::Args),
    /// Build an archive of the binary and its shell completions, under target/dist
    Dist,
    /// Build the wheels and the npm package under target/dist, and test each as installed
    Packages(packages::Args),
    /// Run the fuzzers
    Fuzz(fuzz::Args),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let task = Task::parse();
    // Dropping the work stops every process that it started.
    let result = tokio::select! {
        biased;
        _ = interruption() => Err(anyhow!("interrupted")),
        result = perform(task) => result,
    };
    result
        .inspect_err(|error| eprintln!("error: {error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

async fn interruption() {
    #[cfg(unix)]
    if let Ok(mut terminate) =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
    {
        return tokio::select! { _ = terminate.recv() => {}, _ = tokio::signal::ctrl_c() => {} };
    }
    let _ = tokio::signal::ctrl_c().await;
}

async fn perform(task: Task) -> Result<()> {
    match task {
        Task::Demo => demo::run().await,
        Task::Test => run(&mut cargo("test --workspace --locked --no-fail-fast")).await,
        Task::Lint => lint::run().await,
        Task::Live => live().await,
        Task::Eval(subject) => eval::run(subject).await,
        Task::Bench(args) => bench::run(&args).await,
        Task::Dist => dist::run().await,
        Task::Packages(args) => packages::run(&args).await,
        Task::Fuzz(args) => fuzz::run(&args).await,
    }
}

async fn live() -> Result<()> {
    let clients = clients::install().await?;
    clients::install_agents().await?;
    let model = LocalModel::start(model::require_ollama().await?).await?;
    let mut tests =
        cargo("test --workspace --locked --test live -- --ignored --test-threads 1 --nocapture");
    tests
        .env("LADDER_LIVE_ENDPOINT", &model.endpoint)
        .env("LADDER_LIVE_CLIENTS", clients)
        .env("LADDER_LIVE_MODEL", model::NAME)
        .env("LADDER_LIVE_OLLAMA", &model.program);
    let result = run(tests.envs(model::server_env())).await;
    model.stop().await;
    result
}
