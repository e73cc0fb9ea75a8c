//! The settings in force: flags, then the environment, then the files, then defaults.

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use futures_util::future::join_all;
use llm_core::{Category, ChatError, Scope};
use llm_router::Policy;
use secrecy::SecretString;
use text_file::is_same;

use crate::{
    Config, Error, Origin, Setting,
    layers::Layers,
    presets::{PERPLEXITY_KEYS, STAGES, usual_key_variables},
    providers::Providers,
    upstream::{FREE_PER_MINUTE, Upstream},
};

const FILE: &str = "ladder.json5";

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

/// Everything that a [`Ladder`](crate::Ladder) is built from.
#[derive(Clone)]
pub struct Settings {
    /// Every field that has a default is set.
    pub(crate) config: Config,
    pub(crate) providers: Providers,
    /// The pace that the user set, which holds for all models. The default is only for free ones.
    pub(crate) pace: Option<usize>,
    /// Whether the stage `repair` is OpenRouter's default.
    pub(crate) has_default_repair: bool,
    pub(crate) perplexity_keys: Vec<(&'static str, SecretString)>,
    #[cfg_attr(not(feature = "perplexity"), allow(dead_code))]
    pub(crate) perplexity_url: Option<String>,
    #[cfg_attr(not(feature = "doc"), allow(dead_code))]
    pub(crate) reasoning_effort: Option<String>,
    shown: Vec<Setting>,
}

impl Settings {
    /// `flags`, the environment, a file, and then `ladder/ladder.json5` in the user's config folder.
    ///
    /// The file is `file`, or else `LADDER_CONFIG`, or else any `ladder.json5` in this folder. That
    /// last one is not trusted with keys: show the user the [`warnings`](Self::warnings).
    pub fn load(flags: &Config, file: Option<&Path>) -> Result<Self, Error> {
        let path = |name| std::env::var_os(name).filter(|path| !path.is_empty()).map(PathBuf::from);
        let folder = path("XDG_CONFIG_HOME").or_else(|| path("APPDATA"));
        let folder = folder.or_else(|| Some(path("HOME")?.join(".config")));
        // A relative one would lie in the current folder.
        let own = folder
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join("ladder").join(FILE));
        let own = own.filter(|own| own.exists());
        let named = file.map(Into::into).or_else(|| path("LADDER_CONFIG"));
        let is_other = |file: &PathBuf| own.as_ref().is_none_or(|own| !is_same(own, file));
        let found = Some(PathBuf::from(FILE))
            .filter(|file| named.is_none() && file.exists() && is_other(file));
        let files: Vec<_> =
            named.filter(is_other).into_iter().chain(found.clone()).chain(own).collect();
        Self::from_files(flags, |name| std::env::var(name).ok(), &files, found)
    }

    /// Like [`load`](Self::load), but reads only the variables that `env` gives, and only `file`.
    pub fn resolve(
        flags: &Config,
        env: impl Fn(&str) -> Option<String>,
        file: Option<&Path>,
    ) -> Result<Self, Error> {
        Self::from_files(flags, env, file.map(PathBuf::from).as_slice(), None)
    }

    fn from_files(
        flags: &Config,
        env: impl Fn(&str) -> Option<String>,
        files: &[PathBuf],
        found: Option<PathBuf>,
    ) -> Result<Self, Error> {
        // Set but empty, it turns the field off.
        let effort = env("OPENROUTER_REASONING_EFFORT")
            .map_or("medium".into(), |effort| effort.trim().to_owned());
        let env = |name: &str| {
            env(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let saved = files.iter().map(|path| Config::read(path)).collect::<Result<Vec<_>, _>>()?;
        let is_custom = saved.iter().chain([flags]).any(|config| config.endpoint.is_some());
        let mut layers = Layers { found, ..Layers::default() };
        layers.push(flags.clone(), Origin::Flag);
        push_variables(&mut layers, &env, is_custom)?;
        for (config, path) in saved.into_iter().zip(files) {
            layers.push(config, Origin::File(path.clone()));
        }
        let providers = Providers::resolve(&mut layers, &env)?;
        layers.drop_stale_stages(|model| providers.names_one(model));

        let pace = layers.find(|config| config.requests_per_minute).map(|(pace, _)| pace);
        let stage =
            |name| layers.find(|config| config.stages.get(name).cloned()).map(|(models, _)| models);
        // Whoever drafts elsewhere is not sent to OpenRouter for the other stages.
        let uses_openrouter = !is_custom
            && stage("draft").is_none_or(|models| {
                models.iter().any(|model| providers.split(model).1.is_openrouter())
            });
        let has_default_repair = stage("repair").is_none();
        layers
            .push(defaults(uses_openrouter, providers.default.is_at_openrouter()), Origin::Default);
        Ok(Self {
            config: layers.merge(providers.configured.clone())?,
            providers,
            pace,
            has_default_repair,
            perplexity_keys: PERPLEXITY_KEYS
                .into_iter()
                .filter_map(|name| Some((name, env(name)?.into())))
                .collect(),
            perplexity_url: env("PERPLEXITY_BASE_URL"),
            reasoning_effort: Some(effort).filter(|effort| !effort.is_empty()),
            shown: layers.shown,
        })
    }

    /// The settings as one layer, with nothing left open that has a default. For OpenRouter, the endpoint is absent.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// What the user should be told before anything is sent, such as where a found file sends a key.
    pub fn warnings(&self) -> &[String] {
        &self.providers.warnings
    }

    /// Each setting, and where it came from.
    pub fn describe(&self) -> &[Setting] {
        &self.shown
    }

    /// The variables that may hold keys, which programs that Ladder runs should not get.
    pub fn key_variables(&self) -> impl Iterator<Item = &str> {
        usual_key_variables()
            .chain(self.providers.named.values().flat_map(|upstream| upstream.variables()))
    }

    /// The models of a stage. Where there are no default lists, `draft` stands in for `refine`.
    pub fn stage(&self, name: &str) -> Option<&[String]> {
        let stages = &self.config.stages;
        stages
            .get(name)
            .or_else(|| stages.get("draft").filter(|_| name == "refine"))
            .map(Vec::as_slice)
    }

    /// Whether the stage `draft` has a model of the provider that needs no name.
    fn drafts_on_default(&self) -> bool {
        let is_default =
            |model: &String| Arc::ptr_eq(self.providers.split(model).1, &self.providers.default);
        self.config.stages.get("draft").is_none_or(|models| models.iter().any(is_default))
    }

    pub(crate) fn has_paid_doc_model(&self) -> bool {
        self.config.endpoint.is_none() && self.drafts_on_default() && self.stage("doc").is_none()
    }

    /// The providers that a stage uses or a file describes. With no others, the default one.
    pub(crate) fn upstreams(&self) -> Vec<&Arc<Upstream>> {
        let Providers { default, named, configured, .. } = &self.providers;
        let is_used = |upstream: &Arc<Upstream>| {
            let mut models = self.config.stages.values().flatten();
            models.any(|model| Arc::ptr_eq(self.providers.split(model).1, upstream))
        };
        let others = named.values().filter(|upstream| !Arc::ptr_eq(upstream, default));
        let others =
            others.filter(|upstream| is_used(upstream) || configured.contains_key(&upstream.name));
        let has_default =
            is_used(default) || self.drafts_on_default() || self.config.endpoint.is_some();
        Some(default).filter(|_| has_default).into_iter().chain(others).collect()
    }

    /// The models that the providers in use list, as they would be named. Each is asked once, with no timeout.
    pub async fn upstream_models(&self) -> Result<Vec<String>, ChatError> {
        let list = async |upstream: &Arc<Upstream>| {
            let unusable =
                |error: Error| ChatError::new(Category::Permanent, Scope::Key, error.to_string());
            let client = match upstream.clients() {
                Ok([first, ..]) => first.clone(),
                // OpenRouter lists its models to anyone.
                Err(error) if !upstream.is_openrouter() => return Err(unusable(error)),
                _ => upstream
                    .bare_client()
                    .map_err(|error| unusable(Error::Config(error.to_string())))?,
            };
            let is_default = Arc::ptr_eq(upstream, &self.providers.default);
            let suffix = if is_default { String::new() } else { format!("@{}", upstream.name) };
            Ok(client
                .models()
                .await?
                .into_iter()
                .map(|model| model.id + &suffix)
                .collect::<Vec<_>>())
        };
        let mut listings = Vec::new();
        for upstream in self.upstreams() {
            listings.push(list(upstream));
        }
        let lists = join_all(listings).await;
        match lists.iter().any(Result::is_ok) {
            true => Ok(lists.into_iter().flatten().flatten().collect()),
            false => lists.into_iter().next().unwrap_or(Ok(Vec::new())),
        }
    }

    /// A client for Perplexity, under the keys in the environment.
    #[cfg(feature = "perplexity")]
    pub fn perplexity(&self) -> Result<perplexity::Client, Error> {
        let mut keys = self.perplexity_keys.iter().map(|(_, key)| key.clone());
        let first = keys.next().ok_or_else(|| {
            Error::Config("there is no Perplexity key; set PERPLEXITY_API_KEY".into())
        })?;
        let client = perplexity::Client::new(first)
            .and_then(|client| keys.try_fold(client, perplexity::Client::with_fallback_key));
        let client = client.and_then(|client| {
            self.perplexity_url.iter().try_fold(client, |client, url| client.with_base_url(url))
        });
        client.map_err(|error| Error::Config(error.to_string()))
    }

    pub(crate) fn policy(&self) -> Policy {
        let config = &self.config;
        let mut policy = Policy::default();
        policy.hedge = config.hedge_ms.map(Duration::from_millis);
        let time = |ms: Option<u64>, default| ms.map_or(default, Duration::from_millis);
        policy.timeout = time(config.timeout_ms, policy.timeout);
        policy.deadline = time(config.deadline_ms, policy.deadline);
        policy.backoff = time(config.retry_base_delay_ms, policy.backoff);
        policy.max_backoff = time(config.retry_max_delay_ms, policy.max_backoff);
        policy.jitter = policy.jitter.min(policy.backoff);
        policy.max_calls = config.max_calls.unwrap_or(policy.max_calls);
        policy.attempts_per_key = config.attempts_per_key.unwrap_or(policy.attempts_per_key);
        policy.local_repair = config.local_repair.unwrap_or(policy.local_repair);
        policy.accept_guess = config.accept_guess.unwrap_or(policy.accept_guess);
        policy.native_format = config.native_format.unwrap_or(policy.native_format);
        policy
    }
}

/// Adds a layer for each of OpenRouter's variables that is set. Its models are not for another endpoint.
fn push_variables(
    layers: &mut Layers,
    env: &dyn Fn(&str) -> Option<String>,
    is_custom: bool,
) -> Result<(), Error> {
    for (variable, set) in NUMBER_VARIABLES {
        let Some(text) = env(variable) else { continue };
        let number = text.parse().map_err(|_| {
            Error::Config(format!("{variable} is not a whole number; set it to one, or unset it"))
        })?;
        let mut config = Config::default();
        set(&mut config, number);
        layers.push(config, Origin::Environment(variable));
    }
    for (variable, stage) in MODEL_VARIABLES {
        let Some(model) = env(variable).filter(|_| !is_custom) else { continue };
        let stages = [(stage.to_owned(), vec![model])].into();
        layers.push(Config { stages, ..Config::default() }, Origin::Environment(variable));
    }
    Ok(())
}

fn defaults(has_stages: bool, is_openrouter_host: bool) -> Config {
    let policy = Policy::default();
    let ms = |time: Duration| time.as_millis().try_into().ok();
    let stages = STAGES.iter().filter(|_| has_stages);
    Config {
        stages: stages
            .map(|(stage, models)| {
                (stage.to_string(), models.iter().map(ToString::to_string).collect())
            })
            .collect(),
        timeout_ms: ms(policy.timeout),
        deadline_ms: ms(policy.deadline),
        max_calls: Some(policy.max_calls),
        attempts_per_key: Some(policy.attempts_per_key),
        retry_base_delay_ms: ms(policy.backoff),
        retry_max_delay_ms: ms(policy.max_backoff),
        requests_per_minute: Some(if is_openrouter_host { FREE_PER_MINUTE } else { 0 }),
        local_repair: Some(policy.local_repair),
        accept_guess: Some(policy.accept_guess),
        native_format: Some(policy.native_format),
        ..Config::default()
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.shown).finish()
    }
}
