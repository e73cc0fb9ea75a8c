//! All that the grammar remembers, so that reading can pause, resume and branch.

use std::ops::Range;

use crate::{
    lex::{Content, Quote},
    stack::Stack,
};

/// What may come next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expect {
    /// A key or an item: after an opening bracket or a comma.
    Member,
    /// The colon after a key.
    Colon,
    /// The value after a colon, or the root.
    Value,
    /// A comma or a closing bracket.
    Separator,
    /// More of a string.
    String,
    /// The members of an object whose opening brace is missing.
    Braceless,
}

/// The string being read.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenString {
    /// Where its opening quote is.
    pub start: usize,
    /// Where its text starts.
    pub body: usize,
    pub quote: Quote,
    pub is_key: bool,
    pub content: Content,
    /// Whether it has an unescaped quote.
    pub has_inner: bool,
    /// Whether it has an odd number of them.
    pub is_odd: bool,
    /// Whether one of those still waits for its partner.
    pub unpaired: bool,
}

#[derive(Clone, Debug)]
pub struct Cursor {
    pub pos: usize,
    pub(super) expect: Expect,
    pub(super) stack: Stack,
    pub(super) string: OpenString,
    /// Where the last value or opening bracket ends.
    pub(super) tail: usize,
    /// The comma since then; empty if there was none.
    pub(super) comma: Range<usize>,
    /// Whether the innermost container has no member yet.
    pub(super) empty: bool,
    /// The indentation of that container's last member, if it began a line.
    pub(super) indent: Option<usize>,
    /// The same for the containers around it, a byte each and the innermost lowest.
    outer_indents: u128,
    /// Whether the brackets that end the text might be the text of a cut string instead.
    pub(super) unsure_end: bool,
}

impl Cursor {
    /// Before the value at `pos`.
    pub fn at(pos: usize) -> Self {
        Self {
            pos,
            expect: Expect::Value,
            stack: Stack::default(),
            string: OpenString::default(),
            tail: pos,
            comma: 0..0,
            empty: true,
            indent: None,
            outer_indents: 0,
            unsure_end: false,
        }
    }

    /// Before the first key of an object that lacks its opening brace.
    pub fn braceless(pos: usize) -> Self {
        Self { expect: Expect::Braceless, ..Self::at(pos) }
    }

    /// Puts the indentation aside, as a container opens. Zero stands for none.
    pub(super) fn push_indent(&mut self) {
        let indent = self.indent.take().and_then(|indent| u8::try_from(indent + 1).ok());
        self.outer_indents = self.outer_indents << 8 | u128::from(indent.unwrap_or(0));
    }

    pub(super) fn pop_indent(&mut self) {
        self.indent = usize::from(self.outer_indents as u8).checked_sub(1);
        self.outer_indents >>= 8;
    }

    /// Whether the quote here, of this length, is followed as the end of its string would be.
    #[inline(always)]
    pub(super) fn is_at_plain_end(&self, bytes: &[u8], length: usize) -> bool {
        match bytes.get(self.pos + length) {
            Some(b':') => self.string.is_key,
            Some(b',' | b'\n' | b'\r' | b'}' | b']') => !self.string.is_key,
            _ => false,
        }
    }

    /// Whether the string so far ends as code does before a quote, as in `join(` or `class=`.
    #[inline(always)]
    pub(super) fn ends_open(&self, bytes: &[u8]) -> bool {
        matches!(bytes[self.pos - 1], b'(' | b'[' | b'{' | b'=' | b' ')
    }

    /// Whether both would read the rest of the text alike.
    pub(super) fn same_state(&self, other: &Self) -> bool {
        let string = |cursor: &Self| {
            let OpenString { quote, is_key, unpaired, .. } = cursor.string;
            (cursor.expect == Expect::String).then_some((quote, is_key, unpaired))
        };
        (self.pos, self.expect, string(self)) == (other.pos, other.expect, string(other))
            && self.stack == other.stack
    }
}
