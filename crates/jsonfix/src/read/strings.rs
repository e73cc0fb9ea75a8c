//! The grammar of strings: where one ends is the guide's to say.

use std::ops::{ControlFlow::Continue, Range};

use llm_core::RepairKind;

use super::{
    Choice, Fork, Guide, Sink,
    cursor::{Expect, OpenString},
    grammar::{Flow, Reader},
    quotes,
    token::{Quote, token},
};
use crate::scan::string_run;

impl<G: Guide, S: Sink> Reader<'_, G, S> {
    #[inline(always)]
    pub(super) fn open_string(&mut self, quote: Quote, range: Range<usize>, is_key: bool) -> Flow {
        self.need(range.end + 1)?;
        let start = range.start;
        let body = range.end;
        if quote != Quote::Double {
            self.sink.splice(range, "\"");
        }
        self.cursor.string = OpenString {
            start,
            body,
            quote,
            is_key,
            plain: true,
            has_inner: false,
            is_odd: false,
            unpaired: false,
        };
        self.cursor.pos = body;
        self.cursor.expect = Expect::String;
        // Most strings end at the first quote that could end them.
        let bytes = self.text.as_bytes();
        let (at, has_control) = string_run(bytes, body, quote.first_byte());
        self.cursor.pos = at;
        self.cursor.string.plain = !has_control;
        match quote.closer(&bytes[at..]) {
            Some(length) if self.guide.plainly_closes(bytes, self.cursor, length) => {
                self.close_string(quote, at..at + length)
            }
            _ => self.string(),
        }
    }

    /// Reads on to the end of the string, or to the next fork that the guide leaves open.
    #[inline(never)]
    pub(super) fn string(&mut self) -> Flow {
        let bytes = self.text.as_bytes();
        let quote = self.cursor.string.quote;
        loop {
            let (at, has_control) = string_run(bytes, self.cursor.pos, quote.first_byte());
            self.cursor.pos = at;
            self.cursor.string.plain &= !has_control;
            let Some(length) = quote.closer(&bytes[at..]) else {
                if self.inside_string()? {
                    continue;
                }
                return Continue(());
            };
            if self.guide.plainly_closes(bytes, self.cursor, length) {
                return self.close_string(quote, at..at + length);
            }
            match self.choose(Fork::Quote(length))? {
                Choice::Close => return self.close_string(quote, at..at + length),
                Choice::EndedAt(end) => return self.close_unquoted(end),
                Choice::Join(next) => self.join(at, next),
                choice => {
                    let string = &mut self.cursor.string;
                    string.plain = false;
                    string.has_inner = true;
                    string.is_odd ^= true;
                    string.unpaired ^= choice == Choice::Pair;
                    self.cursor.pos = at + length;
                }
            }
        }
    }

    /// Passes an escape, another kind of quote or the text's end; says if the string goes on.
    fn inside_string(&mut self) -> Flow<bool> {
        let bytes = self.text.as_bytes();
        let at = self.cursor.pos;
        self.need(at + 2)?;
        self.cursor.string.plain = false;
        let quote = self.cursor.string.quote;
        let body = self.cursor.string.body;
        self.cursor.pos = match bytes[at..] {
            [] => {
                self.run_out()?;
                return Continue(false);
            }
            [b'\\', ..]
                if G::THOROUGH
                    && quote != Quote::Escaped
                    && let Some(length) = quote.closer(&bytes[at + 1..])
                    && quotes::may_end_path(bytes, body, at) =>
            {
                if self.choose(Fork::EscapedQuote)? == Choice::Close {
                    self.close_string(quote, at + 1..at + 1 + length)?;
                    return Continue(false);
                }
                at + 2
            }
            [b'\\', ..0x80, ..] => at + 2,
            _ => at + self.text[at..].chars().next().map_or(1, char::len_utf8),
        };
        Continue(true)
    }

    #[inline(always)]
    fn close_string(&mut self, quote: Quote, closer: Range<usize>) -> Flow {
        let OpenString { start, body, is_key, plain, .. } = self.cursor.string;
        let inside = body..closer.start;
        let end = closer.end;
        if quote != Quote::Double {
            self.sink.note(RepairKind::QuoteStyle, start..end);
        }
        self.sink.body(inside.clone(), quote, plain);
        if quote != Quote::Double || closer.len() != 1 || self.text.as_bytes()[closer.start] != b'"'
        {
            self.sink.splice(closer, "\"");
        }
        if is_key { self.end_key(inside, end) } else { self.end_value(end) }
    }

    /// Ends the string at `end`, where its closing quote is missing or of another kind.
    #[cold]
    fn close_unquoted(&mut self, end: usize) -> Flow {
        let inside = &self.text[self.cursor.string.body..end];
        let start = end - quotes::wrong_closer(inside);
        self.sink.note(RepairKind::MissingQuote, start..end);
        self.cursor.string.plain = false;
        self.close_string(self.cursor.string.quote, start..end)
    }

    #[cold]
    fn join(&mut self, closer: usize, next: usize) {
        let string = &mut self.cursor.string;
        let body = next + token(self.text, next).1;
        self.sink.body(string.body..closer, string.quote, string.plain);
        self.sink.edit(RepairKind::Concatenation, closer..body, "");
        string.body = body;
        self.cursor.pos = body;
    }

    #[cold]
    fn run_out(&mut self) -> Flow {
        if let Choice::EndedAt(end) = self.choose(Fork::RunsOut)? {
            // The text may also have been cut just after a bracket that was part of the string.
            self.sink.note(RepairKind::Ambiguous, end..end);
            self.cursor.unsure_end = true;
            return self.close_unquoted(end);
        }
        let OpenString { start, body, quote, is_key, .. } = self.cursor.string;
        let end = quotes::text_end(self.text, body);
        if is_key {
            self.cursor.pos = end;
            self.cursor.expect = Expect::Colon;
            return self.stop();
        }
        if quote != Quote::Double {
            self.sink.note(RepairKind::QuoteStyle, start..end);
        }
        let kept = quotes::before_cut_escape(self.text, body..end);
        self.sink.body(body..kept, quote, false);
        self.sink.splice(kept..end, "\"");
        self.end_cut_value(end)
    }
}
