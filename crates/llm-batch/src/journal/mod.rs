//! The file of reports from which a later run resumes.
//!
//! An answer is never removed. One that today's input no longer asks for stays, ahead of those that it does.

mod earlier_formats;
mod fingerprint;
mod stored;

use std::{
    collections::{HashMap, HashSet, VecDeque},
    io,
    path::{Path, PathBuf},
};

use llm_core::Json;
use text_file::LineFile;

use self::stored::Stored;
use crate::{Error, Job, Label, job::Sources, report};

/// A job on its way through a run.
pub struct Ticket {
    pub index: usize,
    pub job: Job,
    pub fingerprint: Option<u128>,
    pub subject: Option<u64>,
    /// The entry of its failure in an earlier run.
    failure: Option<usize>,
}

impl Ticket {
    pub fn new(index: usize, job: Job, asker: &str) -> Self {
        let fingerprint =
            job.question.as_ref().ok().map(|question| fingerprint::of(question, asker));
        let subject = job.question.as_ref().ok().map(fingerprint::of_subject);
        Self { index, job, fingerprint, subject, failure: None }
    }
}

/// What the file has for a job.
pub enum Found {
    Nothing,
    /// The answer in this entry.
    Answer(usize),
    /// Answers of an earlier format, which may belong to a job that is still to come.
    Undecided,
}

/// One report in the file.
#[derive(Debug)]
pub struct Entry {
    offset: u64,
    /// Its label as it is written.
    pub label: Label,
    pub subject: Option<u64>,
    is_answer: bool,
    /// Whether it is a failure for which replies were paid.
    is_refusal: bool,
    /// The model that was asked first, in a report of format 2.
    model: Option<String>,
    pub state: State,
}

/// What this run has made of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// No job has asked for it.
    Idle,
    /// It is the report on the job at this place of the input, and on this line.
    Current { index: usize, line: Option<usize> },
    /// It is a failure, and its job has got this entry since.
    ReplacedBy(usize),
}

#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    file: LineFile,
    pub entries: Vec<Entry>,
    /// How many of them are from earlier runs.
    pub found: usize,
    /// The idle entries for each question, by line, since the input may repeat one.
    idle: HashMap<u128, VecDeque<usize>>,
    has_earlier_formats: bool,
    pub sources: Sources,
    /// The sources that this run has read to their end.
    pub finished: HashSet<String>,
}

impl Journal {
    /// Opens or creates the file. Only its torn lines are lost.
    pub fn open(path: &Path) -> io::Result<Self> {
        if path.metadata().is_ok_and(|file| !file.is_file()) {
            return Err(io::Error::other(
                "it is not a regular file; leave --out off to write to stdout",
            ));
        }
        let mut file = LineFile::open(path)?;
        let (mut reports, is_untidy) = stored::survey(&file)?;
        if is_untidy {
            file.rewrite(|old, new| {
                reports
                    .iter()
                    .try_for_each(|(offset, _)| writeln!(new, "{}", old.line_at(*offset)?.trim()))
            })?;
            reports = stored::survey(&file)?.0;
        }
        let mut journal = Self {
            path: path.to_owned(),
            file,
            entries: Vec::new(),
            found: reports.len(),
            idle: HashMap::new(),
            has_earlier_formats: false,
            sources: Sources::in_current_folder(),
            finished: HashSet::new(),
        };
        for (offset, stored) in reports {
            journal.enter(offset, stored);
        }
        for twins in journal.idle.values_mut() {
            let entries = &journal.entries;
            twins
                .make_contiguous()
                .sort_by_key(|&at| (entries[at].label.line, !entries[at].is_answer));
        }
        Ok(journal)
    }

    fn enter(&mut self, offset: u64, stored: Stored) {
        let Stored { ok, source, id, line, subject, fingerprint, version, reply, attempts } =
            stored;
        let label = Label { source, id, line };
        let fingerprint = fingerprint.and_then(|hex| u128::from_str_radix(&hex, 16).ok());
        let key = match fingerprint {
            Some(fingerprint) if version < 3 => {
                self.has_earlier_formats = true;
                fingerprint
            }
            _ => self.key(&label, fingerprint),
        };
        self.idle.entry(key).or_default().push_back(self.entries.len());
        let model = attempts.into_iter().next().filter(|_| version == 2).map(|call| call.model);
        self.entries.push(Entry {
            offset,
            label,
            subject: subject.and_then(|hex| u64::from_str_radix(&hex, 16).ok()),
            is_answer: ok,
            is_refusal: reply.is_some(),
            model,
            state: State::Idle,
        });
    }

    /// A job is known by its question, its file and its id. One with no question has only its place.
    fn key(&self, label: &Label, fingerprint: Option<u128>) -> u128 {
        let question = match fingerprint {
            Some(fingerprint) => fingerprint.to_string(),
            None => format!("{:?}", label.line),
        };
        fingerprint::of_parts([
            question,
            self.sources.name(label.source.as_deref()),
            label.id_text(),
        ])
    }

    /// Counts a failure whose replies were paid for as an answer from now on.
    pub fn keep_refusals(&mut self) {
        for entry in &mut self.entries {
            entry.is_answer |= entry.is_refusal;
        }
    }

    /// Looks for the job's answer. What it finds, no other job can.
    pub fn find(&mut self, ticket: &mut Ticket, asker: &str) -> Found {
        let key = self.key(&ticket.job.label, ticket.fingerprint);
        let line = ticket.job.label.line;
        let Some(twins) = self.idle.get_mut(&key).filter(|twins| !twins.is_empty()) else {
            return self.find_in_earlier_formats(ticket, asker);
        };
        // A failure on the job's own line is its own, and the answer after it a twin's.
        let is_its_own =
            |&at: &usize| self.entries[at].is_answer || self.entries[at].label.line == line;
        let place = twins.iter().position(is_its_own).unwrap_or(0);
        let Some(at) = twins.remove(place) else { return Found::Nothing };
        self.claim(at, ticket)
    }

    fn claim(&mut self, at: usize, ticket: &mut Ticket) -> Found {
        self.entries[at].state =
            State::Current { index: ticket.index, line: ticket.job.label.line };
        if self.entries[at].is_answer {
            return Found::Answer(at);
        }
        ticket.failure = Some(at);
        Found::Nothing
    }

    /// Writes the report on a job at once, and in one piece.
    pub fn append(&mut self, ticket: &Ticket, report: &Json, is_answer: bool) -> Result<(), Error> {
        let offset = self.file.append(report.as_str()).map_err(|cause| self.error(cause))?;
        if let Some(failure) = ticket.failure {
            self.entries[failure].state = State::ReplacedBy(self.entries.len());
        }
        let label = ticket.job.label.clone();
        let state = State::Current { index: ticket.index, line: label.line };
        self.entries.push(Entry {
            offset,
            label,
            subject: ticket.subject,
            is_answer,
            is_refusal: false,
            model: None,
            state,
        });
        Ok(())
    }

    /// The report of an entry, with today's line.
    pub fn report(&self, at: usize) -> io::Result<Json> {
        self.entries[at].read(&self.file)
    }

    pub fn error(&self, cause: io::Error) -> Error {
        Error::Write { path: self.path.clone(), cause }
    }

    pub fn source_of(&self, entry: &Entry) -> String {
        self.sources.name(entry.label.source.as_deref())
    }

    /// Notes that every job of the input has its report.
    pub fn note_end_of_input(&mut self) {
        let current = self.entries.iter().filter(|entry| entry.is_current());
        self.finished = current.map(|entry| self.source_of(entry)).collect();
    }

    /// Takes out the failures that are out of date, and leaves each job's report last among its line's.
    pub fn tidy(&mut self) -> Result<(), Error> {
        let mut current = Vec::new();
        let mut idle = Vec::new();
        let mut places = HashSet::new();
        let mut is_tidy = true;
        for entry in &self.entries {
            let source = self.source_of(entry);
            let is_outdated = !entry.is_answer && self.finished.contains(&source);
            let id = entry.label.id_text();
            let place = (source, entry.label.line.filter(|_| id.is_empty()), id);
            match entry.state {
                State::Current { line, .. } => {
                    is_tidy &= line == entry.label.line;
                    places.insert(place);
                    current.push(entry);
                }
                State::Idle if !is_outdated => {
                    is_tidy &= !places.contains(&place);
                    idle.push(entry);
                }
                _ => is_tidy = false,
            }
        }
        if is_tidy {
            return Ok(());
        }
        let rewritten = self.file.rewrite(|old, new| {
            idle.iter().chain(&current).try_for_each(|entry| writeln!(new, "{}", entry.read(old)?))
        });
        rewritten.map_err(|cause| self.error(cause))
    }
}

impl Entry {
    pub fn is_current(&self) -> bool {
        matches!(self.state, State::Current { .. })
    }

    fn read(&self, file: &LineFile) -> io::Result<Json> {
        let report = Json::new(file.line_at(self.offset)?)?;
        match self.state {
            State::Current { line: Some(line), .. } if self.label.line != Some(line) => {
                Ok(report::moved(&report, line))
            }
            _ => Ok(report),
        }
    }
}
