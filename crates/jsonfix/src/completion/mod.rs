//! Whether a worker's output says that its task is done.

mod claim;
mod clause;
mod form;
mod fragments;
mod indicators;
mod lexicon;
mod mask;
mod objects;
mod prose;
mod sentence;
mod setback;
mod structure;
mod words;

use std::ops::Range;

use llm_core::{Completion, CompletionDetector, Evidence, Json, Method, Status};

pub use self::indicators::{Indicators, Terms};
use self::{indicators::Vocabulary, mask::Masked, sentence::Weight};
use crate::{Options, strict};

/// How far text inside JSON inside text is followed.
const MAX_NESTING: usize = 3;

/// Reads a worker's output for its status: from strict JSON, repaired JSON, keys and values, and
/// last the wording, which must be English unless words are added.
///
/// ```
/// use jsonfix::{Detector, Method, Status};
///
/// let detector = Detector::default();
/// let found = detector.detect("Renamed it.\n{status: DONE, files: 2,");
/// assert_eq!((found.status, found.method), (Status::Done, Method::RepairedJson));
/// assert_eq!(detector.detect("I will print DONE when the tests pass.").status, Status::Incomplete);
/// ```
#[derive(Clone, Debug)]
pub struct Detector {
    vocabulary: Vocabulary,
}

/// How far an explicit status speaks for the whole task, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// It is in a list, or indented.
    Nested,
    Top,
    Verdict,
}

/// A status that is stated under a key.
#[derive(Clone, Debug)]
struct Stated {
    status: Status,
    method: Method,
    rank: Rank,
    /// Whether it may be a step's or a tool's, as `ok` is, or one that stands in a log line.
    is_passing: bool,
    evidence: Range<usize>,
    /// The end of the object that holds it.
    end: usize,
    fields: Option<Json>,
}

/// Orders statuses so that, of several that conflict, done is the last to be believed.
fn gravity(status: Status) -> u8 {
    match status {
        Status::Done => 0,
        Status::Unknown => 1,
        Status::Incomplete => 2,
        Status::Failed => 3,
    }
}

/// Keeps the status that speaks for the task: the last of the highest rank.
fn offer(best: &mut Option<Stated>, new: Stated) {
    let order = |stated: &Stated| {
        // The items of a list stand side by side, so a later one does not overrule an earlier.
        (
            stated.rank,
            if stated.rank == Rank::Nested { gravity(stated.status) } else { 0 },
            stated.evidence.start,
        )
    };
    if best.as_ref().is_none_or(|best| order(&new) >= order(best)) {
        *best = Some(new);
    }
}

impl Default for Detector {
    fn default() -> Self {
        Self::new(&Indicators::default())
    }
}

impl Detector {
    /// A detector that knows these indicators.
    pub fn new(indicators: &Indicators) -> Self {
        Self { vocabulary: Vocabulary::new(indicators) }
    }

    /// What `text` claims, in time linear in its length. When in doubt, it is not done.
    pub fn detect(&self, text: &str) -> Completion {
        self.read(text, 0)
    }

    fn read(&self, text: &str, nesting: usize) -> Completion {
        let report = |status, method, range: Option<Range<usize>>, fields| {
            let mut found = Completion::default();
            (found.status, found.method, found.fields) = (status, method, fields);
            found.evidence = range.map(|range| Evidence::new(text, range));
            found
        };
        if nesting > MAX_NESTING {
            return Completion::default();
        }
        if text.trim_start().starts_with(['{', '[', '"'])
            && strict::is_valid(text, Options::MAX_DEPTH)
        {
            let found = structure::read(self, text, nesting);
            let status = found.as_ref().map_or(Status::Unknown, |found| found.status);
            return report(
                status,
                Method::StrictJson,
                found.map(|found| found.evidence),
                Json::new(text).ok(),
            );
        }
        let mut masked = Masked::new(text);
        let mut stated = None;
        let other_fields = objects::scan(self, &mut masked, nesting, &mut stated);
        fragments::within(self, &masked, 0..text.len()).for_each(|found| offer(&mut stated, found));

        // Wording yields to an explicit status, unless it comes later and takes a "done" back.
        let signal = match &stated {
            None => prose::read(&self.vocabulary, &masked, 0),
            Some(stated) if stated.status == Status::Done => {
                prose::read(&self.vocabulary, &masked, stated.end).filter(|later| {
                    let least = if stated.is_passing || stated.rank == Rank::Nested {
                        Weight::Plain
                    } else {
                        Weight::Final
                    };
                    later.status != Status::Done && later.weight >= least
                })
            }
            Some(_) => None,
        };
        match (signal, stated) {
            (Some(signal), stated) => report(
                signal.status,
                Method::PlainText,
                Some(signal.range),
                stated.and_then(|stated| stated.fields).or(other_fields),
            ),
            (None, Some(stated)) => {
                let fields =
                    stated.fields.or_else(|| fragments::fields(&masked, stated.evidence.clone()));
                report(stated.status, stated.method, Some(stated.evidence), fields)
            }
            (None, None) => report(Status::Unknown, Method::None, None, other_fields),
        }
    }

    /// The status that `value` gives when it stands under a status key.
    fn value(&self, value: &str) -> Option<Status> {
        let known = |text: &str| self.vocabulary.value(&indicators::fold(text));
        // Several choices side by side are a template.
        let choices = value.split(['|', '/']).flat_map(|part| part.split(" or "));
        if choices.filter(|choice| known(choice).is_some()).count() > 1 {
            return None;
        }
        known(value).or_else(|| {
            let (head, rest) = value.split_at(
                value
                    .find([',', ';', '(', '.', '!', ':', '—', '–'])
                    .or(value.find(" - "))
                    .unwrap_or(value.len()),
            );
            // In "success files: 4", the last word is the next key.
            let head = head
                .rsplit_once(' ')
                .filter(|_| rest.starts_with(':') && known(head).is_none())
                .map_or(head, |(head, _)| head);
            let is_qualified = || {
                words::of(&rest.to_lowercase(), &self.vocabulary).iter().any(|word| {
                    word.is(lexicon::CONTRAST | lexicon::CONDITION | lexicon::PARTLY)
                        || word.text == "not"
                })
            };
            known(head).filter(|status| *status != Status::Done || !is_qualified()).or_else(|| {
                let spaced = value.replace('_', " ");
                prose::read(&self.vocabulary, &Masked::new(&spaced), 0).map(|signal| signal.status)
            })
        })
    }
}

impl CompletionDetector for Detector {
    fn detect(&self, text: &str) -> Completion {
        Detector::detect(self, text)
    }
}
