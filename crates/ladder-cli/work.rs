//! `ladder work`.

use std::{fs::File, io::Write, num::NonZeroUsize, path::PathBuf, time::Duration};

use futures_util::TryStreamExt;
use ladder::{
    Ladder,
    llm_core::{ChatRequest, text::excerpt},
    worker_audit::{Agent, Error, Event, ModelAgent, Output, Program, Prompts, Team},
};

use crate::{
    failure::{Failure, Outcome},
    input::{self, Input},
    options::ModelArgs,
    output::{self, plural},
    status,
};

#[derive(clap::Args)]
pub struct Args {
    /// What the worker should do [default: stdin]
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
    /// The most rounds
    #[arg(long, value_name = "N", default_value = "5")]
    max_rounds: NonZeroUsize,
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
    /// The most time for one run of a program
    #[arg(long, value_name = "MS", default_value_t = 300_000, value_parser = clap::value_parser!(u64).range(1..))]
    program_timeout_ms: u64,
    /// The most output from one run of a program
    #[arg(long, value_name = "BYTES", default_value = "16777216")]
    max_output: NonZeroUsize,
    /// The most tokens in a model's reply
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    #[command(flatten)]
    models: ModelArgs,
}

impl Args {
    /// The program of `command`, or else what `ladder` gives.
    fn agent(
        &self,
        command: Option<&str>,
        ladder: impl FnOnce() -> Outcome<Ladder>,
    ) -> Outcome<Box<dyn Agent>> {
        let Some(command) = command else {
            let mut request = ChatRequest::default();
            request.max_tokens = self.max_tokens;
            return Ok(Box::new(ModelAgent::new(ladder()?).with_request(request)));
        };
        let (program, arguments) = input::command(command)?;
        let program = Program::new(program, arguments)
            .with_timeout(Duration::from_millis(self.program_timeout_ms));
        Ok(Box::new(program.with_max_output(self.max_output.get())))
    }

    fn team(&self) -> Outcome<Team> {
        let settings = self.models.settings()?;
        let stage = || Ok(Ladder::new(&settings, self.models.stage())?);
        let worker = self.agent(self.worker.as_deref(), stage)?;
        let auditor = self.agent(self.auditor.as_deref(), || match &self.auditor_models[..] {
            [] => stage(),
            models => Ok(Ladder::for_models(&settings, models)?),
        })?;
        let mut prompts = Prompts::default();
        for (prompt, path) in [
            (&mut prompts.worker, &self.worker_prompt),
            (&mut prompts.auditor, &self.auditor_prompt),
        ] {
            if let Some(path) = path {
                *prompt = Input::open(Some(path))?.text()?;
            }
        }
        let team = Team::new(worker, auditor, status::detector(self.indicators.as_deref())?);
        Ok(team.with_prompts(prompts).with_max_rounds(self.max_rounds.get()))
    }
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Config(message) => Failure::Usage(message),
        error => Failure::NoResult(error.to_string()),
    }
}

/// One line on a turn: how it was read, and what went wrong or else what was said.
fn show(
    who: &str,
    round: usize,
    reading: &ladder::jsonfix::Completion,
    output: &Output,
    said: &str,
) {
    let said = excerpt(output.fault.as_deref().unwrap_or(said), 200);
    let status = if output.fault.is_some() { "stopped".into() } else { reading.status.to_string() };
    output::note(&format!("round {round}, {who}: {status} (method: {}) {said}", reading.method));
}

pub async fn run(args: &Args) -> Outcome {
    let (team, task) = (args.team()?, input::argument(args.task.as_deref())?);
    let unwritable =
        |error| Failure::Usage(format!("cannot write the log: {error}; check its path"));
    let log = args.log.as_ref().map(|path| File::options().create(true).append(true).open(path));
    let (mut log, mut events) = (log.transpose().map_err(unwritable)?, team.run(&task));
    crate::interrupt::until_interrupted(async {
        while let Some(event) = events.try_next().await.map_err(failure)? {
            if let Some(log) = &mut log {
                log.write_all((output::to_line(&event)? + "\n").as_bytes()).map_err(unwritable)?;
            }
            match event {
                Event::Worked(work) => {
                    show("worker", work.round, &work.claim, &work.output, &work.output.text);
                    if !work.is_audited {
                        output::note(&format!("round {}, auditor: skipped", work.round));
                    }
                }
                Event::Audited(audit) => show("auditor", audit.round, &audit.verdict, &audit.output, audit.doubt.as_deref().or(audit.advice.as_deref()).unwrap_or_default()),
                Event::Ended(summary) if summary.is_done => output::text(&summary.text)?,
                Event::Ended(summary) => {
                    let rounds = plural(summary.rounds, "round");
                    return Err(Failure::NoResult(format!("the auditor had not said done after {rounds}; raise --max-rounds, or see all that was said with --log")));
                }
                _ => {}
            }
        }
        Ok(())
    })
    .await
}
