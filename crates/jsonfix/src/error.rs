//! Why text gave no value of the type asked for.

use llm_core::RepairError;

/// Why text gave no value of the type asked for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It gave no JSON, or none that fits.
    #[error(transparent)]
    Repair(#[from] RepairError),
    /// It stops inside a value.
    #[error("the text is cut off; ask again with more tokens")]
    Cut,
    /// It stops before the value's closing brackets, and the model may not have finished.
    #[error(
        "the value is unclosed, so the text may be cut off; if the model finished by itself, say so with `Options::with_stopped`"
    )]
    Unclosed,
    /// Another reading came close, or data was dropped, as described.
    #[error("the value is a guess ({0}); ask the model again")]
    Guess(&'static str),
    /// Its JSON is not of that type.
    #[error("the JSON does not fit the type: {0}; ask the model again")]
    Type(#[from] serde_json::Error),
    /// The type's own schema cannot be used.
    #[cfg(feature = "schema")]
    #[error(transparent)]
    Schema(#[from] crate::SchemaError),
}
