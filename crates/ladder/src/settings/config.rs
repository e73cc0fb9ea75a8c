//! One layer of settings: flags, the environment, or a file.

use std::collections::BTreeMap;

use llm_core::Price;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Stage;

/// Settings, each of which may be left to a lower layer. It is the form of `ladder.json5`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The file's format: 2 if it has votes or prices. It may be left out.
    pub version: Option<u32>,
    /// An OpenAI-style endpoint to use in place of OpenRouter.
    pub endpoint: Option<String>,
    /// Each stage's models, in order: `draft`, `refine`, `repair`, and any of your own.
    pub stages: BTreeMap<String, Stage>,
    /// The most time for one call; for a stream, the longest silence.
    pub timeout_ms: Option<u64>,
    /// The most time for one request.
    pub deadline_ms: Option<u64>,
    /// The most calls for one request.
    pub max_calls: Option<usize>,
    /// How often a call is tried on each key.
    pub attempts_per_key: Option<usize>,
    /// The first wait before a retry.
    pub retry_base_delay_ms: Option<u64>,
    /// The longest wait before a retry.
    pub retry_max_delay_ms: Option<u64>,
    /// The pace of calls; 0 for no limit.
    pub requests_per_minute: Option<usize>,
    /// Whether replies are repaired locally.
    pub local_repair: Option<bool>,
    /// Whether a guess counts as an answer.
    pub accept_guess: Option<bool>,
    /// Whether servers are asked to enforce the schema.
    pub native_format: Option<bool>,
    /// The providers that `MODEL@NAME` can name, beside the presets, and changes to those.
    pub providers: BTreeMap<String, ProviderConfig>,
    /// How long a reply is waited for before the next model is asked too.
    pub hedge_ms: Option<u64>,
    /// What each model charges, by `MODEL` or `MODEL@PROVIDER`, for servers that report no cost.
    pub prices: BTreeMap<String, Price>,
    /// Whether a price that is not given is looked up in the provider's list of models.
    pub listed_prices: Option<bool>,
}

/// One provider. Of a preset, what is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ProviderConfig {
    /// Its OpenAI-style base URL.
    pub endpoint: Option<String>,
    /// The variables that hold its keys, in the order to try them. A file may give just one.
    #[serde(deserialize_with = "one_or_more")]
    pub key_env: Option<Vec<String>>,
    /// Headers for each request. In a value, `${NAME}` is that variable, and `${key}` is the key,
    /// which is then not sent as a bearer token.
    pub headers: BTreeMap<String, String>,
    /// The pace of its calls; 0 for no limit.
    pub requests_per_minute: Option<usize>,
    /// The most calls to it at once; 0 for no limit.
    pub max_concurrency: Option<usize>,
}

fn one_or_more<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "key_env must be the name of a variable, or a list of names")]
    enum Names {
        One(String),
        More(Vec<String>),
    }
    Ok(Option::deserialize(deserializer)?.map(|names| match names {
        Names::One(name) => vec![name],
        Names::More(names) => names,
    }))
}

impl Config {
    /// The newest format of `ladder.json5`.
    pub const VERSION: u32 = 2;
}
