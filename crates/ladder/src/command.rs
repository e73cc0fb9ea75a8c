//! A check that is a program.

use std::{ffi::OsString, time::Duration};

use child_process::{Fault, Program, Progress};
use llm_core::{BoxFuture, Check, Complaint, Json, text::printable};

use crate::Settings;

/// How many characters of the end of a program's output are its complaint.
const MAX_COMPLAINT: usize = 2000;

/// A program that gets a value as one line of JSON on stdin, never through a shell. Exit 0 passes
/// the value, and otherwise its output is the complaint.
///
/// A program that cannot start, or passes its limit of a minute or 1 MiB, ends the question.
#[derive(Clone, Debug)]
pub struct CommandCheck(Program);

impl CommandCheck {
    /// `program` with these arguments. It does not get the variables that hold the keys of `settings`.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
        settings: &Settings,
    ) -> Self {
        let program = Program::new(program, arguments).with_max_output(1 << 20);
        Self(settings.key_variables().fold(program, Program::without_env))
            .with_timeout(Duration::from_secs(60))
    }

    /// Sets how long one run may take.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self(self.0.with_timeout(timeout))
    }

    async fn run(&self, value: &Json) -> Result<(), Complaint> {
        let name = self.0.name().display();
        let finished = self.0.run(&format!("{}\n", value.compact()), Progress::None).await.map_err(|error| {
            Complaint::fatal(format!("the check {name} cannot be run ({error}); check that it is installed and on PATH"))
        })?;
        let output = finished.last_words(MAX_COMPLAINT);
        match (finished.fault, output.as_str()) {
            (None | Some(Fault::NotText), _) => Ok(()),
            (Some(Fault::Status(status)), "") => {
                Err(Complaint::new(format!("it fails a check ({status})")))
            }
            (Some(Fault::Status(_)), output) => Err(Complaint::new(printable(output))),
            (Some(fault), _) => {
                Err(Complaint::fatal(format!("the check {name} gave no verdict: {fault}")))
            }
        }
    }
}

impl Check for CommandCheck {
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>> {
        Box::pin(self.run(value))
    }
}
