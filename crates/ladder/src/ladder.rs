//! The parts, wired together.

use std::{collections::BTreeMap, sync::Arc};

use llm_core::{
    Answer, AskError, AskEvent, Asker, BoxFuture, BoxStream, ChatError, ChatEvent, ChatModel,
    ChatReply, ChatRequest, Question, text::excerpt,
};
use llm_router::{Provider, Router};
use qwen_repair::QwenRepair;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Config, Error, Settings, TypedQuestion};

/// One stage of models behind all five rungs.
///
/// Clones and other stages share connections, counters, and what has been learned about keys and
/// models. Its futures are `Send`, and dropping one cancels the work.
#[derive(Clone, Debug)]
pub struct Ladder {
    router: Router,
    provider: Provider,
    stages: Arc<BTreeMap<String, Vec<String>>>,
}

/// Whether OpenRouter charges nothing for the model, and so caps its use.
pub fn is_free(model: &str) -> bool {
    model.ends_with(":free") || model == "openrouter/free"
}

impl Ladder {
    /// The draft stage as the environment and `ladder.json5` have it; by default, OpenRouter's free models.
    pub fn from_env() -> Result<Self, Error> {
        Self::new(&Settings::load(&Config::default(), None)?, "draft")
    }

    /// One model of an Ollama that is running on this machine's usual port.
    pub fn ollama(model: &str) -> Result<Self, Error> {
        Self::endpoint("http://127.0.0.1:11434/v1", model)
    }

    /// One model at an OpenAI-style endpoint, under `OPENAI_API_KEY` if that is set.
    pub fn endpoint(url: &str, model: &str) -> Result<Self, Error> {
        let stages = [("draft".to_owned(), vec![model.to_owned()])].into();
        let config = Config { endpoint: Some(url.to_owned()), stages, ..Config::default() };
        Self::new(&Settings::resolve(&config, |name| std::env::var(name).ok(), None)?, "draft")
    }

    /// A stage of `settings`. Nothing is contacted yet.
    pub fn new(settings: &Settings, stage: &str) -> Result<Self, Error> {
        Self::without_models(settings)?.stage(stage)
    }

    /// These models under `settings`, whatever its stages are.
    pub fn for_models(settings: &Settings, ids: &[impl AsRef<str>]) -> Result<Self, Error> {
        Ok(Self::without_models(settings)?.with_models(ids))
    }

    fn without_models(settings: &Settings) -> Result<Self, Error> {
        let mut clients = settings.clients()?.into_iter();
        let first = Provider::new(clients.next().unwrap_or_else(|| settings.client.clone()));
        let mut provider = clients.fold(first, Provider::with_backup);
        if settings.config.endpoint.is_none()
            || settings.client.endpoint().starts_with("https://openrouter.ai/")
        {
            provider = provider.with_metered(is_free);
        }
        let pace = settings.config.requests_per_minute.unwrap_or(0);
        provider = provider.with_requests_per_minute(pace, settings.is_paced);
        let router =
            Router::new(Vec::new(), jsonfix::Options::new()).with_policy(settings.policy());
        Ok(Self { router, provider, stages: Arc::new(settings.config.stages.clone()) })
    }

    /// Another stage, such as `refine`.
    pub fn stage(&self, name: &str) -> Result<Self, Error> {
        // An endpoint of the user's own has no default lists.
        let stand_in = || self.stages.get("draft").filter(|_| name == "refine");
        let Some(models) = self.stages.get(name).or_else(stand_in) else {
            return Err(Error::Config(match self.stages.keys().all(|stage| stage == "repair") {
                true => "no model is named for this endpoint; give --model, or list one under `stages` in ladder.json5".into(),
                false => {
                    let known: Vec<_> = self.stages.keys().map(|stage| excerpt(stage, 60)).collect();
                    format!("there is no stage \"{}\"; use one of: {}", excerpt(name, 60), known.join(", "))
                }
            }));
        };
        Ok(self.with_models(models))
    }

    /// These models as a stage. They also do their own repairs, unless there is a repair stage.
    #[must_use]
    pub fn with_models(&self, ids: &[impl AsRef<str>]) -> Self {
        let models = self.provider.models(ids.iter().map(AsRef::as_ref));
        let repairers = self
            .stages
            .get("repair")
            .map_or_else(|| models.clone(), |ids| self.provider.models(ids));
        let router = self
            .router
            .clone()
            .with_models(models)
            .with_repair(QwenRepair::new(jsonfix::Options::new()), repairers);
        Self { router, ..self.clone() }
    }

    /// The stage's router: for its models, policy and counters.
    pub fn router(&self) -> &Router {
        &self.router
    }

    /// A `T` that answers `prompt`. Its doc comments are shown to the model.
    ///
    /// For messages, sampling settings and checks, see [`TypedQuestion`].
    pub async fn ask<T: DeserializeOwned + JsonSchema + 'static>(
        &self,
        prompt: &str,
    ) -> Result<T, Error> {
        Ok(self.ask_with_report(prompt).await?.value)
    }

    /// The same, with the rung that was reached and every call that was made.
    pub async fn ask_with_report<T: DeserializeOwned + JsonSchema + 'static>(
        &self,
        prompt: &str,
    ) -> Result<Answer<T>, Error> {
        TypedQuestion::new(prompt)?.ask(self).await
    }
}

impl Asker for Ladder {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> {
        self.router.ask(question)
    }

    fn ask_stream<'a>(
        &'a self,
        question: &'a Question,
    ) -> BoxStream<'a, Result<AskEvent, AskError>> {
        self.router.ask_stream(question)
    }
}

/// Plain chat gets the retries and fallbacks, and its content is left alone.
impl ChatModel for Ladder {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        self.router.chat(request)
    }

    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        self.router.stream(request)
    }
}
