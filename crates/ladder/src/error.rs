//! Why the library gave no value.

/// A failure. Its text names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is missing or wrong.
    #[cfg(feature = "http")]
    #[error(transparent)]
    Settings(#[from] crate::SettingsError),
    /// A provider that is needed cannot be used.
    #[cfg(feature = "http")]
    #[error(transparent)]
    Provider(#[from] crate::ProviderError),
    /// A stage's voters cannot hold a vote.
    #[error(transparent)]
    Plan(#[from] llm_vote::PlanError),
    /// A type's schema cannot be used.
    #[error(transparent)]
    Schema(#[from] jsonfix::SchemaError),
    /// A cache cannot be opened.
    #[cfg(feature = "cache")]
    #[error(transparent)]
    Cache(#[from] answer_cache::Error),
    /// Perplexity's client cannot be set up.
    #[cfg(feature = "perplexity")]
    #[error(transparent)]
    Perplexity(#[from] perplexity::Error),
    /// The runtime of a blocking call cannot be started.
    #[error("cannot start a runtime: {0}")]
    Runtime(#[source] std::io::Error),
    /// No model gave an answer.
    #[error(transparent)]
    Ask(#[from] llm_core::AskError),
}
