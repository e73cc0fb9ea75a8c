//! What one sentence says about the task.

use std::ops::Range;

use llm_core::Status;

use super::{
    claim, clause, form, gravity,
    indicators::Vocabulary,
    lexicon::*,
    mask::Masked,
    setback,
    words::{self, Word, any, has},
};

/// A longer run of text is cut, so that reading stays linear.
pub const MAX_SENTENCE: usize = 600;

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
            "fixed", "resolved", "pass", "passes", "passed", "passing", "green", "works", "worked",
            "succeeded", "succeeds", "successful", "compiles",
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

impl Context {
    /// Whether `text` is the end of a shell loop, whose `done` is no claim.
    fn closes_loop(&mut self, text: &str) -> bool {
        self.open_loops +=
            usize::from(text == "do" || text.contains("; do ") || text.ends_with("; do"));
        let closes = self.open_loops > 0 && (text.starts_with("done") || text.contains("; done"));
        self.open_loops -= usize::from(closes);
        closes
    }
}

pub fn read(
    vocabulary: &Vocabulary,
    masked: &Masked,
    range: Range<usize>,
    context: &mut Context,
) -> Reading {
    let (text, lower) = (&masked.text[range.clone()], &masked.lower[range.clone()]);
    let source = form::plain(text, lower);
    let words = words::of(&source, vocabulary);
    let introduces = text.ends_with(':')
        && any(&words, FUTURE | CONDITION | REPORT)
        && !has(&words, &["here", "as"]);
    let is_introduced =
        std::mem::replace(&mut context.introduces, introduces || text.len() >= MAX_SENTENCE);
    let starts_correction = words.first().is_some_and(|first| first.is(CORRECTION));
    let corrects = std::mem::replace(&mut context.corrects, starts_correction) || starts_correction;
    if context.closes_loop(text) {
        return Reading::default();
    }

    let (mut reading, sign) = by_clauses(vocabulary, &words, text);
    let sign = form::sign(lower, &words).unwrap_or(sign).and_then(|sign| match sign {
        (Status::Done, _) if is_introduced => None,
        (Status::Done, weight) => form::claim(&masked.text, &range, &words, weight),
        (status, weight) if corrects && weight > Weight::Weak => Some((status, Weight::Final)),
        sign => Some(sign),
    });
    // "I added it, and all tests pass" claims as much as "done" does, if nothing speaks against it.
    context.has_acted |= reading.acts;
    let all_pass = reading.recovers
        && has(&words, &["tests", "suite"])
        && has(&words, &["all", "whole", "full", "entire"]);
    reading.implies_done = (context.has_acted && all_pass).then(|| range.clone());
    reading.concedes = form::concedes(&words).then(|| range.clone());
    reading.resumes = has(&words, &["retrying", "again", "another", "different"]);
    reading.signal = sign.map(|(status, weight)| Signal { status, weight, range });
    reading
}

/// The sign that the clauses come to, and the work and recovery that they tell of.
fn by_clauses(vocabulary: &Vocabulary, words: &[Word], text: &str) -> (Reading, Option<Sign>) {
    let (mut reading, mut sign) = (Reading::default(), None::<Sign>);
    for (earlier, clause) in clauses(words) {
        let signs = signs(vocabulary, words, earlier, clause, text, sign);
        let is_clean = signs.iter().all(|(status, _)| *status == Status::Done);
        // In "1 failed, the rest pass" the second clause mends nothing.
        let is_aside =
            clause.first().is_some_and(|first| first.among(&["although", "though", ","]))
                && !has(clause, &["now", "retry"]);
        if is_clean && recovers(clause) && !is_aside {
            reading.recovers = true;
            sign = sign.filter(|(status, _)| *status != Status::Failed);
        }
        reading.acts_after = is_clean && (reading.acts_after || acts(clause));
        reading.acts |= reading.acts_after;
        // "It fails, and I am looking into it" is work in progress.
        if let Some((status @ Status::Failed, _)) = &mut sign
            && signs.contains(&(Status::Incomplete, Weight::Plain))
            && any(clause, SELF)
        {
            *status = Status::Incomplete;
        }
        // Within a sentence, a setback outweighs a claim, wherever it stands.
        let order = |&(status, weight): &Sign| {
            (
                status != Status::Done && weight > Weight::Weak,
                status == Status::Done,
                weight,
                gravity(status),
            )
        };
        sign = sign.into_iter().chain(signs).max_by_key(order);
    }
    (reading, sign)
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
