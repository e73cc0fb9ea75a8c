//! Step two: what is stated outright, and which of several statements speaks for the task.

use std::{collections::BTreeMap, ops::Range};

use llm_core::{
    Basis, Json, Method, Status,
    text::{head, tail},
};

use super::{
    indicators::{self, Vocabulary, fold},
    signals, wording,
};

/// How many characters around a status are read for its context, or as its value.
pub const REACH: usize = 200;
/// A value of more words than this is a sentence, and states nothing.
const MAX_VALUE_WORDS: usize = 4;

/// How far a statement speaks for the whole task, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// It may be a step's: it is in a list, or indented.
    Nested,
    /// It stands in the middle of a line, as in a log.
    Logged,
    Top,
    Verdict,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub status: Status,
    pub method: Method,
    pub basis: Basis,
    pub rank: Rank,
    /// The folded key that it stands under.
    pub key: String,
    pub evidence: Range<usize>,
    pub fields: Option<Json>,
}

/// Orders statuses so that, of several that conflict, done is the last to be believed.
pub fn gravity(status: Status) -> u8 {
    match status {
        Status::Done => 0,
        Status::Unknown => 1,
        Status::Incomplete => 2,
        Status::Failed => 3,
    }
}

impl Statement {
    pub fn new(status: Status, method: Method, key: &str, evidence: Range<usize>) -> Self {
        let rank = match (key, status) {
            ("verdict", _) | ("exit signal", Status::Incomplete) => Rank::Verdict,
            ("exit signal", _) => Rank::Nested,
            _ => Rank::Top,
        };
        Self { status, method, basis: Basis::Stated, rank, key: key.into(), evidence, fields: None }
    }

    /// The same, as one that may be a step's if `is_nested`.
    pub fn nested_if(self, is_nested: bool) -> Self {
        Self { rank: if is_nested { Rank::Nested } else { self.rank }, ..self }
    }
}

/// The statement that speaks for the task. Under one key the last holds, and of those the highest and gravest.
pub fn choose(statements: impl Iterator<Item = Statement>) -> Option<Statement> {
    let mut latest = BTreeMap::<_, Statement>::new();
    for new in statements {
        // The items of a list stand side by side, so a later one does not overrule an earlier.
        let order = |it: &Statement| {
            ((it.rank == Rank::Nested).then(|| gravity(it.status)), it.evidence.start)
        };
        let slot = (new.rank, new.key.clone());
        if latest.get(&slot).is_none_or(|old| order(&new) >= order(old)) {
            latest.insert(slot, new);
        }
    }
    latest.into_values().max_by_key(|it| (it.rank, gravity(it.status), it.evidence.start))
}

/// The status that `value` gives under the status key `key`. A strange one is unknown, and no wording mends that.
pub fn status_under(vocabulary: &Vocabulary, key: &str, value: &str) -> Option<Status> {
    let value = head(value, REACH);
    let known = |text: &str| vocabulary.value(&fold(text));
    // Several choices side by side are a template.
    let choices = value.split(['|', '/']).flat_map(|part| part.split(" or "));
    if value.starts_with('<') || choices.filter(|choice| known(choice).is_some()).count() > 1 {
        return None;
    }
    let first_end = value.find([',', ';', '(', '.', '!', ':', '—', '–']).or(value.find(" - "));
    let (first, rest) = value.split_at(first_end.unwrap_or(value.len()));
    let findings = |text: &str| wording::findings(vocabulary, text, 0);
    match known(first) {
        Some(Status::Done) => {
            Some(wording::retraction(findings(rest)).map_or(Status::Done, |found| found.status()))
        }
        Some(status) => Some(status),
        None if !indicators::is_dedicated(key) => None,
        None if fold(value).split(' ').count() > MAX_VALUE_WORDS && key != "verdict" => None,
        None => {
            let found = wording::outcome(findings(&value.replace('_', " ")));
            let found = found.filter(|found| found.signal != signals::Signal::Deed);
            Some(found.map_or(Status::Unknown, |found| found.status()))
        }
    }
}

/// Whether what stands at `range` is promised, demanded, denied, or shown as another's output.
pub fn is_mentioned(text: &str, range: Range<usize>) -> bool {
    let earlier = tail(&text[..range.start], REACH);
    let sentence_start = |text: &str| {
        let ends = ["\n", ". ", "! ", "? ", "}", "\","].into_iter();
        ends.filter_map(|end| Some(text.rfind(end)? + end.len())).max().unwrap_or(0)
    };
    let (above, mut lead) = earlier.split_at(sentence_start(earlier));
    if !lead.contains(char::is_alphabetic) {
        let above = above.trim_end();
        if above.lines().next_back().is_some_and(|line| line.starts_with("$ ")) {
            return true;
        }
        lead = if above.ends_with(':') { &above[sentence_start(above)..] } else { "" };
    }
    let later = head(&text[range.end..], REACH).lines().next().unwrap_or_default();
    let next_word = later.trim_start_matches([' ', '"', '`', '*']).split(' ').next();
    let is_conditional =
        ["if", "when", "once", "after", "only", "is", "means", "or"].map(Some).contains(&next_word);
    is_conditional || !lead.is_empty() && signals::is_mention(lead)
}
