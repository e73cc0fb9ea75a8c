//! Finds the values in a reply, among prose, fences and reasoning.

pub mod lines;
pub mod opener;
mod rank;

use std::ops::Range;

use llm_core::{Ending, Repair, RepairError, RepairKind};
pub use rank::{Candidate, Rank};

use self::{opener::Hint, rank::Setting};
use crate::{
    marks::{self, Mark},
    read::{
        Context, Cursor, Reading, look,
        token::{Quote, Token, comment_end, token},
        word,
    },
    scan::{skip, skip_space},
};

/// The bytes that can start a value or a mark. 0xEF starts the full-width brackets.
const MAY_MATTER: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = matches!(byte as u8, b'{' | b'[' | b'<' | b'`' | b'~' | 0xEF);
        byte += 1;
    }
    table
};

/// What a reply holds.
pub struct Survey<'a> {
    pub candidates: Vec<Candidate<'a>>,
    /// Its fences, reasoning, comments and special tokens, in order.
    pub marks: Vec<Repair>,
}

pub fn survey<'a>(context: &Context<'a, '_>) -> Result<Survey<'a>, RepairError> {
    let survey = Survey { candidates: Vec::new(), marks: Vec::new() };
    let mut walk = Walk {
        context,
        text: context.source.text,
        at: 0,
        edge: 0,
        setting: Setting::Prose,
        survey,
    };
    walk.run()?;
    rank::assign(walk.text, &mut walk.survey.candidates);
    Ok(walk.survey)
}

struct Walk<'a, 'c> {
    context: &'c Context<'a, 'c>,
    text: &'a str,
    at: usize,
    /// Where the last mark ends.
    edge: usize,
    setting: Setting,
    survey: Survey<'a>,
}

impl<'a> Walk<'a, '_> {
    fn run(&mut self) -> Result<(), RepairError> {
        let bytes = self.text.as_bytes();
        if let Some(end) = marks::untagged_reasoning(self.text) {
            self.mark(RepairKind::Reasoning, 0..end);
        }
        self.after_mark()?;
        loop {
            self.at = skip(bytes, self.at, |byte| !MAY_MATTER[usize::from(byte)]);
            if self.at >= bytes.len() {
                return Ok(());
            }
            if self.take_mark() || self.take_fence() {
                self.after_mark()?;
            } else {
                self.take_container()?;
            }
        }
    }

    fn mark(&mut self, kind: RepairKind, range: Range<usize>) {
        (self.at, self.edge) = (range.end, range.end);
        self.survey.marks.push(Repair::new(kind, range));
    }

    fn take_mark(&mut self) -> bool {
        let (bytes, at) = (self.text.as_bytes(), self.at);
        // A tag in backticks is being talked about.
        let is_quoted = at > self.edge && bytes[at - 1] == b'`';
        match marks::mark(&bytes[at..]).filter(|_| !is_quoted) {
            Some(Mark::Reasoning(length, closer)) => {
                let end = marks::reasoning_end(bytes, at + length, closer);
                self.mark(RepairKind::Reasoning, at..end.unwrap_or(bytes.len()));
            }
            Some(Mark::ReasoningEnd(length)) => self.restart(at + length),
            Some(Mark::TurnEnd(_)) if !self.survey.candidates.is_empty() => {
                self.mark(RepairKind::SpecialToken, at..bytes.len());
            }
            Some(Mark::TurnEnd(length) | Mark::Token(length)) => {
                self.mark(RepairKind::SpecialToken, at..at + length)
            }
            None => return false,
        }
        true
    }

    /// All before `end` was reasoning.
    fn restart(&mut self, end: usize) {
        self.survey.candidates.clear();
        self.survey.marks.clear();
        self.setting = Setting::Prose;
        self.mark(RepairKind::Reasoning, 0..end);
    }

    fn take_fence(&mut self) -> bool {
        let (bytes, at) = (self.text.as_bytes(), self.at);
        let Some(length) = marks::fence_length(&bytes[at..]) else { return false };
        let name_end = match bytes.get(at + length) {
            Some(byte) if byte.is_ascii_alphabetic() => {
                skip(bytes, at + length, |byte| byte.is_ascii_alphanumeric())
            }
            _ => at + length,
        };
        let language = &bytes[at + length..name_end];
        self.setting = match language {
            [] if self.setting != Setting::Prose => Setting::Prose,
            [] => Setting::JsonFence,
            _ if language.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b"json")) => {
                Setting::JsonFence
            }
            _ => Setting::CodeFence,
        };
        self.mark(RepairKind::Fence, at..name_end);
        true
    }

    fn take_comments(&mut self) {
        loop {
            let at = skip_space(self.text.as_bytes(), self.at);
            if matches!(self.text.as_bytes().get(at), None | Some(b'0'..=b'[' | b']'..=b'~')) {
                return;
            }
            match token(self.text, at) {
                (Token::Blank, length) => {
                    self.mark(RepairKind::InvisibleCharacter, at..at + length)
                }
                (Token::Comment, 2) => {
                    self.mark(RepairKind::Comment, at..comment_end(self.text.as_bytes(), at))
                }
                _ => return,
            }
        }
    }

    /// A value without brackets counts only where nothing but a mark comes before it.
    fn after_mark(&mut self) -> Result<(), RepairError> {
        self.take_comments();
        let start = skip_space(self.text.as_bytes(), self.at);
        match token(self.text, start).0 {
            Token::Quote(_)
                if look::key(self.text, start).is_some() && self.survey.candidates.is_empty() =>
            {
                let reading = self.context.read(&Cursor::braceless(start))?;
                self.found(reading);
            }
            Token::Quote(_) | Token::Word => {
                for reading in self.scalars(start).unwrap_or_default() {
                    self.found(reading);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The strings, numbers and literals from `at`, if nothing else stands before the next mark.
    fn scalars(&self, mut at: usize) -> Option<Vec<Reading<'a>>> {
        let mut readings = Vec::new();
        loop {
            let first = token(self.text, at).0;
            match first {
                Token::End | Token::Boundary => return Some(readings),
                Token::Word if word::scalar(self.text, at, false).is_some() => {}
                Token::Quote(quote) if quote != Quote::Backtick && self.context.spend(0) => {}
                _ => return None,
            }
            let reading = self.context.read(&Cursor::at(at)).ok()?;
            self.context.pass_over(&reading);
            let has = |kind| reading.repairs.iter().any(|repair| repair.kind == kind);
            let has_inner = has(RepairKind::InnerQuote);
            let is_whole = reading.ending == Ending::Complete;
            let wraps_json =
                opener::starts_value(self.text, at + 1).is_some_and(|_| has_inner || !is_whole);
            if wraps_json
                || has(RepairKind::MissingQuote)
                || (!is_whole && (has_inner || first != Token::Quote(Quote::Double)))
            {
                return None;
            }
            at = match look::peek(self.text, reading.span.end) {
                (comma, Token::Comma, length) => look::peek(self.text, comma + length).0,
                (next, ..) => next,
            };
            readings.push(reading);
        }
    }

    fn take_container(&mut self) -> Result<(), RepairError> {
        let (start, source) = (self.at, &self.context.source);
        self.at = opener::after_run(self.text, start, source.max_depth)?;
        let is_alone = rank::starts_line(self.text, self.edge, start);
        let Some(hint) = opener::starts_value(self.text, start) else { return Ok(()) };
        // A bracket that the text ends in says only that what came before it was not all.
        let follows_value = is_alone && !self.survey.candidates.is_empty();
        if (hint == Hint::End && !follows_value)
            || !opener::is_worth_reading(self.text, start, hint, is_alone)
            || (hint.is_faint() && !self.context.spend(0))
        {
            return Ok(());
        }
        let reading = self.context.read(&Cursor::at(start))?;
        let is_shaky = reading.ending != Ending::Complete
            || reading
                .repairs
                .iter()
                .any(|repair| repair.kind.is_guess() || repair.kind == RepairKind::InnerQuote);
        // A broken draft can run on through the tag that ends the reasoning around it.
        if is_shaky && let Some(end) = self.reasoning_end_in(&reading) {
            self.restart(end);
            return self.after_mark();
        }
        if hint.is_faint() && !opener::proved_itself(self.text, &reading, hint, is_alone) {
            self.context.pass_over(&reading);
            return Ok(());
        }
        self.found(reading);
        Ok(())
    }

    /// The end of a closing reasoning tag in `reading` that ends a line or has a value after it.
    fn reasoning_end_in(&self, reading: &Reading) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let tags = memchr::memchr_iter(b'<', &bytes[reading.span.clone()])
            .map(|at| reading.span.start + at);
        tags.rev().find_map(|at| {
            let Mark::ReasoningEnd(length) = marks::mark(&bytes[at..])? else { return None };
            let end = at + length;
            (look::ends_line(self.text, end) || opener::starts_value(self.text, end).is_some())
                .then_some(end)
        })
    }

    fn found(&mut self, reading: Reading<'a>) {
        self.at = self.at.max(reading.span.end);
        rank::add(self.text, &mut self.survey.candidates, reading, self.setting, self.edge);
        self.take_comments();
    }
}
