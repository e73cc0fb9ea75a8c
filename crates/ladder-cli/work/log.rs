//! The file of `--log`.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use ladder::worker_audit::{Event, Log};

use crate::{
    failure::{Failure, Outcome},
    input, output,
};

/// The byte order marks of UTF-16.
const UTF_16: [[u8; 2]; 2] = [[0xff, 0xfe], [0xfe, 0xff]];

fn unwritable(error: io::Error) -> Failure {
    Failure::Usage(format!("cannot write the log: {error}; check its path"))
}

/// The last run in the file at `path`.
pub fn read(path: &Path) -> Outcome<Log> {
    let name = path.display().to_string();
    let unreadable = |error| input::unreadable(&name, &error);
    let saved = std::fs::read(path).map_err(unreadable)?;
    let mut utf_8 = Vec::new();
    text_file::transcode(&saved[..]).read_to_end(&mut utf_8).map_err(unreadable)?;
    // A crash may have torn the last line inside a character.
    let log = Log::read(&String::from_utf8_lossy(&utf_8));
    let log = log.map_err(|error| Failure::Usage(format!("cannot resume from {name}: {error}")))?;
    if UTF_16.iter().any(|mark| saved.starts_with(mark)) {
        // The lines to come are in UTF-8.
        text_file::replace(path, &utf_8).map_err(unwritable)?;
    }
    Ok(log)
}

pub struct LogFile {
    file: File,
    /// Whether this run has written to it.
    has_turns: bool,
}

/// Whether `path` is a file that stops inside a line.
fn is_torn(path: &Path) -> bool {
    let mut last = [b'\n'];
    let mut read_last = || {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)
    };
    path.is_file() && read_last().is_ok() && last != [b'\n']
}

impl LogFile {
    /// Opens or creates the file, to add whole lines to it.
    pub fn open(path: &Path) -> Outcome<Self> {
        let mut file = File::options().create(true).append(true).open(path).map_err(unwritable)?;
        if is_torn(path) {
            file.write_all(b"\n").map_err(unwritable)?;
        }
        Ok(Self { file, has_turns: false })
    }

    pub fn add(&mut self, event: &Event) -> Outcome {
        match event {
            // The turn's own line has the whole text.
            Event::Said(_) => return Ok(()),
            // A resumed run that had nothing to do leaves the log as it was.
            Event::Ended(_) if !self.has_turns => return Ok(()),
            _ => self.has_turns = true,
        }
        let line = output::to_line(&Log::entry(event))? + "\n";
        self.file.write_all(line.as_bytes()).map_err(unwritable)
    }
}
