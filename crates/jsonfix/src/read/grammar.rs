//! The lenient grammar: what each token means in each state.

use std::{
    convert::Infallible,
    ops::{
        ControlFlow::{self, Break, Continue},
        Range,
    },
};

use llm_core::{Ending, RepairKind, Stopped};

use super::{
    Choice, Fork, Guide, Sink, cost,
    cursor::{Cursor, Expect},
    look, word,
};
use crate::{
    lex::{Quote, Token, comment_end, scalar_end, token, with_token},
    scan::{is_wordy, line_end, skip_space},
    stack::Frame,
};

/// The text, and what is known about it.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub text: &'a str,
    /// Whether more text may arrive.
    pub growing: bool,
    pub stopped: Stopped,
    /// Whether every escape that JSON has is taken as one.
    pub literal_escapes: bool,
    pub max_depth: usize,
    pub max_parts: usize,
}

/// Why the reader stopped. After `Fork` and `Starved` it can be run again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Done(Ending),
    /// The guide did not choose.
    Fork(Fork),
    /// The next token may not be whole yet.
    Starved,
    /// The value is too deep, or the sink is full.
    OverLimit,
}

pub(super) type Flow<T = ()> = ControlFlow<Halt, T>;

/// Moves a cursor through a text. It owns its parts, so that the compiler knows them to be apart.
pub struct Reader<'a, G, S> {
    pub(super) source: Input<'a>,
    pub(super) text: &'a str,
    pub cursor: Cursor,
    pub guide: G,
    pub sink: S,
}

impl<'a, G: Guide, S: Sink> Reader<'a, G, S> {
    pub fn new(source: Input<'a>, cursor: Cursor, guide: G, sink: S) -> Self {
        Self { source, text: source.text, cursor, guide, sink }
    }

    #[inline(never)]
    pub fn run(&mut self) -> Halt {
        let Break(halt) = self.read();
        halt
    }

    /// The states follow one another as in valid JSON, so that a member takes one turn of the loop.
    #[inline(always)]
    fn read(&mut self) -> Flow<Infallible> {
        match self.cursor.expect {
            Expect::Braceless => self.open_missing_brace()?,
            Expect::String => self.string()?,
            _ => {}
        }
        loop {
            if self.cursor.expect == Expect::Separator {
                self.take(
                    #[inline(always)]
                    |this, next, range| this.separator(next, range),
                )?;
            }
            if self.cursor.expect == Expect::Member {
                self.take(
                    #[inline(always)]
                    |this, next, range| this.member(next, range),
                )?;
            }
            if self.cursor.expect == Expect::Colon {
                self.take(Self::colon)?;
            }
            if self.cursor.expect == Expect::Value {
                self.take(
                    #[inline(always)]
                    |this, next, range| this.value(next, range),
                )?;
            }
        }
    }

    /// Asks the guide. Nothing may have been told to the sink since the cursor last moved.
    #[inline(always)]
    pub(super) fn choose(&mut self, fork: Fork) -> Flow<Choice> {
        let from = if self.cursor.expect == Expect::String {
            self.cursor.string.start
        } else {
            self.cursor.tail
        };
        self.sink.doubt(from..self.cursor.pos);
        match self.guide.choose(&self.source, &self.cursor, fork) {
            Some(choice) => Continue(choice),
            None => Break(Halt::Fork(fork)),
        }
    }

    /// Waits for more text if what is being read reaches `end` and might go on.
    #[inline(always)]
    pub(super) fn need(&self, end: usize) -> Flow {
        if self.source.growing && end >= self.text.len() {
            Break(Halt::Starved)
        } else {
            Continue(())
        }
    }

    /// Gives up on a text that has had too many repairs already.
    pub(super) fn need_room(&self) -> Flow {
        if self.sink.is_full() { Break(Halt::OverLimit) } else { Continue(()) }
    }

    /// Moves the cursor to the next token, and gives it to `state`.
    #[inline(always)]
    fn take(&mut self, state: impl FnOnce(&mut Self, Token, Range<usize>) -> Flow) -> Flow {
        let at = skip_space(self.text.as_bytes(), self.cursor.pos);
        self.cursor.pos = at;
        with_token(
            self.text,
            at,
            #[inline(always)]
            |next, length| state(self, next, at..at + length),
        )
    }

    #[inline(always)]
    fn separator(&mut self, next: Token, range: Range<usize>) -> Flow {
        match next {
            Token::Comma => {
                self.punctuation(range.clone(), ",");
                self.cursor.comma = range;
                self.cursor.expect = Expect::Member;
                Continue(())
            }
            Token::Close(bracket) => self.close(bracket, range),
            _ => self.out_of_place(next, range),
        }
    }

    #[inline(never)]
    fn colon(&mut self, next: Token, range: Range<usize>) -> Flow {
        if next != Token::Colon {
            return self.out_of_place(next, range);
        }
        self.punctuation(range, ":");
        self.cursor.expect = Expect::Value;
        Continue(())
    }

    /// Takes `range` as the punctuation `mark`.
    #[inline(always)]
    pub(super) fn punctuation(&mut self, range: Range<usize>, mark: &str) {
        self.cursor.pos = range.end;
        if self.text.as_bytes()[range.start] != mark.as_bytes()[0] {
            self.respell(range, mark);
        }
    }

    #[cold]
    fn respell(&mut self, range: Range<usize>, mark: &str) {
        match self.text.as_bytes()[range.start] {
            b'=' | b';' => self.sink.strain(cost::CODE_PUNCTUATION),
            b'(' | b')' => self.sink.strain(cost::ROUND_BRACKET),
            _ => {}
        }
        self.sink.edit(RepairKind::Punctuation, range, mark);
    }

    /// A token that valid JSON does not have here.
    #[cold]
    fn out_of_place(&mut self, next: Token, range: Range<usize>) -> Flow {
        let at = range.start;
        let expect = self.cursor.expect;
        self.need(range.end)?;
        self.need_room()?;
        match (next, expect) {
            (Token::End | Token::Boundary, _) => return self.stop(),
            (Token::Blank, _) if self.text[at..].starts_with('>') => {
                self.discard(RepairKind::BlockQuote, range)
            }
            (Token::Blank, _) => self.discard(RepairKind::InvisibleCharacter, range),
            // `#fff` and `...` can be values.
            (Token::Comment, Expect::Value)
                if self.text[at..].starts_with('#')
                    && self.text.as_bytes().get(range.end).is_some_and(|&byte| is_wordy(byte)) =>
            {
                return self.bare_value();
            }
            (Token::Comment, _) => {
                let end = comment_end(self.text.as_bytes(), at);
                self.need(end)?;
                self.discard(RepairKind::Comment, at..end);
                self.sink.comment(&self.text[at..end], end == self.text.len());
            }
            (Token::Ellipsis, _) => {
                self.sink.strain(cost::ELLIPSIS);
                self.discard(RepairKind::Ellipsis, range);
            }
            (Token::Comma, Expect::Member) => self.discard(RepairKind::ExtraComma, range),
            (Token::Comma | Token::Close(_), _) if self.cursor.stack.depth() > 0 => {
                self.sink.strain(cost::DROPPED);
                self.sink.note(
                    RepairKind::MissingValue,
                    self.cursor.string.start.max(self.cursor.tail)..at,
                );
                self.forget_member();
            }
            (Token::Comma | Token::Close(_), _) => return self.stop(),
            (Token::Colon, _) => {
                self.sink.strain(cost::DROPPED);
                self.discard(RepairKind::Junk, range);
            }
            (_, Expect::Colon) => {
                self.sink.strain(cost::MISSING_COLON);
                self.sink.edit(RepairKind::MissingColon, at..at, ":");
                self.cursor.expect = Expect::Value;
            }
            _ if self.is_stray_quote() => {
                self.need(skip_space(self.text.as_bytes(), range.end))?;
                self.sink.strain(cost::STRAY_QUOTE);
                if self.text.as_bytes()[at - 1].is_ascii_alphanumeric() {
                    // It may as well close a string whose opening quote is missing.
                    self.sink.note(RepairKind::Ambiguous, range.clone());
                }
                self.discard(RepairKind::StrayQuote, range);
            }
            _ => return self.missing_comma(next),
        }
        Continue(())
    }

    /// Whether the cursor is at a quote that touches a value, and is not one more of its own.
    fn is_stray_quote(&self) -> bool {
        let before = &self.text.as_bytes()[..self.cursor.pos];
        self.cursor.pos == self.cursor.tail
            && (!before.ends_with(b"\"") || self.cursor.string.quote == Quote::Escaped)
            && look::is_dangling_quote(self.text, self.cursor.pos)
    }

    fn missing_comma(&mut self, next: Token) -> Flow {
        let text = self.text;
        let at = self.cursor.pos;
        let tail = self.cursor.tail;
        let in_object = self.cursor.stack.in_object();
        let is_member = match next {
            Token::Word if in_object => look::key(text, at).is_some(),
            Token::Word => word::scalar(text, at, false).is_some(),
            Token::Open(b'(') | Token::Quote(Quote::Backtick) => false,
            Token::Open(_) => !in_object || self.cursor.stack.outer(1) == Some(Frame::Array),
            _ => true,
        };
        // A line such as "Note: …" after an unclosed object is prose, though it reads as a member.
        if !is_member || (next == Token::Word && self.may_be_prose()) {
            self.stray(is_member)?;
            if !is_member {
                return Continue(());
            }
        }
        if !text.as_bytes()[tail.min(at)..at].contains(&b'\n') {
            let touching = at == tail && matches!(next, Token::Quote(_) | Token::Word);
            self.sink.strain(if touching {
                cost::COMMA_MISSING_TOUCHING
            } else {
                cost::COMMA_MISSING_IN_LINE
            });
        }
        self.sink.append(",");
        self.sink.note(RepairKind::MissingComma, tail..tail);
        self.cursor.comma = 0..0;
        self.cursor.expect = Expect::Member;
        Continue(())
    }

    /// Whether the word at the cursor starts an unindented line as a sentence would.
    pub(super) fn may_be_prose(&self) -> bool {
        look::may_be_prose(self.text, self.cursor.pos)
    }

    /// Ends the value before words that may not belong to it, or else drops them unless they `fit`.
    pub(super) fn stray(&mut self, fit: bool) -> Flow {
        let at = self.cursor.pos;
        if self.source.growing {
            self.need(line_end(self.text.as_bytes(), at))?;
        }
        if self.choose(Fork::Stray)? == Choice::Close {
            self.sink.strain(cost::STOP_AT_WORDS);
            return self.stop();
        }
        if !fit {
            self.sink.strain(cost::DROPPED);
            let end = match token(self.text, at) {
                (Token::Open(b'{' | b'['), length) => at + length,
                _ => word::bare_end(self.text, at, false),
            };
            self.charge_quotes(at..end);
            self.discard(RepairKind::Junk, at..end);
        }
        Continue(())
    }

    pub(super) fn discard(&mut self, kind: RepairKind, range: Range<usize>) {
        self.cursor.pos = range.end;
        self.sink.edit(kind, range, "");
    }

    /// Drops the unfinished member before the cursor, with its comma.
    pub(super) fn forget_member(&mut self) {
        self.sink.roll_back(self.cursor.pos);
        self.cursor.comma = 0..0;
        self.cursor.expect = if self.cursor.empty { Expect::Member } else { Expect::Separator };
    }

    /// The start of a key or an item.
    #[inline(always)]
    fn member(&mut self, next: Token, range: Range<usize>) -> Flow {
        match next {
            Token::Quote(_) | Token::Word | Token::Open(_) => {}
            Token::Close(bracket) => return self.close(bracket, range),
            _ => return self.out_of_place(next, range),
        }
        if G::THOROUGH && self.mend_nesting(next)? {
            return Continue(());
        }
        if !self.cursor.stack.in_object() {
            if next == Token::Word && !self.cursor.comma.is_empty() && self.may_be_prose() {
                self.stray(true)?;
            }
            return self.item(next, range);
        }
        match next {
            Token::Quote(Quote::Double) if self.is_doubled_quote(range.end) => {
                self.sink.strain(cost::STRAY_QUOTE);
                self.discard(RepairKind::StrayQuote, range);
                Continue(())
            }
            Token::Quote(Quote::Double) => self.open_string(Quote::Double, range, true),
            Token::Quote(quote) => self.open_other_string(quote, range, true),
            Token::Word => self.bare_key(),
            _ => self.opener_for_key(),
        }
    }

    /// Whether a whole quoted key starts at `at`, right after another quote, or after the comma or
    /// line break there.
    #[inline(always)]
    fn is_doubled_quote(&self, at: usize) -> bool {
        matches!(self.text.as_bytes().get(at), Some(b'"' | b'\n' | b'\r' | b','))
            && self.is_before_key(at)
    }

    #[cold]
    fn is_before_key(&self, at: usize) -> bool {
        let bytes = self.text.as_bytes();
        let next = skip_space(bytes, at + usize::from(bytes[at] == b','));
        matches!(bytes[next..], [b'"', first, ..] if is_wordy(first))
            && look::key(self.text, next).is_some()
    }

    #[inline(always)]
    pub(super) fn end_key(&mut self, name: Range<usize>, end: usize) -> Flow {
        self.sink.key(name);
        (self.cursor.pos, self.cursor.expect) = match self.text.as_bytes()[end..] {
            [b':', b' ', ..] => (end + 2, Expect::Value),
            [b':', ..] => (end + 1, Expect::Value),
            _ => (end, Expect::Colon),
        };
        Continue(())
    }

    /// The start of a value.
    #[inline(always)]
    fn value(&mut self, next: Token, range: Range<usize>) -> Flow {
        match next {
            Token::Quote(_) | Token::Word | Token::Open(_) => self.item(next, range),
            _ => self.out_of_place(next, range),
        }
    }

    /// The value that starts with `next`.
    #[inline(always)]
    fn item(&mut self, next: Token, range: Range<usize>) -> Flow {
        let bytes = self.text.as_bytes();
        match next {
            Token::Quote(Quote::Double) => self.open_string(Quote::Double, range, false),
            Token::Quote(quote) => self.open_other_string(quote, range, false),
            Token::Open(bracket) => self.open(bracket, range),
            _ => match scalar_end(bytes, range.start).map(|end| (end, &bytes[end..])) {
                Some((end, [b'}' | b']' | b'\n', ..] | [b',', b' ' | b'\n' | b'"', ..])) => {
                    self.end_value(end)
                }
                _ => self.uncommon_scalar(),
            },
        }
    }

    #[inline(always)]
    pub(super) fn end_value(&mut self, end: usize) -> Flow {
        self.sink.value(end);
        let cursor = &mut self.cursor;
        cursor.pos = end;
        cursor.tail = end;
        cursor.empty = false;
        cursor.comma = 0..0;
        cursor.expect = Expect::Separator;
        match cursor.stack.depth() {
            0 if cursor.unsure_end => Break(Halt::Done(Ending::Unclosed)),
            0 => Break(Halt::Done(Ending::Complete)),
            _ => Continue(()),
        }
    }
}
