//! The tags and special tokens that models put around an answer.

use llm_core::text::{REASONING_TAGS, TURN_ENDS};
use memchr::memmem;

/// The longest mark, with room to spare.
pub const LONGEST: usize = 64;

/// A mark, and its length in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Reasoning starts, and runs to the given closing tag.
    Reasoning(usize, &'static str),
    /// Reasoning ends whose opening tag was in the prompt.
    ReasoningEnd(usize),
    /// The turn ends.
    TurnEnd(usize),
    /// Any other special token.
    Token(usize),
}

/// The mark at the start of `rest`.
pub fn mark(rest: &[u8]) -> Option<Mark> {
    let has =
        |tag: &str| rest.get(..tag.len()).is_some_and(|s| s.eq_ignore_ascii_case(tag.as_bytes()));
    if !matches!(rest, [b'<', ..] | [b'[', b'T' | b'/', ..]) {
        return None;
    }
    for &(open, close) in REASONING_TAGS {
        if has(open) {
            return Some(Mark::Reasoning(open.len(), close));
        } else if has(close) {
            return Some(Mark::ReasoningEnd(close.len()));
        }
    }
    if let Some(end) = TURN_ENDS.iter().find(|end| has(end)) {
        return Some(Mark::TurnEnd(end.len()));
    }
    let near = &rest[..rest.len().min(LONGEST)];
    if has("<|channel|>") || has("<|start|>") {
        let header =
            memmem::find(near, b"<|message|>").filter(|&at| !near[..at].ends_with(b"analysis"));
        Some(Mark::Token(header.map_or(token_length(near)?, |at| at + "<|message|>".len())))
    } else {
        // `<s>` before a word is HTML.
        let opens_text = has("<s>") && !rest.get(3).is_some_and(u8::is_ascii_alphanumeric);
        opens_text.then_some(3).or_else(|| token_length(near)).map(Mark::Token)
    }
}

/// The length of a `<|name|>` token.
fn token_length(near: &[u8]) -> Option<usize> {
    let name = near.strip_prefix(b"<|")?;
    let length = name.iter().position(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')?;
    name[length..].starts_with(b"|>").then_some(length + 4)
}

/// Where reasoning that is closed by `tag` ends, searching from `from`.
pub fn reasoning_end(bytes: &[u8], from: usize, tag: &str) -> Option<usize> {
    let (tag, rest) = (tag.as_bytes(), bytes.get(from..)?);
    let closes =
        |&at: &usize| rest.get(at..at + tag.len()).is_some_and(|s| s.eq_ignore_ascii_case(tag));
    memchr::memchr_iter(*tag.first()?, rest).find(closes).map(|at| from + at + tag.len())
}

/// The length of the run of backticks or tildes at the start of `rest`, if it makes a fence.
pub fn fence_length(rest: &[u8]) -> Option<usize> {
    let first = rest.first().filter(|first| matches!(first, b'`' | b'~'))?;
    Some(rest.iter().take_while(|byte| *byte == first).count()).filter(|&length| length >= 3)
}

/// Where gpt-oss's reasoning ends, when the server has stripped the tags from around it.
pub fn untagged_reasoning(text: &str) -> Option<usize> {
    const FINAL: &str = "assistantfinal";
    let rest = text.strip_prefix("analysis")?;
    match rest.find(FINAL) {
        Some(at) => Some(text.len() - rest.len() + at + FINAL.len()),
        None => rest.starts_with(char::is_uppercase).then_some(text.len()),
    }
}
