//! What a word is.

use std::ops::Range;

use unicode_normalization::char::is_combining_mark;

use crate::currency;

/// Signs that change what a text says. Each is a word of its own, as a currency's is.
const SIGNS: &str = "<>+#%⁰¹²³⁴⁵⁶⁷⁸⁹";

/// Whether `c` is of a script that puts no spaces between words, and so is matched by character.
pub fn is_unspaced(c: char) -> bool {
    c >= '\u{2e80}' || ('\u{e00}'..='\u{eff}').contains(&c)
}

pub fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c))
}

pub fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It stands between words.
    Gap,
    /// It is part of a word.
    Joins,
    /// It is a word.
    Alone,
}

/// The role of `c`, which stands in `text` at `at`.
pub fn role(text: &str, at: usize, c: char) -> Role {
    match c {
        'a'..='z' | '0'..='9' => Role::Joins,
        ' ' | '\n' => Role::Gap,
        '.' | ',' if text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit) => {
            Role::Joins
        }
        _ if SIGNS.contains(c) || currency::is_sign(c) => Role::Alone,
        _ if is_unspaced(c) && c.is_alphanumeric() => Role::Alone,
        _ if is_letter(c) => Role::Joins,
        _ => Role::Gap,
    }
}

/// The places of the words of `text`. A number with its separators, such as `1,169.00`, is one word.
pub fn split(text: &str) -> impl Iterator<Item = Range<usize>> {
    let roles = text.char_indices().map(|(at, c)| (at..at + c.len_utf8(), role(text, at, c)));
    let mut roles = roles.peekable();
    std::iter::from_fn(move || {
        let (mut word, first) = roles.find(|(_, role)| *role != Role::Gap)?;
        while first == Role::Joins
            && let Some((next, _)) = roles.next_if(|(_, role)| *role == Role::Joins)
        {
            word.end = next.end;
        }
        Some(word)
    })
}

/// The letters that `text` starts with, in a script that spaces its words.
pub fn leading_letters(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(is_spaced_letter).len()]
}

/// The letters that `text` ends in, in a script that spaces its words.
pub fn trailing_letters(text: &str) -> &str {
    &text[text.trim_end_matches(is_spaced_letter).len()..]
}

fn is_spaced_letter(c: char) -> bool {
    c.is_alphabetic() && !is_unspaced(c)
}
