//! `ladder work`.

mod log;
mod show;

use std::{num::NonZeroUsize, path::PathBuf, time::Duration};

use futures_util::TryStreamExt;
use ladder::{
    Ladder, Settings,
    llm_core::{ChatRequest, Cost, text::excerpt},
    worker_audit::{Agent, Error, Log, ModelAgent, Program, Prompts, Team, check_prompt_slot},
};

use self::{log::LogFile, show::Show};
use crate::{
    failure::{Failure, Outcome},
    input::{self, Input},
    interrupt::until_interrupted,
    options::{self, ModelArgs},
    output, status,
};

/// Where the system looks for a program when PATH is not set.
const DEFAULT_PATH: &str = "/bin:/usr/bin";

#[derive(clap::Args)]
pub struct Args {
    /// What the worker should do, before any text that is piped in [default: stdin]
    task: Option<String>,
    /// A program as the worker, such as "my-agent --yes". It gets the prompt on stdin, or in place of
    /// {prompt}. Quotes group words, and no shell runs [default: the models]
    #[arg(long, value_name = "COMMAND")]
    worker: Option<String>,
    /// A program as the auditor [default: the models]
    #[arg(long, value_name = "COMMAND")]
    auditor: Option<String>,
    /// Other models for the auditor than the worker's; repeat it to give fallbacks
    #[arg(long = "auditor-model", value_name = "MODEL", conflicts_with = "auditor")]
    auditor_models: Vec<String>,
    /// A program, such as the test suite, that must exit 0 before the auditor is asked; otherwise the worker
    /// gets the end of its output. With --worker and no auditor named, it alone decides. Repeat it for more
    #[arg(long = "check", value_name = "COMMAND")]
    checks: Vec<String>,
    /// The most rounds
    #[arg(long, value_name = "N", default_value = "5")]
    max_rounds: NonZeroUsize,
    /// Start no further turn once the costs that the agents report add up to this, or once one reports none
    #[arg(long, value_name = "DOLLARS", value_parser = dollars)]
    max_cost: Option<Cost>,
    /// The worker's prompt, with {task} and perhaps {feedback}
    #[arg(long, value_name = "FILE")]
    worker_prompt: Option<PathBuf>,
    /// The auditor's prompt, with {task} and {output}, and perhaps {method} and {status}
    #[arg(long, value_name = "FILE")]
    auditor_prompt: Option<PathBuf>,
    /// Indicators of your own, as for `ladder status`
    #[arg(long, value_name = "FILE")]
    indicators: Option<PathBuf>,
    /// Add each turn to this file, as a line of JSON
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Go on from where the last run in --log stopped; its task need not be given again
    #[arg(long, requires = "log")]
    resume: bool,
    /// The most time for one run of a worker or auditor program
    #[arg(long, value_name = "MS", default_value_t = 300_000, value_parser = clap::value_parser!(u64).range(1..))]
    program_timeout_ms: u64,
    /// The most time for which such a program may write nothing [default: no limit]
    #[arg(long, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..))]
    idle_timeout_ms: Option<u64>,
    /// The most time for one run of a check
    #[arg(long, value_name = "MS", default_value_t = 300_000, value_parser = clap::value_parser!(u64).range(1..))]
    check_timeout_ms: u64,
    /// The most output from one run of a program
    #[arg(long, value_name = "BYTES", default_value = "16777216")]
    max_output: NonZeroUsize,
    /// The most tokens in a model's reply
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// The sampling temperature [default: the server's]
    #[arg(long, value_name = "T", value_parser = options::temperature)]
    temperature: Option<f64>,
    #[command(flatten)]
    models: ModelArgs,
}

fn dollars(text: &str) -> Result<Cost, &'static str> {
    let cost = text.trim_start_matches('$').parse().ok().and_then(Cost::from_dollars);
    cost.filter(|cost| *cost > Cost::default())
        .ok_or("give a number of dollars above 0, such as 2.50")
}

/// Looks for the program that `flag` names. Found out now, a mistyped name costs no round.
fn ensure_installed(flag: &str, program: &str) -> Outcome {
    let path = std::env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
    which::which_in(program, Some(path), ".").map_err(|_| {
        Failure::Usage(format!(
            "cannot run {}, which {flag} names; check that it is installed, executable and on PATH",
            excerpt(program, 80)
        ))
    })?;
    Ok(())
}

impl Args {
    /// The program of `command`, or else what `ladder` gives.
    fn agent(
        &self,
        flag: &str,
        command: Option<&str>,
        settings: &Settings,
        ladder: impl FnOnce() -> Outcome<Ladder>,
    ) -> Outcome<Box<dyn Agent>> {
        let Some(command) = command else {
            let mut request = ChatRequest::default();
            request.max_tokens = self.max_tokens;
            request.temperature = self.temperature;
            return Ok(Box::new(ModelAgent::new(ladder()?).with_request(request)));
        };
        let (program, arguments) = input::command(command)?;
        ensure_installed(flag, &program)?;
        let program = Program::new(program, arguments)
            .with_timeout(Duration::from_millis(self.program_timeout_ms))
            .with_idle_timeout(self.idle_timeout_ms.map_or(Duration::MAX, Duration::from_millis));
        let program = settings.key_variables().fold(program, Program::with_secret_env);
        check_prompt_slot(&program).map_err(failure)?;
        Ok(Box::new(program.with_max_output(self.max_output.get())))
    }

    fn check(&self, command: &str, settings: &Settings) -> Outcome<Program> {
        let (program, arguments) = input::command(command)?;
        ensure_installed("--check", &program)?;
        let check = Program::new(program, arguments)
            .with_timeout(Duration::from_millis(self.check_timeout_ms))
            .with_max_output(self.max_output.get());
        Ok(settings.key_variables().fold(check, Program::without_env))
    }

    fn has_auditor(&self) -> bool {
        let is_named = self.auditor.is_some() || !self.auditor_models.is_empty();
        is_named || self.worker.is_none() || self.checks.is_empty()
    }

    fn prompts(&self) -> Outcome<Prompts> {
        let mut prompts = Prompts::default();
        for (prompt, path) in [
            (&mut prompts.worker, &self.worker_prompt),
            (&mut prompts.auditor, &self.auditor_prompt),
        ] {
            if let Some(path) = path {
                *prompt = Input::open(Some(path))?.text()?;
            }
        }
        Ok(prompts)
    }

    fn team(&self) -> Outcome<Team> {
        self.models.refuse_vote()?;
        let settings = self.models.settings()?;
        let stage = || self.models.ladder_of(&settings);
        let detector = status::detector(self.indicators.as_deref())?;
        let worker = self.agent("--worker", self.worker.as_deref(), &settings, stage)?;
        let mut team = if self.has_auditor() {
            let auditor = self.agent("--auditor", self.auditor.as_deref(), &settings, || {
                match &self.auditor_models[..] {
                    [] => stage(),
                    models => Ok(Ladder::for_models(&settings, models)?),
                }
            })?;
            Team::new(worker, auditor, detector)
        } else {
            Team::without_auditor(worker, detector)
        };
        for command in &self.checks {
            team = team.with_check(self.check(command, &settings)?);
        }
        if let Some(max_cost) = self.max_cost {
            team = team.with_max_cost(max_cost);
        }
        Ok(team.with_prompts(self.prompts()?).with_max_rounds(self.max_rounds.get()))
    }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Unavailable(_) => Failure::NoResult(error.to_string()),
        _ => Failure::Usage(error.to_string()),
    }
}

pub async fn run(args: &Args) -> Outcome {
    let team = args.team()?;
    let (mut log, earlier) = match &args.log {
        Some(path) if args.resume => {
            let (log, earlier) = LogFile::resume(path)?;
            (Some(log), earlier)
        }
        path => (path.as_deref().map(LogFile::open).transpose()?, Log::default()),
    };
    let task = match (args.task.as_deref(), earlier.task()) {
        (None, Some(logged)) => input::piped()?.unwrap_or_else(|| logged.to_owned()),
        (given, _) => input::with_pipe(input::argument(given)?)?,
    };
    if earlier.task().is_none() && !earlier.is_empty() {
        output::warn("the log does not name its task, so it is taken to be this one");
    }
    if !args.has_auditor() {
        output::note("No auditor is named, so the check alone decides.");
    }
    let mut show = Show::new(log.is_some());
    let mut events = team.resume(&task, &earlier);
    until_interrupted(async {
        while let Some(event) = events.try_next().await.map_err(failure)? {
            if let Some(log) = &mut log {
                log.add(&event)?;
            }
            show.event(&event)?;
        }
        Ok(())
    })
    .await
}
