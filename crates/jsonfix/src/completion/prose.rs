//! The status in a text's wording: sentence by sentence, with later ones overruling earlier.

use std::ops::Range;

use llm_core::Status;

use super::{
    indicators::Vocabulary,
    lexicon::OPEN,
    mask::Masked,
    sentence::{self, MAX_SENTENCE, Reading, Signal, Weight},
    words,
};

/// Whether the line break after `line` only wraps a sentence.
fn wraps(vocabulary: &Vocabulary, line: &str, next: &str) -> bool {
    let line = line.trim_end();
    let last = line.rsplit(' ').next().unwrap_or_default();
    let is_long = line.len() > 60 && line.ends_with(|c: char| c.is_alphabetic() || c == ',');
    next.starts_with(char::is_alphabetic)
        && (vocabulary.class(last) & OPEN != 0
            || last.ends_with("n't")
            || (is_long && next.starts_with(char::is_lowercase)))
}

/// The length of the sentence that `text` starts with.
fn sentence_length(vocabulary: &Vocabulary, text: &str) -> usize {
    let mut quoted_until = 0;
    for (at, c) in text.char_indices() {
        let (so_far, rest) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_end = match c {
            _ if at > MAX_SENTENCE => true,
            _ if at < quoted_until => false,
            '\n' => !wraps(vocabulary, so_far, rest),
            '.' if so_far.ends_with("e.g") || so_far.ends_with("i.e") || so_far.ends_with('.') => {
                false
            }
            '.' | '!' | '?' => {
                rest.trim_start_matches(['*', '_', ')']).starts_with(char::is_whitespace)
            }
            '。' | '！' | '？' => true,
            _ => {
                if !so_far.ends_with(char::is_alphanumeric) {
                    quoted_until = at + words::quotation(&text[at..]).unwrap_or(0);
                }
                false
            }
        };
        if is_end {
            return text.len() - rest.len();
        }
    }
    text.len()
}

fn sentences<'a>(
    vocabulary: &'a Vocabulary,
    text: &'a str,
    mut at: usize,
) -> impl Iterator<Item = Range<usize>> + 'a {
    std::iter::from_fn(move || {
        let start = text.len() - text[at..].trim_start().len();
        at = start + sentence_length(vocabulary, &text[start..]);
        (start < at).then(|| start..start + text[start..at].trim_end().len())
    })
}

/// What the sentences so far come to.
#[derive(Default)]
struct Account {
    last: Option<Signal>,
    /// Whether work has been done since the last setback.
    has_acted: bool,
    /// Whether something was said to work since then.
    has_recovered: bool,
}

impl Account {
    fn add(&mut self, reading: Reading) {
        let had_recovered = self.has_recovered;
        (self.has_acted, self.has_recovered) =
            (self.has_acted || reading.acts, self.has_recovered || reading.recovers);
        if self.last.is_none() && reading.signal.is_none() {
            self.last = reading.implies_done.map(|range| Signal {
                status: Status::Done,
                weight: Weight::Weak,
                range,
            });
            return;
        }
        let is_claimed = self.last.as_ref().is_some_and(|last| last.status == Status::Done);
        let conceded = reading.concedes.filter(|_| is_claimed).map(|range| Signal {
            status: Status::Incomplete,
            weight: Weight::Firm,
            range,
        });
        let Some(new) = reading
            .signal
            .filter(|new| new.weight > Weight::Weak || conceded.is_none())
            .or(conceded)
        else {
            return;
        };
        let overrules = self.last.as_ref().is_none_or(|last| match (new.status, new.weight) {
            (Status::Done, _) if last.status == Status::Done || last.weight == Weight::Weak => true,
            // That one thing is done does not undo a setback in another.
            (Status::Done, Weight::Weak) if last.weight == Weight::Plain => {
                self.has_recovered || self.has_acted
            }
            (Status::Done, Weight::Weak) => {
                had_recovered && last.weight == Weight::Firm && last.status != Status::Unknown
            }
            (Status::Done, _) => {
                last.weight != Weight::Firm || self.has_acted || self.has_recovered
            }
            (_, Weight::Weak) => false,
            (Status::Failed, weight) if last.status == Status::Failed => weight >= last.weight,
            // Remarks on a failure do not make it less of one.
            _ => {
                last.weight != Weight::Final
                    || last.status == Status::Done
                    || new.weight == Weight::Final
                    || reading.resumes
            }
        });
        if overrules {
            *self = Self { last: Some(new), has_acted: reading.acts_after, has_recovered: false };
        }
    }
}

/// The signal that stands at the end of the text, reading from byte `from`.
pub fn read(vocabulary: &Vocabulary, masked: &Masked, from: usize) -> Option<Signal> {
    let (mut account, mut context) = (Account::default(), sentence::Context::default());
    for range in sentences(vocabulary, &masked.text, from) {
        account.add(sentence::read(vocabulary, masked, range, &mut context));
    }
    let is_mended = |last: &Signal| {
        last.status == Status::Failed && last.weight < Weight::Firm && account.has_recovered
    };
    account.last.filter(|last| !is_mended(last))
}
