//! Running a program, and ending it together with all that it started.

use std::{
    ffi::OsString,
    fmt, io,
    pin::pin,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    process::Child,
    sync::mpsc,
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
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "it ended with {status}"),
            Self::Timeout(limit) => write!(f, "it was stopped after {limit:?}"),
            Self::TooMuchOutput(limit) => write!(f, "it wrote over {limit} bytes, and was stopped"),
            Self::Io(error) => write!(f, "its output could not be read: {error}"),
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
        }
    }

    /// Runs it with `input` on stdin, and sends each line of its stderr to `progress`. When it ends,
    /// passes a limit or is dropped, all that it started is killed. It fails only if it cannot start.
    pub async fn run(
        &self,
        input: &str,
        progress: Option<&mpsc::Sender<String>>,
    ) -> io::Result<Finished> {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.arguments).kill_on_drop(true);
        command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in &self.hidden {
            command.env_remove(name);
        }
        #[cfg(unix)]
        command.process_group(0);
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
        let collect = async {
            let mut stdout = stdout.take((self.max_output as u64).saturating_add(1));
            match stdout.read_to_end(&mut written.stdout).await.map_err(Fault::Io)? {
                length if length > self.max_output => Err(Fault::TooMuchOutput(self.max_output)),
                _ => Ok(()),
            }
        };
        let relay = relay(stderr, progress, &mut written.stderr);
        let mut reading = pin!(async { tokio::try_join!(feed, collect, relay).map(drop) });
        let status = tokio::select! {
            read = &mut reading => {
                read?;
                child.wait().await
            }
            status = child.wait() => {
                // What it left running would hold the pipes open.
                drop(group);
                timeout(GRACE, reading).await.unwrap_or(Ok(()))?;
                status
            }
        };
        let status = status.map_err(Fault::Io)?;
        if status.success() { Ok(()) } else { Err(Fault::Status(status)) }
    }
}

/// Passes on each line, and keeps the last ones in `kept`.
async fn relay(
    stderr: impl AsyncRead + Unpin,
    progress: Option<&mpsc::Sender<String>>,
    kept: &mut Vec<u8>,
) -> Result<(), Fault> {
    let mut reader = BufReader::new(stderr);
    loop {
        let start = kept.len();
        let mut line = (&mut reader).take(STDERR_BYTES as u64);
        if line.read_until(b'\n', kept).await.map_err(Fault::Io)? == 0 {
            return Ok(());
        }
        if let Some(progress) = progress {
            // If no one is listening any more, the program is about to be dropped.
            let _ = progress.send(String::from_utf8_lossy(&kept[start..]).trim_end().into()).await;
        }
        kept.drain(..kept.len().saturating_sub(STDERR_BYTES));
    }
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
