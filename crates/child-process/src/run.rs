//! One run of a program, from its input to its end.

use std::{io, pin::pin, process::Stdio, time::Duration};

use tokio::{
    io::{AsyncRead, AsyncWriteExt},
    process::Child,
    sync::{Notify, mpsc},
    time::timeout,
};

use crate::{Fault, Finished, Group, Program, Secrets, finished::tail, pipe::Pipe};

/// How long the pipes are read after the program has ended. A child that left its group may hold them open.
const GRACE: Duration = Duration::from_secs(1);
/// How many characters of the end of stderr are kept.
const STDERR_KEPT: usize = 4096;
/// How many bytes of stderr are read as one line, at most.
const LONGEST_LINE: usize = 1 << 20;

/// Which lines of a running program are passed on.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// No line.
    None,
    /// Those of stderr.
    Stderr(&'a mpsc::Sender<String>),
    /// Those of stderr, and those of stdout as far as the listener keeps up.
    All(&'a mpsc::Sender<String>),
}

impl Program {
    /// Runs it with `input` on stdin. When it ends, passes a limit or is dropped, all that it started
    /// is killed. Its [secrets](Self::secrets) are taken out of all that it writes.
    ///
    /// # Errors
    /// Only if it cannot be started. Any other trouble is a [`Fault`].
    pub async fn run(&self, input: &str, progress: Progress<'_>) -> io::Result<Finished> {
        let stdin = if input.is_empty() { Stdio::null() } else { Stdio::piped() };
        let (child, group) = self.spawn_with(stdin)?;
        let run = Run::new(self, progress);
        let mut written = Written::default();
        let ended = timeout(self.timeout, run.attend(child, group, input, &mut written)).await;
        let mut fault = ended.unwrap_or(Err(Fault::Timeout(self.timeout))).err();
        if fault.is_none() && str::from_utf8(&written.stdout).is_err() {
            fault = Some(Fault::NotText);
        }
        written.stdout.truncate(self.max_output);
        Ok(Finished { stdout: run.text(&written.stdout), stderr: written.stderr, fault })
    }

    /// Reads the `stderr` of a run that was [spawned](Self::spawn) until it closes, and gives its end.
    pub async fn stderr_tail(self, stderr: impl AsyncRead + Unpin) -> String {
        let mut kept = String::new();
        // What came before a failure to read is still worth showing.
        let _ = Run::new(&self, Progress::None).read_stderr(stderr, &mut kept).await;
        kept
    }
}

/// What has been read so far. It outlives the reading, which a limit may cut short.
#[derive(Default)]
struct Written {
    stdout: Vec<u8>,
    stderr: String,
}

struct Run<'a> {
    program: &'a Program,
    progress: Progress<'a>,
    secrets: Secrets,
    /// Told of every byte that the program writes.
    activity: Notify,
}

impl<'a> Run<'a> {
    fn new(program: &'a Program, progress: Progress<'a>) -> Self {
        Self { program, progress, secrets: program.secrets(), activity: Notify::new() }
    }

    fn text(&self, bytes: &[u8]) -> String {
        self.secrets.redact(&String::from_utf8_lossy(bytes)).into_owned()
    }

    async fn attend(
        &self,
        mut child: Child,
        group: Group,
        input: &str,
        written: &mut Written,
    ) -> Result<(), Fault> {
        let stdin = child.stdin.take();
        let pipes = child.stdout.take().zip(child.stderr.take());
        let (stdout, stderr) = pipes.ok_or(Fault::Io(io::ErrorKind::BrokenPipe.into()))?;
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A program need not read its input.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
            Ok(())
        };
        let stdout = self.read_stdout(stdout, &mut written.stdout);
        let stderr = self.read_stderr(stderr, &mut written.stderr);
        let idle = self.program.idle_timeout;
        let silence = async { while timeout(idle, self.activity.notified()).await.is_ok() {} };
        let mut reading = pin!(async { tokio::try_join!(feed, stdout, stderr).map(drop) });
        let ending = async {
            tokio::select! {
                read = &mut reading => {
                    read?;
                    child.wait().await.map_err(Fault::Io)
                }
                status = child.wait() => {
                    // What it left running would hold the pipes open.
                    drop(group);
                    timeout(GRACE, reading).await.unwrap_or(Ok(()))?;
                    status.map_err(Fault::Io)
                }
            }
        };
        let status = tokio::select! {
            // Output that is waiting to be read is no silence.
            biased;
            status = ending => status?,
            () = silence => return Err(Fault::Idle(idle)),
        };
        if status.success() { Ok(()) } else { Err(Fault::Status(status)) }
    }

    /// It never waits for the listener, which could cost the end of the output.
    async fn read_stdout(
        &self,
        stdout: impl AsyncRead + Unpin,
        kept: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let mut stdout = Pipe::new(stdout, &self.activity);
        let limit = self.program.max_output;
        while kept.len() <= limit {
            let room = (limit - kept.len()).saturating_add(1);
            let Some(line) = stdout.line(room, kept).await? else { return Ok(()) };
            if let Progress::All(listener) = self.progress
                && let Ok(place) = listener.try_reserve()
            {
                place.send(self.text(line.trim_ascii_end()));
            }
        }
        Err(Fault::TooMuchOutput(limit))
    }

    async fn read_stderr(
        &self,
        stderr: impl AsyncRead + Unpin,
        kept: &mut String,
    ) -> Result<(), Fault> {
        let mut stderr = Pipe::new(stderr, &self.activity);
        while let Some(line) = stderr.line(LONGEST_LINE, &mut Vec::new()).await? {
            let line = self.text(line);
            kept.push_str(&line);
            if kept.len() > 2 * STDERR_KEPT {
                *kept = tail(kept, STDERR_KEPT).to_owned();
            }
            if let Progress::Stderr(listener) | Progress::All(listener) = self.progress {
                // If no one is listening any more, the program is about to be dropped.
                let _ = listener.send(line.trim_end().into()).await;
            }
        }
        Ok(())
    }
}
