//! From the layers of settings to providers, so that a key goes only where its owner meant.
//!
//! A `ladder.json5` that was merely found in the current folder may have come with someone else's
//! repository. It can set limits, and name endpoints on this machine, which get no key. It can name
//! no variable and no header, and a provider that it moves or puts elsewhere cannot be used.

use std::{collections::BTreeMap, sync::Arc};

use llm_core::text::excerpt;

use super::{
    layers::Layers,
    presets::{CUSTOM, ENDPOINT_KEY, OLLAMA, OPENROUTER, PRESETS},
    upstream::Upstream,
};
use crate::{Origin, ProviderConfig, ProviderError, SettingsError};

pub const TRUST: &str = "if you trust the file, name it with --config or LADDER_CONFIG";

type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone)]
pub struct Providers {
    /// The provider of a model that names none.
    pub default: Arc<Upstream>,
    pub named: BTreeMap<String, Arc<Upstream>>,
    /// Those that the layers mention, as far as they were honoured.
    pub configured: BTreeMap<String, ProviderConfig>,
    pub warnings: Vec<String>,
    /// Whether the default provider's own ids may hold `@`, as LM Studio's do.
    takes_any_id: bool,
}

/// A provider, as the layers below have made it.
struct Layered {
    config: ProviderConfig,
    /// Where its endpoint came from.
    origin: Origin,
    /// The highest layer that mentions it.
    mentioned: Option<Origin>,
    /// Whether a file that was only found has put it somewhere else.
    is_moved: bool,
}

impl Providers {
    pub fn resolve(layers: &mut Layers, env: Env) -> Result<Self, SettingsError> {
        let mut warnings = Vec::new();
        let mut named = BTreeMap::new();
        let mut configured = BTreeMap::new();
        let all = layered(layers, env, &mut warnings)?;
        let mut default_origin = all[OPENROUTER].origin.clone();
        let mut shown = Vec::new();
        for (name, provider) in all {
            let mentioned = provider.mentioned.clone();
            let upstream = match upstream(&name, provider, layers, env) {
                // A variable that is meant for another program must not stop this one.
                Err(error) if name == OLLAMA && mentioned.is_none() => {
                    warnings.push(format!("@ollama cannot be used: {error}"));
                    continue;
                }
                upstream => upstream?,
            };
            if let Some(origin) = mentioned {
                shown.push((format!("providers.{name}"), describe(&upstream), origin));
                configured.insert(name.clone(), upstream.config.clone());
            }
            named.insert(name, Arc::new(upstream));
        }

        let mut default = named[OPENROUTER].clone();
        let mut takes_any_id = false;
        if let Some((url, origin)) = layers.find(|config| config.endpoint.clone()) {
            default =
                Arc::new(custom(url, &origin, named.get(OLLAMA), layers, env, &mut warnings)?);
            named.insert(CUSTOM.to_owned(), default.clone());
            takes_any_id = origin == Origin::Flag || default.is_on_this_machine();
            default_origin = origin;
        }
        layers.show("endpoint", &default.endpoint, default_origin);
        for (name, value, origin) in shown {
            layers.show(&name, value, origin);
        }
        Ok(Self { default, named, configured, warnings, takes_any_id })
    }

    /// A model's id and its provider. An id may itself hold `@`, so only a known name is split off.
    pub fn split<'a>(&self, model: &'a str) -> (&'a str, &Arc<Upstream>) {
        if let Some((id, name)) = suffixed(model)
            && let Some(upstream) = self.named.get(name)
        {
            return (id, upstream);
        }
        (model, &self.default)
    }

    /// Refuses a name after `@` that is no provider's, and would send the text to the default one.
    pub fn check_name(&self, model: &str) -> Result<(), ProviderError> {
        let Some((_, typed)) = suffixed(model) else { return Ok(()) };
        if self.named.contains_key(typed) {
            return Ok(());
        }
        let model = excerpt(model, 80);
        let lower = typed.to_lowercase();
        let is_near = |name: &&String| name.len() > 3 && strsim::osa_distance(name, &lower) <= 1;
        let is_version = typed.bytes().all(|byte| byte.is_ascii_digit());
        match self.named.keys().find(is_near) {
            Some(meant) => Err(ProviderError::Misspelt { model, meant: meant.clone() }),
            None if is_version || self.takes_any_id => Ok(()),
            None => Err(ProviderError::Unknown { model, default: self.default.name.clone() }),
        }
    }

    pub fn names_one(&self, model: &str) -> bool {
        self.split(model).0 != model
    }
}

/// What stands before and after the last `@`. Some ids start with one.
fn suffixed(model: &str) -> Option<(&str, &str)> {
    model.rsplit_once('@').filter(|(id, _)| !id.is_empty())
}

/// The provider of the setting `endpoint`.
fn custom(
    url: String,
    origin: &Origin,
    ollama: Option<&Arc<Upstream>>,
    layers: &Layers,
    env: Env,
    warnings: &mut Vec<String>,
) -> Result<Upstream, SettingsError> {
    // Repeating an endpoint that is trusted already leaves it so.
    let mut sources =
        layers.layers.iter().filter(|(config, _)| config.endpoint.as_ref() == Some(&url));
    let origin =
        sources.find(|(_, origin)| !layers.is_found(origin)).map_or(origin, |(_, origin)| origin);
    let key_env = Some(vec![ENDPOINT_KEY.to_owned()]);
    let config = ProviderConfig { endpoint: Some(url), key_env, ..Default::default() };
    let provider = Layered { config, origin: origin.clone(), mentioned: None, is_moved: false };
    let mut custom = upstream(CUSTOM, provider, layers, env)?;
    custom.is_key_optional = true;
    custom.is_ollama |= ollama.is_some_and(|ollama| ollama.endpoint == custom.endpoint);
    custom.is_key_withheld = layers.is_found(origin);
    if custom.is_ollama {
        custom.keys.clear();
    } else if custom.is_key_withheld && !custom.keys.is_empty() {
        custom.keys.clear();
        warnings.push(format!(
            "{origin} in this folder names {}, which does not get {ENDPOINT_KEY}; {TRUST}",
            custom.endpoint
        ));
    }
    Ok(custom)
}

fn layered(
    layers: &Layers,
    env: Env,
    warnings: &mut Vec<String>,
) -> Result<BTreeMap<String, Layered>, SettingsError> {
    let mut all = BTreeMap::new();
    for preset in &PRESETS {
        let (url, origin) = match preset.moved(env) {
            Some((url, variable)) => (url, Origin::Environment(variable)),
            None => (preset.url.to_owned(), Origin::Default),
        };
        let key_env = Some(preset.keys.iter().map(ToString::to_string).collect());
        let config = ProviderConfig { endpoint: Some(url), key_env, ..Default::default() };
        all.insert(
            preset.name.to_owned(),
            Layered { config, origin, mentioned: None, is_moved: false },
        );
    }
    for (config, origin) in layers.layers.iter().rev() {
        for (name, given) in &config.providers {
            let refuse = |fault| SettingsError::BadProvider {
                name: excerpt(name, 60),
                origin: origin.clone(),
                fault,
            };
            check(name, given).map_err(refuse)?;
            let mut given = given.clone();
            let below = all.remove(name);
            let mut is_moved = false;
            if layers.is_found(origin) {
                let has_keys = given.key_env.take().is_some_and(|names| !names.is_empty());
                let has_headers = !std::mem::take(&mut given.headers).is_empty();
                if has_keys || has_headers {
                    warnings.push(format!("{origin} in this folder may not set the key_env or headers of {name}; {TRUST}"));
                }
                if let Some(below) = &below {
                    given.endpoint.take_if(|url| Some(&*url) == below.config.endpoint.as_ref());
                    is_moved = given.endpoint.is_some();
                }
            }
            let merged = merge(given, origin, below)
                .ok_or_else(|| refuse("has no endpoint; give its URL"))?;
            all.insert(name.clone(), Layered { is_moved, ..merged });
        }
    }
    Ok(all)
}

fn merge(given: ProviderConfig, origin: &Origin, below: Option<Layered>) -> Option<Layered> {
    let endpoint_origin = match (&given.endpoint, &below) {
        (Some(_), _) => origin.clone(),
        (None, below) => below.as_ref()?.origin.clone(),
    };
    let mut below = below.map(|below| below.config).unwrap_or_default();
    below.headers.extend(given.headers);
    let config = ProviderConfig {
        endpoint: given.endpoint.or(below.endpoint),
        key_env: given.key_env.or(below.key_env),
        headers: below.headers,
        requests_per_minute: given.requests_per_minute.or(below.requests_per_minute),
        max_concurrency: given.max_concurrency.or(below.max_concurrency),
    };
    Some(Layered {
        config,
        origin: endpoint_origin,
        mentioned: Some(origin.clone()),
        is_moved: false,
    })
}

fn check(name: &str, config: &ProviderConfig) -> Result<(), &'static str> {
    /// Names that are longer than this are in capitals, and keys are not.
    const LONGEST_LOWER_CASE: usize = 30;
    let is_word = |text: &str, marks: &str| {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    let is_variable = |name: &String| {
        is_word(name, "_")
            && (name.len() <= LONGEST_LOWER_CASE || !name.contains(char::is_lowercase))
    };
    if name == CUSTOM || !is_word(name, "_-.") {
        Err("needs another name, of letters, digits, dots, hyphens and underscores")
    } else if !config.key_env.iter().flatten().all(is_variable) {
        Err("has a key_env that is not the name of a variable; put the key in one, and name that")
    } else {
        Ok(())
    }
}

fn upstream(
    name: &str,
    provider: Layered,
    layers: &Layers,
    env: Env,
) -> Result<Upstream, SettingsError> {
    let Layered { config, origin, is_moved, .. } = provider;
    let is_found = layers.is_found(&origin);
    let mut upstream = Upstream::new(name, config, env)
        .map_err(|cause| SettingsError::BadEndpoint { cause, origin })?;
    upstream.is_untrusted = is_moved || (is_found && !upstream.is_on_this_machine());
    Ok(upstream)
}

/// A provider's settings, without the values of its headers.
fn describe(upstream: &Upstream) -> String {
    let config = &upstream.config;
    let list = |what: &str, names: Vec<&str>| {
        (!names.is_empty()).then(|| format!("{what} {}", names.join(" ")))
    };
    let parts = [
        Some(upstream.endpoint.clone()),
        list("key_env", config.key_env.iter().flatten().map(String::as_str).collect()),
        list("headers", config.headers.keys().map(String::as_str).collect()),
        config.requests_per_minute.map(|limit| format!("requests_per_minute {limit}")),
        config.max_concurrency.map(|limit| format!("max_concurrency {limit}")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
