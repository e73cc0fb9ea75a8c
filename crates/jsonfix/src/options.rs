//! Repair with a schema or with other limits.

use std::{borrow::Cow, ops::Range};

use llm_core::{
    IncrementalParser, Json, Repair, RepairError, RepairKind, Repaired, Repairer, Schema, Stopped,
};
use serde::de::DeserializeOwned;

use crate::{
    choose,
    read::{Context, Source, backslash},
    strict,
};

/// The most warnings that are listed for one text.
const MAX_WARNINGS: usize = 64;

/// Why text gave no value of the type asked for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It gave no JSON.
    #[error(transparent)]
    Repair(#[from] RepairError),
    /// Its JSON is not of that type.
    #[error("the JSON does not fit the type: {0}")]
    Type(#[from] serde_json::Error),
}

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
    latex: bool,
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
            latex: false,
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

    /// Keeps the backslashes of LaTeX commands as text in valid JSON too, where they would
    /// otherwise stay escapes, with a warning.
    ///
    /// ```
    /// let reply = r#"["2 \times 3"]"#;
    /// assert_eq!(jsonfix::repair(reply)?.warnings.len(), 1);
    /// assert_eq!(jsonfix::Options::new().with_latex(true).repair(reply)?.value, r#"["2 \\times 3"]"#);
    /// # Ok::<(), jsonfix::RepairError>(())
    /// ```
    pub fn with_latex(self, latex: bool) -> Self {
        Self { latex, ..self }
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
        let commands = backslash::misread_commands(text);
        if commands.is_empty() && self.schema.is_none() {
            return Ok(Repaired::exact(text.into()));
        }
        let (doubled, suspected) = commands.split_at(if self.latex { commands.len() } else { 0 });
        let mut fixed = choose::valid(&context(), doubled)?;
        let warning =
            |command: &Range<usize>| Repair::new(RepairKind::LatexEscape, command.clone());
        fixed.warnings.extend(suspected.iter().take(MAX_WARNINGS).map(warning));
        Ok(fixed)
    }

    /// The JSON in `text` as a `T`.
    pub fn parse<T: DeserializeOwned>(&self, text: &str) -> Result<Repaired<T>, Error> {
        Ok(self.repair(text)?.try_map(|json| serde_json::from_str(&json))?)
    }

    pub(crate) fn source<'a>(&self, text: &'a str) -> Source<'a> {
        Source {
            text,
            growing: false,
            stopped: self.stopped,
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

    fn incremental(&self) -> Option<Box<dyn IncrementalParser>> {
        Some(Box::new(Options { schema: None, stopped: Stopped::Unknown, ..*self }.push_parser()))
    }
}
