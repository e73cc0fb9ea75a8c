//! Repair with a schema or with other limits.

use std::borrow::Cow;

use llm_core::{Ending, IncrementalParser, Json, RepairError, Repaired, Repairer, Schema, Stopped};
use serde::de::DeserializeOwned;

use crate::{
    Error, choose,
    read::{Context, Input, backslash},
    strict,
};

/// The most warnings that are listed for one text.
const MAX_WARNINGS: usize = 64;

/// How to repair. It is also this crate's [`Repairer`].
///
/// ```
/// use jsonfix::{Ending, Options, Stopped};
///
/// assert_eq!(Options::new().repair("[1, 25")?.ending, Ending::Cut);
/// assert_eq!(Options::new().with_stopped(Stopped::ByItself).repair("[1, 25")?.ending, Ending::Unclosed);
/// # Ok::<(), jsonfix::RepairError>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Options<'s> {
    schema: Option<&'s dyn Schema>,
    stopped: Stopped,
    pub(crate) max_bytes: usize,
    max_depth: usize,
    max_parts: usize,
    literal_escapes: bool,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'s> Options<'s> {
    /// The default limit on input: 64 MiB.
    pub const MAX_BYTES: usize = 64 << 20;
    /// The default limit on nesting.
    pub const MAX_DEPTH: usize = 128;
    /// The default limit on values and repairs, which keeps any text within 2 GiB of memory.
    pub const MAX_PARTS: usize = 8_000_000;

    /// No schema, and the default limits.
    pub const fn new() -> Self {
        Self {
            schema: None,
            stopped: Stopped::Unknown,
            max_bytes: Self::MAX_BYTES,
            max_depth: Self::MAX_DEPTH,
            max_parts: Self::MAX_PARTS,
            literal_escapes: false,
        }
    }

    /// Chooses the value by `schema`, and fits it.
    pub fn with_schema(self, schema: &'s dyn Schema) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// Says how the text ended.
    pub fn with_stopped(self, stopped: Stopped) -> Self {
        Self { stopped, ..self }
    }

    /// Refuses longer text.
    pub fn with_max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Refuses deeper nesting.
    pub fn with_max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Refuses text that needs more repairs, or has more values to check against a schema.
    ///
    /// A value that stands by itself in the text counts as four repairs.
    pub fn with_max_parts(self, max_parts: usize) -> Self {
        Self { max_parts, ..self }
    }

    /// Reads every escape that JSON has as JSON does, even where the text shows that a backslash
    /// was meant. In valid JSON, such places are then listed as warnings.
    ///
    /// ```
    /// let reply = r#"["2 \times 3"]"#;
    /// assert_eq!(jsonfix::repair(reply)?.value, r#"["2 \\times 3"]"#);
    /// assert_eq!(jsonfix::Options::new().with_literal_escapes(true).repair(reply)?.value, reply);
    /// # Ok::<(), jsonfix::RepairError>(())
    /// ```
    pub fn with_literal_escapes(self, literal_escapes: bool) -> Self {
        Self { literal_escapes, ..self }
    }

    /// The JSON in `text`. Valid JSON that needs no fitting is borrowed.
    pub fn repair<'a>(&self, text: &'a str) -> Result<Repaired<Cow<'a, str>>, RepairError> {
        if text.len() > self.max_bytes {
            return Err(RepairError::TooLarge(self.max_bytes));
        }
        let context = || Context::new(self.source(text), self.schema);
        if !strict::is_valid(text, self.max_depth) {
            return choose::best(&context());
        }
        let mut misread = backslash::misread(text);
        if misread.is_empty() && self.schema.is_none() {
            return Ok(Repaired::exact(text.into()));
        }
        if !self.literal_escapes {
            return choose::valid(&context(), misread);
        }
        let mut fixed = choose::valid(&context(), Vec::new())?;
        misread.truncate(MAX_WARNINGS);
        fixed.warnings = misread;
        Ok(fixed)
    }

    /// What [`repair`](Self::repair) gives, as a `T`. A cut value or a guess is reported, not refused.
    pub fn parse<T: DeserializeOwned>(&self, text: &str) -> Result<Repaired<T>, Error> {
        Ok(self.repair(text)?.try_map(|json| serde_json::from_str(&json))?)
    }

    /// The JSON in `text` as a `T`, if it is whole and no guess.
    pub(crate) fn parse_whole<T: DeserializeOwned>(
        &self,
        text: &str,
    ) -> Result<Repaired<T>, Error> {
        let fixed = match self.repair(text) {
            Err(RepairError::CutShort(_)) => return Err(Error::Cut),
            result => result?,
        };
        match (fixed.ending, fixed.guess()) {
            (Ending::Cut, _) => Err(Error::Cut),
            (Ending::Unclosed, _) if self.stopped != Stopped::ByItself => Err(Error::Unclosed),
            (_, Some(reason)) => Err(Error::Guess(reason)),
            (_, None) => Ok(fixed.try_map(|json| serde_json::from_str(&json))?),
        }
    }

    pub(crate) fn source<'a>(&self, text: &'a str) -> Input<'a> {
        Input {
            text,
            growing: false,
            stopped: self.stopped,
            literal_escapes: self.literal_escapes,
            max_depth: self.max_depth,
            max_parts: self.max_parts,
        }
    }
}

/// The schema and the ending given in each call take the place of the options' own.
impl Repairer for Options<'_> {
    fn repair(
        &self,
        text: &str,
        schema: Option<&dyn Schema>,
        stopped: Stopped,
    ) -> Result<Repaired, RepairError> {
        let options = Options { schema, stopped, ..*self };
        Options::repair(&options, text)?
            .try_map(|json| Json::new(json).map_err(|_| RepairError::NoAnswer))
    }

    fn has_own_schema(&self) -> bool {
        self.schema.is_some()
    }

    fn incremental(&self) -> Option<Box<dyn IncrementalParser>> {
        Some(Box::new(Options { schema: None, stopped: Stopped::Unknown, ..*self }.push_parser()))
    }
}
