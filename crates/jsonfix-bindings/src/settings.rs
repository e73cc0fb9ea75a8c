//! The options of a call, and the values that `loads` refuses.

use std::borrow::Cow;

use jsonfix::{Ending, Options, Repaired, Stopped};
use llm_core::Schema;

use crate::{Failure, FailureKind, Language};

/// The options of one call.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Who calls.
    pub language: Language,
    /// The model said that it had finished.
    pub stopped: bool,
    /// Read escapes as JSON does, even where the text shows that a backslash was meant.
    pub literal_escapes: bool,
    /// Do not refuse a value whose end is missing.
    pub allow_cut: bool,
    /// Do not refuse a guess.
    pub allow_guess: bool,
    /// The limit on the text's size as UTF-8, if not jsonfix's own.
    pub max_bytes: Option<usize>,
    /// The limit on nesting, likewise. It may be up to 256.
    pub max_depth: Option<usize>,
    /// The limit on values and repairs, likewise.
    pub max_parts: Option<usize>,
}

impl Settings {
    /// Checking a schema recurses on the caller's stack, and an overflow would end its process.
    const DEEPEST: usize = 256;

    /// Nothing allowed, and jsonfix's limits.
    pub fn new(language: Language) -> Self {
        Self {
            language,
            stopped: false,
            literal_escapes: false,
            allow_cut: false,
            allow_guess: false,
            max_bytes: None,
            max_depth: None,
            max_parts: None,
        }
    }

    /// The limit on the text's size that is in force.
    pub fn byte_limit(&self) -> usize {
        self.max_bytes.unwrap_or(Options::MAX_BYTES)
    }

    pub(crate) fn options<'s>(
        &self,
        schema: Option<&'s dyn Schema>,
    ) -> Result<Options<'s>, Failure> {
        let max_depth = self.max_depth.unwrap_or(Options::MAX_DEPTH);
        if max_depth > Self::DEEPEST {
            let name = self.language.option("max_depth");
            let message = format!("{name} is {max_depth}; set it to {} or less", Self::DEEPEST);
            return Err(Failure::new(FailureKind::Input, message));
        }
        let options = Options::new()
            .with_stopped(if self.stopped { Stopped::ByItself } else { Stopped::Unknown })
            .with_literal_escapes(self.literal_escapes)
            .with_max_bytes(self.byte_limit())
            .with_max_depth(max_depth)
            .with_max_parts(self.max_parts.unwrap_or(Options::MAX_PARTS));
        Ok(schema.map_or(options, |schema| options.with_schema(schema)))
    }

    /// The JSON in `text`, whether or not it is whole and sure.
    pub fn repair<'a>(
        &self,
        text: &'a str,
        schema: Option<&dyn Schema>,
    ) -> Result<Repaired<Cow<'a, str>>, Failure> {
        let result = self.options(schema)?.repair(text);
        result.map_err(|error| Failure::from_repair(error, self.language))
    }

    /// Why `loads`, which returns no report, must not return this value, if it must not.
    pub fn refusal<T>(&self, report: &Repaired<T>) -> Option<Failure> {
        let enabled = |name| self.language.enabled(name);
        let (kind, message) = match (report.ending, report.guess()) {
            (Ending::Cut, _) if !self.allow_cut => (
                FailureKind::Cut,
                format!(
                    "the text is cut off; ask again with more tokens, or take what there is with {}",
                    enabled("allow_cut")
                ),
            ),
            (Ending::Unclosed, _) if !self.allow_cut && !self.stopped => (
                FailureKind::Cut,
                format!(
                    "the value is unclosed, so the text may be cut off; pass {} if the model finished by itself, or take what there is with {}",
                    enabled("stopped"),
                    enabled("allow_cut")
                ),
            ),
            (_, Some(reason)) if !self.allow_guess => (
                FailureKind::Guess,
                format!(
                    "the value is a guess ({reason}); ask the model again, or accept it with {}",
                    enabled("allow_guess")
                ),
            ),
            _ => return None,
        };
        Some(Failure::new(kind, message))
    }
}
