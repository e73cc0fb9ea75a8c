//! Merging layers of settings, and remembering where each came from.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use llm_core::text::excerpt;
use serde_json::{Value, json};

use crate::{Config, Error};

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

/// Each setting's value by its name; the first layer to give one wins.
#[derive(Default)]
pub struct Layers(pub BTreeMap<String, (Value, Origin)>);

impl Layers {
    pub fn offer(&mut self, name: &str, value: Value, origin: &Origin) {
        if !value.is_null() {
            self.0.entry(name.to_owned()).or_insert_with(|| (value, origin.clone()));
        }
    }

    pub fn offer_all(&mut self, config: &Config, origin: &Origin) {
        let Value::Object(fields) = json!(config) else { return };
        fields
            .into_iter()
            .filter(|(name, _)| name != "stages")
            .for_each(|(name, value)| self.offer(&name, value, origin));
        config.stages.iter().for_each(|(stage, models)| {
            self.offer(&format!("stages.{stage}"), json!(models), origin)
        });
    }

    pub fn check(&self) -> Result<(), Error> {
        let fault = self.0.iter().find_map(|(name, (value, origin))| {
            let may_be_zero = name.starts_with("retry_") || name == "requests_per_minute";
            let names_nothing = |models: &Vec<Value>| {
                models.iter().any(|model| model.as_str().is_none_or(|id| id.trim().is_empty()))
            };
            let remedy = match value.as_array() {
                Some(models)
                    if names_nothing(models) || (models.is_empty() && name != "stages.repair") =>
                {
                    "name at least one model, and no empty one"
                }
                None if *value == 0 && !may_be_zero => "it must be at least 1",
                _ => return None,
            };
            Some(format!("{} is {value} (from {origin}); {remedy}", excerpt(name, 60)))
        });
        fault.map_or(Ok(()), |fault| Err(Error::Config(fault)))
    }

    pub fn config(&self) -> Result<Config, Error> {
        let mut merged = json!({"stages": {}});
        for (name, (value, _)) in &self.0 {
            match name.strip_prefix("stages.") {
                Some(stage) => merged["stages"][stage] = value.clone(),
                None => merged[name] = value.clone(),
            }
        }
        serde_json::from_value(merged)
            .map_err(|error| Error::Config(format!("a setting is out of range: {error}")))
    }
}
