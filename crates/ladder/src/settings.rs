//! The settings in force: flags, then the environment, then the file, then defaults.

use std::{fmt, path::Path, time::Duration};

use llm_router::Policy;
use openai_compat::Client;
use secrecy::SecretString;

use crate::{Config, Error, Origin, Setting, ladder::is_free, layers::Layers};

const OPENROUTER: &str = "https://openrouter.ai/api/v1";
const OPENROUTER_KEYS: [&str; 3] =
    ["OPENROUTER_API_KEY", "OPENROUTER_API_KEY_BACKUP1", "OPENROUTER_API_KEY_BACKUP2"];
const PERPLEXITY_KEYS: [&str; 3] =
    ["PERPLEXITY_API_KEY", "PERPLEXITY_API_KEY_PRIMARY", "PERPLEXITY_API_KEY_FALLBACK"];

const ENDPOINT_KEYS: [&str; 1] = ["OPENAI_API_KEY"];

/// The variables that hold keys under any settings.
pub fn usual_key_variables<'a>() -> impl Iterator<Item = &'a str> {
    OPENROUTER_KEYS.into_iter().chain(PERPLEXITY_KEYS).chain(ENDPOINT_KEYS)
}

/// The named models are reported retired, so each list ends on OpenRouter's router of free models.
const STAGES: [(&str, &[&str]); 3] = [
    ("draft", &["openai/gpt-oss-120b:free", "google/gemma-3-27b-it:free", "openrouter/free"]),
    ("refine", &["deepseek/deepseek-r1-0528:free", "openrouter/free"]),
    ("repair", &["qwen/qwen3-4b:free", "openrouter/free"]),
];

/// The document assistant's model on OpenRouter, unless another is named. It is paid.
pub const DOC_MODEL: &str = "meta/muse-spark-1.3-contributor";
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
    /// Every field is set, but for `endpoint`, which is absent for OpenRouter.
    pub(crate) config: Config,
    /// Which models `requests_per_minute` holds for.
    pub(crate) is_paced: fn(&str) -> bool,
    /// The endpoint, with no key.
    pub(crate) client: Client,
    /// The keys that may be sent there, each with its variable's name.
    pub(crate) keys: Vec<(&'static str, SecretString)>,
    pub(crate) perplexity_keys: Vec<(&'static str, SecretString)>,
    #[cfg_attr(not(feature = "perplexity"), allow(dead_code))]
    pub(crate) perplexity_url: Option<String>,
    #[cfg_attr(not(feature = "doc"), allow(dead_code))]
    pub(crate) reasoning_effort: Option<String>,
    shown: Vec<Setting>,
}

impl Settings {
    /// `flags`, then the environment, then `file` or else any `ladder.json5` in this folder.
    pub fn load(flags: &Config, file: Option<&Path>) -> Result<Self, Error> {
        let usual = Path::new("ladder.json5");
        Self::resolve(
            flags,
            |name| std::env::var(name).ok(),
            file.or(usual.exists().then_some(usual)),
        )
    }

    /// Like [`load`](Self::load), but reads only the variables that `env` gives, and only `file`.
    pub fn resolve(
        flags: &Config,
        env: impl Fn(&str) -> Option<String>,
        file: Option<&Path>,
    ) -> Result<Self, Error> {
        // Set but empty, it turns the field off.
        let effort = env("OPENROUTER_REASONING_EFFORT")
            .map_or("medium".into(), |effort| effort.trim().to_owned());
        let env = |name: &str| {
            env(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let mut layers = Layers::default();
        layers.push(flags.clone(), Origin::Flag);
        for (variable, set) in NUMBER_VARIABLES {
            let Some(text) = env(variable) else { continue };
            let number = text.parse().map_err(|_| {
                Error::Config(format!(
                    "{variable} is not a whole number; set it to one, or unset it"
                ))
            })?;
            let mut config = Config::default();
            set(&mut config, number);
            layers.push(config, Origin::Environment(variable));
        }
        let saved = file.map(Config::read).transpose()?;
        if flags.endpoint.is_none() && saved.as_ref().is_none_or(|saved| saved.endpoint.is_none()) {
            for (variable, stage) in MODEL_VARIABLES {
                let stages = env(variable)
                    .map(|model| (stage.to_owned(), vec![model]))
                    .into_iter()
                    .collect();
                layers.push(Config { stages, ..Config::default() }, Origin::Environment(variable));
            }
        }
        if let Some((path, mut saved)) = file.zip(saved) {
            // The file's models are those of the file's endpoint.
            if flags.endpoint.is_some() && flags.endpoint != saved.endpoint {
                saved.stages.clear();
            }
            layers.push(saved, Origin::File(path.to_owned()));
        }

        let custom = layers.find(|config| config.endpoint.clone());
        let endpoint = custom.as_ref().map(|(url, _)| url.clone());
        let is_custom = custom.is_some();
        let moved = || {
            env("OPENROUTER_BASE_URL").map(|url| (url, Origin::Environment("OPENROUTER_BASE_URL")))
        };
        let (url, url_origin) =
            custom.or_else(moved).unwrap_or((OPENROUTER.to_owned(), Origin::Default));
        let client = Client::new(&url)
            .map_err(|error| Error::Config(format!("{error} (it came from {url_origin})")))?;
        layers.show("endpoint", client.endpoint(), url_origin);
        // The default pace is that of the free models; one that the user set holds for all.
        let is_paced = if layers.find(|config| config.requests_per_minute).is_some() {
            |_: &str| true
        } else {
            is_free
        };
        layers.push(
            defaults(is_custom, client.endpoint().starts_with("https://openrouter.ai/")),
            Origin::Default,
        );
        let keys = |names: &[&'static str]| {
            names.iter().filter_map(|name| Some((*name, env(name)?.into()))).collect()
        };
        Ok(Self {
            config: layers.merge(endpoint)?,
            is_paced,
            client,
            keys: keys(if is_custom { &ENDPOINT_KEYS } else { &OPENROUTER_KEYS }),
            perplexity_keys: keys(&PERPLEXITY_KEYS),
            perplexity_url: env("PERPLEXITY_BASE_URL"),
            reasoning_effort: Some(effort).filter(|effort| !effort.is_empty()),
            shown: layers.shown,
        })
    }

    /// The settings as one layer, with nothing left open but the endpoint, which is absent for OpenRouter.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Each setting, and where it came from.
    pub fn describe(&self) -> &[Setting] {
        &self.shown
    }

    /// The variables that may hold keys, which programs that Ladder runs should not get.
    pub fn key_variables(&self) -> impl Iterator<Item = &str> {
        usual_key_variables()
    }

    /// The ids of the models that the endpoint lists. It is asked once, with no timeout.
    pub async fn upstream_models(&self) -> Result<Vec<String>, llm_core::ChatError> {
        let client = self.clients().ok().and_then(|clients| clients.into_iter().next());
        Ok(client
            .as_ref()
            .unwrap_or(&self.client)
            .models()
            .await?
            .into_iter()
            .map(|model| model.id)
            .collect())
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

    /// One client for each key; for an endpoint that needs no key, one with none.
    pub(crate) fn clients(&self) -> Result<Vec<Client>, Error> {
        if self.keys.is_empty() && self.config.endpoint.is_none() {
            let remedy = "set OPENROUTER_API_KEY, or name a local model: --endpoint http://127.0.0.1:11434/v1 --model NAME";
            return Err(Error::Config(format!("there is no OpenRouter key; {remedy}")));
        }
        let keyed = |(name, key): &(&str, SecretString)| {
            self.client
                .with_key(key.clone())
                .map_err(|error| Error::Config(format!("{name}: {error}")))
        };
        if self.keys.is_empty() {
            Ok(vec![self.client.clone()])
        } else {
            self.keys.iter().map(keyed).collect()
        }
    }

    pub(crate) fn policy(&self) -> Policy {
        let (config, mut policy) = (&self.config, Policy::default());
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

fn defaults(is_custom: bool, is_openrouter_host: bool) -> Config {
    let policy = Policy::default();
    let ms = |time: Duration| time.as_millis().try_into().ok();
    let stages = STAGES.iter().filter(|_| !is_custom);
    Config {
        endpoint: None,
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
        requests_per_minute: Some(if is_openrouter_host { 20 } else { 0 }),
        local_repair: Some(policy.local_repair),
        accept_guess: Some(policy.accept_guess),
        native_format: Some(policy.native_format),
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.shown).finish()
    }
}
