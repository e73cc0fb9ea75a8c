//! A tool that is a program.

use std::{ffi::OsString, io, process::Stdio};

use llm_core::{Json, process::Group};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::Command,
};

use crate::Progress;

/// The most bytes of a program's output that are kept.
const MAX_OUTPUT: u64 = 1 << 20;
const MAX_LINE: u64 = 4096;

/// A program that gets its arguments as JSON on stdin, never through a shell.
///
/// Its stdout is the result, and each line of its stderr is progress. When the call ends, times out
/// or is cancelled, the program is killed with all that it started.
#[derive(Clone, Debug)]
pub struct Program {
    program: OsString,
    arguments: Vec<OsString>,
    hidden: Vec<OsString>,
}

impl Program {
    /// `program` with these fixed arguments.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            hidden: Vec::new(),
        }
    }

    /// Keeps a variable, such as an API key, out of the program's environment.
    #[must_use]
    pub fn without_env(mut self, name: impl Into<OsString>) -> Self {
        self.hidden.push(name.into());
        self
    }

    pub(crate) async fn run(self, arguments: Json, progress: Progress) -> Result<String, String> {
        let failed = |error: io::Error| format!("cannot run {}: {error}", self.program.display());
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        self.hidden.iter().for_each(|name| _ = command.env_remove(name));
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn().map_err(failed)?;
        let group = Group::led_by(child.id());
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = (stdin, stdout, stderr) else {
            return Err(failed(io::ErrorKind::BrokenPipe.into()));
        };
        let feed = async move {
            // A program need not read its arguments.
            let _ = stdin.write_all(format!("{}\n", arguments.compact()).as_bytes()).await;
            Ok(())
        };
        let wait = async {
            let status = child.wait().await;
            // What it left running would hold the pipes open.
            drop(group);
            status
        };
        let (_, output, last_words, status) =
            tokio::try_join!(feed, collect(stdout), relay(stderr, &progress), wait)
                .map_err(failed)?;
        if status.success() {
            Ok(output)
        } else {
            Err(format!("{status}: {}", format!("{output}\n{last_words}").trim()))
        }
    }
}

async fn collect(stdout: impl AsyncRead + Unpin) -> io::Result<String> {
    let mut bytes = Vec::new();
    if stdout.take(MAX_OUTPUT + 1).read_to_end(&mut bytes).await? as u64 > MAX_OUTPUT {
        return Err(io::Error::other("its output is over 1 MiB"));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Reports each line, and returns the last few.
async fn relay(stderr: impl AsyncRead + Unpin, progress: &Progress) -> io::Result<String> {
    let (mut reader, mut recent) = (BufReader::new(stderr), Vec::new());
    loop {
        let mut line = Vec::new();
        if (&mut reader).take(MAX_LINE).read_until(b'\n', &mut line).await? == 0 {
            return Ok(recent.join("\n"));
        }
        let line = String::from_utf8_lossy(&line).trim_end().to_owned();
        progress.report(line.clone()).await;
        recent.push(line);
        recent.drain(..recent.len().saturating_sub(10));
    }
}
