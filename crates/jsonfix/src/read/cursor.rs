//! All that the grammar remembers, so that reading can pause, resume and branch.

use std::ops::Range;

use super::token::Quote;
use crate::stack::Stack;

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
    /// Whether its text can be copied as it is.
    pub plain: bool,
    /// Whether it has an unescaped quote.
    pub has_inner: bool,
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
            unsure_end: false,
        }
    }

    /// Before the first key of an object that lacks its opening brace.
    pub fn braceless(pos: usize) -> Self {
        Self { expect: Expect::Braceless, ..Self::at(pos) }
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
