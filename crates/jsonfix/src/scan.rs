//! Byte scanning that the strict and the lenient reader share.

use memchr::{memchr2, memchr3};
use nom::{IResult, Input, Parser, bytes::complete::take_while_m_n};

/// What a recogniser gives. Why it failed is of no use, as the next reading is simply tried.
pub type Parsed<I, T> = IResult<I, T, ()>;

/// What `parser` finds at the start of `input`, and its length in bytes.
#[inline(always)]
pub fn prefix<I: Input, T>(
    input: I,
    mut parser: impl Parser<I, Output = T, Error = ()>,
) -> Option<(T, usize)> {
    let length = input.input_len();
    parser.parse(input).ok().map(|(rest, found)| (found, length - rest.input_len()))
}

/// As many bytes as one vector instruction compares on any processor.
const BLOCK: usize = 16;

/// Eight set bits for each byte of `block` that `is_hit`. The compiler makes vector code of this,
/// provided that `is_hit` joins its comparisons with `|`, which does not branch.
#[inline(always)]
fn hits(block: &[u8; BLOCK], is_hit: impl Fn(u8) -> bool) -> u128 {
    let mut marks = [0; BLOCK];
    for (mark, &byte) in marks.iter_mut().zip(block) {
        *mark = if is_hit(byte) { u8::MAX } else { 0 };
    }
    u128::from_le_bytes(marks)
}

/// The first position from `at` whose byte `is_hit`, for more kinds of byte than memchr takes.
#[inline(always)]
pub fn find(bytes: &[u8], mut at: usize, is_hit: impl Fn(u8) -> bool) -> Option<usize> {
    while let Some(block) = bytes.get(at..)?.first_chunk() {
        match hits(block, &is_hit) {
            0 => at += BLOCK,
            found => return Some(at + found.trailing_zeros() as usize / 8),
        }
    }
    bytes[at..].iter().position(|&byte| is_hit(byte)).map(|length| at + length)
}

const ONES: u64 = u64::MAX / 255;
const HIGH_BITS: u64 = ONES << 7;

/// The high bit of each byte of `word` that is below `limit`. Only the lowest one is reliable.
#[inline(always)]
fn below(word: u64, limit: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & HIGH_BITS
}

#[inline(always)]
fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

#[inline(always)]
fn specials(word: u64) -> u64 {
    equal(word, b'"') | equal(word, b'\\') | below(word, b' ')
}

/// Where the next `quote`, `"` or backslash is, and whether a control character comes before it.
#[inline(always)]
pub fn string_run(bytes: &[u8], from: usize, quote: u8) -> (usize, bool) {
    // Most keys end within two words, sooner than a vector search would get going.
    let mut at = from;
    for _ in 0..2 {
        let Some(word) = word_at(bytes, at) else { break };
        let hits = specials(word) | equal(word, quote);
        if hits != 0 {
            at += hits.trailing_zeros() as usize / 8;
            if bytes[at] >= b' ' {
                return (at, false);
            }
            break;
        }
        at += 8;
    }
    long_string_run(bytes, at, quote)
}

fn long_string_run(bytes: &[u8], from: usize, quote: u8) -> (usize, bool) {
    let rest = bytes.get(from..).unwrap_or_default();
    let found = match quote {
        b'"' => memchr2(b'"', b'\\', rest),
        _ => memchr3(b'"', b'\\', quote, rest),
    };
    let run = &rest[..found.unwrap_or(rest.len())];
    (from + run.len(), has_control(run))
}

#[inline(always)]
fn has_control(run: &[u8]) -> bool {
    // Whole blocks with no early exit, which the compiler turns into vector code.
    let any = |block: &[u8; 16]| block.iter().fold(false, |found, &byte| found | (byte < b' '));
    match run.last_chunk() {
        Some(last) => run.as_chunks().0.iter().any(any) | any(last),
        None => run.iter().any(|&byte| byte < b' '),
    }
}

/// Where the next `"`, backslash or control character is.
#[inline]
pub fn next_special(bytes: &[u8], at: usize) -> Option<usize> {
    find(bytes, at, |byte| (byte == b'"') | (byte == b'\\') | (byte < b' '))
}

/// Whether `byte` is a square or a curly bracket, which differ in one bit.
#[inline(always)]
pub fn is_bracket(byte: u8) -> bool {
    let curly = byte | (b'[' ^ b'{');
    (curly == b'{') | (curly == b'}')
}

/// Where the bytes are that `is_hit`, which must not hold for a space.
#[inline(always)]
pub fn positions(bytes: &[u8], is_hit: impl Fn(u8) -> bool + Copy) -> impl Iterator<Item = usize> {
    let (blocks, rest) = bytes.as_chunks();
    let mut last = [b' '; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    let mut read = 0;
    let mut found = 0_u128;
    std::iter::from_fn(move || {
        while found == 0 && read <= blocks.len() {
            found = hits(blocks.get(read).unwrap_or(&last), is_hit);
            read += 1;
        }
        let offset = (found != 0).then(|| found.trailing_zeros() as usize / 8)?;
        found ^= u128::from(u8::MAX) << (8 * offset);
        Some((read - 1) * BLOCK + offset)
    })
}

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\n' | b'\t' | b'\r')
}

/// The first position from `at` whose byte `skips` does not hold for.
#[inline(always)]
pub fn skip(bytes: &[u8], mut at: usize, skips: impl Fn(u8) -> bool) -> usize {
    while bytes.get(at).is_some_and(|&byte| skips(byte)) {
        at += 1;
    }
    at
}

/// The position after the last byte before `at`, back to `floor`, that `skips` does not hold for.
#[inline]
pub fn skip_back(bytes: &[u8], floor: usize, mut at: usize, skips: impl Fn(u8) -> bool) -> usize {
    while at > floor && skips(bytes[at - 1]) {
        at -= 1;
    }
    at
}

/// Skips JSON's white space.
#[inline(always)]
pub fn skip_space(bytes: &[u8], at: usize) -> usize {
    skip(bytes, at, is_space)
}

/// Skips white space within the line.
#[inline(always)]
pub fn skip_blanks(bytes: &[u8], at: usize) -> usize {
    skip(bytes, at, |byte| byte == b' ' || byte == b'\t')
}

/// The indentation of the line, if only that stands between its start and `at`.
pub fn indent_before(bytes: &[u8], at: usize) -> Option<usize> {
    let start = skip_back(bytes, 0, at, |byte| byte == b' ' || byte == b'\t');
    (start == 0 || bytes[start - 1] == b'\n').then_some(at - start)
}

/// Whether only indentation and block quote marks stand before `at`, back to its line's start or `floor`.
pub fn in_margin(bytes: &[u8], floor: usize, at: usize) -> bool {
    let start = skip_back(bytes, floor, at, |byte| matches!(byte, b' ' | b'\t' | b'>'));
    start <= floor || matches!(bytes[start - 1], b'\n' | b'\r')
}

/// Where the line that holds `at` ends.
pub fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |length| at + length)
}

/// A letter, a digit, an underscore, or any part of a character beyond ASCII.
#[inline]
pub fn is_wordy(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

/// The length of the JSON escape whose backslash is at `at`, if it is one.
#[inline(always)]
pub fn escape_length(bytes: &[u8], at: usize) -> Option<usize> {
    match bytes.get(at + 1..)? {
        [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => Some(2),
        [b'u', digits @ ..] => hex_digits(4).parse(digits).is_ok().then_some(6),
        _ => None,
    }
}

pub fn hex_digits<'a>(count: usize) -> impl Parser<&'a [u8], Output = &'a [u8], Error = ()> {
    take_while_m_n(count, count, |byte: u8| byte.is_ascii_hexdigit())
}

/// The end of the JSON number, `true`, `false` or `null` that starts at `at`.
#[inline(always)]
pub fn scalar_end(bytes: &[u8], at: usize) -> Option<usize> {
    let rest = bytes.get(at..)?;
    let digits =
        |from| Some(skip(bytes, from, |byte| byte.is_ascii_digit())).filter(|&end| end > from);
    let start = match rest.first()? {
        b't' => return rest.starts_with(b"true").then_some(at + 4),
        b'f' => return rest.starts_with(b"false").then_some(at + 5),
        b'n' => return rest.starts_with(b"null").then_some(at + 4),
        b'-' => at + 1,
        _ => at,
    };
    let mut end = if bytes.get(start) == Some(&b'0') { start + 1 } else { digits(start)? };
    if bytes.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        end = digits(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}
