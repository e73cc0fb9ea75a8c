//! Sorts arriving text into prose, reasoning and calls.

use std::ops::Range;

use nom::{Err, Needed, Parser, combinator::opt};

use crate::{
    Toolbox,
    call::{CallErrorKind, RawCall},
    format::{self, Cursor, Found, any_tag, may_start, sees},
    prose::Prose,
    unread,
};

/// Up to this many bytes, a call that is not yet whole is read again with each chunk.
const EAGER_BYTES: usize = 256;

/// Something that can be shown before the turn's end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Piece {
    /// More text.
    Text(String),
    /// More reasoning.
    Reasoning(String),
    /// All the text so far was reasoning, of which this is the whole.
    Reclassified(String),
    /// The reply broke off or was refused: discard all earlier pieces, since a new one follows.
    Restart,
}

/// A call that was found in the text.
struct Written {
    raw: RawCall,
    source: String,
    /// Its place in the prose, which is empty unless it stays there.
    place: Range<usize>,
}

#[derive(Default)]
pub struct Scanner {
    /// All the text, since a late end of reasoning changes what the earlier text was.
    raw: String,
    at: usize,
    /// Where the text after the last reasoning starts.
    answer_start: usize,
    /// The tags that end the reasoning that the text is in.
    reasoning_ends: Option<Vec<&'static str>>,
    /// Whether reasoning has just ended at one of those tags, which is still to be read.
    has_left_reasoning: bool,
    /// The length that the text must reach before a call that is not yet whole is read again.
    retry_at: usize,
    /// How many calls stand in a fence that starts the text.
    fenced_calls: usize,
    pub prose: Prose,
    pub reasoning: String,
    calls: Vec<Written>,
    /// Whether what seemed to end the reasoning may have been part of a call's arguments.
    may_be_in_call: bool,
}

impl Scanner {
    pub fn push(&mut self, text: &str, is_final: bool, tools: &Toolbox, pieces: &mut Vec<Piece>) {
        self.raw.push_str(text);
        if self.raw.len() < self.retry_at && !is_final {
            return;
        }
        while self.at < self.raw.len() && self.step(is_final, tools, pieces).is_ok() {}
        // Waiting until the held text has grown by a share of itself keeps the work linear.
        let held = self.raw.len() - self.at;
        self.retry_at = if held > EAGER_BYTES { self.raw.len() + held / 4 } else { 0 };
    }

    /// Each call with its text, once the last of the text has been pushed.
    pub fn take_calls(&mut self, tools: &Toolbox) -> Vec<(RawCall, String)> {
        // Prose after a fence that starts the text is about it.
        if !self.prose.is_all_fenced() {
            for Written { raw, .. } in self.calls.iter_mut().take(self.fenced_calls) {
                *raw = RawCall::unusable(raw.name.as_deref(), CallErrorKind::Illustration);
            }
        }
        let unread = self.unread(tools, None).map(|unread| {
            // A call that stood just before it has the same place.
            let is_before = |call: &Written| call.place.end <= unread.start && !unread.is_all;
            let kept = self.calls.partition_point(is_before);
            let dropped = self.calls.split_off(kept);
            let name = unread.name.or_else(|| dropped.first()?.raw.name.as_deref());
            let source = self.prose.text[unread.start..].to_owned();
            (RawCall::unusable(name, CallErrorKind::UnreadCall), source)
        });
        let mut calls: Vec<_> =
            self.calls.drain(..).map(|call| (call.raw, call.source)).chain(unread).collect();
        if calls.is_empty() {
            calls.extend(unread::in_code(&self.prose.text, tools));
        }
        calls
    }

    /// The first call that was not read, were there one more call at `next`.
    fn unread<'a>(&self, tools: &'a Toolbox, next: Option<usize>) -> Option<unread::Unread<'a>> {
        let places = self.calls.iter().map(|call| call.place.clone());
        let places: Vec<_> = places.chain(next.map(|at| at..at)).collect();
        unread::find(&self.prose.text, &places, tools)
    }

    /// Moves on by one piece of text, unless more must come first.
    fn step(
        &mut self,
        is_final: bool,
        tools: &Toolbox,
        pieces: &mut Vec<Piece>,
    ) -> Result<(), Err<()>> {
        let here = Cursor { rest: &self.raw[self.at..], is_final, tools, prose: &self.prose };
        if let Some(ends) = &self.reasoning_ends {
            let starts_end = |_, byte| ends.iter().any(|end| end.as_bytes()[0] == byte);
            if sees(any_tag(ends), here)? {
                self.reasoning_ends = None;
                self.has_left_reasoning = true;
            } else {
                self.reason(run_length(here.rest, starts_end), pieces);
            }
            return Ok(());
        }
        let (found, length) = self.find(here)?;
        let end = self.at + length;
        let is_call = matches!(found, Found::Calls(_) | Found::BareCalls(_));
        if is_call && !self.prose.quoting.settle(&self.raw[end..], is_final) {
            return Err(Err::Incomplete(Needed::Unknown));
        }
        let has_left_reasoning = std::mem::take(&mut self.has_left_reasoning);
        match found {
            Found::Markup => {}
            Found::Text => self.say(end, pieces),
            Found::Calls(raw_calls) => self.add(raw_calls, self.objection(true), end, pieces),
            Found::BareCalls(raw_calls) => self.add(raw_calls, self.objection(false), end, pieces),
            Found::Mention(raw_calls) => {
                // Words after it may be about it, but only words before it show that plainly.
                let doubt = if self.prose.is_blank() {
                    CallErrorKind::UnreadCall
                } else {
                    CallErrorKind::Illustration
                };
                let objection = self.objection(false).unwrap_or(doubt);
                self.add(raw_calls, Some(objection), end, pieces);
            }
            Found::Reasoning(ends) => self.reasoning_ends = Some(ends),
            Found::ReasoningEnd if has_left_reasoning => {}
            Found::ReasoningEnd => self.reclassify(end, tools, pieces),
        }
        if has_left_reasoning && self.prose.is_blank() && self.calls.is_empty() {
            self.answer_start = end;
        }
        self.at = end;
        Ok(())
    }

    /// What stands here, and its length.
    fn find(&self, here: Cursor) -> Result<(Found, usize), Err<()>> {
        let previous = self.raw[..self.at].bytes().next_back().unwrap_or_default();
        let is_edge = self.prose.is_blank() || self.has_left_reasoning;
        if is_edge || may_start(previous, here.rest.as_bytes()[0]) {
            let is_quoted = self.prose.is_code() && !self.has_left_reasoning;
            let read = if is_quoted { format::read_in_code } else { format::read };
            if let (after, Some(found)) = opt(read).parse(here)? {
                return Ok((found, here.rest.len() - after.rest.len()));
            }
        }
        // The answer starts after any white space, and a call may start there with any letter.
        let blank = here.rest.chars().next().filter(|c| c.is_whitespace() && self.prose.is_blank());
        Ok((Found::Text, blank.map_or_else(|| run_length(here.rest, may_start), char::len_utf8)))
    }

    /// Why a call at this place is not to be run, if there is a reason.
    fn objection(&self, is_marked: bool) -> Option<CallErrorKind> {
        if self.may_be_in_call || self.prose.is_in_string() {
            return Some(CallErrorKind::UnreadCall);
        }
        let is_shown = self.prose.announces_example(is_marked) || self.prose.is_quoted();
        is_shown.then_some(CallErrorKind::Illustration)
    }

    /// Takes the calls that reach up to `end`. With an `objection`, they stay in the text.
    fn add(
        &mut self,
        mut raw_calls: Vec<RawCall>,
        objection: Option<CallErrorKind>,
        end: usize,
        pieces: &mut Vec<Piece>,
    ) {
        let start = self.prose.text.len();
        if let Some(kind) = objection {
            let name = raw_calls.first().and_then(|raw| raw.name.as_deref());
            raw_calls = vec![RawCall::unusable(name, kind)];
            self.say(end, pieces);
        }
        // Of several calls in one marker, the first has the text, so that memory stays linear.
        let mut source = self.raw[self.at..end].to_owned();
        for raw in raw_calls {
            let place = start..self.prose.text.len();
            self.calls.push(Written { raw, source: std::mem::take(&mut source), place });
        }
        if objection.is_none() && self.prose.in_fence() {
            self.fenced_calls = self.calls.len();
        }
        self.prose.note_call(objection.is_some());
    }

    /// Makes reasoning of all before a closing tag, whose opening tag was in the prompt.
    fn reclassify(&mut self, end: usize, tools: &Toolbox, pieces: &mut Vec<Piece>) {
        // Reasoning that only speaks of a marker sets it off.
        let is_used = |start: usize| !self.prose.text[..start].ends_with([' ', '"', '\'', '(']);
        let unread = self.unread(tools, Some(self.prose.text.len()));
        let unread = unread.filter(|unread| is_used(unread.start));
        self.may_be_in_call |=
            unread.is_some() || (self.prose.is_in_string() && !self.prose.starts_line());
        let unread = unread.filter(|unread| unread.name.is_some()).map(|unread| Written {
            raw: RawCall::unusable(unread.name, CallErrorKind::UnreadCall),
            source: self.prose.text[unread.start..].to_owned(),
            place: 0..0,
        });
        let text = &self.raw[self.answer_start..self.at];
        self.reasoning.push_str(text);
        pieces.push(Piece::Reclassified(text.to_owned()));
        self.prose = Prose::default();
        self.calls = Vec::from_iter(unread);
        self.fenced_calls = 0;
        self.answer_start = end;
    }

    fn say(&mut self, end: usize, pieces: &mut Vec<Piece>) {
        let text = &self.raw[self.at..end];
        self.prose.push(text);
        match pieces.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ => pieces.push(Piece::Text(text.to_owned())),
        }
    }

    fn reason(&mut self, length: usize, pieces: &mut Vec<Piece>) {
        let text = &self.raw[self.at..self.at + length];
        self.reasoning.push_str(text);
        match pieces.last_mut() {
            Some(Piece::Reasoning(last)) => last.push_str(text),
            _ => pieces.push(Piece::Reasoning(text.to_owned())),
        }
        self.at += length;
    }
}

/// The length of the first character and all after it, up to a byte that `stops` after the one before.
fn run_length(text: &str, stops: impl Fn(u8, u8) -> bool) -> usize {
    let stop = text.as_bytes().windows(2).position(|pair| stops(pair[0], pair[1]));
    stop.map_or(text.len(), |length| length + 1)
}
