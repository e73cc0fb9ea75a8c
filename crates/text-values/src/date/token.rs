//! The runs of digits and of letters that dates and times are made of.

use std::ops::Range;

use super::months;
use crate::word::{is_digit, is_letter};

/// Words that stand between the parts of a date.
const FILLERS: [&str; 17] = [
    "st", "nd", "rd", "th", "er", "day", "of", "the", "de", "del", "o", "年", "月", "日", "년",
    "월", "일",
];

/// A run of digits or of letters.
pub struct Token<'a> {
    pub text: &'a str,
    /// What stands between it and the token before.
    pub gap: &'a str,
    pub place: Range<usize>,
}

impl Token<'_> {
    pub fn number(&self, most_digits: usize) -> Option<u32> {
        self.text.parse().ok().filter(|_| self.text.len() <= most_digits)
    }

    pub fn day(&self) -> Option<u32> {
        self.number(2).filter(|day| (1..=31).contains(day))
    }

    pub fn year(&self) -> Option<u32> {
        self.number(4).filter(|_| self.text.len() == 4)
    }

    /// Two digits are a year from 1950 to 2049.
    pub fn short_year(&self) -> Option<u32> {
        let short = self.number(2).filter(|_| self.text.len() == 2);
        self.year().or(short.map(|year| year + if year < 50 { 2000 } else { 1900 }))
    }

    pub fn month(&self) -> Option<u32> {
        months::named(self.text)
    }

    pub fn is_near(&self) -> bool {
        // A line may have been wrapped inside a date.
        self.gap.chars().filter(|c| !c.is_alphabetic()).count() <= 6
            && !self.gap.contains([':', ';'])
            && self.gap.matches('\n').count() < 2
    }
}

pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let last_end = at;
        loop {
            let start = at + text[at..].find(is_letter)?;
            let rest = &text[start..];
            let is_number = rest.starts_with(is_digit);
            at = start
                + rest.find(|c| !is_letter(c) || is_digit(c) != is_number).unwrap_or(rest.len());
            let word = &text[start..at];
            if is_number || !FILLERS.contains(&word) {
                return Some(Token { text: word, gap: &text[last_end..start], place: start..at });
            }
        }
    })
}
