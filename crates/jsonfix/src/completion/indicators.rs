//! The keys and values that state a status, and the user's own.

use std::collections::HashMap;

use llm_core::Status;
use serde::Deserialize;

use super::words::{self, Phrase};

const KEYS: &str =
    "status, verdict, promise, decision, state, result, outcome, conclusion, completion, answer";
/// Those keys under which other things than a status stand too.
const LOOSE_KEYS: [&str; 7] =
    ["decision", "state", "result", "outcome", "conclusion", "completion", "answer"];
/// Words that leave a key or a marker the task's own, as in "final status". "Build status" is not.
const QUALIFIERS: &str = "task tasks job work story final overall current completion review audit all is my the here info warn error export";

const DONE: &str = "done, complete, completed, success, successful, succeeded, finished, ok, okay, pass, passed, resolved, fixed, approve, approved, accept, accepted, lgtm";
const FAILED: &str = "failed, fail, failure, error, errored, unsuccessful, aborted, abandoned, impossible, crashed, fatal, timeout, timed out, cancelled, canceled, reject, rejected, gave up, not ok";
const INCOMPLETE: &str = "incomplete, unfinished, partial, partially, pending, in progress, running, working, started, not started, ongoing, processing, queued, waiting, awaiting, need, needs, requires, blocked, paused, on hold, stuck, wip, todo, continue, continuing, retry, retrying, reiterate, revise, interrupted, input required, request changes, changes requested";

/// Indicators for each status.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Terms {
    /// Those that show that the task is done.
    pub done: Vec<String>,
    /// Those that show that it failed.
    pub failed: Vec<String>,
    /// Those that show that it is unfinished.
    pub incomplete: Vec<String>,
}

/// Indicators of your own, which outrank the built-in ones. Case does not matter.
///
/// ```
/// let mut indicators = jsonfix::Indicators::default();
/// indicators.keys.push("estado".into());
/// indicators.values.done.push("listo".into());
/// assert_eq!(jsonfix::Detector::new(&indicators).detect("Estado: LISTO").status, jsonfix::Status::Done);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Indicators {
    /// Keys under which a status stands.
    pub keys: Vec<String>,
    /// The values of such keys. Each is also a key that takes true or false.
    pub values: Terms,
    /// Words and phrases in plain text. They are read in their context, like the built-in ones.
    pub words: Terms,
    /// Whether the built-in keys, values and words are left out.
    pub replace: bool,
}

/// The words of a key or value in lower case: `inProgress`, `IN_PROGRESS` and `in-progress` are one.
pub fn fold(text: &str) -> String {
    let mut folded = String::new();
    let mut previous = ' ';
    for c in text.chars() {
        if c.is_alphanumeric() {
            let starts_word =
                !previous.is_alphanumeric() || (previous.is_lowercase() && c.is_uppercase());
            folded.extend((starts_word && !folded.is_empty()).then_some(' '));
            folded.extend(c.to_lowercase());
        } else if "?!~¬".contains(c) && (c == '?' || folded.is_empty()) {
            // These turn the meaning, so they must keep it from matching.
            folded.push(c);
        }
        previous = c;
    }
    folded
}

/// Indicators, ready to be looked up.
#[derive(Clone, Debug)]
pub struct Vocabulary {
    keys: Vec<String>,
    values: HashMap<String, Status>,
    /// The user's words, the longest first.
    pub phrases: Vec<Phrase>,
    /// Whether wording counts only where it has one of those.
    pub is_replaced: bool,
}

impl Terms {
    fn each(&self) -> impl Iterator<Item = (&str, Status)> {
        let lists = [
            (&self.done, Status::Done),
            (&self.failed, Status::Failed),
            (&self.incomplete, Status::Incomplete),
        ];
        lists
            .into_iter()
            .flat_map(|(terms, status)| terms.iter().map(move |term| (&**term, status)))
    }
}

/// `folded`, and then what is left as each qualifier or number at its start is dropped.
fn unqualified(folded: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folded), |text| {
        let (first, rest) = text.split_once(' ')?;
        let is_number = first.starts_with(|c: char| c.is_ascii_digit());
        (is_number || QUALIFIERS.split(' ').any(|word| word == first)).then_some(rest)
    })
}

impl Vocabulary {
    pub fn new(own: &Indicators) -> Self {
        let built_in = |list: &'static str| list.split(", ").filter(|_| !own.replace);
        let values =
            [(DONE, Status::Done), (FAILED, Status::Failed), (INCOMPLETE, Status::Incomplete)]
                .into_iter()
                .flat_map(|(list, status)| built_in(list).map(move |value| (fold(value), status)))
                .chain(own.values.each().map(|(value, status)| (fold(value), status)));
        let mut phrases: Vec<_> =
            own.words.each().filter_map(|(text, status)| words::phrase(text, status)).collect();
        phrases.sort_by_key(|phrase| std::cmp::Reverse(phrase.words.len()));
        Self {
            keys: built_in(KEYS).map(fold).chain(own.keys.iter().map(|key| fold(key))).collect(),
            values: values.filter(|(value, _)| !value.is_empty()).collect(),
            phrases,
            is_replaced: own.replace,
        }
    }

    /// The status key that a folded `label` is, if it is one.
    pub fn key<'a>(&self, label: &'a str) -> Option<&'a str> {
        unqualified(label).find(|label| self.keys.iter().any(|key| key == label))
    }

    /// The status that a folded marker such as `task complete` is.
    pub fn marker(&self, folded: &str) -> Option<Status> {
        let folded = folded.strip_suffix(" successfully").unwrap_or(folded);
        let is_counted = folded.starts_with(|c: char| c.is_ascii_digit());
        let mut forms = unqualified(folded).take(if is_counted { 1 } else { usize::MAX });
        forms.find_map(|form| {
            let denied = form.strip_prefix("not ").and_then(|value| self.values.get(value));
            self.values
                .get(form)
                .copied()
                .or((denied == Some(&Status::Done)).then_some(Status::Incomplete))
        })
    }

    /// The same under a key, where `waiting for review` goes by its first word. `done with errors` must not.
    pub fn value(&self, folded: &str) -> Option<Status> {
        let first = || self.values.get(folded.split(' ').next()?).copied();
        let is_short = folded.split(' ').count() <= 3;
        self.marker(folded)
            .or_else(|| first().filter(|status| is_short && *status == Status::Incomplete))
    }

    /// Whether a status can stand under a folded `label`, as a value or as true or false.
    pub fn is_label(&self, label: &str) -> bool {
        self.key(label).is_some() || self.flag(label, "true").is_some()
    }

    /// The status that a key such as `done` or `isSuccess` gives when it is set to `value`. Both are folded.
    pub fn flag(&self, key: &str, value: &str) -> Option<Status> {
        let is_set = match value {
            "true" | "yes" => true,
            "false" | "no" => false,
            _ => return None,
        };
        let is_exit_signal = key == "exit signal" && !self.is_replaced;
        let is_success = ["succe", "ok", "pass"].iter().any(|word| key.contains(word));
        match (if is_exit_signal { Status::Done } else { self.marker(key)? }, is_set) {
            (status, true) => Some(status),
            (Status::Done, false) if is_success => Some(Status::Failed),
            (Status::Done, false) => Some(Status::Incomplete),
            _ => None,
        }
    }
}

/// Whether `key` holds nothing but a status, so that a strange value there leaves the task in doubt.
pub fn is_dedicated(key: &str) -> bool {
    !LOOSE_KEYS.contains(&key)
}
