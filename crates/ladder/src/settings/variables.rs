//! The settings that come from the environment.

use super::{Config, Origin, SettingsError, Stage, layers::Layers};

const MODEL_VARIABLES: [(&str, &str); 3] = [
    ("OPENROUTER_MODEL", "doc"),
    ("OPENROUTER_REASONING_MODEL", "doc-reasoning"),
    ("OPENROUTER_ROUTER_MODEL", "doc-router"),
];

type SetNumber = fn(&mut Config, u64);

const NUMBER_VARIABLES: [(&str, SetNumber); 4] = [
    ("OPENROUTER_TIMEOUT_MS", |config, ms| config.timeout_ms = Some(ms)),
    ("OPENROUTER_ATTEMPTS_PER_KEY", |config, count| {
        config.attempts_per_key = count.try_into().ok()
    }),
    ("OPENROUTER_RETRY_BASE_DELAY_MS", |config, ms| config.retry_base_delay_ms = Some(ms)),
    ("OPENROUTER_RETRY_MAX_DELAY_MS", |config, ms| config.retry_max_delay_ms = Some(ms)),
];

/// Adds a layer for each of OpenRouter's variables that is set. Its models are not for another endpoint.
pub fn push(
    layers: &mut Layers,
    env: &dyn Fn(&str) -> Option<String>,
    is_custom: bool,
) -> Result<(), SettingsError> {
    for (variable, set) in NUMBER_VARIABLES {
        let Some(text) = env(variable) else { continue };
        let number = text.parse().map_err(|_| SettingsError::NotANumber(variable))?;
        let mut config = Config::default();
        set(&mut config, number);
        layers.push(config, Origin::Environment(variable));
    }
    for (variable, stage) in MODEL_VARIABLES {
        let Some(model) = env(variable).filter(|_| !is_custom) else { continue };
        let stages = [(stage.to_owned(), Stage::from_iter([model]))].into();
        layers.push(Config { stages, ..Config::default() }, Origin::Environment(variable));
    }
    Ok(())
}
