//! Tells a bracket that starts JSON from one in a citation, a template or source code.

use llm_core::{Ending, Repair, RepairError, RepairKind};

use crate::{
    lex::{Token, token},
    read::{Reading, look, word},
    scan::{is_space, skip},
};

/// How far the first thing inside is looked for, past brackets and commas.
const MAX_LEAD: usize = 256;

/// The first thing inside the opening brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// A string, or a quoted key.
    Quoted,
    /// A key without quotes, and its colon.
    BareKey,
    /// A number or a literal.
    Scalar,
    /// A closing bracket.
    Empty,
    /// Other words, in an array.
    Words,
    /// Nothing yet.
    End,
}

impl Hint {
    /// Whether prose often starts this way too.
    pub fn is_faint(self) -> bool {
        self != Self::Quoted
    }
}

/// The position after the run of opening brackets at `at`, or after its one byte if it is none.
pub fn after_run(text: &str, at: usize, max_depth: usize) -> Result<usize, RepairError> {
    let bytes = text.as_bytes();
    let end = skip(bytes, at, |byte| byte == b'[' || byte == b'{' || is_space(byte));
    let is_deep = end - at > max_depth
        && bytes[at..end].iter().filter(|byte| !is_space(**byte)).count() > max_depth;
    match is_deep {
        true => Err(RepairError::TooDeep(max_depth)),
        // `[{` may fail as a whole where its `{` does not.
        false => Ok(at + 1),
    }
}

/// What the bracket at `at` holds, if that could be JSON.
pub fn starts_value(text: &str, at: usize) -> Option<Hint> {
    let (Token::Open(mut bracket @ (b'{' | b'[')), mut length) = token(text, at) else {
        return None;
    };
    let limit = at + MAX_LEAD;
    let mut at = at;
    while at < limit {
        let next;
        (at, next, length) = look::peek(text, at + length);
        return match (bracket, next) {
            (_, Token::Open(inner @ (b'{' | b'['))) => {
                bracket = inner;
                continue;
            }
            (b'[', Token::Open(_) | Token::Ellipsis) | (_, Token::Comma) => continue,
            (_, Token::Quote(_) | Token::Comment) => Some(Hint::Quoted),
            (b'{', Token::Close(b'}')) | (b'[', Token::Close(b']')) => Some(Hint::Empty),
            (_, Token::Word) if look::is_string_prefix(text, at) => Some(Hint::Quoted),
            (b'{', Token::Word) if look::key(text, at).is_some() => Some(Hint::BareKey),
            (b'[', Token::Word) if word::scalar(text, at, false).is_some() => Some(Hint::Scalar),
            (b'[', Token::Word)
                if text.len() - at < MAX_LEAD
                    && word::cut_scalar(text[at..].trim_end()).is_some() =>
            {
                Some(Hint::Scalar)
            }
            (b'[', Token::Word) => Some(Hint::Words),
            (_, Token::End) => Some(Hint::End),
            _ => None,
        };
    }
    Some(Hint::Scalar)
}

pub fn is_worth_reading(text: &str, at: usize, hint: Hint, starts_line: bool) -> bool {
    let bytes = text.as_bytes();
    let is_index = bytes[at] == b'['
        && !starts_line
        && matches!(
            bytes[..at].last(),
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b')')
        )
        && !bytes[..at].ends_with(b"json")
        && token(text, at + 1).0 != Token::Open(b'{');
    !is_index && (hint != Hint::Words || starts_line)
}

/// Whether a reading that started faintly turned out to be JSON.
pub fn proved_itself(text: &str, reading: &Reading, hint: Hint, starts_line: bool) -> bool {
    let written = &text[reading.span.clone()];
    let is_whole = reading.ending == Ending::Complete;
    let is_alone = starts_line && look::ends_line(text, reading.span.end);
    match hint {
        // `[red, green]` is a list, and `[Note: inaudible]` is not.
        Hint::Words => {
            is_alone
                && is_whole
                && !reading.has(RepairKind::Junk)
                && !written.contains(": ")
                && (written.contains(',') || reading.has(RepairKind::MissingQuote))
        }
        Hint::Scalar if !is_alone => {
            !reading.has(RepairKind::Junk)
                && !reading.has(RepairKind::UnquotedString)
                && !reading.has(RepairKind::WrongCloser)
        }
        // `{ color: red; }` and `{ x = 1; }` are code.
        Hint::BareKey => {
            let is_code = |repair: &Repair| match repair.kind {
                RepairKind::Punctuation => text[repair.start..].starts_with([';', '=']),
                RepairKind::UnquotedString => text[..repair.end].ends_with(';'),
                kind => kind == RepairKind::Junk,
            };
            starts_line || written.contains(['"', '\'']) || !reading.repairs.iter().any(is_code)
        }
        _ => true,
    }
}
