//! Why the library gave no value.

/// A failure. Its text names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is missing or wrong.
    #[error("{0}")]
    Config(String),
    /// A type's schema cannot be used.
    #[error(transparent)]
    Schema(#[from] jsonfix::SchemaError),
    /// No model gave an answer.
    #[error(transparent)]
    Ask(#[from] llm_core::AskError),
}
