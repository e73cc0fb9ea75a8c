//! The assistant, and the requests that all its tasks make.

use std::{fmt, num::NonZeroUsize, sync::Arc};

use llm_core::{Asker, ChatModel, ChatRequest, Fields, Json, Message, SchemaCompiler};
use serde_json::json;

use crate::{Cache, Prompts, cache};

/// What the assistant asks: something that gives both values and plain chat, as a router does.
pub trait ChatAsker: Asker + ChatModel {}

impl<M: Asker + ChatModel> ChatAsker for M {}

/// A task's own settings.
#[derive(Clone, Copy)]
pub struct Sampling {
    pub temperature: f64,
    pub max_tokens: u32,
}

/// Reads and writes with up to three models: a default one, one that reasons, and one that sorts requests.
#[derive(Clone)]
pub struct Assistant {
    pub(crate) model: Arc<dyn ChatAsker>,
    pub(crate) reasoning_model: Arc<dyn ChatAsker>,
    pub(crate) router_model: Arc<dyn ChatAsker>,
    pub(crate) compiler: Arc<dyn SchemaCompiler>,
    pub(crate) prompts: Prompts,
    pub(crate) part_bytes: usize,
    pub(crate) concurrency: NonZeroUsize,
    cache: Option<Arc<dyn Cache>>,
    pub(crate) progress: Arc<dyn Fn(usize, usize) + Send + Sync>,
    pub(crate) streams: bool,
    /// What takes the place of each task's own setting.
    temperature: Option<f64>,
    pub(crate) max_tokens: Option<u32>,
    /// Fields for every request, and those for requests that must not reason.
    extra: Fields,
    pub(crate) no_reasoning: Fields,
}

impl Assistant {
    /// An assistant that uses `model` for everything, with the built-in prompts.
    pub fn new(model: impl ChatAsker + 'static, compiler: impl SchemaCompiler + 'static) -> Self {
        let model = Arc::new(model);
        Self {
            reasoning_model: model.clone(),
            router_model: model.clone(),
            model,
            compiler: Arc::new(compiler),
            prompts: Prompts::default(),
            part_bytes: 8000,
            concurrency: NonZeroUsize::MIN,
            cache: None,
            progress: Arc::new(|_, _| {}),
            streams: true,
            temperature: None,
            max_tokens: None,
            extra: Fields::default(),
            no_reasoning: Fields::default(),
        }
    }

    /// Sets the model for essays and large edits.
    #[must_use]
    pub fn with_reasoning_model(self, model: impl ChatAsker + 'static) -> Self {
        Self { reasoning_model: Arc::new(model), ..self }
    }

    /// Sets the model that sorts edit requests.
    #[must_use]
    pub fn with_router_model(self, model: impl ChatAsker + 'static) -> Self {
        Self { router_model: Arc::new(model), ..self }
    }

    /// Replaces the prompts.
    #[must_use]
    pub fn with_prompts(self, prompts: Prompts) -> Self {
        Self { prompts, ..self }
    }

    /// Sets how much of a document one request annotates or sums up. It is at least 1,000 bytes, and by
    /// default 8,000, which leaves room for the reply in Ollama's default context.
    #[must_use]
    pub fn with_part_bytes(self, part_bytes: usize) -> Self {
        Self { part_bytes: part_bytes.max(1000), ..self }
    }

    /// Sets how many parts of a document are annotated or summed up at once. By default, one.
    #[must_use]
    pub fn with_concurrency(self, concurrency: NonZeroUsize) -> Self {
        Self { concurrency, ..self }
    }

    pub(crate) async fn recall(&self, request: &ChatRequest) -> Option<Vec<Json>> {
        cache::recall(self.cache.as_deref()?, request).await
    }

    pub(crate) fn remember(&self, request: &ChatRequest, replies: Vec<Json>) {
        if let Some(cache) = self.cache.as_deref() {
            cache::remember(cache, request, replies);
        }
    }

    /// Keeps the notes and the summary of each part in `cache`, and takes them from it.
    #[must_use]
    pub fn with_cache(self, cache: Arc<dyn Cache>) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// Calls `progress` with how many parts of a document are done, and how many there are.
    #[must_use]
    pub fn with_progress(self, progress: impl Fn(usize, usize) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Sets whether sketches and chat are asked for as streams, as by default, or each in one piece.
    #[must_use]
    pub fn with_streaming(self, streams: bool) -> Self {
        Self { streams, ..self }
    }

    /// Replaces each task's own temperature, but for the sorting of requests.
    #[must_use]
    pub fn with_temperature(self, temperature: Option<f64>) -> Self {
        Self { temperature, ..self }
    }

    /// Replaces each task's own token limit, but for the sorting of requests.
    #[must_use]
    pub fn with_max_tokens(self, max_tokens: Option<u32>) -> Self {
        Self { max_tokens, ..self }
    }

    /// Sends OpenRouter's `reasoning` field: this effort, if any, and none for sorting requests,
    /// where it would use up the token limit. Other servers may refuse the field.
    #[must_use]
    pub fn with_reasoning_effort(self, effort: Option<&str>) -> Self {
        let field = |effort: &str| ("reasoning".to_owned(), json!({"effort": effort}).into());
        Self {
            extra: effort.map(field).into_iter().collect(),
            no_reasoning: [field("none")].into(),
            ..self
        }
    }

    pub(crate) fn request(&self, system: &str, user: String, own: Sampling) -> ChatRequest {
        let mut request = ChatRequest::new([Message::system(system), Message::user(user)]);
        request.temperature = self.temperature.or(Some(own.temperature));
        request.max_tokens = self.max_tokens.or(Some(own.max_tokens));
        request.extra = self.extra.clone();
        // A temperature that the user chose is not dropped for a server that refuses it.
        if self.temperature.is_none() {
            request.optional.push("temperature");
        }
        request.optional.push("reasoning");
        request
    }
}

impl fmt::Debug for Assistant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assistant").field("part_bytes", &self.part_bytes).finish_non_exhaustive()
    }
}
