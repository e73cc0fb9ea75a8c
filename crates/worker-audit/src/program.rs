//! An agent that is a program.

use std::io;

use child_process::{Fault, Finished, Program, Progress, Secrets};
use llm_core::{
    BoxFuture,
    text::{excerpt, tail},
};
use tokio::sync::mpsc;

use crate::{Agent, Error, Output, slot};

/// How many characters of the end of stderr say why a program failed.
const LAST_WORDS: usize = 600;

/// A program gets the prompt on stdin, or in place of `{prompt}` in an argument.
impl Agent for Program {
    fn run<'a>(
        &'a self,
        prompt: &'a str,
        progress: &'a mpsc::Sender<String>,
    ) -> BoxFuture<'a, Result<Output, Error>> {
        Box::pin(async move {
            let finished = match slot::fill(self, prompt)? {
                Some(filled) => run(&filled, "", progress).await?,
                None => run(self, prompt, progress).await?,
            };
            let last_words = excerpt(tail(&finished.stderr, LAST_WORDS), LAST_WORDS);
            let fault = finished.fault.map(|fault| match fault {
                Fault::Status(_) if !last_words.is_empty() => format!("{fault}: {last_words}"),
                _ => fault.to_string(),
            });
            Ok(Output { fault, ..finished.stdout.into() })
        })
    }

    fn secrets(&self) -> Secrets {
        Program::secrets(self)
    }
}

/// Runs an agent's or a check's `program`.
pub async fn run(
    program: &Program,
    input: &str,
    progress: &mpsc::Sender<String>,
) -> Result<Finished, Error> {
    program.run(input, Progress::All(progress)).await.map_err(|cause| {
        let program = program.name().display().to_string();
        match cause.kind() {
            io::ErrorKind::ArgumentListTooLong => Error::PromptTooLong(program),
            _ => Error::CannotRun { program, cause },
        }
    })
}
