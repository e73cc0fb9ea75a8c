//! The numbers that a text states, in each way that they can be read.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::{phrase::is_unspaced, spelled};

/// Words that scale the number before them, by a power of ten.
const MAGNITUDES: [(&str, i64); 7] = [
    ("k", 3),
    ("hundred", 2),
    ("thousand", 3),
    ("million", 6),
    ("mn", 6),
    ("billion", 9),
    ("bn", 9),
];
/// Units that may scale it, or may not: 5m can be metres, and 15% is written as 15 or as 0.15.
const UNITS: [(&str, i64); 3] = [("m", 6), ("b", 9), ("%", -2)];
/// Letters that may lead a number. After any others, as in B12, it is part of a name.
const PREFIXES: &[&str] = &[
    "", "x", "rs", "kr", "aud", "brl", "cad", "chf", "cny", "czk", "dkk", "eur", "gbp", "hkd",
    "inr", "jpy", "krw", "mxn", "nok", "nzd", "pln", "sek", "sgd", "usd", "zar",
];
pub const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];

/// A number as its digits and a power of ten, so that `1250.50` equals `1250.5` and nothing is rounded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    is_negative: bool,
    digits: String,
    scale: i64,
}

impl Number {
    /// Reads a number with a point, and passes over any other separators.
    pub fn new(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        let all: String = mantissa.chars().filter(char::is_ascii_digit).collect();
        let zeros = all.len() - all.trim_end_matches('0').len();
        let digits = all.trim_matches('0').to_owned();
        Self { is_negative: text.starts_with('-') && !digits.is_empty(), digits, scale: 0 }
            .scaled(exponent.parse().unwrap_or(i64::MAX))
            .scaled(zeros as i64 - fraction as i64)
    }

    fn signed(self, is_negative: bool) -> Self {
        Self { is_negative: is_negative && !self.digits.is_empty(), ..self }
    }

    fn scaled(mut self, power: i64) -> Self {
        if !self.digits.is_empty() {
            self.scale = self.scale.saturating_add(power);
        }
        self
    }
}

#[derive(Debug, Default)]
pub struct Numbers(HashMap<Number, Vec<Range<usize>>>);

impl Numbers {
    pub fn new(text: &str) -> Self {
        let mut numbers = Self::default();
        let mut at = 0;
        while let Some(offset) = text[at..].find(is_digit) {
            let start = at + offset;
            at = start + numeral_length(&text[start..]);
            numbers.read(text, start..at);
        }
        for (whole, place) in spelled::numbers(text) {
            // Half of "a million and a half" is no 0.5.
            match spelled::half_length(&text[place.end..]).filter(|_| whole < 100) {
                Some(length) => {
                    let number = Number::new(&format!("{whole}.5"));
                    numbers.add_with_unit(number, text, place.start..place.end + length);
                }
                None => numbers.add(Number::new(&whole.to_string()), place),
            }
        }
        numbers
    }

    fn add(&mut self, number: Number, place: Range<usize>) {
        self.0.entry(number).or_default().push(place);
    }

    pub fn find(&self, number: &str) -> impl Iterator<Item = Range<usize>> + use<'_> {
        self.0.get(&Number::new(number)).into_iter().flatten().cloned()
    }

    /// The first place of any of `readings`.
    pub fn find_any(&self, readings: &[Number]) -> Option<Range<usize>> {
        let places = readings.iter().filter_map(|number| self.0.get(number)?.first().cloned());
        places.min_by_key(|place| place.start)
    }

    pub fn count(&self) -> usize {
        self.0.values().flatten().map(|place| place.start).collect::<HashSet<_>>().len()
    }

    /// Adds the readings of the numeral at `place`.
    fn read(&mut self, text: &str, place: Range<usize>) {
        let before = &text[..place.start];
        let after = &text[place.end..];
        let is_letter = |c: char| c.is_alphabetic() && !is_unspaced(c);
        let prefix = &before[before.trim_end_matches(is_letter).len()..];
        let (suffix, beyond) =
            after.split_at(after.len() - after.trim_start_matches(is_letter).len());
        // The t of 2026-03-14t08:41 parts a date from its time.
        if !PREFIXES.contains(&prefix)
            || (!matches!(suffix, "x" | "t") && beyond.starts_with(is_digit))
        {
            return;
        }
        let mut numeral = text[place.clone()].to_owned();
        let mut start = place.start;
        let mut end = place.end;
        if let Some(length) = spelled::half_length(after).filter(|_| numeral.chars().all(is_digit))
        {
            numeral.push_str(".5");
            end += length;
        } else if before
            .strip_suffix('.')
            .is_some_and(|rest| !rest.ends_with(|c: char| c.is_alphanumeric() || c == '.'))
        {
            numeral.insert_str(0, "0.");
            start -= 1;
        }
        let is_in_list = before.ends_with(['[', ',']);
        let Some(readings) = readings(&numeral, is_in_list) else {
            let mut at = place.start;
            for part in text[place.clone()].split(if numeral.contains(',') { ',' } else { '.' }) {
                self.add(Number::new(part), at..at + part.len());
                at += part.len() + 1;
            }
            return;
        };
        // A hyphen after a word, a number or another hyphen is no sign.
        let minus = text[..start].trim_end_matches(CURRENCIES).strip_suffix('-');
        let minus =
            minus.filter(|rest| !rest.ends_with(|c: char| c.is_alphanumeric() || "%-".contains(c)));
        let start = minus.map_or(start, str::len);
        let is_debit = numeral.contains(['.', ',']) && is_marked_as_debit(before, after);
        // The dash of "2019 -2021" may be that of a range.
        let may_be_range = minus
            .and_then(|rest| rest.strip_suffix(' '))
            .is_some_and(|rest| rest.ends_with(is_digit));
        for number in readings {
            if may_be_range {
                self.add(number.clone(), place.clone());
            }
            if is_debit {
                self.add(number.clone().signed(true), place.clone());
            }
            self.add_with_unit(number.signed(minus.is_some()), text, start..end);
        }
        if let Some(length) = spaced_length(before, &text[place.start..]) {
            let end = place.start + length;
            let number = Number::new(&text[place.start..end].replace(',', "."));
            self.add(number.signed(minus.is_some()), start..end);
        }
    }

    fn add_with_unit(&mut self, number: Number, text: &str, place: Range<usize>) {
        let after = &text[place.end..];
        if let Some((power, length)) = unit(after, &MAGNITUDES) {
            return self.add(number.scaled(power), place.start..place.end + length);
        }
        if let Some((power, length)) = unit(after, &UNITS) {
            self.add(number.clone().scaled(power), place.start..place.end + length);
        }
        // Both ends of 70-85k are thousands.
        let other_end = ["-", " - ", " to "].iter().find_map(|joint| after.strip_prefix(joint));
        let other_end = other_end
            .map(|end| end.trim_start_matches(CURRENCIES))
            .filter(|end| end.starts_with(is_digit));
        if let Some((power, _)) =
            other_end.and_then(|end| unit(&end[numeral_length(end)..], &MAGNITUDES))
        {
            self.add(number.clone().scaled(power), place.clone());
        }
        self.add(number, place);
    }
}

/// The readings of `text`, if all of it is a number. One with a leading zero is a code.
pub fn written(text: &str) -> Vec<Number> {
    let is_code = text.strip_prefix('0').is_some_and(|rest| rest.starts_with(is_digit));
    let all = Numbers::new(text).0.into_iter();
    let whole = all.filter(|(_, places)| !is_code && places.contains(&(0..text.len())));
    whole.map(|(number, _)| number).collect()
}

/// Accounts write a negative amount as `(12.50)` or `12.50-`, though prose may mean no sign by either.
fn is_marked_as_debit(before: &str, after: &str) -> bool {
    let has_trailing_minus = after
        .strip_prefix('-')
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace));
    has_trailing_minus
        || before.trim_end_matches(CURRENCIES).ends_with('(') && after.starts_with(')')
}

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

/// The length of the digits, separators and exponent that `text` starts with.
fn numeral_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let goes_on = |index: &usize| match bytes[*index..] {
        [b'0'..=b'9', ..]
        | [b'.' | b',' | b'e', b'0'..=b'9', ..]
        | [b'\'', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..]
        | [b'e', b'+' | b'-', b'0'..=b'9', ..] => true,
        [b'+' | b'-', ..] => bytes[..*index].ends_with(b"e"),
        _ => false,
    };
    (0..bytes.len()).take_while(goes_on).count()
}

/// The power and the length of the one of `units` that `text` starts with.
fn unit(text: &str, units: &[(&str, i64)]) -> Option<(i64, usize)> {
    let word = text.strip_prefix(' ').unwrap_or(text);
    units.iter().find_map(|(name, power)| {
        let rest =
            word.strip_prefix(name).filter(|rest| !rest.starts_with(char::is_alphanumeric))?;
        Some((*power, text.len() - rest.len()))
    })
}

/// Whether `separator` parts `digits` into thousands, or into India's lakhs.
fn is_grouped(digits: &str, separator: char) -> bool {
    let groups: Vec<_> = digits.split(separator).collect();
    let all_are = |length, groups: &[&str]| groups.iter().all(|group| group.len() == length);
    match &groups[..] {
        [first, middle @ .., last] => {
            first.len() <= 3
                && !first.starts_with('0')
                && last.len() == 3
                && (all_are(3, middle) || (separator == ',' && all_are(2, middle)))
        }
        _ => true,
    }
}

/// What `numeral` can mean with a decimal point or a decimal comma; None if it is several numbers.
fn readings(numeral: &str, is_in_list: bool) -> Option<Vec<Number>> {
    let mut readings = Vec::new();
    for (decimal, thousands) in [('.', ','), (',', '.')] {
        let (whole, fraction) = numeral.split_once(decimal).unwrap_or((numeral, ""));
        // In 1,169 the comma groups, and in [5,50] it parts two items.
        let is_other_comma = decimal == ','
            && !fraction.is_empty()
            && (is_in_list || (fraction.len() > 2 && whole != "0"));
        if is_grouped(whole, thousands) && !fraction.contains(['.', ',']) && !is_other_comma {
            let point = if fraction.is_empty() { "" } else { "." };
            readings
                .push(Number::new(&format!("{}{point}{fraction}", whole.replace(thousands, ""))));
        }
    }
    readings.dedup();
    (!readings.is_empty()).then_some(readings)
}

/// The length of a number that is grouped by spaces, such as `1 169,00`, if `text` starts with one.
fn spaced_length(before: &str, text: &str) -> Option<usize> {
    let first = text.find(|c| !is_digit(c)).filter(|&length| length <= 3)?;
    if before.trim_end_matches(' ').ends_with(is_digit) {
        return None;
    }
    let mut rest = &text[first..];
    while let Some(group) = rest
        .strip_prefix(' ')
        .filter(|group| group.bytes().take_while(u8::is_ascii_digit).count() == 3)
    {
        rest = &group[numeral_length(group)..];
    }
    Some(text.len() - rest.len()).filter(|&length| length > first)
}
