//! The file of reports from which a later run resumes.

use std::{
    collections::{HashMap, VecDeque},
    fs::{File, TryLockError},
    io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use super::{fingerprint::Fingerprint, job::VERSION};
use crate::failure::{Failure, Outcome};

/// How each line that we write starts.
const STARTS: [&[u8]; 3] = [b"{\"source\":", b"{\"id\":", b"{\"line\":"];

#[derive(Deserialize)]
struct Entry {
    ok: bool,
    source: Option<String>,
    line: Option<usize>,
    fingerprint: Option<String>,
    version: Option<u32>,
    #[serde(default)]
    attempts: Vec<Call>,
}

#[derive(Deserialize)]
struct Call {
    model: String,
}

/// An answer of an earlier run.
pub struct Kept {
    /// The model that was asked first, unless the answer came from a cache.
    pub model: Option<String>,
    offset: u64,
}

pub struct Journal {
    path: PathBuf,
    file: File,
    /// The file's answers to each question, since the input may repeat one.
    answers: HashMap<Fingerprint, VecDeque<Kept>>,
}

impl Journal {
    /// Opens or creates the file. Its answers stay; failures and a torn last line go, to be asked again.
    pub fn open(path: &Path) -> Outcome<Self> {
        let open = || {
            let file = File::options().read(true).append(true).create(true).open(path)?;
            if !file.metadata()?.is_file() {
                return Err(io::Error::other(
                    "it is not a regular file; leave --out off to write to stdout",
                ));
            }
            lock(&file)?;
            let mut journal = Self { path: path.canonicalize()?, file, answers: HashMap::new() };
            if journal.survey()? {
                journal.drop_unanswered()?;
                journal.survey()?;
            }
            Ok(journal)
        };
        open().map_err(|error| {
            Failure::Usage(format!("cannot use {} for the output: {error}", path.display()))
        })
    }

    /// Finds the answers, and says whether the file holds anything else.
    fn survey(&mut self) -> io::Result<bool> {
        let mut answers = HashMap::<_, VecDeque<_>>::new();
        let mut is_untidy = false;
        each_line(&self.file, |number, offset, line| {
            let is_whole = line.ends_with(b"\n");
            let is_torn = !is_whole
                && STARTS.iter().any(|start| line.starts_with(start) || start.starts_with(line));
            let refuse =
                |why| Err(io::Error::other(format!("line {number} {why}; name another file")));
            match serde_json::from_slice::<Entry>(line) {
                Ok(entry) if entry.version > Some(VERSION) => {
                    return refuse("is from a later release");
                }
                Ok(entry) if entry.source.is_some() || entry.line.is_some() => {
                    is_untidy |= !entry.ok || !is_whole;
                    let hex = entry.fingerprint.filter(|_| entry.ok);
                    if let Some(fingerprint) = hex.and_then(|hex| hex.parse().ok()) {
                        let model = entry.attempts.into_iter().next().map(|call| call.model);
                        answers.entry(fingerprint).or_default().push_back(Kept { model, offset });
                    }
                }
                Err(error) if (is_torn && error.is_eof()) || line.trim_ascii().is_empty() => {
                    is_untidy = true
                }
                _ => return refuse("is not from `ladder ask --batch` or `ladder extract`"),
            }
            Ok(())
        })?;
        self.answers = answers;
        Ok(is_untidy)
    }

    /// Replaces the file in one step, so that being killed meanwhile loses nothing.
    fn drop_unanswered(&mut self) -> io::Result<()> {
        let mut tidy =
            tempfile::NamedTempFile::new_in(self.path.parent().unwrap_or(Path::new(".")))?;
        let mut writer = BufWriter::new(&mut tidy);
        each_line(&self.file, |_, _, line| match serde_json::from_slice::<Entry>(line) {
            Ok(Entry { ok: true, .. }) => {
                writer.write_all(line.trim_ascii()).and_then(|()| writer.write_all(b"\n"))
            }
            _ => Ok(()),
        })?;
        writer.flush()?;
        drop(writer);
        tidy.as_file().set_permissions(self.file.metadata()?.permissions())?;
        tidy.as_file().sync_all()?;
        lock(tidy.as_file())?;
        self.file = tidy.persist(&self.path)?;
        Ok(())
    }

    /// An answer to this question that no earlier line of the input has claimed.
    pub fn claim(&mut self, fingerprint: Fingerprint) -> Option<Kept> {
        self.answers.get_mut(&fingerprint)?.pop_front()
    }

    /// The line of an answer.
    pub fn read(&mut self, kept: &Kept) -> Outcome<String> {
        let mut line = String::new();
        let read = self.file.seek(SeekFrom::Start(kept.offset));
        read.and_then(|_| BufReader::new(&self.file).read_line(&mut line)).map_err(|error| {
            Failure::NoResult(format!("cannot read {} again: {error}", self.path.display()))
        })?;
        Ok(line.trim_start_matches('\u{feff}').to_owned())
    }

    /// Writes `line` at once, and in one piece.
    pub fn append(&mut self, line: &str) -> Outcome {
        self.file.write_all(format!("{line}\n").as_bytes()).map_err(|error| {
            Failure::NoResult(format!(
                "cannot write to {}: {error}; mend that, and run the command again",
                self.path.display()
            ))
        })
    }
}

fn lock(file: &File) -> io::Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            Err(io::Error::other("another run is writing to it; wait for that one"))
        }
        // Some file systems have no locks.
        _ => Ok(()),
    }
}

/// Visits each line, with its number and its place in the file.
fn each_line(
    mut file: &File,
    mut visit: impl FnMut(usize, u64, &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    file.rewind()?;
    let mut reader = BufReader::new(file);
    let mut line = Vec::new();
    let mut offset = 0;
    for number in 1.. {
        line.clear();
        if reader.read_until(b'\n', &mut line)? == 0 {
            break;
        }
        visit(number, offset, line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line))?;
        offset += line.len() as u64;
    }
    Ok(())
}
