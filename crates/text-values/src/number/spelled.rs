//! Numbers in English words.

use crate::word::{self, leading_letters};

const SMALL: [&str; 20] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const SHARES: [&str; 5] = ["half", "third", "quarter", "fifth", "tenth"];
const MULTIPLES: [(&str, u64); 5] = [
    ("dozen", 12),
    ("hundred", 100),
    ("thousand", 1_000),
    ("million", 1_000_000),
    ("billion", 1_000_000_000),
];

/// A number that is being read, as "two thousand" and then "five hundred and six".
#[derive(Clone, Copy)]
struct PartialNumber {
    settled: u64,
    open: u64,
    /// What may still be added to `open`: less than 10 after "twenty", and nothing after "six".
    room: u64,
}

impl PartialNumber {
    const EMPTY: Self = Self { settled: 0, open: 0, room: 100 };

    fn with(self, word: &str) -> Option<Self> {
        if word.is_empty() {
            return None;
        }
        let place = |list: &[&str]| {
            (0..).zip(list).find(|(_, name)| **name == word).map(|(place, _)| place)
        };
        let small = place(&SMALL).map(|value| (value, 0));
        if let Some((value, room)) = small.or(place(&TENS).map(|place| (place * 10 + 20, 10))) {
            return (value < self.room).then_some(Self { open: self.open + value, room, ..self });
        }
        let (_, multiple) = MULTIPLES.iter().find(|(name, _)| *name == word)?;
        let product = self.open.checked_mul(*multiple).filter(|_| self.open > 0)?;
        Some(match multiple {
            ..1_000 => Self { open: product, room: if *multiple == 100 { 100 } else { 0 }, ..self },
            _ => Self { settled: self.settled.checked_add(product)?, ..Self::EMPTY },
        })
    }
}

/// Where each number starts.
pub fn starts(text: &str) -> impl Iterator<Item = usize> {
    let mut end = 0;
    word::split(text).map(|word| word.start).filter(move |&start| {
        if start < end {
            return false;
        }
        at(text, start).inspect(|(_, last)| end = *last).is_some()
    })
}

/// The whole number that starts at `start`, and its end.
pub fn at(text: &str, start: usize) -> Option<(u64, usize)> {
    let first = leading_letters(&text[start..]);
    let mut sum = match PartialNumber::EMPTY.with(first) {
        Some(sum) => sum,
        // That of "half a million" or "a third of a million" is only a part of it.
        None if text[..start].strip_suffix("a ").is_some_and(|before| !ends_in_share(before)) => {
            PartialNumber { open: 1, ..PartialNumber::EMPTY }.with(first)?
        }
        None => return None,
    };
    let mut end = start + first.len();
    loop {
        let after = &text[end..];
        let after_and = after.strip_prefix(" and ").filter(|_| sum.room == 100);
        let rest = after_and.or(after.strip_prefix([' ', '-'])).unwrap_or_default();
        let word = leading_letters(rest);
        let Some(longer) = sum.with(word) else {
            return Some((sum.settled.saturating_add(sum.open), end));
        };
        sum = longer;
        end = text.len() - rest.len() + word.len();
    }
}

fn ends_in_share(before: &str) -> bool {
    let before = before.trim_end().trim_end_matches(" of").trim_end_matches('s');
    SHARES.iter().any(|share| before.ends_with(share))
}

/// Whether `after` makes the number before it a count of shares, as in "three quarters of a million".
pub fn counts_shares(after: &str) -> bool {
    let mut rests =
        SHARES.iter().filter_map(|share| after.strip_prefix([' ', '-'])?.strip_prefix(share));
    rests.any(|rest| rest.trim_start_matches('s').starts_with(" of a "))
}

/// The length of the "and a half" that `after` starts with. That of "and a half-price ticket" is none.
pub fn half_length(after: &str) -> Option<usize> {
    let joint = |c: char| c == '-' || c.is_whitespace();
    let mut words = ["and", "a", "half"].into_iter();
    let rest = words.try_fold(after, |rest, word| rest.strip_prefix(joint)?.strip_prefix(word))?;
    let goes_on =
        rest.starts_with(|c: char| c.is_alphabetic() || (c == '-' && !after.starts_with(c)));
    (!goes_on).then_some(after.len() - rest.len())
}
