//! A tool that is a program.

use std::ffi::OsString;

use child_process::{Command, Fault};
use llm_core::Json;

use crate::Progress;

/// A program that gets its arguments as JSON on stdin, never through a shell.
///
/// Its stdout is the result, and each line of its stderr is progress. When the call ends, times out
/// or is cancelled, the program is killed with all that it started.
#[derive(Clone, Debug)]
pub struct Program {
    command: Command,
}

impl Program {
    /// `program` with these fixed arguments.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self { command: Command::new(program, arguments) }
    }

    /// Keeps a variable, such as an API key, out of the program's environment.
    #[must_use]
    pub fn without_env(mut self, name: impl Into<OsString>) -> Self {
        self.command.hidden.push(name.into());
        self
    }

    pub(crate) async fn run(self, arguments: Json, progress: Progress) -> Result<String, String> {
        let input = format!("{}\n", arguments.compact());
        let finished = self.command.run(&input, Some(&progress.0)).await;
        let finished = finished
            .map_err(|error| format!("cannot run {}: {error}", self.command.program.display()))?;
        match finished.fault {
            None => Ok(finished.stdout),
            Some(Fault::Status(status)) => Err(format!(
                "{status}: {}",
                format!("{}\n{}", finished.stdout, finished.stderr).trim()
            )),
            Some(fault) => Err(fault.to_string()),
        }
    }
}
