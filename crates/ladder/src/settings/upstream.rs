//! One provider as the settings have it: where it is, and what may be sent there.

use std::{convert::Infallible, sync::OnceLock};

use llm_core::{BoxFuture, Category, ChatError, ChatModel, ChatReply, ChatRequest, Scope};
use llm_router::Provider;
use openai_compat::{Client, SetupError};
use secrecy::{ExposeSecret, SecretString};

use crate::{
    Error, ProviderConfig,
    presets::{OLLAMA, OLLAMA_PORT, OPENROUTER, is_free},
};

/// In a header's value, the name that stands for the key in use.
const KEY: &str = "key";
/// OpenRouter's limit for its free models.
pub const FREE_PER_MINUTE: usize = 20;

pub struct Upstream {
    pub name: String,
    /// Its URL, fit to be shown.
    pub endpoint: String,
    pub config: ProviderConfig,
    /// The keys that are set, each with its variable's name.
    pub keys: Vec<(String, SecretString)>,
    /// Each variable that a header names, and its value if it is set.
    header_variables: Vec<(String, Option<SecretString>)>,
    /// Whether it does without a key when none is set.
    pub is_key_optional: bool,
    /// Whether its URL comes from a file that the user has not vouched for.
    pub is_doubtful: bool,
    /// Setting up TLS takes time, so it waits until the provider is used.
    clients: OnceLock<Result<Vec<Client>, String>>,
}

fn expand(value: &str, mut variable: impl FnMut(&str) -> Option<String>) -> String {
    let expanded = shellexpand::env_with_context(value, |name| Ok::<_, Infallible>(variable(name)));
    expanded.unwrap_or_default().into_owned()
}

impl Upstream {
    pub fn new(
        name: &str,
        config: ProviderConfig,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, SetupError> {
        let names = config.key_env.iter().flatten();
        let mut header_variables = Vec::new();
        for value in config.headers.values() {
            expand(value, |name| {
                header_variables
                    .extend((name != KEY).then(|| (name.to_owned(), env(name).map(Into::into))));
                None
            });
        }
        Ok(Self {
            name: name.to_owned(),
            endpoint: Client::endpoint_of(config.endpoint.as_deref().unwrap_or_default())?,
            keys: names
                .clone()
                .filter_map(|name| Some((name.clone(), env(name)?.into())))
                .collect(),
            header_variables,
            is_key_optional: names.count() == 0,
            is_doubtful: false,
            clients: OnceLock::new(),
            config,
        })
    }

    /// The variables that its keys and headers come from.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let of_headers = self.header_variables.iter().map(|(name, _)| name);
        self.config.key_env.iter().flatten().chain(of_headers).map(String::as_str)
    }

    pub fn is_openrouter(&self) -> bool {
        self.name == OPENROUTER
    }

    pub fn is_at_openrouter(&self) -> bool {
        self.endpoint.starts_with("https://openrouter.ai/")
    }

    /// How many calls are worth making at once, if that is known. A stock Ollama queues all but one.
    pub fn concurrency(&self) -> Option<usize> {
        let is_ollama = self.name == OLLAMA
            || format!("{}/", self.endpoint).contains(&format!("{OLLAMA_PORT}/"));
        self.config.max_concurrency.or(is_ollama.then_some(1))
    }

    /// One client for each key; for an endpoint that needs no key, one with none.
    pub fn clients(&self) -> Result<&[Client], Error> {
        let clients = self.clients.get_or_init(|| self.connect());
        clients.as_deref().map_err(|message| Error::Config(message.clone()))
    }

    /// A client that sends no key and no header.
    pub fn bare_client(&self) -> Result<Client, SetupError> {
        Client::new(self.config.endpoint.as_deref().unwrap_or_default())
    }

    fn connect(&self) -> Result<Vec<Client>, String> {
        let name = &self.name;
        match self.variables().next() {
            Some(variable)
                if self.keys.is_empty() && !self.is_key_optional && self.is_openrouter() =>
            {
                return Err(format!(
                    "there is no OpenRouter key; set {variable}, or start without one on a model of your own Ollama: --model NAME@ollama"
                ));
            }
            Some(variable) if self.keys.is_empty() && !self.is_key_optional => {
                return Err(format!("there is no key for {name}; set {variable}"));
            }
            _ => {}
        }
        let mut client = self.bare_client().map_err(|error| error.to_string())?;
        for (variable, value) in &self.header_variables {
            let unset = || format!("a header of {name} needs {variable}; set it");
            client = client.with_secret(value.clone().ok_or_else(unset)?);
        }
        if self.keys.is_empty() {
            return Ok(vec![self.sign(&client, None).map_err(|error| format!("{name}: {error}"))?]);
        }
        let keyed = |(variable, key): &(String, SecretString)| {
            self.sign(&client, Some(key)).map_err(|error| format!("{variable}: {error}"))
        };
        self.keys.iter().map(keyed).collect()
    }

    /// `client` with the headers, and with `key` as a bearer token unless one of them holds it.
    fn sign(&self, client: &Client, key: Option<&SecretString>) -> Result<Client, SetupError> {
        let mut headers = Vec::new();
        let mut is_key_placed = false;
        for (name, template) in &self.config.headers {
            let value = expand(template, |name| {
                let is_key =
                    name == KEY || self.config.key_env.iter().flatten().any(|key| key == name);
                is_key_placed |= is_key;
                let other = self.header_variables.iter().find(|(known, _)| known == name);
                let value = if is_key { key } else { other?.1.as_ref() };
                value.map(|value| value.expose_secret().to_owned())
            });
            headers.push((name, value));
        }
        let mut client = match key {
            Some(key) if is_key_placed => client.clone().with_secret(key.clone()),
            Some(key) => client.with_key(key.clone())?,
            None if is_key_placed => return Err(SetupError::Key),
            None => client.clone(),
        };
        for (name, value) in headers {
            // A key may have been written into the file itself.
            let is_secret = ["key", "token", "auth", "secret"]
                .iter()
                .any(|word| name.to_lowercase().contains(word));
            let secret =
                value.rsplit(' ').next().filter(|_| is_secret).unwrap_or_default().to_owned();
            client = client.with_header(name, value)?.with_secret(secret);
        }
        Ok(client)
    }

    /// A provider of one `route` that has learned nothing yet. `pace` is the one that the user set for all.
    pub fn provider<M: ChatModel + 'static>(
        &self,
        route: fn(&Client) -> M,
        pace: Option<usize>,
    ) -> Provider {
        let mut provider = match self.clients().map(<[_]>::split_first) {
            Ok(Some((first, rest))) => {
                rest.iter().map(route).fold(Provider::new(route(first)), Provider::with_backup)
            }
            unusable => Provider::new(Unusable(
                unusable.err().map(|error| error.to_string()).unwrap_or_default(),
            )),
        };
        if self.is_openrouter() || self.is_at_openrouter() {
            provider = provider.with_metered(is_free);
        }
        provider = match self.config.requests_per_minute.or(pace) {
            Some(limit) => provider.with_requests_per_minute(limit, |_| true),
            None if self.is_at_openrouter() => {
                provider.with_requests_per_minute(FREE_PER_MINUTE, is_free)
            }
            None => provider,
        };
        provider
            .with_name(&self.name)
            .with_max_concurrency(self.config.max_concurrency.unwrap_or(0))
    }
}

/// Stands in for a provider that cannot be set up, and says why to whoever names it.
struct Unusable(String);

impl ChatModel for Unusable {
    fn chat<'a>(&'a self, _: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async { Err(ChatError::new(Category::Permanent, Scope::Key, &self.0)) })
    }
}
