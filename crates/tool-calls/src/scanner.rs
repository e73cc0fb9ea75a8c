//! Sorts arriving text into prose, reasoning and calls.

use crate::{
    Piece, Toolbox,
    call::{CallErrorKind, Draft},
    format::{Cursor, FORMATS, Found, Miss, REASONING, Read, may_start},
    prose::Prose,
};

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
    /// Each call, with its text.
    pub drafts: Vec<(Draft, String)>,
}

impl Scanner {
    pub fn push(&mut self, text: &str, is_final: bool, tools: &Toolbox, pieces: &mut Vec<Piece>) {
        self.raw.push_str(text);
        if self.raw.len() < self.retry_at && !is_final {
            return;
        }
        while self.at < self.raw.len() && self.step(is_final, tools, pieces).is_ok() {}
        // Prose after such a fence is about it.
        if is_final && !self.prose.is_all_fenced() {
            for (draft, _) in self.drafts.iter_mut().take(self.fenced_calls) {
                *draft = Draft::unusable(draft.name.as_deref(), CallErrorKind::Illustration);
            }
        }
        // Waiting until the held text has grown by a share of itself keeps the work linear.
        let held = self.raw.len() - self.at;
        self.retry_at = if held > 1024 { self.raw.len() + held / 4 } else { 0 };
    }

    fn step(&mut self, is_final: bool, tools: &Toolbox, pieces: &mut Vec<Piece>) -> Read<()> {
        let here = Cursor { rest: &self.raw[self.at..], is_final, tools, prose: &self.prose };
        if let Some(ends) = &self.reasoning_ends {
            let starts_end = |byte: u8| ends.iter().any(|end| end.as_bytes()[0] == byte);
            if here.sees_any(ends)?.is_some() {
                (self.reasoning_ends, self.has_left_reasoning) = (None, true);
            } else {
                self.reason(run_length(here.rest, starts_end), pieces);
            }
            return Ok(());
        }
        let is_edge = self.at == 0 || self.has_left_reasoning;
        let found = if is_edge || may_start(here.rest.as_bytes()[0]) {
            find(here, self.has_left_reasoning)?
        } else {
            None
        };
        let (found, length) =
            found.unwrap_or_else(|| (Found::Text, run_length(here.rest, may_start)));
        let (end, has_left_reasoning) =
            (self.at + length, std::mem::take(&mut self.has_left_reasoning));
        match found {
            Found::Markup => {}
            Found::Text => self.say(end, pieces),
            Found::Calls(drafts) => self.take_calls(drafts, end, pieces),
            Found::Reasoning(ends) => self.reasoning_ends = Some(ends),
            Found::ReasoningEnd if has_left_reasoning => {}
            Found::ReasoningEnd => {
                // The opening tag was in the prompt.
                self.reasoning.push_str(&self.raw[self.answer_start..self.at]);
                (self.prose, self.drafts, self.fenced_calls) = Default::default();
                pieces.push(Piece::Reclassified(self.raw[self.answer_start..self.at].to_owned()));
                self.answer_start = end;
            }
        }
        if has_left_reasoning && self.prose.is_blank() && self.drafts.is_empty() {
            self.answer_start = end;
        }
        self.at = end;
        Ok(())
    }

    fn take_calls(&mut self, drafts: Vec<Draft>, end: usize, pieces: &mut Vec<Piece>) {
        let source = self.raw[self.at..end].to_owned();
        if self.prose.announces_example() {
            let name = drafts.first().and_then(|draft| draft.name.as_deref());
            self.drafts.push((Draft::unusable(name, CallErrorKind::Illustration), source));
            self.say(end, pieces);
            return self.prose.note_call(true);
        }
        // Of several calls in one marker, the first has the text, so that memory stays linear.
        let sources = [source].into_iter().chain(std::iter::repeat(String::new()));
        self.drafts.extend(drafts.into_iter().zip(sources));
        self.fenced_calls =
            if self.prose.in_fence() { self.drafts.len() } else { self.fenced_calls };
        self.prose.note_call(false);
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

/// The length of the first character and all after it up to a byte that `stops`.
fn run_length(text: &str, stops: impl Fn(u8) -> bool) -> usize {
    text.bytes().skip(1).position(stops).map_or(text.len(), |length| length + 1)
}

/// What the first format to match finds here, and its length.
fn find(here: Cursor, ends_reasoning: bool) -> Read<Option<(Found, usize)>> {
    let is_quoted = here.prose.is_code() && !ends_reasoning;
    // A draft in the reasoning may have left a backtick or a fence open, so its end counts even there.
    let formats = if is_quoted { &[REASONING][..] } else { &FORMATS };
    for format in formats {
        let mut cursor = here;
        match format(&mut cursor) {
            Ok(found)
                if !is_quoted || (matches!(found, Found::ReasoningEnd) && !cursor.sees("`")?) =>
            {
                return Ok(Some((found, here.rest.len() - cursor.rest.len())));
            }
            Err(Miss::More) => return Err(Miss::More),
            _ => {}
        }
    }
    Ok(None)
}
