//! Recognises valid JSON, which is then passed on untouched.

use crate::{
    lex::{scalar_end, string_end},
    scan::skip_space,
    stack::{Frame, Stack},
};

/// Whether `text` is one JSON value, nested no deeper than `max_depth`.
pub fn is_valid(text: &str, max_depth: usize) -> bool {
    let bytes = text.as_bytes();
    // Cut and fenced replies are the commonest, and their two ends give them away.
    let plausible = match bytes.trim_ascii() {
        [b'{', .., last] => *last == b'}',
        [b'[', .., last] => *last == b']',
        [b'`', ..] => false,
        _ => true,
    };
    plausible
        && value_end(bytes, 0, max_depth).is_some_and(|end| skip_space(bytes, end) == bytes.len())
}

fn value_end(bytes: &[u8], mut at: usize, max_depth: usize) -> Option<usize> {
    let mut stack = Stack::default();
    loop {
        at = skip_space(bytes, at);
        match *bytes.get(at)? {
            b'"' => at = string_end(bytes, at)?,
            opener @ (b'{' | b'[') => {
                if stack.depth() >= max_depth {
                    return None;
                }
                at = skip_space(bytes, at + 1);
                let (frame, closer) =
                    if opener == b'{' { (Frame::Object, b'}') } else { (Frame::Array, b']') };
                if *bytes.get(at)? != closer {
                    stack.push(frame);
                    if frame == Frame::Object {
                        at = key_end(bytes, at)?;
                    }
                    continue;
                }
                at += 1;
            }
            _ => at = scalar_end(bytes, at)?,
        }
        loop {
            if stack.depth() == 0 {
                return Some(at);
            }
            at = skip_space(bytes, at) + 1;
            match (*bytes.get(at - 1)?, stack.in_object()) {
                (b',', true) => break at = key_end(bytes, skip_space(bytes, at))?,
                (b',', false) => break,
                (b'}', true) | (b']', false) => stack.pop()?,
                _ => return None,
            };
        }
    }
}

/// The position after the colon.
#[inline(always)]
fn key_end(bytes: &[u8], at: usize) -> Option<usize> {
    if *bytes.get(at)? != b'"' {
        return None;
    }
    let colon = skip_space(bytes, string_end(bytes, at)?);
    (*bytes.get(colon)? == b':').then_some(colon + 1)
}
