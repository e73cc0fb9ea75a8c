//! Running a program, and ending it together with all that it started.

use std::{
    ffi::OsString,
    fmt, io,
    pin::pin,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader},
    process::Child,
    sync::{Notify, mpsc},
    time::timeout,
};

/// How long the pipes are read after the program has ended. A child that left its group may hold them open.
const GRACE: Duration = Duration::from_secs(1);
/// How many bytes of the end of stderr are kept, which is also the longest line that is passed on.
const STDERR_BYTES: usize = 4096;

/// A program and its limits. It never runs through a shell. Start from [`new`](Self::new) and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Command {
    /// Its name or path.
    pub program: OsString,
    /// Its arguments.
    pub arguments: Vec<OsString>,
    /// The variables, such as API keys, that it does not get.
    pub hidden: Vec<OsString>,
    /// How long it may run. By default, for ever.
    pub timeout: Duration,
    /// How many bytes it may write to stdout. Default 1 MiB.
    pub max_output: usize,
    /// How long it may write nothing, to stdout or stderr. By default, for ever.
    pub idle_timeout: Duration,
    /// Whether the lines of stdout are progress too, as far as the listener keeps up. Default false.
    pub relays_stdout: bool,
}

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
fn tail(text: &str, count: usize) -> &str {
    &text[text.char_indices().rev().take(count).last().map_or(text.len(), |(at, _)| at)..]
}

/// How a program can end badly.
#[derive(Debug)]
#[non_exhaustive]
pub enum Fault {
    /// It ended by itself, with another status than 0.
    Status(ExitStatus),
    /// It ran longer than this.
    Timeout(Duration),
    /// It wrote more than this many bytes.
    TooMuchOutput(usize),
    /// Its pipes or its status could not be read.
    Io(io::Error),
    /// It wrote nothing for this long.
    Idle(Duration),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "it ended with {status}"),
            Self::Timeout(limit) => write!(f, "it was stopped after {limit:?}"),
            Self::TooMuchOutput(limit) => write!(f, "it wrote over {limit} bytes, and was stopped"),
            Self::Io(error) => write!(f, "its output could not be read: {error}"),
            Self::Idle(limit) => write!(f, "it was silent for {limit:?}, and was stopped"),
        }
    }
}

/// The bytes read so far. They outlive the reading, which a limit may cut short.
#[derive(Default)]
struct Written {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Command {
    /// `program` with these arguments.
    pub fn new(
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            hidden: Vec::new(),
            timeout: Duration::MAX,
            max_output: 1 << 20,
            idle_timeout: Duration::MAX,
            relays_stdout: false,
        }
    }

    /// Runs it with `input` on stdin, and sends each line of its stderr to `progress`. When it ends,
    /// passes a limit or is dropped, all that it started is killed. It fails only if it cannot start.
    pub async fn run(
        &self,
        input: &str,
        progress: Option<&mpsc::Sender<String>>,
    ) -> io::Result<Finished> {
        let mut command = self.prepare();
        if input.is_empty() {
            command.stdin(Stdio::null());
        }
        let mut written = Written::default();
        let attended = self.attend(command.spawn()?, input, progress, &mut written);
        let ended = timeout(self.timeout, attended).await;
        written.stdout.truncate(self.max_output);
        Ok(Finished {
            stdout: String::from_utf8_lossy(&written.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&written.stderr).into_owned(),
            fault: ended.unwrap_or(Err(Fault::Timeout(self.timeout))).err(),
        })
    }

    /// For a caller that talks to the program itself, and keeps its own limits: three pipes, no hidden
    /// variable, and a [`Group`] of its own.
    pub fn prepare(&self) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.arguments).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in &self.hidden {
            command.env_remove(name);
        }
        #[cfg(unix)]
        command.process_group(0);
        command
    }

    async fn attend(
        &self,
        mut child: Child,
        input: &str,
        progress: Option<&mpsc::Sender<String>>,
        written: &mut Written,
    ) -> Result<(), Fault> {
        let group = Group::led_by(child.id());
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
        let activity = Notify::new();
        let collect = self.collect(Pipe::new(stdout, &activity), progress, &mut written.stdout);
        let relay = relay(Pipe::new(stderr, &activity), progress, &mut written.stderr);
        let silence =
            async { while timeout(self.idle_timeout, activity.notified()).await.is_ok() {} };
        let mut reading = pin!(async { tokio::try_join!(feed, collect, relay).map(drop) });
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
            () = silence => return Err(Fault::Idle(self.idle_timeout)),
        };
        if status.success() { Ok(()) } else { Err(Fault::Status(status)) }
    }

    /// Reads stdout into `kept`. It never waits for the listener, which could cost the end of the output.
    async fn collect(
        &self,
        mut stdout: Pipe<'_, impl AsyncRead + Unpin>,
        progress: Option<&mpsc::Sender<String>>,
        kept: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        while kept.len() <= self.max_output {
            let room = (self.max_output - kept.len()).saturating_add(1);
            let Some(line) = stdout.line(room, kept).await? else { return Ok(()) };
            if let Some(Ok(place)) =
                progress.filter(|_| self.relays_stdout).map(mpsc::Sender::try_reserve)
            {
                place.send(String::from_utf8_lossy(line).trim_end().into());
            }
        }
        Err(Fault::TooMuchOutput(self.max_output))
    }
}

/// A program's stdout or stderr, which tells `activity` of every byte.
struct Pipe<'a, R> {
    reader: BufReader<R>,
    activity: &'a Notify,
}

impl<'a, R: AsyncRead + Unpin> Pipe<'a, R> {
    fn new(pipe: R, activity: &'a Notify) -> Self {
        Self { reader: BufReader::new(pipe), activity }
    }

    /// Adds the next line, or `limit` bytes of it, to `kept`, and gives that. At the end there is none.
    async fn line<'k>(
        &mut self,
        limit: usize,
        kept: &'k mut Vec<u8>,
    ) -> Result<Option<&'k [u8]>, Fault> {
        let start = kept.len();
        while kept.len() - start < limit && !kept[start..].ends_with(b"\n") {
            let ready = self.reader.fill_buf().await.map_err(Fault::Io)?;
            let Some(piece) = ready.split_inclusive(|&byte| byte == b'\n').next() else { break };
            let length = piece.len().min(limit - (kept.len() - start));
            kept.extend_from_slice(&piece[..length]);
            self.reader.consume(length);
            self.activity.notify_one();
        }
        Ok(Some(&kept[start..]).filter(|line| !line.is_empty()))
    }
}

/// Reads a program's stderr until it closes, and gives the end of it.
pub async fn stderr_tail(stderr: impl AsyncRead + Unpin) -> String {
    let mut kept = Vec::new();
    // What came before a failure to read is still worth showing.
    let _ = relay(Pipe::new(stderr, &Notify::new()), None, &mut kept).await;
    String::from_utf8_lossy(&kept).into_owned()
}

/// Passes on each line, and keeps the last ones in `kept`.
async fn relay(
    mut stderr: Pipe<'_, impl AsyncRead + Unpin>,
    progress: Option<&mpsc::Sender<String>>,
    kept: &mut Vec<u8>,
) -> Result<(), Fault> {
    while let Some(line) = stderr.line(STDERR_BYTES, kept).await? {
        if let Some(progress) = progress {
            // If no one is listening any more, the program is about to be dropped.
            let _ = progress.send(String::from_utf8_lossy(line).trim_end().into()).await;
        }
        kept.drain(..kept.len().saturating_sub(STDERR_BYTES));
    }
    Ok(())
}

/// The process group of a child that was spawned with `process_group(0)`. Dropping it kills the group.
///
/// Off Unix it does nothing, so also have the child itself killed on drop.
#[derive(Debug)]
pub struct Group(#[cfg_attr(not(unix), allow(dead_code))] Option<u32>);

impl Group {
    /// The group of the child with this id, if it is still running.
    pub fn led_by(child: Option<u32>) -> Self {
        Self(child)
    }

    /// Asks every process of the group to end.
    pub fn terminate(&self) {
        #[cfg(unix)]
        self.signal(rustix::process::Signal::TERM);
    }

    #[cfg(unix)]
    fn signal(&self, signal: rustix::process::Signal) {
        // To the kernel, group 1 means every process.
        let id = self.0.filter(|&id| id > 1).and_then(|id| id.try_into().ok());
        if let Some(group) = id.and_then(rustix::process::Pid::from_raw) {
            // It fails only when the group has already ended.
            let _ = rustix::process::kill_process_group(group, signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        self.signal(rustix::process::Signal::KILL);
    }
}
