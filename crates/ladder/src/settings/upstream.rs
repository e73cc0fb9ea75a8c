//! One provider as the settings have it: where it is, and what may be sent there.

use std::{
    convert::Infallible,
    net::IpAddr,
    sync::{Arc, OnceLock},
};

use llm_core::{BoxFuture, Category, ChatError, ChatModel, ChatReply, ChatRequest, Scope};
use llm_router::Provider;
use openai_compat::{Client, SetupError};
use secrecy::{ExposeSecret, SecretString};

use super::presets::{OLLAMA, OLLAMA_PORT, OPENROUTER, is_free};
use crate::{ProviderConfig, ProviderError};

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
    /// Whether only a file that the user has not vouched for says to send anything there.
    pub is_untrusted: bool,
    /// Whether only such a file names it, so that it gets no key.
    pub is_key_withheld: bool,
    pub is_ollama: bool,
    /// Setting up TLS takes time, so it waits until the provider is used.
    clients: OnceLock<Result<Vec<Client>, ProviderError>>,
}

fn expand(value: &str, mut variable: impl FnMut(&str) -> Option<String>) -> String {
    let expanded = shellexpand::env_with_context(value, |name| Ok::<_, Infallible>(variable(name)));
    expanded.unwrap_or_default().into_owned()
}

fn fault_of(subject: &str) -> impl Fn(SetupError) -> ProviderError {
    move |cause| ProviderError::Client { subject: subject.to_owned(), cause: Arc::new(cause) }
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
        let endpoint = Client::endpoint_of(config.endpoint.as_deref().unwrap_or_default())?;
        Ok(Self {
            name: name.to_owned(),
            is_ollama: name == OLLAMA
                || format!("{endpoint}/").contains(&format!("{OLLAMA_PORT}/")),
            endpoint,
            keys: names
                .clone()
                .filter_map(|name| Some((name.clone(), env(name)?.into())))
                .collect(),
            header_variables,
            is_key_optional: names.count() == 0,
            is_untrusted: false,
            is_key_withheld: false,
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

    pub fn is_on_this_machine(&self) -> bool {
        let authority = self.endpoint.split('/').nth(2).unwrap_or_default();
        let host = match authority.strip_prefix('[') {
            Some(bracketed) => bracketed.split(']').next(),
            None => authority.split(':').next(),
        };
        let is_local = |address: IpAddr| address.is_loopback() || address.is_unspecified();
        host.is_some_and(|host| host == "localhost" || host.parse().is_ok_and(is_local))
    }

    /// How many calls are worth making at once, if that is known. A stock Ollama queues all but one.
    pub fn concurrency(&self) -> Option<usize> {
        self.config.max_concurrency.or(self.is_ollama.then_some(1))
    }

    /// One client for each key; for an endpoint that needs no key, one with none.
    pub fn clients(&self) -> Result<&[Client], ProviderError> {
        self.clients.get_or_init(|| self.connect()).as_deref().map_err(Clone::clone)
    }

    /// A client that sends no key and no header.
    pub fn bare_client(&self) -> Result<Client, ProviderError> {
        Client::new(self.config.endpoint.as_deref().unwrap_or_default())
            .map_err(fault_of(&self.name))
    }

    fn connect(&self) -> Result<Vec<Client>, ProviderError> {
        let provider = self.name.clone();
        if self.is_untrusted {
            return Err(ProviderError::Untrusted { provider, endpoint: self.endpoint.clone() });
        }
        if self.keys.is_empty() && !self.is_key_optional {
            let variable = self.variables().next().unwrap_or_default().to_owned();
            if self.is_openrouter() {
                return Err(ProviderError::NoOpenRouterKey(variable));
            }
            return Err(ProviderError::NoKey { provider, variable });
        }
        let mut client = self.bare_client()?;
        for (variable, value) in &self.header_variables {
            let Some(value) = value else {
                return Err(ProviderError::NoHeaderVariable {
                    provider,
                    variable: variable.clone(),
                });
            };
            client = client.with_secret(value.clone());
        }
        if self.keys.is_empty() {
            return Ok(vec![self.sign(&client, None).map_err(fault_of(&provider))?]);
        }
        self.keys
            .iter()
            .map(|(variable, key)| self.sign(&client, Some(key)).map_err(fault_of(variable)))
            .collect()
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
        route: impl Fn(&Client) -> M,
        pace: Option<usize>,
    ) -> Provider {
        let mut provider = match self.clients() {
            Ok(clients) => {
                let backups = clients[1..].iter().map(&route);
                backups.fold(Provider::new(route(&clients[0])), Provider::with_backup)
            }
            Err(error) => Provider::new(Unusable(error)),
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
pub struct Unusable(pub ProviderError);

impl ChatModel for Unusable {
    fn chat<'a>(&'a self, _: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        let mut error = ChatError::new(Category::Permanent, Scope::Key, self.0.to_string());
        if matches!(self.0, ProviderError::Misspelt { .. } | ProviderError::Unknown { .. }) {
            error.scope = Scope::Model;
            error.status = Some(404);
        }
        Box::pin(async { Err(error) })
    }
}
