//! The file of `--log`.

use std::{io, path::Path};

use ladder::worker_audit::{Event, Log};
use text_file::LineFile;

use crate::{
    failure::{Failure, Outcome},
    input, output,
};

/// The largest log that a run resumes from.
const MAX_BYTES: u64 = 256 << 20;

/// The log, which no other run can use meanwhile.
pub struct LogFile {
    name: String,
    file: LineFile,
    /// Whether this run has written to it.
    has_turns: bool,
}

fn unusable(name: &str, error: &io::Error) -> Failure {
    let remedy = if error.kind() == io::ErrorKind::WouldBlock { "" } else { "; check its path" };
    Failure::Usage(format!("cannot write the log {name}: {error}{remedy}"))
}

impl LogFile {
    /// Opens or creates the file.
    pub fn open(path: &Path) -> Outcome<Self> {
        let name = path.display().to_string();
        let file = LineFile::open(path).map_err(|error| unusable(&name, &error))?;
        Ok(Self { name, file, has_turns: false })
    }

    /// Opens a file that exists, and reads its last run.
    pub fn resume(path: &Path) -> Outcome<(Self, Log)> {
        let name = path.display().to_string();
        let unreadable = |error| input::unreadable(&name, &error);
        let refuse = |cause: String| Failure::Usage(format!("cannot resume from {name}: {cause}"));
        if path.metadata().map_err(unreadable)?.len() > MAX_BYTES {
            return Err(refuse("it is over the limit of 256 MiB; remove its earlier runs".into()));
        }
        let log = Self::open(path)?;
        let mut text = String::new();
        let read = log.file.for_each(|_, line| {
            match text_file::decode(line) {
                Ok(line) => text += &line,
                // A crash tore it inside a character.
                Err(_) if !line.trim_ascii_end().ends_with(b"}") => text.push('\n'),
                Err(error) => return Err(error),
            }
            Ok(())
        });
        read.map_err(unreadable)?;
        Ok((log, Log::read(&text).map_err(|error| refuse(error.to_string()))?))
    }

    pub fn add(&mut self, event: &Event) -> Outcome {
        match event {
            // The turn's own line has the whole text.
            Event::Said(_) => return Ok(()),
            // A resumed run that had nothing to do leaves the log as it was.
            Event::Ended(_) if !self.has_turns => return Ok(()),
            _ => self.has_turns = true,
        }
        let line = output::to_line(&Log::entry(event))?;
        self.file.append(&line).map(drop).map_err(|error| unusable(&self.name, &error))
    }
}
