//! A tool that is a program.

use std::time::Duration;

use child_process::{Fault, Program};
use llm_core::Json;

use crate::Progress;

/// The most bytes of a result.
const MAX_OUTPUT: usize = 1 << 20;

/// Gives `program` the `arguments` on stdin. Its stdout is the result, and its stderr progress.
pub async fn run(program: Program, arguments: Json, progress: Progress) -> Result<String, String> {
    // The conversation holds each call to its time.
    let program = program.with_timeout(Duration::MAX).with_max_output(MAX_OUTPUT);
    let input = format!("{}\n", arguments.compact());
    let finished = program.run(&input, child_process::Progress::Stderr(&progress.0)).await;
    let finished =
        finished.map_err(|error| format!("cannot run {}: {error}", program.name().display()))?;
    match finished.fault {
        None => Ok(finished.stdout),
        Some(Fault::Status(status)) => {
            Err(format!("{status}: {}", format!("{}\n{}", finished.stdout, finished.stderr).trim()))
        }
        Some(fault) => Err(fault.to_string()),
    }
}
