//! The `ladder` command: arguments, files and exit codes around the `ladder` library.

mod abm;
mod ask;
mod asking;
mod batch;
mod bulk;
mod chat;
mod checks;
mod doc;
mod doctor;
mod explain;
mod extract;
mod failure;
mod fix;
mod input;
mod interrupt;
mod keyboard;
mod no_model;
mod options;
mod output;
mod schema;
mod serve;
mod status;
mod tool_calls;
mod tune;
mod verify;
mod work;

use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, prelude::*};

use self::failure::{Failure, Outcome};

/// Dependable JSON from cheap and local language models.
///
/// Results go to stdout, and all else to stderr. Exit 0: a result. Exit 1: no usable result.
/// Exit 2: bad arguments, settings or input.
#[derive(Parser)]
#[command(name = "ladder", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log each call; twice, also each decision
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Repair the JSON in a model's reply, with no model and no network
    Fix(fix::Args),
    /// Ask a model for JSON that fits a schema
    Ask(ask::Args),
    /// Fill a schema from each of many documents, with values that are in them
    Extract(extract::Args),
    /// Score models on your own cases, and find the cheapest plan that is as right as the best
    Tune(tune::Args),
    /// Find the tool calls in a model's reply, and validate them
    ToolCalls(tool_calls::Args),
    /// Talk to a model, which can use programs and MCP servers as its tools
    Chat(chat::Args),
    /// Read whether a worker's output says that its task is done; exit 0 only if so
    Status(status::Args),
    /// Run a worker and an auditor in turn, until the work passes its checks and the auditor
    Work(work::Args),
    /// Name the speakers of a book's unknown and doubtful quotes (Stage B)
    AbmRefine(abm::Args),
    /// Annotate, sum up and write documents
    Doc(Box<doc::Args>),
    /// Serve the ladder behind OpenAI's and Anthropic's APIs
    Serve(serve::Args),
    /// Check a draft against the web, through Perplexity (paid)
    Verify(verify::Args),
    /// Show the settings in force, and check keys, endpoints and models
    Doctor(doctor::Args),
    /// Print the script that completes this command in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    // The router's log quotes replies and errors, which a proxy's log must not.
    let logged: &[_] = match cli.command {
        Command::Serve(_) => &["ladder_serve"],
        _ => &["abm_refine", "ladder::voting", "llm_router", "ollama_service", "tool_calls"],
    };
    start_logging(cli.verbose, logged);
    let outcome = match cli.command {
        Command::Fix(args) => fix::run(&args),
        Command::Ask(args) => block_on(ask::run(&args)),
        Command::Extract(args) => block_on(extract::run(&args)),
        Command::Tune(args) => block_on(tune::run(&args)),
        Command::ToolCalls(args) => tool_calls::run(&args),
        Command::Chat(args) => block_on(chat::run(&args)),
        Command::Status(args) => block_on(status::run(&args)),
        Command::Work(args) => block_on(work::run(&args)),
        Command::AbmRefine(args) => block_on(abm::run(&args)),
        Command::Doc(args) => block_on(doc::run(&args)),
        Command::Serve(args) => run_on(Builder::new_multi_thread(), serve::run(&args)),
        Command::Completions { shell } => completions(shell),
        Command::Verify(args) => block_on(verify::run(&args)),
        Command::Doctor(args) => block_on(doctor::run(&args)),
    };
    if let Err(Failure::NoResult(message) | Failure::Usage(message)) = &outcome {
        output::note(&format!("error: {message}"));
    }
    outcome.map_or_else(|failure| failure.exit_code(), |()| ExitCode::SUCCESS)
}

fn completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ladder", &mut script);
    output::text(&String::from_utf8_lossy(&script))
}

fn block_on(work: impl Future<Output = Outcome>) -> Outcome {
    run_on(Builder::new_current_thread(), work)
}

fn run_on(mut runtime: Builder, work: impl Future<Output = Outcome>) -> Outcome {
    let runtime = runtime.enable_all().build();
    let runtime = runtime.map_err(|error| Failure::NoResult(format!("cannot start: {error}")))?;
    let outcome = match runtime.block_on(work) {
        Err(Failure::NoModel(settings)) => Err(runtime.block_on(no_model::explain(&settings))),
        outcome => outcome,
    };
    // A name lookup that is still under way must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

fn start_logging(verbose: u8, crates: &[&str]) {
    let level = match verbose {
        0 => LevelFilter::WARN,
        1 => LevelFilter::INFO,
        _ => LevelFilter::DEBUG,
    };
    // The HTTP libraries' logs can hold headers.
    let calls = Some(&"gen_ai").filter(|_| verbose > 1);
    let ours = Targets::new().with_targets(crates.iter().chain(calls).map(|name| (*name, level)));
    let format = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .without_time();
    tracing_subscriber::registry().with(format).with(ours).init();
}
