//! The speakers that a run wrote, kept beside its output, so that the next run can tell a person's edits.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    Attribution, Error,
    book::{Chapter, Method, Span},
    config::with_suffix,
    output,
};

const FORMAT: u32 = 1;

/// The file `OUT_JSON.written.json`.
#[derive(Serialize, Deserialize)]
pub struct Written {
    format: u32,
    /// Of the output's text. While it holds, the output need not be parsed.
    sha256: [u8; 32],
    /// For each span, its chapter's index, its first byte, its speaker and its confidence.
    spans: Vec<(i64, usize, String, f64)>,
}

fn path_beside(book: &Path) -> PathBuf {
    with_suffix(book, ".written.json")
}

impl Written {
    /// What was written to `book`, if a run has left a record of that.
    pub fn beside(book: &Path) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let path = path_beside(book);
        let Ok(bytes) = fs::read(&path) else { return Ok(None) };
        if let Ok(record @ Self { format: FORMAT, .. }) = serde_json::from_slice(&bytes) {
            return Ok(Some(record));
        }
        match serde_json::from_slice::<Header>(&bytes) {
            Ok(Header { format }) if format > FORMAT => Err(Error::invalid(&path)(format!(
                "its format, {format}, is from a later release; use that release"
            ))),
            _ => Ok(None),
        }
    }

    /// Whether `text` is still what was written.
    pub fn is_of(&self, text: &str) -> bool {
        self.sha256[..] == Sha256::digest(text)[..]
    }

    /// Who was written for each chapter index and first byte.
    pub fn speakers(&self) -> Speakers {
        let mut speakers = Speakers::default();
        for (chapter, start, speaker, confidence) in &self.spans {
            speakers.add(*chapter, *start, Attribution::rounded(speaker, *confidence));
        }
        speakers
    }

    /// Writes `text`, the JSON of `chapters`, to `book`, and its record beside it.
    pub fn save(book: &Path, text: &str, chapters: &[Chapter]) -> Result<(), Error> {
        let path = path_beside(book);
        // After a crash, the old record beside the new book would make each change seem a person's.
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                return Err(Error::write(&path)(error));
            }
            _ => output::save(book, text)?,
        }
        // A device or a pipe keeps nothing to edit.
        if !book.is_file() || book.starts_with("/dev") {
            return Ok(());
        }
        let mut spans = Vec::new();
        for chapter in chapters {
            for Span { range, said_by, .. } in &chapter.spans {
                let Attribution { speaker, confidence } = said_by.clone();
                spans.push((chapter.index, range.start, speaker, confidence));
            }
        }
        let record = Self { format: FORMAT, sha256: Sha256::digest(text).into(), spans };
        let json = serde_json::to_string(&record).map_err(io::Error::from);
        output::save(&path, &json.map_err(Error::write(&path))?)
    }
}

/// The speakers of a book as they once were. Spans may overlap, so a place may have several.
#[derive(Default)]
pub struct Speakers(BTreeMap<(i64, usize), Vec<Attribution>>);

impl Speakers {
    pub fn of(chapters: &[Chapter]) -> Self {
        let mut speakers = Self::default();
        for chapter in chapters {
            for Span { range, said_by, .. } in &chapter.spans {
                let said_by = Attribution::rounded(&said_by.speaker, said_by.confidence);
                speakers.add(chapter.index, range.start, said_by);
            }
        }
        speakers
    }

    fn add(&mut self, chapter: i64, start: usize, said_by: Attribution) {
        self.0.entry((chapter, start)).or_default().push(said_by);
    }

    /// Who stood at the place of `span`, if that was somebody else.
    pub fn other_than(&self, chapter: &Chapter, span: &Span) -> Option<&Attribution> {
        let old = self.0.get(&(chapter.index, span.range.start))?;
        if old.iter().any(|old| old.speaker == span.said_by.speaker) { None } else { old.first() }
    }

    /// Whether `span` has another speaker but the same confidence. No program changes one alone.
    pub fn is_renamed(&self, chapter: &Chapter, span: &Span) -> bool {
        let now = Attribution::rounded(&span.said_by.speaker, span.said_by.confidence);
        self.other_than(chapter, span).is_some_and(|old| old.confidence == now.confidence)
    }

    /// Whether a person has changed the speaker of `span`, in a file that Stage A may have written anew.
    pub fn is_edited(&self, chapter: &Chapter, span: &Span) -> bool {
        match span.method {
            Method::StageA => self.is_renamed(chapter, span),
            _ => self.other_than(chapter, span).is_some(),
        }
    }
}
