//! Why the loop could not start, or go on.

use std::io;

use llm_core::ChatError;

/// A failure. Its text names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The task has no words.
    #[error("the task is empty; say what the worker should do")]
    EmptyTask,
    /// The log to resume from is of another task.
    #[error("the log is of another task; leave the task out to resume that one")]
    OtherTask,
    /// There is neither a check nor an auditor.
    #[error("nothing would judge the work; add a check or an auditor")]
    NoJudge,
    /// A prompt's template lacks a slot that it needs.
    #[error("the {role}'s prompt has no {slot}; add it where that text belongs")]
    MissingSlot {
        /// Whose prompt it is.
        role: crate::Role,
        /// The slot, such as `{task}`.
        slot: &'static str,
    },
    /// The line of a log with this number is no event.
    #[error("line {0} is not an event of a worker's run; name the log that one wrote")]
    ForeignLine(usize),
    /// The line of a log with this number is from a later release.
    #[error("line {0} is in a later format; resume it with the release that wrote it")]
    LaterFormat(usize),
    /// This program would read the prompt as code.
    #[error(
        "{0} would read {{prompt}} as code, so a model's words could run as commands; leave {{prompt}} out, so that it goes to stdin, or pass it as an argument of its own: sh -c 'agent \"$1\" | cat' sh {{prompt}}"
    )]
    PromptAsCode(String),
    /// The prompt does not fit in an argument of this program.
    #[error(
        "the prompt is too long for an argument of {0}; leave out {{prompt}}, so that it goes to stdin"
    )]
    PromptTooLong(String),
    /// A program cannot be started.
    #[error("cannot run {program} ({cause}); check that it is installed and on PATH")]
    CannotRun {
        /// Its name.
        program: String,
        /// What the system said.
        cause: io::Error,
    },
    /// A model gave no reply.
    #[error(transparent)]
    Unavailable(#[from] Box<ChatError>),
}
