//! Merging layers of settings, and remembering where each came from.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use llm_core::{Price, text::excerpt};

use crate::{Config, ProviderConfig, SettingsError, Stage};

/// Where a setting came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The caller, or the command line.
    Flag,
    /// This variable.
    Environment(&'static str),
    /// This file.
    File(PathBuf),
    /// Nowhere.
    Default,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("a flag"),
            Self::Environment(name) => f.write_str(name),
            Self::File(path) => path.display().fmt(f),
            Self::Default => f.write_str("default"),
        }
    }
}

/// One setting in force, fit to be shown: it holds no key or password.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// Its name in `ladder.json5`.
    pub name: String,
    /// Its value.
    pub value: String,
    /// Where it came from.
    pub origin: Origin,
}

/// Settings in order of precedence: the first layer to give one wins.
#[derive(Default)]
pub struct Layers {
    pub layers: Vec<(Config, Origin)>,
    /// The file that the user did not name, but that lay in the current folder.
    pub found: Option<PathBuf>,
    /// Each setting that has been taken, for display only.
    pub shown: Vec<Setting>,
}

impl Layers {
    pub fn push(&mut self, config: Config, origin: Origin) {
        self.layers.push((config, origin));
    }

    pub fn is_found(&self, origin: &Origin) -> bool {
        matches!(origin, Origin::File(path) if self.found.as_ref() == Some(path))
    }

    /// Takes out the stages whose models are those of an endpoint that a higher layer has replaced.
    pub fn drop_stale_stages(&mut self, names_provider: impl Fn(&str) -> bool) {
        let mut higher = None;
        for (config, _) in &mut self.layers {
            if higher.is_some() && higher != config.endpoint {
                config.stages.retain(|_, stage| {
                    stage.all_models().next().is_some()
                        && stage.all_models().all(|model| names_provider(model))
                });
            }
            higher = higher.or_else(|| config.endpoint.clone());
        }
    }

    pub fn find<T>(&self, field: impl Fn(&Config) -> Option<T>) -> Option<(T, Origin)> {
        self.layers.iter().find_map(|(config, origin)| Some((field(config)?, origin.clone())))
    }

    pub fn show(&mut self, name: &str, value: impl ToString, origin: Origin) {
        self.shown.push(Setting { name: name.to_owned(), value: value.to_string(), origin });
    }

    pub fn take<T: ToString + Copy>(
        &mut self,
        name: &str,
        field: fn(&Config) -> Option<T>,
    ) -> Option<T> {
        let (value, origin) = self.find(field)?;
        self.show(name, value, origin);
        Some(value)
    }

    /// Takes a number that must not be zero.
    pub fn take_positive<T: ToString + Copy + Default + PartialEq>(
        &mut self,
        name: &'static str,
        field: fn(&Config) -> Option<T>,
    ) -> Result<Option<T>, SettingsError> {
        match self.find(field) {
            Some((value, origin)) if value == T::default() => {
                Err(SettingsError::Zero { name, origin })
            }
            _ => Ok(self.take(name, field)),
        }
    }

    /// Each entry of a table, from the first layer that has it.
    fn entries<T: Clone>(
        &self,
        table: fn(&Config) -> &BTreeMap<String, T>,
    ) -> BTreeMap<String, (T, Origin)> {
        let mut found = BTreeMap::new();
        for (config, origin) in &self.layers {
            for (name, value) in table(config) {
                found.entry(name.clone()).or_insert_with(|| (value.clone(), origin.clone()));
            }
        }
        found
    }

    fn take_stages(&mut self) -> Result<BTreeMap<String, Stage>, SettingsError> {
        let mut stages = BTreeMap::new();
        for (name, (stage, origin)) in self.entries(|config| &config.stages) {
            let value = serde_json::to_string(&stage).unwrap_or_default();
            if stage.vote.is_empty() && (stage.agree.is_some() || !stage.compare.is_empty()) {
                return Err(SettingsError::NoVoters { stage: excerpt(&name, 60), origin });
            }
            let is_empty = stage.all_models().next().is_none() && name != "repair";
            if is_empty || stage.all_models().any(|id| id.trim().is_empty()) {
                return Err(SettingsError::EmptyStage { stage: excerpt(&name, 60), value, origin });
            }
            self.show(&format!("stages.{name}"), value, origin);
            stages.insert(name, stage);
        }
        Ok(stages)
    }

    fn take_prices(&mut self) -> Result<BTreeMap<String, Price>, SettingsError> {
        let mut prices = BTreeMap::new();
        for (model, (price, origin)) in self.entries(|config| &config.prices) {
            if !price.is_valid() {
                return Err(SettingsError::BadPrice { model: excerpt(&model, 100), origin });
            }
            let value =
                format!("${} in, ${} out, for a million tokens", price.prompt, price.completion);
            self.show(&format!("prices.{model}"), value, origin);
            prices.insert(model, price);
        }
        Ok(prices)
    }

    /// All the layers as one, with these `providers`.
    pub fn merge(
        &mut self,
        providers: BTreeMap<String, ProviderConfig>,
    ) -> Result<Config, SettingsError> {
        Ok(Config {
            endpoint: self.find(|config| config.endpoint.clone()).map(|(url, _)| url),
            providers,
            version: None,
            listed_prices: self.find(|config| config.listed_prices).map(|(is_on, _)| is_on),
            prices: self.take_prices()?,
            accept_guess: self.take("accept_guess", |config| config.accept_guess),
            attempts_per_key: self
                .take_positive("attempts_per_key", |config| config.attempts_per_key)?,
            deadline_ms: self.take_positive("deadline_ms", |config| config.deadline_ms)?,
            hedge_ms: self.take_positive("hedge_ms", |config| config.hedge_ms)?,
            local_repair: self.take("local_repair", |config| config.local_repair),
            max_calls: self.take_positive("max_calls", |config| config.max_calls)?,
            native_format: self.take("native_format", |config| config.native_format),
            requests_per_minute: self
                .take("requests_per_minute", |config| config.requests_per_minute),
            retry_base_delay_ms: self
                .take("retry_base_delay_ms", |config| config.retry_base_delay_ms),
            retry_max_delay_ms: self.take("retry_max_delay_ms", |config| config.retry_max_delay_ms),
            stages: self.take_stages()?,
            timeout_ms: self.take_positive("timeout_ms", |config| config.timeout_ms)?,
        })
    }
}
