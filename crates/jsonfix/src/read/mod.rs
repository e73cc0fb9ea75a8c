//! Reads one broken value.
//!
//! One [`grammar`] does all the reading. Where the text can be read in more than one way it asks a
//! [`Guide`], and it tells a [`Sink`] what it found. [`greedy`] guides by the next few bytes and
//! notices when that may not be enough; only then does [`search`] weigh whole readings by the
//! table in [`cost`].

mod backslash;
mod containers;
mod cost;
mod cursor;
mod duplicates;
mod grammar;
mod greedy;
mod leftover;
pub mod look;
mod quotes;
mod search;
mod strings;
pub mod token;
mod unquoted;
mod weigh;
pub mod word;
mod writer;

use std::{borrow::Cow, cell::Cell, ops::Range};

pub use cursor::Cursor;
pub use grammar::{Halt, Reader, Source};
pub use greedy::Greedy;
use llm_core::{Ending, Repair, RepairError, RepairKind, Schema};
pub use writer::{Anchors, Draft, Step, Writer};

use self::{cost::Cost, token::Quote};
use crate::stack::Frame;

/// A place where the text can be read in more than one way. The cursor stands at it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fork {
    /// A quote of this length that could end the string.
    Quote(usize),
    /// `\"`, which could also be a path's last backslash and the end of the string.
    EscapedQuote,
    /// The text ends inside a string.
    RunsOut,
    /// A closing bracket of the wrong kind.
    Mismatch,
    /// A key and its colon, inside an array.
    KeyInArray,
    /// A member that is indented less than the one before it.
    Dedent,
    /// Words where no value belongs.
    Stray,
}

/// One way on from a [`Fork`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// End the string, container or document here.
    Close,
    /// Go on with it. An inner quote is text, and pairs with nothing.
    Stay,
    /// The quote is text, and opens or closes a pair.
    Pair,
    /// The string goes on after a `+`, from the quote at this position.
    Join(usize),
    /// The string's closing quote is missing at this earlier position.
    EndedAt(usize),
    /// The bracket is of the wrong kind.
    Replace,
    /// An opening brace is missing.
    Open,
}

/// Decides forks.
pub trait Guide {
    /// Whether to be asked also about forks that well-behaved text never takes.
    const THOROUGH: bool;

    /// Whether the quote at the cursor, of this length, ends its string beyond question.
    fn plainly_closes(&mut self, _bytes: &[u8], _cursor: &Cursor, _length: usize) -> bool {
        false
    }

    /// The way on, or `None` to pause the reader at the fork.
    fn choose(&mut self, source: &Source, cursor: &Cursor, fork: Fork) -> Option<Choice>;
}

/// Takes what the grammar finds, in order of position. What it is not told to change is copied.
pub trait Sink {
    /// Records a repair.
    fn note(&mut self, kind: RepairKind, range: Range<usize>);
    /// Records that the text fits the grammar badly here.
    fn strain(&mut self, cost: Cost);
    /// Takes a comment, which has been discarded.
    fn comment(&mut self, _text: &str, _ends_text: bool) {}
    /// Writes `with` in place of `range`.
    fn splice(&mut self, _range: Range<usize>, _with: &str) {}
    /// Takes the inside of a string, which needs escaping unless it is `plain`.
    fn body(&mut self, range: Range<usize>, quote: Quote, plain: bool);
    /// Takes a key, whose body has been given.
    fn key(&mut self, _body: Range<usize>) {}
    /// A container opens; its content starts at `at`.
    fn open(&mut self, frame: Frame, at: usize);
    /// A container closes.
    fn close(&mut self, frame: Frame);
    /// A value ends at `at`.
    fn value(&mut self, _at: usize) {}
    /// Writes `text` right after the last value.
    fn append(&mut self, _text: &str) {}
    /// Takes back the comma at `range`.
    fn drop_comma(&mut self, _range: Range<usize>) {}
    /// Drops everything from the last value up to `end`.
    fn roll_back(&mut self, _end: usize) {}

    /// Replaces `range`, and records it.
    #[inline]
    fn edit(&mut self, kind: RepairKind, range: Range<usize>, with: &str) {
        self.splice(range.clone(), with);
        self.note(kind, range);
    }
    /// A container that was closed by [`append`](Self::append) is a whole value too.
    fn appended_value(&mut self) {}
}

/// One value, read.
#[derive(Clone, Debug)]
pub struct Reading<'a> {
    pub json: Cow<'a, str>,
    /// The part of the text that it was read from.
    pub span: Range<usize>,
    pub ending: Ending,
    pub repairs: Vec<Repair>,
    pub anchors: Anchors,
}

/// What all readings of one text share.
pub struct Context<'a, 's> {
    pub source: Source<'a>,
    pub schema: Option<&'s dyn Schema>,
    /// The work left for searching and reading again, which keeps the total linear.
    fuel: Cell<usize>,
}

impl<'a, 's> Context<'a, 's> {
    pub fn new(source: Source<'a>, schema: Option<&'s dyn Schema>) -> Self {
        let fuel = source
            .text
            .len()
            .saturating_mul(cost::FUEL_PER_BYTE)
            .clamp(cost::FUEL_FLOOR, cost::FUEL_CEILING);
        Self { source, schema, fuel: Cell::new(fuel) }
    }

    /// Uses up `work`, and says whether any fuel is left.
    pub fn spend(&self, work: usize) -> bool {
        self.fuel.set(self.fuel.get().saturating_sub(work));
        self.fuel.get() > 0
    }

    /// Pays for a reading whose text may be read again.
    pub fn pass_over(&self, reading: &Reading) {
        self.spend(reading.span.len().saturating_mul(cost::FUEL_PER_REREAD));
    }

    /// Whether a bracket after `from` closes nothing, so that a value may have gone on there.
    fn stray_closer(&self, from: usize) -> bool {
        let rest = &self.source.text.as_bytes()[from..];
        let closer = self.spend(0).then(|| leftover::stray_closer(rest)).flatten();
        self.spend(closer.unwrap_or(rest.len()));
        closer.is_some()
    }

    /// Reads the value that `start` stands at.
    pub fn read(&self, start: &Cursor) -> Result<Reading<'a>, RepairError> {
        let (mut reading, greedy, strained) = self.write(start, Greedy::default())?;
        if strained || greedy.has_doubts(self, &reading) {
            let mut close_call = Some(reading.span.clone());
            if let Some(found) = search::best(self, start) {
                let greedy_end = reading.span.end;
                reading = self.write(start, found.replay)?.0;
                self.spend(
                    greedy_end
                        .saturating_sub(reading.span.end)
                        .saturating_mul(cost::FUEL_PER_REREAD),
                );
                close_call = found.close_call.map(|at| at..at);
            }
            reading.repairs.extend(close_call.map(|at| Repair::new(RepairKind::Ambiguous, at)));
        }
        Ok(reading)
    }

    fn write<G: Guide + Clone>(
        &self,
        start: &Cursor,
        guide: G,
    ) -> Result<(Reading<'a>, G, bool), RepairError> {
        let mut lone_backslashes = false;
        loop {
            let (mut cursor, mut guide) = (start.clone(), guide.clone());
            let mut writer = Writer::new(self.source.text, start.pos, lone_backslashes);
            if self.schema.is_some() {
                writer.keep_anchors();
            }
            let ending = match Reader::new(&self.source, &mut cursor, &mut guide, &mut writer).run()
            {
                Halt::Done(ending) => ending,
                Halt::TooDeep => return Err(RepairError::TooDeep(self.source.max_depth)),
                Halt::Fork(_) | Halt::Starved => return Err(RepairError::NoAnswer),
            };
            // One lone backslash changes how the escapes before it should have been read.
            if !lone_backslashes && writer.misjudged_backslashes() {
                lone_backslashes = true;
                continue;
            }
            let strained = writer.is_strained();
            return Ok((writer.finish(cursor.pos, ending), guide, strained));
        }
    }
}
