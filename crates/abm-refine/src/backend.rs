//! Who is asked.

use std::{fmt, sync::Arc};

use llm_core::{ChatModel, Repairer, Service};

/// A model, the repairer for its replies, and perhaps the server to start for it.
#[derive(Clone)]
pub struct Backend {
    pub(crate) id: String,
    pub(crate) model: Arc<dyn ChatModel>,
    pub(crate) repairer: Arc<dyn Repairer>,
    pub(crate) service: Option<Arc<dyn Service>>,
}

impl Backend {
    /// The model `id`, which is part of every cache key. Retries are left to `model`.
    pub fn new(
        id: impl Into<String>,
        model: impl ChatModel + 'static,
        repairer: impl Repairer + 'static,
    ) -> Self {
        Self { id: id.into(), model: Arc::new(model), repairer: Arc::new(repairer), service: None }
    }

    /// Readies `service` before the first request, if there is one, and stops it after the last.
    #[must_use]
    pub fn with_service(self, service: impl Service + 'static) -> Self {
        Self { service: Some(Arc::new(service)), ..self }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backend").field("id", &self.id).finish_non_exhaustive()
    }
}
