//! A cost for each reply of a provider that reports only tokens.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::StreamExt;
use llm_core::{
    BoxFuture, BoxStream, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest, Price, Usage,
};
use openai_compat::Client;
use tokio::{sync::OnceCell, time::timeout};

use crate::{Settings, settings::upstream::Upstream};

/// A reply is waiting, so a list that takes longer is done without.
const LISTING_TIME: Duration = Duration::from_secs(5);

/// What one provider's models charge: by the settings, or else by its own list.
#[derive(Debug)]
pub struct Prices {
    /// Each with whether it is trusted. One that is not cannot lower a listed price, and so lift a limit on cost.
    given: HashMap<String, (Price, bool)>,
    is_free: bool,
    /// Who gives the list, if it is wanted.
    lister: Option<Client>,
    listed: OnceCell<HashMap<String, Price>>,
}

impl Prices {
    pub fn new(settings: &Settings, upstream: &Arc<Upstream>) -> Self {
        let mut given = HashMap::new();
        for (name, price) in &settings.config.prices {
            let (id, provider) = settings.providers.split(name);
            let price = (*price, !settings.found_prices.contains(name));
            if Arc::ptr_eq(provider, upstream) {
                given.insert(id.to_owned(), price);
            } else if id == name && !upstream.is_ollama {
                // A price that names no provider holds wherever the model has no other.
                given.entry(name.clone()).or_insert(price);
            }
        }
        let lister = match upstream.clients() {
            Ok(clients) if settings.config.listed_prices != Some(false) => clients.first().cloned(),
            _ => None,
        };
        Self { given, is_free: upstream.is_ollama, lister, listed: OnceCell::new() }
    }

    /// The price of `model`, if it is known. The list is fetched once, when it is first needed.
    pub async fn of(&self, model: &str) -> Option<Price> {
        match self.given.get(model) {
            Some(&(price, true)) => Some(price),
            Some(&(price, false)) => {
                let listed = self.listed(model).await.unwrap_or(price);
                Some(Price {
                    prompt: price.prompt.max(listed.prompt),
                    completion: price.completion.max(listed.completion),
                })
            }
            None => self.listed(model).await,
        }
    }

    async fn listed(&self, model: &str) -> Option<Price> {
        if self.is_free {
            return Some(Price::FREE);
        }
        let lister = self.lister.as_ref()?;
        let list = async || match timeout(LISTING_TIME, lister.models()).await {
            Ok(Ok(models)) => {
                models.into_iter().filter_map(|model| Some((model.id, model.price?))).collect()
            }
            _ => HashMap::new(),
        };
        self.listed.get_or_init(list).await.get(model).copied()
    }
}

/// A client whose replies have a cost, wherever the price is known.
pub struct Priced {
    pub client: Client,
    pub prices: Arc<Prices>,
}

impl Priced {
    async fn charge(&self, request: &ChatRequest, usage: &mut Usage) {
        if usage.cost.is_none()
            && let Some(price) = self.prices.of(request.model.as_deref().unwrap_or_default()).await
        {
            usage.charge(price);
        }
    }

    /// A failed call is billed only if it read or wrote something.
    async fn charge_failure(&self, request: &ChatRequest, error: &mut ChatError) {
        if error.usage.has_tokens() {
            self.charge(request, &mut error.usage).await;
        }
    }
}

impl ChatModel for Priced {
    fn is_local(&self) -> bool {
        self.client.is_local()
    }

    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async move {
            let mut result = self.client.chat(request).await;
            match &mut result {
                Ok(reply) => self.charge(request, &mut reply.usage).await,
                Err(error) => self.charge_failure(request, error).await,
            }
            result
        })
    }

    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        Box::pin(self.client.stream(request).then(move |mut event| async move {
            match &mut event {
                Ok(ChatEvent::Usage(usage)) => self.charge(request, usage).await,
                Err(error) => self.charge_failure(request, error).await,
                Ok(_) => {}
            }
            event
        }))
    }
}
