//! What can be wrong with the settings.

use std::{path::PathBuf, sync::Arc};

use openai_compat::SetupError;

use crate::Origin;

/// A setting that is missing or wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum SettingsError {
    #[error("cannot use {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: std::io::Error },
    #[error("cannot use {}: {cause}; correct it, or remove the file", path.display())]
    Malformed { path: PathBuf, cause: String },
    #[error("cannot use {}: its format is from a later release; upgrade Ladder", .0.display())]
    LaterFormat(PathBuf),
    #[error("cannot use {}: this build reads no settings file; turn on the feature `settings-file`", .0.display())]
    NoFileFeature(PathBuf),
    #[error("{0} is not a whole number; set it to one, or unset it")]
    NotANumber(&'static str),
    #[error("{name} is 0 (from {origin}); it must be at least 1")]
    Zero { name: &'static str, origin: Origin },
    #[error("stages.{stage} is {value} (from {origin}); name at least one model, and no empty one")]
    EmptyStage { stage: String, value: String, origin: Origin },
    #[error(
        "stages.{stage} (from {origin}) says what must agree, but has no voters; name them with --vote, or under `vote`"
    )]
    NoVoters { stage: String, origin: Origin },
    #[error("prices.{model} (from {origin}) is negative; give dollars for a million tokens")]
    BadPrice { model: String, origin: Origin },
    #[error("providers.{name} (from {origin}) {fault}")]
    BadProvider { name: String, origin: Origin, fault: &'static str },
    #[error("{cause} (it came from {origin})")]
    BadEndpoint { cause: SetupError, origin: Origin },
    #[error(
        "no model is named for this endpoint; give --model, or list one under `stages` in ladder.json5"
    )]
    NoModel,
    #[error("there is no stage \"{name}\"; use one of: {}", known.join(", "))]
    UnknownStage { name: String, known: Vec<String> },
}

/// Why nothing can be sent to a provider.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum ProviderError {
    #[error("{model} names no provider; did you mean @{meant}?")]
    Misspelt { model: String, meant: String },
    #[error(
        "{model} names no known provider; add it under `providers` in ladder.json5, or if the @ is part of the model's id, write {model}@{default}"
    )]
    Unknown { model: String, default: String },
    #[error(
        "ladder.json5 in this folder puts {provider} at {endpoint}, and nothing is sent there; if you trust the file, name it with --config or LADDER_CONFIG"
    )]
    Untrusted { provider: String, endpoint: String },
    #[error(
        "there is no OpenRouter key; set {0}, or start without one on a model of your own Ollama: --model NAME@ollama"
    )]
    NoOpenRouterKey(String),
    #[error("there is no key for {provider}; set {variable}")]
    NoKey { provider: String, variable: String },
    #[error("a header of {provider} needs {variable}; set it")]
    NoHeaderVariable { provider: String, variable: String },
    #[error("{subject}: {cause}")]
    Client { subject: String, cause: Arc<SetupError> },
}
