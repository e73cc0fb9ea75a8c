//! Numbers and literals as JSON has them. Other spellings are in `read::word`.

use super::{NO_MATCH, Parsed, byte};

/// The end of the JSON number, `true`, `false` or `null` that starts at `at`.
#[inline(always)]
pub fn scalar_end(bytes: &[u8], at: usize) -> Option<usize> {
    let (rest, ()) = scalar(bytes.get(at..)?).ok()?;
    Some(bytes.len() - rest.len())
}

#[inline(always)]
fn scalar(input: &[u8]) -> Parsed<&[u8], ()> {
    match byte(input)? {
        (rest, b't') => word(rest, b"rue"),
        (rest, b'f') => word(rest, b"alse"),
        (rest, b'n') => word(rest, b"ull"),
        (rest, b'-') => unsigned(rest),
        _ => unsigned(input),
    }
}

/// nom's `tag`, for a length that the compiler knows, which makes it one comparison.
#[inline(always)]
fn word<'a, const N: usize>(input: &'a [u8], word: &[u8; N]) -> Parsed<&'a [u8], ()> {
    input.strip_prefix(word).map(|rest| (rest, ())).ok_or(NO_MATCH)
}

#[inline(always)]
fn unsigned(input: &[u8]) -> Parsed<&[u8], ()> {
    let (rest, ()) = word(input, b"0").or_else(|_| digits(input))?;
    let (rest, ()) = match rest {
        [b'.', fraction @ ..] => digits(fraction)?,
        _ => (rest, ()),
    };
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => {
            digits(exponent)
        }
        _ => Ok((rest, ())),
    }
}

#[inline(always)]
fn digits(input: &[u8]) -> Parsed<&[u8], ()> {
    let (mut rest, b'0'..=b'9') = byte(input)? else { return Err(NO_MATCH) };
    while let Ok((after, b'0'..=b'9')) = byte(rest) {
        rest = after;
    }
    Ok((rest, ()))
}
