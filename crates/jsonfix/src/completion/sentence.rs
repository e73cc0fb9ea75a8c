//! What one sentence says about the task.

use std::ops::Range;

use llm_core::Status;

use super::{
    claim, clause, gravity,
    indicators::{Vocabulary, fold},
    lexicon::*,
    mask::Masked,
    setback,
    words::{self, Word, any, has},
};

/// How much a signal counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It counts where little else is said.
    Weak,
    Plain,
    /// A setback that a bare "done" does not undo.
    Firm,
    /// A word on the whole task, which can take back even a stated "done".
    Final,
}

pub type Sign = (Status, Weight);

#[derive(Clone, Debug)]
pub struct Signal {
    pub status: Status,
    pub weight: Weight,
    pub range: Range<usize>,
}

#[derive(Default)]
pub struct Reading {
    pub signal: Option<Signal>,
    /// Whether it tells of work that was done, and whether it does so after its own setback.
    pub acts: bool,
    pub acts_after: bool,
    /// Whether it says that something is mended or works.
    pub recovers: bool,
    /// Whether it starts like "However," and owns up to something, or tells of trouble, which no claim before it survives.
    pub concedes: Option<Range<usize>>,
    /// Whether it says that work was done and all tests pass.
    pub implies_done: Option<Range<usize>>,
    /// Whether it announces another try.
    pub resumes: bool,
}

/// What earlier sentences mean for the next.
#[derive(Default)]
pub struct Context {
    /// The last one ended like "I will print:", or was cut in two.
    introduces: bool,
    /// It was like "Correction:".
    corrects: bool,
    /// One of them told of work that was done.
    has_acted: bool,
    /// Shell loops whose `done` is still to come.
    open_loops: usize,
}

/// An indicator, and the words around it.
pub struct Place<'w, 'a> {
    pub sentence: &'w [Word<'a>],
    /// The sentence up to the indicator's clause.
    pub earlier: &'w [Word<'a>],
    /// The clause before the indicator, the indicator, and the clause after it.
    pub before: &'w [Word<'a>],
    pub words: &'w [Word<'a>],
    pub after: &'w [Word<'a>],
    pub is_capitals: bool,
    pub is_custom: bool,
}

impl Place<'_, '_> {
    pub fn is(&self, first_words: &[&str]) -> bool {
        self.words.first().is_some_and(|word| word.among(first_words))
    }

    /// Whether `classes` occur in the sentence before the indicator.
    pub fn follows(&self, classes: Class) -> bool {
        any(self.earlier, classes) || any(self.before, classes)
    }
}

fn is_past(word: &Word) -> bool {
    word.is(PAST)
        || (word.text.len() > 4
            && word.text.ends_with("ed")
            && !word.among(&["tried", "failed", "stopped", "skipped", "attempted"]))
}

/// Whether the clause starts like "I added" or "Added".
fn acts(clause: &[Word]) -> bool {
    let verb = clause.iter().find(|word| {
        !word.is(SELF | AUXILIARY | FILLER | JOINT | CONTRAST) && word.text != "instead"
    });
    verb.is_some_and(|verb| is_past(verb) && clause.last().is_some_and(|last| last.at > verb.at))
        && !any(clause, NEGATION)
}

fn recovers(clause: &[Word]) -> bool {
    let says_so = has(
        clause,
        &[
            "fixed",
            "resolved",
            "pass",
            "passes",
            "passed",
            "passing",
            "green",
            "works",
            "worked",
            "succeeded",
            "succeeds",
            "successful",
            "compiles",
        ],
    );
    let is_count = clause.first().is_some_and(|first| first.is(NUMBER))
        || has(clause, &["rest", "others", "other"]);
    says_so && !is_count && !any(clause, NEGATION | NO | FUTURE | CONDITION | PARTLY | DOUBT)
}

fn clauses<'w, 'a>(
    words: &'w [Word<'a>],
) -> impl Iterator<Item = (&'w [Word<'a>], &'w [Word<'a>])> {
    let clauses = words.chunk_by(|_, next| !next.is(JOINT | CONTRAST) || next.text == "except");
    clauses.scan(0, move |at, clause| {
        Some((&words[..std::mem::replace(at, *at + clause.len())], clause))
    })
}

/// The sentence's text for reading: a lone `TASK_COMPLETE` or `"DONE"` is unwrapped, and tags are dropped.
fn plain(text: &str, lower: &str) -> String {
    let mut untagged = String::new();
    for (index, part) in lower.split('<').enumerate() {
        match part.split_once('>').filter(|(tag, _)| {
            index > 0 && !tag.contains(' ') && (tag.starts_with('/') || lower.contains("</"))
        }) {
            Some((_, rest)) => untagged += rest,
            None => untagged += part,
        }
        untagged.push(' ');
    }
    let token = untagged.trim_matches(|c: char| c.is_whitespace() || "\"'`*_#=.!“”[]".contains(c));
    let is_marker = token.chars().all(|c| c.is_alphabetic() || c == '_')
        && !(token.contains('_') && text.contains(char::is_lowercase) && !text.contains("</"));
    if is_marker { fold(token) } else { untagged }
}

/// What the sentence's form alone says: a box on a checklist, or a question.
fn by_form(lower: &str, words: &[Word]) -> Option<Option<Sign>> {
    let item = lower.trim_start_matches(|c: char| "-*. ".contains(c) || c.is_ascii_digit());
    if item.starts_with("[ ]") || item.starts_with(['☐', '⬜', '⏳']) {
        return Some(Some((Status::Incomplete, Weight::Firm)));
    }
    if item.starts_with("[x]") {
        return Some(None);
    }
    let asks = words.first().is_some_and(|first| first.among(&["how", "which", "what"]))
        && words
            .windows(2)
            .any(|pair| pair[0].among(&["would", "do", "should"]) && pair[1].among(&["you", "i"]));
    let begs = words.first().is_some_and(|first| first.text == "please")
        && words.windows(2).any(|pair| pair[0].is(SELF) && pair[1].text == "can");
    if asks || begs {
        return Some(Some((Status::Incomplete, Weight::Plain)));
    }
    lower.trim_end_matches(['*', ')', '"', '_']).ends_with(['?', '？']).then(|| {
        let is_needed = has(
            words,
            &[
                "or",
                "which",
                "continue",
                "proceed",
                "remaining",
                "rest",
                "next",
                "finish",
                "start",
                "ahead",
                "try",
            ],
        );
        let is_offer = any(words, COURTESY)
            || has(words, &["also", "too"])
            || (has(words, &["want", "like"]) && has(words, &["me", "any"]));
        Some((
            Status::Incomplete,
            if is_offer && !is_needed { Weight::Weak } else { Weight::Plain },
        ))
    })
}

pub fn read(
    vocabulary: &Vocabulary,
    masked: &Masked,
    range: Range<usize>,
    context: &mut Context,
) -> Reading {
    let (text, lower) = (&masked.text[range.clone()], &masked.lower[range.clone()]);
    let source = plain(text, lower);
    let words = words::of(&source, vocabulary);
    let is_introduced = std::mem::replace(
        &mut context.introduces,
        text.len() > 590
            || (text.ends_with(':')
                && any(&words, FUTURE | CONDITION | REPORT)
                && !has(&words, &["here", "as"])),
    );
    let starts_correction = words.first().is_some_and(|first| first.is(CORRECTION));
    let corrects = std::mem::replace(&mut context.corrects, starts_correction) || starts_correction;
    context.open_loops +=
        usize::from(text == "do" || text.contains("; do") && !text.contains("done"));
    if text.starts_with("done") && context.open_loops > 0
        || text.contains("; do ") && text.contains("done")
    {
        context.open_loops = context.open_loops.saturating_sub(1);
        return Reading::default();
    }

    let (mut reading, mut sign) = (Reading::default(), None::<Sign>);
    for (earlier, clause) in clauses(&words) {
        let signs = signs(vocabulary, &words, earlier, clause, text, sign);
        let is_clean = signs.iter().all(|(status, _)| *status == Status::Done);
        if is_clean
            && recovers(clause)
            && !clause.first().is_some_and(|first| {
                first.among(&["although", "though", ","]) && !has(clause, &["now", "retry"])
            })
        {
            reading.recovers = true;
            sign = sign.filter(|(status, _)| *status != Status::Failed);
        }
        reading.acts_after = is_clean && (reading.acts_after || acts(clause));
        reading.acts |= reading.acts_after;
        // "It fails, and I am looking into it" is work in progress.
        if signs.contains(&(Status::Incomplete, Weight::Plain)) && any(clause, SELF) {
            sign = sign.map(|(status, weight)| {
                (if status == Status::Failed { Status::Incomplete } else { status }, weight)
            });
        }
        // Within a sentence, a setback outweighs a claim, wherever it stands.
        let order = |(status, weight): &Sign| {
            (
                *status != Status::Done && *weight > Weight::Weak,
                *status == Status::Done,
                *weight,
                gravity(*status),
            )
        };
        sign = sign.into_iter().chain(signs).max_by_key(order);
    }
    let turns = words.first().is_some_and(|first| {
        first.is(CONTRAST) || first.among(&["actually", "wait", "correction", "oops"])
    });
    let troubles = words.len() <= 12
        && any(&words, TROUBLE)
        && !any(&words, REMEDY | WORKS | CONDITION)
        && !has(&words, &["now", "can", "longer"])
        && (!any(&words, NO | NEGATION) || has(&words, &["space"]));
    let retracts =
        turns && any(&words, NEGATION | PARTLY | SELF) || troubles || has(&words, &["spoke"]);
    reading.concedes = (retracts && !any(&words, COURTESY)).then(|| range.clone());
    // "I added it, and all tests pass" claims as much as "done" does, if nothing speaks against it.
    context.has_acted |= reading.acts;
    let all_pass = reading.recovers
        && has(&words, &["tests", "suite"])
        && has(&words, &["all", "whole", "full", "entire"]);
    reading.implies_done = (context.has_acted && all_pass).then(|| range.clone());
    reading.resumes = has(&words, &["retrying", "again", "another", "different"]);
    // A claim that breaks off, or that is a step of a numbered plan, is none.
    let dangles = words
        .last()
        .is_some_and(|last| last.is(CONTRAST) || last.among(&["the", "a", "and", "my", "with"]))
        && range.end == masked.text.trim_end().len();
    let line = masked.text[..range.start]
        .trim_end_matches(' ')
        .strip_suffix('.')
        .map(|lead| lead.trim_end_matches(|c: char| c.is_ascii_digit()));
    let is_numbered = words.len() == 1 && line.is_some_and(|lead| lead.ends_with('\n'));
    let sign = sign
        .map(|sign| {
            if sign.0 == Status::Done && dangles {
                (Status::Incomplete, Weight::Plain)
            } else {
                sign
            }
        })
        .filter(|sign| sign.0 != Status::Done || !is_numbered);
    let sign = by_form(lower, &words)
        .unwrap_or(sign)
        .filter(|(status, _)| !(is_introduced && *status == Status::Done));
    reading.signal = sign.map(|(status, weight)| {
        // "Completed" above a list may be one heading of several.
        let heads_list = words.len() == 1
            && masked.text[range.end..].trim_start().starts_with("- ")
            && status == Status::Done;
        let weight = if heads_list { Weight::Weak } else { weight };
        let takes_back = corrects && status != Status::Done && weight > Weight::Weak;
        Signal { status, weight: if takes_back { Weight::Final } else { weight }, range }
    });
    reading
}

fn signs(
    vocabulary: &Vocabulary,
    sentence: &[Word],
    earlier: &[Word],
    whole: &[Word],
    text: &str,
    so_far: Option<Sign>,
) -> Vec<Sign> {
    let mut signs = Vec::from_iter(clause::read(sentence, whole, so_far));
    let clause = &whole[whole.iter().take_while(|word| word.is(JOINT | CONTRAST)).count()..];
    let mut at = 0;
    while let Some(word) = clause.get(at) {
        let matches = |words: &[String]| {
            clause[at..].iter().map(|word| word.text).take(words.len()).eq(words)
        };
        let Some(phrase) =
            vocabulary.phrases(word.text).iter().find(|phrase| matches(&phrase.words))
        else {
            at += 1;
            continue;
        };
        let (before, rest) = clause.split_at(at);
        let (words, after) = rest.split_at(phrase.words.len());
        let is_capitals = text.contains(&word.text.to_uppercase());
        let place = Place {
            sentence,
            earlier,
            before,
            words,
            after,
            is_capitals,
            is_custom: phrase.is_custom,
        };
        signs.extend(match phrase.status {
            Status::Done => claim::read(&place),
            Status::Failed => setback::failure(&place),
            _ => setback::unfinished(&place),
        });
        at += words.len();
    }
    signs
}
