//! The broken text, as something in which each word and number can be the source of one value.

use std::{collections::HashMap, ops::Range};

use llm_core::text::split_camel_case;
use text_values::TextIndex;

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
    source: TextIndex,
    /// How many more values each phrase, and each number, can be the source of.
    phrases_left: HashMap<Vec<String>, usize>,
    numbers_left: HashMap<Option<Range<usize>>, usize>,
}

impl BrokenText {
    pub fn new(text: &str) -> Self {
        let text = plain(text);
        Self {
            source: TextIndex::new(&text),
            text,
            phrases_left: HashMap::new(),
            numbers_left: HashMap::new(),
        }
    }

    /// Each place where the words of `phrase` stand.
    pub fn phrases(&self, phrase: &str) -> impl Iterator<Item = Range<usize>> {
        self.source.phrases(plain(phrase))
    }

    /// The text after each such place.
    pub fn after(&self, phrase: &str) -> impl Iterator<Item = &str> {
        self.phrases(phrase).map(|place| &self.text[place.end..])
    }

    /// Each place that states `number`. The parts of `15 * 60` are no numbers that the text states.
    pub fn numbers(&self, number: &str) -> impl Iterator<Item = Range<usize>> {
        self.source.numbers(number).filter(|place| !is_operand(&self.text, place))
    }

    pub fn take_phrase(&mut self, phrase: &str) -> bool {
        let key = words(phrase);
        if key.is_empty() {
            return self.text.contains(phrase);
        }
        let left =
            self.phrases_left.get(&key).copied().unwrap_or_else(|| self.phrases(phrase).count());
        self.phrases_left.insert(key, left.saturating_sub(1));
        left > 0
    }

    pub fn take_number(&mut self, number: &str) -> bool {
        // Its first place names it, however it is spelled.
        let key = self.numbers(number).next();
        let left =
            self.numbers_left.get(&key).copied().unwrap_or_else(|| self.numbers(number).count());
        self.numbers_left.insert(key, left.saturating_sub(1));
        left > 0
    }

    /// How many numbers the text states.
    pub fn count_numbers(&self) -> usize {
        self.source.count_numbers()
    }

    /// Whether the text states this number, and no other.
    pub fn is_only_number(&self, number: &str) -> bool {
        self.count_numbers() == 1 && self.source.numbers(number).next().is_some()
    }
}

fn is_operand(text: &str, place: &Range<usize>) -> bool {
    let operators = ['*', '+', '/', '^', '×'];
    let is_digit = |c: char| c.is_ascii_digit();
    let before = text[..place.start].trim_end().strip_suffix(operators);
    let after = text[place.end..].trim_start().strip_prefix(operators);
    before.is_some_and(|rest| rest.trim_end().ends_with(is_digit))
        || after.is_some_and(|rest| rest.trim_start().starts_with(is_digit))
}
