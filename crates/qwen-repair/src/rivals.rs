//! Whether prose has one candidate for each field.
//!
//! That a value stands in prose does not make it the answer: "Not a wren; I saw 3 rooks and 7 crows"
//! holds both `wren` and `7`. So a value counts only if nothing else in the prose could take its place.

use std::{collections::HashSet, ops::Range};

use llm_core::text::{head, tail};

use crate::source::{BrokenText, words};

/// Words that deny or doubt what their clause says. The `t` is that of "isn't".
const DENIALS: [&str; 20] = [
    "not", "t", "no", "never", "neither", "nor", "without", "instead", "rather", "or", "either",
    "unless", "if", "maybe", "perhaps", "nicht", "kein", "keine", "pas", "non",
];
const JOINTS: [&str; 5] = ["and", "but", "und", "et", "y"];
/// How many characters on each side of a value are read as its surroundings.
const REACH: usize = 80;
/// How many words may part a field's name from its value, as in "the total is about 12".
const CAPTION_GAP: usize = 2;
/// Prose with more values than this is asked for again, and not searched for the rivals of each.
const MAX_VALUES: usize = 200;

/// A string or a number of the answer that only the prose vouches for.
pub struct Drawn {
    pub path: String,
    /// The nearest key above it.
    pub key: String,
    /// The string, or the number as it is written.
    pub text: String,
    pub is_number: bool,
}

/// The first of the `drawn` values that the text leaves in doubt. `answer` has all the answer's words,
/// and `held_numbers` is how many numbers it has, in its strings too.
pub fn first_in_doubt<'a>(
    drawn: &'a [Drawn],
    source: &BrokenText,
    answer: &HashSet<String>,
    held_numbers: usize,
) -> Option<&'a Drawn> {
    if drawn.is_empty() || drawn.len() > MAX_VALUES {
        return drawn.first();
    }
    let prose = Prose { source, answer, drawn, held_numbers };
    drawn.iter().find(|value| !prose.places(value).iter().any(|place| prose.vouches(value, place)))
}

struct Prose<'a> {
    source: &'a BrokenText,
    answer: &'a HashSet<String>,
    drawn: &'a [Drawn],
    held_numbers: usize,
}

impl Prose<'_> {
    /// The first few places of `value`.
    fn places(&self, value: &Drawn) -> Vec<Range<usize>> {
        if value.is_number {
            self.source.numbers(&value.text).take(8).collect()
        } else {
            self.source.phrases(&value.text).take(8).collect()
        }
    }

    fn vouches(&self, value: &Drawn, place: &Range<usize>) -> bool {
        let text = &self.source.text;
        let before =
            words(tail(&text[..place.start], REACH).rsplit(ends_clause).next().unwrap_or_default());
        let after =
            words(head(&text[place.end..], REACH).split(ends_clause).next().unwrap_or_default());
        let is_denial =
            |word: &String| DENIALS.contains(&word.as_str()) && !self.answer.contains(word);
        if before.iter().chain(&after).any(is_denial) {
            return false;
        }
        let is_captioned = is_captioned(&value.key, &before, &after);
        let has_sole_caption = is_captioned && self.source.phrases(&value.key).nth(1).is_none();
        if value.is_number {
            let is_sole_field =
                self.drawn.iter().all(|other| !other.is_number || other.key == value.key);
            has_sole_caption || (!self.has_spare_number() && (is_sole_field || is_captioned))
        } else {
            !self.is_one_of_several(&before, &after) && (has_sole_caption || !self.has_rival(place))
        }
    }

    /// Whether the prose states a number that the answer does not hold.
    fn has_spare_number(&self) -> bool {
        self.source.count_numbers() > self.held_numbers
    }

    /// Whether "and" joins the value to a short phrase that the answer leaves out: "a wren and a rook".
    fn is_one_of_several(&self, before: &[String], after: &[String]) -> bool {
        let is_joint = |word: &String| JOINTS.contains(&word.as_str());
        let is_left_out = |phrase: &[String]| !phrase.iter().any(|word| self.answer.contains(word));
        match (before, after) {
            (_, [joint, other @ ..]) if is_joint(joint) && other.len() <= 2 => is_left_out(other),
            ([.., other, joint], _) if is_joint(joint) => !self.answer.contains(other),
            _ => false,
        }
    }

    /// Whether a word that the answer lacks is of the same kind as the one at `place`: another name,
    /// or a word that stands after the same word, or like it after a number.
    fn has_rival(&self, place: &Range<usize>) -> bool {
        let text = &self.source.text;
        let is_name = text[place.start..].starts_with(char::is_uppercase);
        let lead = text[..place.start].split_whitespace().next_back().map(kind_of_lead);
        let all: Vec<_> = text.split_whitespace().collect();
        all.windows(2).any(|pair| {
            let (before, word) = (pair[0], pair[1].trim_matches(|c: char| !c.is_alphanumeric()));
            let is_alike = if is_name {
                // A sentence starts with a capital in any case, as does "I".
                word.starts_with(char::is_uppercase)
                    && word.len() > 1
                    && !before.ends_with(['.', '!', '?'])
            } else {
                word.starts_with(char::is_lowercase) && Some(kind_of_lead(before)) == lead
            };
            is_alike && !words(word).iter().any(|word| self.answer.contains(word))
        })
    }
}

fn ends_clause(c: char) -> bool {
    matches!(c, '.' | ',' | ';' | '!' | '?' | '\n' | '(' | ')')
}

/// Whether the field's name stands just before the value, or just after it, as in "three crates".
fn is_captioned(key: &str, before: &[String], after: &[String]) -> bool {
    let Some(name) = words(key).pop() else { return false };
    let is_name = |word: &String| word.trim_end_matches('s') == name.trim_end_matches('s');
    before.iter().rev().take(CAPTION_GAP + 1).any(is_name) || after.first().is_some_and(is_name)
}

/// A word in lower case, with all numbers alike, and "an" as "a".
fn kind_of_lead(word: &str) -> String {
    match word.to_lowercase() {
        word if word.starts_with(|c: char| c.is_ascii_digit()) => "0".to_owned(),
        word if word == "an" => "a".to_owned(),
        word => word,
    }
}
