//! Whether the text after a reading is prose, or the rest of the value.

use llm_core::Ending;

use super::{
    Context,
    cost::{self, Cost},
    look,
    token::{Token, token},
};
use crate::{
    marks,
    scan::{indent_before, is_space, skip, skip_back, skip_blanks},
};

/// The first bracket in `bytes` that closes nothing.
pub fn stray_closer(bytes: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    bytes.iter().position(|byte| {
        let closes = matches!(byte, b'}' | b']');
        let is_stray = closes && depth == 0;
        depth =
            (depth + usize::from(matches!(byte, b'{' | b'['))).saturating_sub(usize::from(closes));
        is_stray
    })
}

/// Prices what readings leave over.
#[derive(Default)]
pub struct Leftovers {
    /// A position, and the number of quotes after it. Readings end near one another.
    counted: Option<(usize, usize)>,
}

impl Leftovers {
    fn quotes_after(&mut self, bytes: &[u8], at: usize) -> Cost {
        let count = |part: &[u8]| part.iter().filter(|&&byte| byte == b'"').count();
        let (from, known) = self.counted.unwrap_or((bytes.len(), 0));
        let quotes = if at < from {
            known + count(&bytes[at..from])
        } else {
            known - count(&bytes[from..at])
        };
        self.counted = Some((at, quotes));
        quotes.try_into().unwrap_or(Cost::MAX)
    }

    /// The cost of the text from `end`, for a reading that ends there in this way.
    /// It `is_tidy` if it needed no repair to get from its last string to there.
    pub fn cost(&mut self, context: &Context, end: usize, ending: Ending, is_tidy: bool) -> Cost {
        let (text, bytes) = (context.source.text, context.source.text.as_bytes());
        let next = skip(bytes, end, |byte| is_space(byte) || byte == b',');
        let is_value = matches!(token(text, next).0, Token::Open(b'{' | b'['));
        // A closing bracket that is indented closes something inside the root.
        let is_tidy =
            is_tidy && indent_before(bytes, end.saturating_sub(1)).is_none_or(|indent| indent == 0);
        if next == bytes.len() || (is_value && is_tidy && indent_before(bytes, next) == Some(0)) {
            return 0;
        }
        let after_closers = skip(bytes, end, |byte| is_space(byte) || byte == b'}' || byte == b']');
        let extra = Cost::from(matches!(bytes[next], b'}' | b']')) * cost::EXTRA_CLOSER;
        let from = skip_back(bytes, end, after_closers, is_space);
        let quotes = self.quotes_after(bytes, from);
        let in_full = cost::LEFTOVER_QUOTE.saturating_mul(quotes);
        let rest = match sequel(text, from, ending) {
            Sequel::Attached => {
                let length = (bytes.len() - from).min(cost::ATTACHED_REACH) as Cost;
                in_full.saturating_add(cost::LEFTOVER_TOUCHING + length / 2)
            }
            Sequel::SameLine => in_full,
            Sequel::Apart => match context.stray_closer(from) {
                true => in_full.saturating_add(cost::LEFTOVER),
                false if is_tidy => quotes.min(4),
                false => in_full,
            },
        };
        rest.saturating_add(extra)
    }
}

/// How the text that follows a value is joined to it.
#[derive(PartialEq)]
pub enum Sequel {
    /// As the rest of a string would be.
    Attached,
    SameLine,
    /// By a line break, a mark or the end of a sentence.
    Apart,
}

pub fn sequel(text: &str, end: usize, ending: Ending) -> Sequel {
    let bytes = text.as_bytes();
    let next = skip_blanks(bytes, end);
    let is_whole = ending == Ending::Complete;
    let is_mark =
        marks::mark(&bytes[next..]).is_some() || marks::fence_length(&bytes[next..]).is_some();
    let ends_sentence = is_whole
        && matches!(bytes[end..], [b'.' | b'`', b' ' | b'\n' | b'.', ..] | [b'<', b'/', ..]);
    if is_mark || ends_sentence || look::ends_line(text, end) || look::starts_line(text, end) {
        return Sequel::Apart;
    }
    let is_loose = next > end || matches!(bytes[end], b'{' | b'[' | b',' | b'.' | b'`');
    if is_loose && is_whole { Sequel::SameLine } else { Sequel::Attached }
}
