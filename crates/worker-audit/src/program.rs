//! An agent that is a program.

use std::{ffi::OsString, io, pin::pin, process::Stdio, time::Duration};

use llm_core::{BoxFuture, process::Group, text::excerpt};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
    time::timeout,
};

use crate::{Agent, Error, Output};

/// How much of the end of stderr is kept, to say why a program failed.
const LAST_WORDS: usize = 600;
/// How long the pipes are read after the program has ended.
const GRACE: Duration = Duration::from_secs(1);

/// A program, such as a coding agent's command line. It never runs through a shell.
///
/// It gets the prompt on stdin, or in place of `{prompt}` in an argument. When it
/// ends, times out, writes too much or is cancelled, all that it started is killed too.
#[derive(Clone, Debug)]
pub struct Program {
    program: OsString,
    arguments: Vec<OsString>,
    timeout: Duration,
    max_output: usize,
}

impl Program {
    /// `program` with these arguments, 5 minutes to run, and 16 MiB of output.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self {
            program: program.into(),
            arguments,
            timeout: Duration::from_secs(300),
            max_output: 16 << 20,
        }
    }

    /// Sets how long one run may take.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how many bytes one run may write to stdout.
    #[must_use]
    pub fn with_max_output(self, max_output: usize) -> Self {
        Self { max_output, ..self }
    }

    fn spawn(&self, prompt: &str) -> Result<Child, Error> {
        let slotted = |argument: &OsString| {
            argument.to_str().filter(|text| text.contains("{prompt}")).map(str::to_owned)
        };
        // An argument cannot hold a NUL, and one that starts with a dash would be taken for a flag.
        let text = format!(
            "{}{}",
            if prompt.starts_with('-') { " " } else { "" },
            prompt.replace('\0', "\u{fffd}")
        );
        let mut command = Command::new(&self.program);
        command.args(self.arguments.iter().map(|argument| {
            slotted(argument).map_or_else(
                || argument.clone(),
                |slotted| slotted.replace("{prompt}", &text).into(),
            )
        }));
        command.stdin(if self.arguments.iter().any(|argument| slotted(argument).is_some()) {
            Stdio::null()
        } else {
            Stdio::piped()
        });
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        command.spawn().map_err(|error| {
            let remedy = match error.kind() {
                io::ErrorKind::ArgumentListTooLong => {
                    "leave out {prompt}, so that it goes to stdin"
                }
                _ => "check that it is installed and on PATH",
            };
            Error::Config(format!("cannot run {} ({error}); {remedy}", self.program.display()))
        })
    }

    /// Runs the child to its end. The error says why it did not end well.
    async fn attend(
        &self,
        mut child: Child,
        prompt: &str,
        out: &mut Vec<u8>,
    ) -> Result<(), String> {
        let (group, stdin, stdout, stderr) = (
            Group::led_by(child.id()),
            child.stdin.take(),
            child.stdout.take(),
            child.stderr.take(),
        );
        let (stdout, stderr) = stdout.zip(stderr).ok_or("its output could not be read")?;
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A program need not read its prompt.
                let _ = stdin.write_all(prompt.as_bytes()).await;
            }
            Ok(())
        };
        let collect = async {
            match stdout.take((self.max_output as u64).saturating_add(1)).read_to_end(out).await? {
                length if length > self.max_output => Err(io::Error::other(format!(
                    "it wrote over {} bytes, and was stopped",
                    self.max_output
                ))),
                _ => Ok(()),
            }
        };
        let mut reading = pin!(async {
            tokio::try_join!(feed, collect, last_words(stderr)).map(|(.., said)| said)
        });
        let (said, status) = tokio::select! {
            said = &mut reading => (said.map_err(|error| error.to_string())?, child.wait().await),
            status = child.wait() => {
                // What it left running would hold the pipes open, and what has left its group still may.
                drop(group);
                let said = timeout(GRACE, reading).await.unwrap_or(Ok(String::new()));
                (said.map_err(|error| error.to_string())?, status)
            }
        };
        match status.map_err(|error| error.to_string())? {
            status if status.success() => Ok(()),
            status if said.is_empty() => Err(format!("it ended with {status}")),
            status => Err(format!("it ended with {status}: {said}")),
        }
    }
}

async fn last_words(mut stderr: impl AsyncRead + Unpin) -> io::Result<String> {
    let mut kept = Vec::with_capacity(16 << 10);
    while stderr.read_buf(&mut kept).await? > 0 {
        kept.drain(..kept.len().saturating_sub(LAST_WORDS));
    }
    Ok(excerpt(&String::from_utf8_lossy(&kept), LAST_WORDS))
}

impl Agent for Program {
    fn run<'a>(&'a self, prompt: &'a str) -> BoxFuture<'a, Result<Output, Error>> {
        Box::pin(async move {
            let mut out = Vec::new();
            let ended =
                timeout(self.timeout, self.attend(self.spawn(prompt)?, prompt, &mut out)).await;
            let fault = ended
                .unwrap_or_else(|_| Err(format!("it was stopped after {:?}", self.timeout)))
                .err();
            out.truncate(self.max_output);
            Ok(Output { fault, ..String::from_utf8_lossy(&out).into_owned().into() })
        })
    }
}
