//! The broken text, as something to look words and numbers up in.

use std::collections::HashSet;

const NUMBER_WORDS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
];

/// The words of `text` in lower case, each between spaces. Quotes, escapes and case do not count.
pub fn words(text: &str) -> String {
    let mut words = String::from(" ");
    let mut previous = ' ';
    for c in text.chars() {
        // `\n` is a gap, written out or not; and scripts without spaces are matched by character.
        let is_escape = previous == '\\' && matches!(c, 'n' | 'r' | 't');
        let starts_word = c >= '\u{2e80}'
            || previous >= '\u{2e80}'
            || (c.is_uppercase() && previous.is_lowercase());
        let is_gap = is_escape || !c.is_alphanumeric();
        if (is_gap || starts_word) && !words.ends_with(' ') {
            words.push(' ');
        }
        if !is_gap {
            words.extend(c.to_lowercase());
        }
        previous = if is_escape { ' ' } else { c };
    }
    if !words.ends_with(' ') {
        words.push(' ');
    }
    words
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

/// A number's sign, digits and exponent, so that `1,250.50` equals `1250.5` and no digit is rounded away.
pub fn canonical(number: &str) -> String {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    let significant = digits.trim_end_matches('0');
    let scale = exponent
        .parse::<i64>()
        .unwrap_or(0)
        .saturating_add((digits.len() - significant.len()) as i64 - fraction as i64);
    match significant.trim_start_matches('0') {
        "" => "0".to_owned(),
        digits => format!("{}{digits}e{scale}", if number.starts_with('-') { "-" } else { "" }),
    }
}

pub struct Source<'a> {
    pub text: &'a str,
    words: String,
    numbers: HashSet<String>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let words = words(&unescape(text));
        let spelled = NUMBER_WORDS
            .iter()
            .enumerate()
            .filter(|(_, word)| words.contains(&format!(" {word} ")));
        let numbers = numbers(text)
            .into_iter()
            .chain(spelled.map(|(number, _)| canonical(&number.to_string())))
            .collect();
        Self { text, words, numbers }
    }

    /// Whether the words of `phrase` stand in the text, whole and in order.
    pub fn has_phrase(&self, phrase: &str) -> bool {
        match words(phrase).as_str() {
            " " => self.text.contains(phrase),
            phrase => self.words.contains(phrase),
        }
    }

    pub fn has_number(&self, number: &str) -> bool {
        self.numbers.contains(&canonical(number))
    }
}

/// The numbers that `text` states. The parts of `15 * 60` are not among them.
fn numbers(text: &str) -> Vec<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find(is_digit).map(|offset| at + offset) {
        let rest = &text.as_bytes()[start..];
        let goes_on = |index: &usize| match rest[*index..] {
            [b'0'..=b'9', ..]
            | [b'.' | b',' | b'e' | b'E', b'0'..=b'9', ..]
            | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => true,
            [b'+' | b'-', ..] => matches!(rest[index - 1], b'e' | b'E'),
            _ => false,
        };
        at = start + (0..rest.len()).take_while(goes_on).count();
        let (before, written) = (&text[..start], &text[start..at]);
        let operators = ['*', '+', '/', '^', '×'];
        let follows_operator = before
            .trim_end()
            .strip_suffix(operators)
            .is_some_and(|rest| rest.trim_end().ends_with(is_digit));
        let leads_operator = text[at..]
            .trim_start()
            .strip_prefix(operators)
            .is_some_and(|rest| rest.trim_start().starts_with(is_digit));
        if follows_operator || leads_operator {
            continue;
        }
        let point = if before
            .strip_suffix('.')
            .is_some_and(|rest| !rest.ends_with(char::is_alphanumeric))
        {
            "."
        } else {
            ""
        };
        let is_negative = before[..before.len() - point.len()]
            .strip_suffix(['-', '−'])
            .is_some_and(|rest| !rest.ends_with(char::is_alphanumeric));
        let lead = format!("{}{point}", if is_negative { "-" } else { "" });
        // Commas may group thousands, or part the items of a list.
        found.push(canonical(&format!("{lead}{written}")));
        found.extend(written.split(',').enumerate().map(|(index, part)| {
            canonical(&format!("{}{part}", if index == 0 { &lead } else { "" }))
        }));
    }
    found
}
