//! The tags and special tokens that models put around an answer.

use llm_core::reasoning::{REASONING_TAGS, TURN_ENDS};
use nom::{
    Parser,
    branch::alt,
    bytes::complete::{tag, tag_no_case, take_until, take_while, take_while_m_n},
    character::complete::{alpha1, alphanumeric0, alphanumeric1, char, space0},
    combinator::{not, opt, peek, recognize, verify},
    sequence::{preceded, terminated},
};

use crate::scan::{Parsed, prefix};

/// The longest mark, with room to spare.
pub const LONGEST: usize = 64;

/// The bytes that a mark can start with, and those that can follow, in lower case.
const FIRST_BYTES: [u8; 4] = bytes_at(0);
const SECOND_BYTES: [u8; 32] = bytes_at(1);

/// The different bytes at this place in the marks, and zeros to fill the room that is left.
const fn bytes_at<const ROOM: usize>(place: usize) -> [u8; ROOM] {
    const fn add(found: &mut [u8], tag: &str, place: usize) {
        let byte = tag.as_bytes()[place].to_ascii_lowercase();
        let mut slot = 0;
        while found[slot] != 0 && found[slot] != byte {
            slot += 1;
        }
        found[slot] = byte;
    }
    let mut found = [0; ROOM];
    add(&mut found, "<|", place);
    add(&mut found, "<s>", place);
    let mut pairs = REASONING_TAGS;
    while let [(open, close), rest @ ..] = pairs {
        add(&mut found, open, place);
        add(&mut found, close, place);
        pairs = rest;
    }
    let mut ends = TURN_ENDS;
    while let [end, rest @ ..] = ends {
        add(&mut found, end, place);
        ends = rest;
    }
    found
}

/// Whether a mark can start with `byte`.
#[inline(always)]
pub fn may_start(byte: u8) -> bool {
    FIRST_BYTES.iter().fold(false, |any, &first| any | ((first != 0) & (first == byte)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// Reasoning starts, and runs to the given closing tag.
    Reasoning(&'static str),
    /// Reasoning ends whose opening tag was in the prompt.
    ReasoningEnd,
    /// The turn ends.
    TurnEnd,
    /// Any other special token.
    Token,
}

/// The mark at the start of `rest`, and its length.
#[inline]
pub fn mark(rest: &[u8]) -> Option<(Mark, usize)> {
    let [first, second, ..] = *rest else { return None };
    if !may_start(first) || !SECOND_BYTES.contains(&second.to_ascii_lowercase()) {
        return None;
    }
    prefix(&rest[..rest.len().min(LONGEST)], alt((known_tag, token.map(|_| Mark::Token))))
}

fn known_tag(input: &[u8]) -> Parsed<&[u8], Mark> {
    let reasoning = REASONING_TAGS
        .iter()
        .flat_map(|&(open, close)| [(open, Mark::Reasoning(close)), (close, Mark::ReasoningEnd)]);
    let mut tags = reasoning.chain(TURN_ENDS.iter().map(|&end| (end, Mark::TurnEnd)));
    tags.find_map(|(name, mark)| tag_no_case::<_, _, ()>(name).map(|_| mark).parse(input).ok())
        .ok_or(nom::Err::Error(()))
}

fn token(input: &[u8]) -> Parsed<&[u8], &[u8]> {
    let header = (
        alt((tag("<|channel|>"), tag("<|start|>"))),
        verify(take_until("<|message|>"), |names: &[u8]| !names.ends_with(b"analysis")),
        tag("<|message|>"),
    );
    let name = take_while(|byte: u8| byte.is_ascii_alphanumeric() || byte == b'_');
    // `<s>` before a word is HTML.
    let text_start = terminated(tag("<s>"), not(alphanumeric1));
    alt((recognize(header), recognize((tag("<|"), name, tag("|>"))), text_start)).parse(input)
}

/// Where reasoning that is closed by `tag` ends, searching from `from`.
pub fn reasoning_end(bytes: &[u8], from: usize, tag: &str) -> Option<usize> {
    let tag = tag.as_bytes();
    let rest = bytes.get(from..)?;
    let closes =
        |&at: &usize| rest.get(at..at + tag.len()).is_some_and(|s| s.eq_ignore_ascii_case(tag));
    memchr::memchr_iter(*tag.first()?, rest).find(closes).map(|at| from + at + tag.len())
}

/// Whether a code fence starts `rest`.
#[inline]
pub fn is_fence(rest: &[u8]) -> bool {
    alt((tag::<_, _, ()>("```"), tag("~~~"))).parse(rest).is_ok()
}

/// The language that the fence at the start of `rest` names, if any, and the length of both.
pub fn fence(rest: &[u8]) -> Option<(Option<&[u8]>, usize)> {
    let run = |mark| take_while_m_n(3, usize::MAX, move |byte| byte == mark);
    let spaced = preceded(space0, terminated(tag("json"), peek(alt((char('\n'), char('\r'))))));
    let language = alt((recognize((alpha1, alphanumeric0)), spaced));
    prefix(rest, preceded(alt((run(b'`'), run(b'~'))), opt(language)))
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
