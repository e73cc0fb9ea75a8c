//! The broken text, as something to look words and numbers up in.

use std::collections::HashMap;

/// Signs that change what a text says.
const SIGNS: [char; 5] = ['<', '>', '+', '#', '%'];
const MAGNITUDES: [(&str, u8); 5] =
    [("k", 3), ("hundred", 2), ("thousand", 3), ("million", 6), ("billion", 9)];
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
        let starts_word = starts_word || SIGNS.contains(&c) || SIGNS.contains(&previous);
        let is_gap = is_escape || !(c.is_alphanumeric() || SIGNS.contains(&c));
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

/// Each place in the text can be the source of only one value.
pub struct Source<'a> {
    pub text: &'a str,
    words: String,
    numbers: Vec<String>,
    /// How often each phrase or number has been used.
    used: HashMap<String, usize>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str) -> Self {
        let words = words(&unescape(text));
        let spelled = words
            .split(' ')
            .filter_map(|word| NUMBER_WORDS.iter().position(|number| *number == word));
        let mut numbers: Vec<_> = numbers(text)
            .into_iter()
            .chain(spelled.map(|number| canonical(&number.to_string())))
            .collect();
        numbers.sort();
        Self { text, words, numbers, used: HashMap::new() }
    }

    /// The words after each place where those of `phrase` stand, whole and in order.
    pub fn after(&self, phrase: &str) -> impl Iterator<Item = &str> {
        let (phrase, mut rest) = (words(phrase), self.words.as_str());
        std::iter::from_fn(move || {
            rest = &rest[rest.find(&phrase).filter(|_| phrase.len() > 1)? + phrase.len() - 1..];
            Some(rest.trim_start())
        })
    }

    pub fn take_phrase(&mut self, phrase: &str) -> bool {
        let key = words(phrase);
        let used = self.use_once(key.clone());
        if key == " " { self.text.contains(phrase) } else { self.after(phrase).nth(used).is_some() }
    }

    pub fn take_number(&mut self, number: &str) -> bool {
        let number = canonical(number);
        let index =
            self.numbers.partition_point(|known| *known < number) + self.use_once(number.clone());
        self.numbers.get(index) == Some(&number)
    }

    /// Counts one use of `key`, and returns the earlier ones.
    fn use_once(&mut self, key: String) -> usize {
        let count = self.used.entry(key).or_default();
        *count += 1;
        *count - 1
    }
}

/// The numbers that `text` states. The parts of `15 * 60` are not among them.
pub fn numbers(text: &str) -> Vec<String> {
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
        let unit = text[at..]
            .trim_start_matches(' ')
            .split(|c: char| !c.is_alphabetic())
            .next()
            .unwrap_or_default();
        let scale = MAGNITUDES
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(unit))
            .map(|(_, power)| format!("e{power}"));
        // Commas group thousands, or else part the items of a list.
        let is_grouped = written
            .split('.')
            .next()
            .unwrap_or(written)
            .split(',')
            .skip(1)
            .all(|group| group.len() == 3);
        let parts: Vec<_> = if is_grouped { vec![written] } else { written.split(',').collect() };
        for (index, part) in parts.into_iter().enumerate() {
            found.push(canonical(&format!(
                "{}{part}{}",
                if index == 0 { &lead } else { "" },
                scale.as_deref().unwrap_or("")
            )));
        }
    }
    found
}
