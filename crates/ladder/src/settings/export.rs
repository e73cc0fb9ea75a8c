//! Writing the settings that a stage needs as a file of their own.

use serde_json::{Map, Value, json};

use super::{Config, Origin, Settings, Stage, presets::CUSTOM};

/// The name that an endpoint goes by when it must not get `OPENAI_API_KEY`.
const KEYLESS: &str = "local";

impl Settings {
    /// The text of a settings file whose default stage is `stage`. It has the endpoints and prices of the
    /// stage's models, and the limits that are not the defaults. Keys stay in the environment.
    pub fn export(&self, stage: &Stage) -> String {
        let mut file = Map::new();
        for setting in self.describe().iter().filter(|setting| setting.origin != Origin::Default) {
            if let Ok(value @ (Value::Bool(_) | Value::Number(_))) =
                serde_json::from_str(&setting.value)
            {
                file.insert(setting.name.clone(), value);
            }
        }
        let mut stages = std::collections::BTreeMap::from([("draft", stage.clone())]);
        if !self.has_default_repair {
            stages
                .extend(self.config.stages.get("repair").map(|repair| ("repair", repair.clone())));
        }
        let mut providers = Map::new();
        for model in
            stages.values_mut().flat_map(|stage| stage.vote.iter_mut().chain(&mut stage.models))
        {
            let (id, upstream) = self.providers.split(model);
            if upstream.name != CUSTOM {
                providers.extend(
                    self.config
                        .providers
                        .get(&upstream.name)
                        .map(|given| (upstream.name.clone(), json!(given))),
                );
            } else if upstream.is_key_withheld {
                providers.insert(KEYLESS.to_owned(), json!({"endpoint": self.config.endpoint}));
                *model = format!("{id}@{KEYLESS}");
            } else {
                file.insert("endpoint".to_owned(), json!(self.config.endpoint));
            }
        }
        file.insert("version".to_owned(), Config::VERSION.into());
        file.insert("stages".to_owned(), json!(stages));
        if !providers.is_empty() {
            file.insert("providers".to_owned(), providers.into());
        }
        if !self.config.prices.is_empty() {
            file.insert("prices".to_owned(), json!(self.config.prices));
        }
        format!("{:#}\n", Value::Object(file))
    }
}
