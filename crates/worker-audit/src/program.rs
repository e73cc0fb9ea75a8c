//! An agent that is a program.

use std::{ffi::OsString, io, time::Duration};

use child_process::{Command, Fault, Finished};
use llm_core::{
    BoxFuture,
    text::{excerpt, tail},
};
use tokio::sync::mpsc;

use crate::{Agent, Error, Output};

/// How many characters of the end of stderr say why a program failed.
const LAST_WORDS: usize = 600;
const SLOT: &str = "{prompt}";

/// A program, such as a coding agent's command line. It never runs through a shell.
///
/// It gets the prompt on stdin, or in place of `{prompt}` in an argument. When it
/// ends, times out, writes too much or is cancelled, all that it started is killed too.
#[derive(Clone, Debug)]
pub struct Program {
    command: Command,
}

impl Program {
    /// `program` with these arguments, 5 minutes to run, and 16 MiB of output.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self { command: Command::new(program, arguments) }
            .with_timeout(Duration::from_secs(300))
            .with_max_output(16 << 20)
    }

    /// Sets how long one run may take.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.command.timeout = timeout;
        self
    }

    /// Sets how long one run may write nothing, to stdout or stderr. By default, there is no such limit.
    #[must_use]
    pub fn with_idle_timeout(mut self, idle_timeout: Duration) -> Self {
        self.command.idle_timeout = idle_timeout;
        self
    }

    /// Sets how many bytes one run may write to stdout.
    #[must_use]
    pub fn with_max_output(mut self, max_output: usize) -> Self {
        self.command.max_output = max_output;
        self
    }

    /// The command with `prompt` in its slots, and what is left for stdin.
    fn fill<'a>(&self, prompt: &'a str) -> (Command, &'a str) {
        // An argument cannot hold a NUL, and one that starts with a dash would be taken for a flag.
        let lead = if prompt.starts_with('-') { " " } else { "" };
        let text = format!("{lead}{}", prompt.replace('\0', "\u{fffd}"));
        let mut command = self.command.clone();
        let mut input = prompt;
        for argument in &mut command.arguments {
            if let Some(slotted) = argument.to_str().filter(|argument| argument.contains(SLOT)) {
                *argument = slotted.replace(SLOT, &text).into();
                input = "";
            }
        }
        (command, input)
    }

    async fn answer(
        &self,
        prompt: &str,
        progress: Option<&mpsc::Sender<String>>,
    ) -> Result<Output, Error> {
        let (command, input) = self.fill(prompt);
        let finished = run(&command, input, progress).await?;
        let last_words = excerpt(tail(&finished.stderr, LAST_WORDS), LAST_WORDS);
        let fault = finished.fault.map(|fault| match fault {
            Fault::Status(_) if !last_words.is_empty() => format!("{fault}: {last_words}"),
            _ => fault.to_string(),
        });
        Ok(Output { fault, ..finished.stdout.into() })
    }
}

/// Runs an agent's or a check's `command`.
pub async fn run(
    command: &Command,
    input: &str,
    progress: Option<&mpsc::Sender<String>>,
) -> Result<Finished, Error> {
    let mut command = command.clone();
    command.relays_stdout = true;
    command.run(input, progress).await.map_err(|error| {
        let remedy = match error.kind() {
            io::ErrorKind::ArgumentListTooLong => "leave out {prompt}, so that it goes to stdin",
            _ => "check that it is installed and on PATH",
        };
        Error::Config(format!("cannot run {} ({error}); {remedy}", command.program.display()))
    })
}

impl Agent for Program {
    fn run<'a>(&'a self, prompt: &'a str) -> BoxFuture<'a, Result<Output, Error>> {
        Box::pin(self.answer(prompt, None))
    }

    fn run_with_progress<'a>(
        &'a self,
        prompt: &'a str,
        progress: &'a mpsc::Sender<String>,
    ) -> BoxFuture<'a, Result<Output, Error>> {
        Box::pin(self.answer(prompt, Some(progress)))
    }
}
