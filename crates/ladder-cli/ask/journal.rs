//! A batch's output file, from which a later run resumes.

use std::{
    collections::HashMap,
    fmt,
    fs::{File, TryLockError},
    io::{self, BufRead, BufReader, BufWriter, Seek, Write},
    path::{Path, PathBuf},
};

use ladder::{Json, Question};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::failure::{Failure, Outcome};

/// What a line is known by: its id, prompt and schema. So input can be edited or reordered between runs.
///
/// Files hold it, so the way that it is made must never change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

impl Fingerprint {
    pub fn of(id: Option<&Json>, question: &Question) -> Self {
        let id = id.map(Json::compact);
        let prompt = question.request.messages.last().and_then(|message| message.content.as_text());
        let schema = question.schema.as_ref().map(|schema| schema.source().as_str());
        let mut hasher = Sha256::new();
        for part in [id.as_ref().map(Json::as_str), prompt, schema].map(Option::unwrap_or_default) {
            hasher.update((part.len() as u64).to_be_bytes());
            hasher.update(part);
        }
        Self(hasher.finalize().iter().take(16).fold(0, |sum, &byte| sum << 8 | u128::from(byte)))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

#[derive(Deserialize)]
struct Entry {
    ok: bool,
    #[serde(rename = "line")]
    _line: usize,
    fingerprint: Option<String>,
}

pub struct Journal {
    path: PathBuf,
    file: File,
    /// How many answers the file has for each question, since the input may repeat one.
    answers: HashMap<Fingerprint, usize>,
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
            }
            Ok(journal)
        };
        open().map_err(|error| {
            Failure::Usage(format!("cannot use {} for the output: {error}", path.display()))
        })
    }

    /// Counts the answers, and says whether the file holds anything else.
    fn survey(&mut self) -> io::Result<bool> {
        let mut answers = HashMap::new();
        let mut is_untidy = false;
        each_line(&self.file, |number, line| {
            let is_whole = line.ends_with(b"\n");
            let is_torn = !is_whole
                && [&b"{\"id\":"[..], b"{\"line\":"]
                    .iter()
                    .any(|start| line.starts_with(start) || start.starts_with(line));
            match serde_json::from_slice::<Entry>(line) {
                Ok(Entry { ok, fingerprint, .. }) => {
                    let fingerprint = fingerprint
                        .filter(|_| ok)
                        .and_then(|hex| u128::from_str_radix(&hex, 16).ok());
                    fingerprint
                        .into_iter()
                        .for_each(|known| *answers.entry(Fingerprint(known)).or_default() += 1);
                    is_untidy |= !ok || !is_whole;
                }
                Err(error) if (is_torn && error.is_eof()) || line.trim_ascii().is_empty() => {
                    is_untidy = true
                }
                Err(_) => {
                    return Err(io::Error::other(format!(
                        "line {number} is not from `ladder ask --batch`; name another file"
                    )));
                }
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
        each_line(&self.file, |_, line| match serde_json::from_slice::<Entry>(line) {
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

    /// Whether the file has an answer for this question that no earlier line has claimed.
    pub fn claim(&mut self, fingerprint: Fingerprint) -> bool {
        self.answers
            .get_mut(&fingerprint)
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
            .is_some()
    }

    /// Writes `line` at once, and in one piece.
    pub fn append(&mut self, line: String) -> Outcome {
        self.file.write_all((line + "\n").as_bytes()).map_err(|error| {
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

fn each_line(
    mut file: &File,
    mut visit: impl FnMut(usize, &[u8]) -> io::Result<()>,
) -> io::Result<()> {
    file.rewind()?;
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    for number in 1.. {
        line.clear();
        if reader.read_until(b'\n', &mut line)? == 0 {
            break;
        }
        visit(number, line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line))?;
    }
    Ok(())
}
