//! The models that the providers in use offer.

use std::sync::Arc;

use futures_util::future::join_all;
use llm_core::{Category, ChatError, Scope};

use crate::{ProviderError, Settings, settings::upstream::Upstream};

impl Settings {
    /// The models that the providers in use list, as they would be named. Each is asked once, with no timeout.
    ///
    /// # Errors
    /// The first provider's, if none gives its list.
    pub async fn upstream_models(&self) -> Result<Vec<String>, ChatError> {
        let listings: Vec<_> =
            self.upstreams().into_iter().map(|upstream| self.list(upstream)).collect();
        let lists = join_all(listings).await;
        if lists.iter().any(Result::is_ok) {
            Ok(lists.into_iter().flatten().flatten().collect())
        } else {
            lists.into_iter().next().unwrap_or(Ok(Vec::new()))
        }
    }

    async fn list(&self, upstream: &Arc<Upstream>) -> Result<Vec<String>, ChatError> {
        let client = match upstream.clients() {
            // OpenRouter lists its models to anyone.
            Err(ProviderError::NoOpenRouterKey(_)) => upstream.bare_client(),
            clients => clients.map(|clients| clients[0].clone()),
        };
        let client = client
            .map_err(|error| ChatError::new(Category::Permanent, Scope::Key, error.to_string()))?;
        let is_default = Arc::ptr_eq(upstream, &self.providers.default);
        let suffix = if is_default { String::new() } else { format!("@{}", upstream.name) };
        Ok(client.models().await?.into_iter().map(|model| model.id + &suffix).collect())
    }
}
