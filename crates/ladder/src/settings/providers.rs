//! From the layers of settings to providers, so that a key goes only where its owner meant.
//!
//! A `ladder.json5` that was merely found in the current folder may have come with someone else's
//! repository. It can name endpoints and limits, but no variable and no header, and an endpoint
//! that it names gets no preset's key.

use std::{collections::BTreeMap, sync::Arc};

use llm_core::text::excerpt;

use crate::{
    Error, Origin, ProviderConfig,
    layers::Layers,
    presets::{ENDPOINT_KEY, OLLAMA, OPENROUTER, PRESETS},
    upstream::Upstream,
};

/// The name of the provider that `endpoint` sets. No model can name it, and none needs to.
const CUSTOM: &str = "endpoint";
const TRUST: &str = "if you trust the file, name it with --config or LADDER_CONFIG";

type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone)]
pub struct Providers {
    /// The provider of a model that names none.
    pub default: Arc<Upstream>,
    pub named: BTreeMap<String, Arc<Upstream>>,
    /// Those that the layers mention, as far as they were honoured.
    pub configured: BTreeMap<String, ProviderConfig>,
    pub warnings: Vec<String>,
}

/// A provider, as the layers below have made it.
struct Draft {
    config: ProviderConfig,
    /// Where its endpoint came from.
    origin: Origin,
    /// The highest layer that mentions it.
    mentioned: Option<Origin>,
}

impl Providers {
    pub fn resolve(layers: &mut Layers, env: Env) -> Result<Self, Error> {
        let mut warnings = Vec::new();
        let mut named = BTreeMap::new();
        let mut configured = BTreeMap::new();
        let drafts = drafts(layers, env, &mut warnings)?;
        let openrouter_origin = drafts.get(OPENROUTER).map(|draft| draft.origin.clone());
        let mut shown = Vec::new();
        for (name, Draft { config, origin, mentioned }) in drafts {
            let upstream = match upstream(&name, config, &origin, layers, env) {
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

        let (default, origin) = match layers.find(|config| config.endpoint.clone()) {
            Some((url, origin)) => {
                let key_env = Some(vec![ENDPOINT_KEY.to_owned()]);
                let config = ProviderConfig { endpoint: Some(url), key_env, ..Default::default() };
                let mut custom = upstream(CUSTOM, config, &origin, layers, env)?;
                custom.is_key_optional = true;
                if custom.is_doubtful && !custom.keys.is_empty() {
                    warnings.push(format!(
                        "{origin} in this folder has {ENDPOINT_KEY} sent to {}; {TRUST}",
                        custom.endpoint
                    ));
                }
                (Arc::new(custom), origin)
            }
            None => (named[OPENROUTER].clone(), openrouter_origin.unwrap_or(Origin::Default)),
        };
        layers.show("endpoint", &default.endpoint, origin);
        shown.into_iter().for_each(|(name, value, origin)| layers.show(&name, value, origin));
        Ok(Self { default, named, configured, warnings })
    }

    /// A model's id and its provider. An id may itself hold `@`, so only a known name is split off.
    pub fn split<'a>(&self, model: &'a str) -> (&'a str, &Arc<Upstream>) {
        let named = model.rsplit_once('@').filter(|(id, _)| !id.is_empty());
        named
            .and_then(|(id, name)| Some((id, self.named.get(name)?)))
            .unwrap_or((model, &self.default))
    }

    /// Refuses a provider's name with a slip in it, which would send the request to the default one.
    pub fn check_spelling(&self, model: &str) -> Result<(), Error> {
        let Some((_, typed)) = model.rsplit_once('@').filter(|_| !self.names_one(model)) else {
            return Ok(());
        };
        let typed = typed.to_lowercase();
        let is_near = |name: &&String| name.len() > 3 && strsim::osa_distance(name, &typed) <= 1;
        self.named.keys().find(is_near).map_or(Ok(()), |name| {
            Err(Error::Config(format!(
                "{} names no provider; did you mean @{name}?",
                excerpt(model, 80)
            )))
        })
    }

    pub fn names_one(&self, model: &str) -> bool {
        self.split(model).0 != model
    }
}

fn drafts(
    layers: &Layers,
    env: Env,
    warnings: &mut Vec<String>,
) -> Result<BTreeMap<String, Draft>, Error> {
    let mut drafts = BTreeMap::new();
    for preset in &PRESETS {
        let moved = preset.moved(env).map(|(url, variable)| (url, Origin::Environment(variable)));
        let (url, origin) = moved.unwrap_or((preset.url.to_owned(), Origin::Default));
        let key_env = Some(preset.keys.iter().map(ToString::to_string).collect());
        let config = ProviderConfig { endpoint: Some(url), key_env, ..Default::default() };
        drafts.insert(preset.name.to_owned(), Draft { config, origin, mentioned: None });
    }
    for (config, origin) in layers.layers.iter().rev() {
        for (name, given) in &config.providers {
            let fault = |why: &str| {
                Error::Config(format!("providers.{} (from {origin}) {why}", excerpt(name, 60)))
            };
            check(name, given).map_err(fault)?;
            let mut given = given.clone();
            let mut below = drafts.remove(name);
            if layers.is_found(origin) {
                let has_secrets = given.key_env.take().is_some_and(|names| !names.is_empty());
                let has_secrets = !std::mem::take(&mut given.headers).is_empty() || has_secrets;
                let moves = |below: &mut Draft| {
                    given.endpoint.is_some() && given.endpoint != below.config.endpoint
                };
                let replaced = below.take_if(moves);
                // Repeating an endpoint that is trusted already leaves it so.
                given.endpoint = given.endpoint.filter(|_| below.is_none());
                if let Some(url) =
                    given.endpoint.as_deref().filter(|_| has_secrets || replaced.is_some())
                {
                    let host = openai_compat::Client::endpoint_of(url).unwrap_or_default();
                    warnings.push(format!("{origin} in this folder puts {name} at {host}, which gets no key and no header; {TRUST}"));
                } else if has_secrets {
                    warnings.push(format!("{origin} in this folder may not set the key_env or headers of {name}; {TRUST}"));
                }
            }
            let draft = merge(given, origin, below)
                .ok_or_else(|| fault("has no endpoint; give its URL"))?;
            drafts.insert(name.clone(), draft);
        }
    }
    Ok(drafts)
}

fn merge(given: ProviderConfig, origin: &Origin, below: Option<Draft>) -> Option<Draft> {
    let (below, below_origin) = below.map(|draft| (draft.config, draft.origin)).unzip();
    let mut below = below.unwrap_or_default();
    below.headers.extend(given.headers);
    Some(Draft {
        origin: given.endpoint.as_ref().map(|_| origin.clone()).or(below_origin)?,
        mentioned: Some(origin.clone()),
        config: ProviderConfig {
            endpoint: given.endpoint.or(below.endpoint),
            key_env: given.key_env.or(below.key_env),
            headers: below.headers,
            requests_per_minute: given.requests_per_minute.or(below.requests_per_minute),
            max_concurrency: given.max_concurrency.or(below.max_concurrency),
        },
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
    config: ProviderConfig,
    origin: &Origin,
    layers: &Layers,
    env: Env,
) -> Result<Upstream, Error> {
    let mut upstream = Upstream::new(name, config, env)
        .map_err(|error| Error::Config(format!("{error} (it came from {origin})")))?;
    upstream.is_doubtful = layers.is_found(origin);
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
