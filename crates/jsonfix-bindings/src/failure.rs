//! Why a call gave no value, in the caller's terms.

use jsonfix::{RepairError, Violation};
use serde::Serialize;

use crate::Language;

/// What went wrong. Each package has one class of error for each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// The text holds no JSON.
    NoAnswer,
    /// The text ends before the value does.
    Cut,
    /// The value is a guess.
    Guess,
    /// The value cannot be made to fit the schema.
    Mismatch,
    /// The text is too long, too deep, or in too many parts.
    Limit,
    /// The schema cannot be used.
    Schema,
    /// The text is not Unicode, or an option is not valid.
    Input,
}

/// An error, which each package raises as the class for its kind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// What went wrong.
    pub kind: FailureKind,
    /// The cause and the remedy.
    pub message: String,
    /// Where the value breaks the schema.
    pub violations: Vec<Violation>,
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), violations: Vec::new() }
    }

    pub(crate) fn from_repair(error: RepairError, language: Language) -> Self {
        let ask_again = |kind| Self::new(kind, format!("{error}; ask the model again"));
        let over =
            |name| Self::new(FailureKind::Limit, format!("{error} with {}", language.option(name)));
        match &error {
            RepairError::Mismatch(violations) => {
                Self { violations: violations.0.clone(), ..ask_again(FailureKind::Mismatch) }
            }
            RepairError::CutShort(violations) => {
                Self { violations: violations.0.clone(), ..ask_again(FailureKind::Cut) }
            }
            RepairError::TooLarge(_) => over("max_bytes"),
            RepairError::TooDeep(_) => over("max_depth"),
            RepairError::TooManyParts(_) => over("max_parts"),
            RepairError::NotUtf8(_) => Self::new(FailureKind::Input, error.to_string()),
            _ => ask_again(FailureKind::NoAnswer),
        }
    }

    /// The caller's string holds half of a surrogate pair, which UTF-8 cannot.
    pub fn lone_surrogate(language: Language) -> Self {
        let remedy = match language {
            Language::Python => "text.encode(errors=\"replace\").decode()",
            Language::JavaScript => "text.toWellFormed()",
        };
        let message = format!("the text holds a lone surrogate; replace it, as {remedy} does");
        Self::new(FailureKind::Input, message)
    }

    /// `{"kind", "message", "violations"}`.
    pub fn to_json(&self) -> String {
        // Strings and lists of them always serialize.
        serde_json::to_string(self).unwrap_or_default()
    }
}
