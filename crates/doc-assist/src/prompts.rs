//! The system prompts: built in, and open to being overridden.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Error, Lens, Mode};

/// A `prompts.json`: each prompt under its name, and `personas` and `overlays` by theirs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Prompts(Entries);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "an object of prompts")]
struct Entries {
    #[serde(flatten)]
    tasks: BTreeMap<String, String>,
    #[serde(default)]
    personas: BTreeMap<String, String>,
    #[serde(default)]
    overlays: BTreeMap<String, String>,
}

impl Default for Prompts {
    fn default() -> Self {
        // The snapshot tests show that the file parses.
        Self(serde_json::from_str(include_str!("../prompts.json")).unwrap_or_default())
    }
}

impl Prompts {
    /// The built-in prompts, with each entry of `json` in place of its namesake. Personas and overlays may be new.
    ///
    /// # Errors
    /// If `json` is not an object of strings, or names a prompt that there is not.
    pub fn overridden(json: &str) -> Result<Self, Error> {
        let own: Entries = serde_json::from_str(json)
            .map_err(|error| Error::UnreadablePrompts(error.to_string()))?;
        let Self(mut all) = Self::default();
        if let Some(unknown) = own.tasks.keys().find(|name| !all.tasks.contains_key(*name)) {
            return Err(Error::UnknownPrompt(unknown.clone(), all.tasks.into_keys().collect()));
        }
        let by_lower_name = |(name, text): (String, String)| (name.to_lowercase(), text);
        all.tasks.extend(own.tasks);
        all.personas.extend(own.personas.into_iter().map(by_lower_name));
        all.overlays.extend(own.overlays.into_iter().map(by_lower_name));
        Ok(Self(all))
    }

    pub(crate) fn get(&self, task: &str) -> &str {
        self.0.tasks.get(task).map_or("", String::as_str)
    }

    /// The system prompt for `lens`, and the persona beneath it. In depth, an overlay lies on Terry.
    pub(crate) fn for_lens(&self, lens: &Lens) -> Result<(String, String), Error> {
        let Entries { personas, overlays, .. } = &self.0;
        let (base, default) = match lens.mode {
            Mode::Overview => (self.get("overview"), None),
            Mode::Depth => (self.get("depth"), Some("jerry")),
        };
        let Some(name) = lens.persona.as_deref().or(default).map(str::to_lowercase) else {
            return Ok((base.to_owned(), String::new()));
        };
        if let Some(persona) = personas.get(&name) {
            return Ok((format!("{base}\n\n{persona}"), name));
        }
        let overlay = overlays.get(name.trim_start_matches("pf:")).ok_or_else(|| {
            Error::UnknownPersona(
                name.clone(),
                personas.keys().chain(overlays.keys()).cloned().collect(),
            )
        })?;
        let terry = default
            .and(personas.get("terry"))
            .map(|terry| format!("\n\n{terry}"))
            .unwrap_or_default();
        Ok((format!("{base}{terry}\n\nPERSONA THINKING OVERLAY\n{overlay}"), "terry".into()))
    }
}
