//! The assistant, and the requests that all its tasks make.

use std::{fmt, sync::Arc};

use llm_core::{Asker, ChatModel, ChatRequest, Fields, Message, SchemaCompiler};
use serde_json::json;

use crate::Prompts;

/// What the assistant asks: something that gives both values and plain chat, as a router does.
pub trait ChatAsker: Asker + ChatModel {}

impl<M: Asker + ChatModel> ChatAsker for M {}

/// Reads and writes with up to three models: a default one, one that reasons, and one that sorts requests.
#[derive(Clone)]
pub struct Assistant {
    pub(crate) model: Arc<dyn ChatAsker>,
    pub(crate) reasoning_model: Arc<dyn ChatAsker>,
    pub(crate) router_model: Arc<dyn ChatAsker>,
    pub(crate) compiler: Arc<dyn SchemaCompiler>,
    pub(crate) prompts: Prompts,
    pub(crate) part_bytes: usize,
    /// Fields for every request, and those for requests that must not reason.
    extra: Fields,
    pub(crate) no_reasoning: Fields,
}

impl Assistant {
    /// An assistant that uses `model` for everything, with the built-in prompts.
    pub fn new(model: impl ChatAsker + 'static, compiler: impl SchemaCompiler + 'static) -> Self {
        let model = Arc::new(model);
        let (prompts, extra, no_reasoning) = Default::default();
        Self {
            reasoning_model: model.clone(),
            router_model: model.clone(),
            model,
            compiler: Arc::new(compiler),
            prompts,
            part_bytes: 8000,
            extra,
            no_reasoning,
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

    pub(crate) fn request(
        &self,
        system: &str,
        user: String,
        temperature: f64,
        max_tokens: u32,
    ) -> ChatRequest {
        let mut request = ChatRequest::new([Message::system(system), Message::user(user)]);
        request.temperature = Some(temperature);
        request.max_tokens = Some(max_tokens);
        request.extra = self.extra.clone();
        request.optional = vec!["temperature", "reasoning"];
        request
    }
}

impl fmt::Debug for Assistant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assistant").field("part_bytes", &self.part_bytes).finish_non_exhaustive()
    }
}
