//! How a program ended.

use std::{io, process::ExitStatus, time::Duration};

/// What a program wrote, and how it ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Finished {
    /// Its stdout, as far as it got.
    pub stdout: String,
    /// The end of its stderr.
    pub stderr: String,
    /// Why it did not end well, if it did not.
    pub fault: Option<Fault>,
}

impl Finished {
    /// The end of its stdout and of its stderr, in about `count` characters. Neither crowds out the other.
    pub fn last_words(&self, count: usize) -> String {
        let stdout = self.stdout.trim();
        let stderr = tail(self.stderr.trim(), count - tail(stdout, count / 2).chars().count());
        let stdout = tail(stdout, count - stderr.chars().count());
        format!("{stdout}\n{stderr}").trim().into()
    }
}

/// The last `count` characters of `text`.
pub(crate) fn tail(text: &str, count: usize) -> &str {
    &text[text.char_indices().rev().take(count).last().map_or(text.len(), |(at, _)| at)..]
}

/// How a program can end badly.
#[derive(Debug, derive_more::Display)]
#[non_exhaustive]
pub enum Fault {
    /// It ended by itself, with another status than 0.
    #[display("it ended with {_0}")]
    Status(ExitStatus),
    /// It ran longer than this.
    #[display("it was stopped after {_0:?}")]
    Timeout(Duration),
    /// It wrote nothing for this long.
    #[display("it was silent for {_0:?}, and was stopped")]
    Idle(Duration),
    /// It wrote more than this many bytes.
    #[display("it wrote over {_0} bytes, and was stopped")]
    TooMuchOutput(usize),
    /// It exited with 0, but its stdout has bytes that are not UTF-8, and that have been replaced.
    #[display("its output is not UTF-8")]
    NotText,
    /// Its pipes or its status could not be read.
    #[display("its output could not be read: {_0}")]
    Io(io::Error),
}
