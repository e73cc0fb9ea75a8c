//! The keys, values and words that show a status.

use std::collections::HashMap;

use llm_core::Status;
use serde::Deserialize;

use super::lexicon::{self, Class};

const KEYS: &str = "status, state, result, outcome, verdict, decision, task status, final status, overall status, completion status, current status, job status, final result, overall result, task result, task state, final verdict, final outcome, completion, conclusion, subtype";

/// For done, failed and incomplete.
const VALUES: [&str; 3] = [
    "done, complete, completed, success, successful, succeeded, finished, ok, okay, pass, passed, resolved, fixed, approved, accepted, all done",
    "failed, fail, failure, error, errored, unsuccessful, aborted, abandoned, impossible, crashed, fatal, timeout, timed out, cancelled, canceled, rejected, gave up, not ok",
    "incomplete, unfinished, partial, partial success, pending, in progress, running, working, started, not started, ongoing, processing, queued, waiting, awaiting, needs, blocked, paused, on hold, stuck, wip, todo, continue, continuing, retry, retrying, reiterate, revise, interrupted, needs input, need input, needs info, needs more info, needs clarification, needs review, needs work, needs more work, needs revision, awaiting input, input required, requires action",
];
const WORDS: [&str; 3] = [
    "done, complete, completed, finished, success, successful, successfully, succeeded, accomplished, all set, wrapped up, ready for review, ready to merge, good to go, implemented, resolved, approved, fixed, solved, carried out, in place, met, satisfied, taken care of, been made, been applied, been addressed, completes, concludes, ran to completion",
    "failed, fail, fails, failing, failure, failures, unsuccessful, unsuccessfully, error, errors, fatal, traceback, crashed, crashes, panicked, broke, broken, aborted, aborting, abort, impossible, not possible, timed out, give up, giving up, gave up, given up, abandoning, must abandon, no luck, unable, not able, can not, could not, did not manage, permission denied, connection refused, no space left, undefined reference, npm err, abandoned, segmentation fault, fatal error, out of memory, terminating, no way to",
    "incomplete, unfinished, uncompleted, unwritten, untested, unresolved, unimplemented, interrupted, handoff, handing off, to do, placeholder, placeholders, stub, stubs, stubbed, comes next, come next, now for, on to, to go, more files to, ran out, missed, forgot, overlooked, maximum number of, anything but, getting started, your call, doing that, doing it, let me know the, time to, trying it, trying again, iteration limit, turn limit, step limit, token limit, context limit, time limit, running, in progress, in-progress, wip, ongoing, underway, under way, pending, blocked, stuck, paused, pausing, waiting, awaiting, halfway, half-done, half-finished, partway, partial, partially, todo, to-do, remaining, remain, remains, outstanding, left to, is left, are left, all but, more work, more time, further work, more to, not yet, yet to, so far, for now, almost there, getting there, still working, working on, continuing, moving on, proceeding, starting, retrying, ran out of, run out of, running out of, to be continued, holding back, hold on, one moment, stand by, next step, next steps, next up, is next, are next, skipped, reiterate, retry, try again, need to, needs to, need more, needs more, needs work, need your, is missing, are missing, please provide, please send, please confirm, please clarify, please share, please specify, please advise, please tell, let me know which, let me know what, let me know whether, let me know how",
];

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
    let (mut folded, mut previous) = (String::new(), ' ');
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

#[derive(Clone, Debug)]
pub struct Phrase {
    pub words: Vec<String>,
    pub status: Status,
    pub is_custom: bool,
}

/// Indicators, ready to be looked up.
#[derive(Clone, Debug)]
pub struct Vocabulary {
    keys: Vec<String>,
    values: HashMap<String, Status>,
    /// By their first word, the longest first.
    phrases: HashMap<String, Vec<Phrase>>,
    classes: HashMap<&'static str, Class>,
}

impl Vocabulary {
    pub fn new(own: &Indicators) -> Self {
        let built_in = |list: &'static str| list.split(", ").filter(|_| !own.replace);
        let terms = |lists: [&'static str; 3], own: &Terms| {
            let statuses = [Status::Done, Status::Failed, Status::Incomplete];
            let mut terms = Vec::new();
            for (status, list) in statuses.into_iter().zip(lists) {
                terms.extend(built_in(list).map(|term| (term.to_owned(), status, false)));
            }
            for (status, list) in
                statuses.into_iter().zip([&own.done, &own.failed, &own.incomplete])
            {
                terms.extend(list.iter().map(|term| (term.clone(), status, true)));
            }
            terms
        };
        let values =
            terms(VALUES, &own.values).into_iter().map(|(value, status, _)| (fold(&value), status));
        let mut vocabulary = Self {
            keys: built_in(KEYS).chain(own.keys.iter().map(String::as_str)).map(fold).collect(),
            values: values.filter(|(value, _)| !value.is_empty()).collect(),
            phrases: HashMap::new(),
            classes: lexicon::classes(),
        };
        for (phrase, status, is_custom) in terms(WORDS, &own.words) {
            let words: Vec<_> = super::words::of(&phrase.to_lowercase(), &vocabulary)
                .iter()
                .map(|word| word.text.to_owned())
                .collect();
            let Some(first) = words.first() else { continue };
            let phrases = vocabulary.phrases.entry(first.clone()).or_default();
            phrases.insert(0, Phrase { words, status, is_custom });
            phrases.sort_by_key(|phrase| std::cmp::Reverse(phrase.words.len()));
        }
        vocabulary
    }

    pub fn is_key(&self, folded: &str) -> bool {
        self.keys.iter().any(|key| key == folded)
    }

    pub fn value(&self, folded: &str) -> Option<Status> {
        // `waiting_for_review` goes by its first word, but `done_with_errors` must not.
        let is_short = folded.len() < 30 && folded.split(' ').count() <= 3;
        let first = || {
            self.values
                .get(folded.split(' ').next()?)
                .filter(|status| is_short && **status == Status::Incomplete)
        };
        self.values.get(folded).or_else(first).copied()
    }

    /// The status that a key such as `done` or `isSuccess` gives when it is set to `value`.
    pub fn flag(&self, key: &str, value: &str) -> Option<Status> {
        let is_set = match value {
            "true" | "yes" => true,
            "false" | "no" => false,
            _ => return None,
        };
        let key = ["is ", "task ", "all ", "work "]
            .iter()
            .fold(key, |key, prefix| key.strip_prefix(prefix).unwrap_or(key));
        match (self.value(key)?, is_set) {
            (Status::Done, false)
                if key.starts_with("succe") || key.starts_with("ok") || key.starts_with("pass") =>
            {
                Some(Status::Failed)
            }
            (Status::Done, false) => Some(Status::Incomplete),
            (status, true) => Some(status),
            _ => None,
        }
    }

    pub fn phrases(&self, first: &str) -> &[Phrase] {
        self.phrases.get(first).map_or(&[], Vec::as_slice)
    }

    pub fn class(&self, word: &str) -> Class {
        self.classes.get(word).copied().unwrap_or(0)
    }
}
