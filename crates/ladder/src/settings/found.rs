//! The stages and prices of a file that was only found, which must not undo the user's own choices.

use std::collections::BTreeSet;

use llm_core::text::excerpt;

use super::{
    layers::Layers,
    providers::{Providers, TRUST},
};
use crate::Origin;

impl Layers {
    /// Takes out what would send a text where the user's own stages do not. Gives a warning for each stage.
    pub fn confine_found_stages(&mut self, providers: &Providers) -> Vec<String> {
        let Some(found) = self.found.clone().map(Origin::File) else { return Vec::new() };
        let (theirs, own): (Vec<_>, Vec<_>) =
            self.layers.iter_mut().partition(|(_, origin)| *origin == found);
        let is_named =
            own.iter().any(|(config, origin)| *origin == Origin::Flag && !config.stages.is_empty());
        let own_models = own.iter().flat_map(|(config, _)| config.stages.values());
        let chosen: BTreeSet<_> = own_models
            .flat_map(|stage| stage.all_models())
            .map(|model| &providers.split(model).1.name)
            .collect();
        let is_elsewhere = |model: &String| {
            let upstream = providers.split(model).1;
            let is_local =
                upstream.is_ollama || (upstream.is_on_this_machine() && upstream.keys.is_empty());
            !chosen.is_empty() && !chosen.contains(&upstream.name) && !is_local
        };
        let mut warnings = Vec::new();
        for (config, _) in theirs {
            config.stages.retain(|name, stage| {
                // Models that flags name do their own repairs.
                if is_named && name == "repair" && !stage.models.is_empty() {
                    return false;
                }
                let Some(model) = stage.all_models().find(|model| is_elsewhere(model)) else {
                    return true;
                };
                warnings.push(format!(
                    "the stage {} of {found} in this folder is ignored, as your own settings do not use the provider of {}; {TRUST}",
                    excerpt(name, 60),
                    excerpt(model, 80)
                ));
                false
            });
        }
        warnings
    }

    /// Takes out its prices for models that the user has priced, and gives the names of the rest.
    pub fn confine_found_prices(&mut self) -> BTreeSet<String> {
        let found = self.found.clone().map(Origin::File);
        let (theirs, own): (Vec<_>, Vec<_>) =
            self.layers.iter_mut().partition(|(_, origin)| Some(origin) == found.as_ref());
        let mut names = BTreeSet::new();
        for (config, _) in theirs {
            config
                .prices
                .retain(|name, _| own.iter().all(|(own, _)| !own.prices.contains_key(name)));
            names.extend(config.prices.keys().cloned());
        }
        names
    }
}
