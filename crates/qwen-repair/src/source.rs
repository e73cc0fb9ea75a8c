//! The broken text, as something in which each word and number can be the source of one value.

use std::{collections::HashMap, ops::Range};

use llm_core::text::split_camel_case;
use text_values::Source;

/// `text` as plain words. Broken JSON has escapes in its strings, and keys in camel case.
fn plain(text: &str) -> String {
    let escapes = ["\\n", "\\r", "\\t"];
    split_camel_case(
        &escapes.iter().fold(unescape(text), |text, escape| text.replace(escape, "\\ ")),
    )
}

/// `text` with its `\uXXXX` escapes decoded.
fn unescape(text: &str) -> String {
    let mut parts = text.split("\\u");
    let mut decoded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.get(..4).and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
            Some(code) => decoded.extend(char::from_u32(code).into_iter().chain(part[4..].chars())),
            None => decoded.extend(["\\u", part]),
        }
    }
    decoded
}

/// The words of `text`. Quotes, escapes and case do not count.
pub fn words(text: &str) -> Vec<String> {
    text_values::words(&plain(text))
}

pub struct BrokenText {
    pub text: String,
    source: Source,
    /// How many values each place has been asked for, by the first place of their phrase or number.
    used: HashMap<Range<usize>, usize>,
}

impl BrokenText {
    pub fn new(text: &str) -> Self {
        let text = plain(text);
        Self { source: Source::new(&text), text, used: HashMap::new() }
    }

    /// The text after each place where the words of `phrase` stand.
    pub fn after(&self, phrase: &str) -> impl Iterator<Item = &str> {
        self.source.phrases(plain(phrase)).map(|place| &self.text[place.end..])
    }

    pub fn take_phrase(&mut self, phrase: &str) -> bool {
        if words(phrase).is_empty() {
            return self.text.contains(phrase);
        }
        take(&mut self.used, self.source.phrases(plain(phrase)))
    }

    /// The parts of `15 * 60` are no numbers that the text states.
    pub fn take_number(&mut self, number: &str) -> bool {
        let places = self.source.numbers(number).filter(|place| !is_operand(&self.text, place));
        take(&mut self.used, places)
    }

    /// Whether the text states this number, and no other.
    pub fn is_only_number(&self, number: &str) -> bool {
        self.source.count_numbers() == 1 && self.source.numbers(number).next().is_some()
    }
}

fn take(
    used: &mut HashMap<Range<usize>, usize>,
    places: impl Iterator<Item = Range<usize>>,
) -> bool {
    let mut places = places.peekable();
    let Some(first) = places.peek() else { return false };
    let count = used.entry(first.clone()).or_default();
    *count += 1;
    places.nth(*count - 1).is_some()
}

fn is_operand(text: &str, place: &Range<usize>) -> bool {
    let operators = ['*', '+', '/', '^', '×'];
    let is_digit = |c: char| c.is_ascii_digit();
    let before = text[..place.start].trim_end().strip_suffix(operators);
    let after = text[place.end..].trim_start().strip_prefix(operators);
    before.is_some_and(|rest| rest.trim_end().ends_with(is_digit))
        || after.is_some_and(|rest| rest.trim_start().starts_with(is_digit))
}
