//! Looking a bounded way ahead.

use super::token::{Quote, Token, comment_end, token};
use crate::scan::{is_space, skip, skip_back, skip_blanks};

/// How far any one look goes, so that looking from every position stays linear.
const REACH: usize = 256;

fn near(text: &str, at: usize) -> &[u8] {
    &text.as_bytes()[..text.len().min(at + REACH)]
}

/// The next token that is not white space or a comment: its position, itself and its length.
#[inline(always)]
pub fn peek(text: &str, from: usize) -> (usize, Token, usize) {
    let near = near(text, from);
    let mut at = from;
    loop {
        at = skip(near, at, is_space);
        let (next, length) = token(text, at);
        at = match next {
            Token::Blank if at < near.len() => at + length,
            Token::Comment if at < near.len() => match comment_end(near, at) {
                end if end < near.len() || end == text.len() => end,
                _ => return (at, next, length),
            },
            _ => return (at, next, length),
        };
    }
}

/// A key that is followed by its colon.
pub struct Key<'a> {
    pub name: &'a str,
    /// Where the name ends, before any closing quote.
    pub name_end: usize,
    /// Where the key ends.
    pub end: usize,
}

/// The key at `at`, quoted or not, if a colon follows it.
#[inline(always)]
pub fn key(text: &str, at: usize) -> Option<Key<'_>> {
    let bytes = near(text, at);
    let end = skip(bytes, at, |byte| byte.is_ascii_alphabetic() || byte == b'_');
    match bytes.get(end..) {
        Some([b':', b' ', ..]) if end > at => {
            Some(Key { name: text.get(at..end)?, name_end: end, end })
        }
        _ => any_key(text, at),
    }
}

fn any_key(text: &str, at: usize) -> Option<Key<'_>> {
    let bytes = near(text, at);
    let (start, name_end, end) = match token(text, at) {
        (Token::Quote(quote), length) => {
            let start = at + length;
            let mut line = (start..bytes.len()).take_while(|&at| bytes[at] != b'\n');
            let (name_end, length) = line.find_map(|at| Some((at, quote.closer(&bytes[at..])?)))?;
            (start, name_end, name_end + length)
        }
        (Token::Word, _) => {
            let name_end = bare_key_end(text, at);
            let half_quoted = matches!(bytes.get(name_end), Some(b'"' | b'\''));
            (at, name_end, name_end + usize::from(half_quoted))
        }
        _ => return None,
    };
    let (colon, Token::Colon, _) = peek(text, end) else { return None };
    // Neither `https://` nor `12:30` is a key.
    let is_text = start == at
        && colon == name_end
        && match bytes.get(colon + 1..) {
            Some([b'/', b'/', next, ..]) => {
                next.is_ascii_alphanumeric() && bytes[at..colon].starts_with(b"http")
            }
            Some([next, ..]) => {
                next.is_ascii_digit() && colon - at <= 2 && bytes[at].is_ascii_digit()
            }
            _ => false,
        };
    (name_end >= start + usize::from(start == at) && !is_text).then_some(Key {
        name: text.get(start..name_end)?,
        name_end,
        end,
    })
}

/// The end of up to four words that could be a key without quotes.
#[inline]
fn bare_key_end(text: &str, start: usize) -> usize {
    let bytes = near(text, start);
    let (mut at, mut end, mut gaps) = (start, start, 0);
    loop {
        at = skip(bytes, at, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if at > end && bytes[at - 1] != b' ' {
            end = at;
        }
        match bytes.get(at) {
            Some(b' ') if gaps < 3 && bytes[at - 1] != b'.' => {
                (at, gaps) = (skip(bytes, at, |byte| byte == b' '), gaps + 1)
            }
            Some(b'$' | b'-' | b'.' | b'@' | b'\\') => at += 1,
            Some(0x80..) => match token(text, at) {
                (Token::Word, length) if at + length <= bytes.len() => at += length,
                _ => return end,
            },
            _ => return end,
        }
    }
}

/// Whether `at` is the letter before a Python string, and not one whose opening quote is missing.
pub fn is_string_prefix(text: &str, at: usize) -> bool {
    matches!(text.as_bytes()[at..], [b'u' | b'r' | b'b', b'"' | b'\'', next, ..] if !b",:}] \n".contains(&next))
}

/// Whether two strings and no colon follow `at`, as in the Python set `{'a', 'b'}`.
pub fn is_set(text: &str, at: usize) -> bool {
    let after_string = |at| {
        let (start, Token::Quote(quote), length) = peek(text, at) else { return None };
        let bytes = near(text, start);
        let end =
            (start + length..bytes.len()).find_map(|at| Some(at + quote.closer(&bytes[at..])?))?;
        Some(peek(text, end))
    };
    let second = after_string(at)
        .filter(|(_, next, _)| *next == Token::Comma)
        .and_then(|(comma, _, length)| after_string(comma + length));
    matches!(second, Some((_, Token::Comma | Token::Close(b'}'), _)))
}

/// The key after the comma that follows `at`.
pub fn key_after_comma(text: &str, at: usize) -> Option<Key<'_>> {
    let (comma, Token::Comma, length) = peek(text, at) else { return None };
    key(text, peek(text, comma + length).0)
}

/// Where the next piece's quote is, if `+ "` follows `at`.
pub fn concatenation(text: &str, at: usize, quote: Quote) -> Option<usize> {
    let plus = peek(text, at).0;
    if text.as_bytes().get(plus) != Some(&b'+') {
        return None;
    }
    let (next, token, _) = peek(text, plus + 1);
    (token == Token::Quote(quote)).then_some(next)
}

/// Whether only blanks stand between `at` and the end of its line.
pub fn ends_line(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    matches!(bytes.get(skip_blanks(bytes, at)), None | Some(b'\n' | b'\r'))
}

/// Whether a line break comes between the last thing before `at` and `at`.
pub fn starts_line(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    bytes[skip_back(bytes, at.saturating_sub(REACH), at, is_space)..at].contains(&b'\n')
}
