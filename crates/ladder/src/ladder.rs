//! The parts, wired together.

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    sync::{Arc, Mutex, PoisonError},
};

use llm_core::{
    Answer, AskError, AskEvent, Asker, BoxFuture, BoxStream, ChatError, ChatEvent, ChatModel,
    ChatReply, ChatRequest, Question, text::excerpt,
};
use llm_router::{Model, Provider, Router};
use openai_compat::Client;
use qwen_repair::QwenRepair;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Config, Error, Settings, TypedQuestion};

/// How many questions are asked at once of a provider that is not known to take fewer.
const CONCURRENCY: usize = 4;

/// One stage of models behind all five rungs.
///
/// Clones and other stages share connections, counters, and what has been learned about keys and
/// models. Its futures are `Send`, and dropping one cancels the work.
#[derive(Clone, Debug)]
pub struct Ladder {
    router: Router,
    settings: Arc<Settings>,
    /// The stage's models, as they were named.
    names: Vec<String>,
    /// The providers that have been used so far.
    providers: Arc<Mutex<BTreeMap<String, Provider>>>,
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
        Self::without_models(settings).stage(stage)
    }

    /// These models under `settings`, whatever its stages are. Each is an id, or `ID@PROVIDER`.
    pub fn for_models(settings: &Settings, ids: &[impl AsRef<str>]) -> Result<Self, Error> {
        // With no models yet, some provider must be there for those that are named later.
        if ids.is_empty() && settings.upstreams().iter().all(|upstream| upstream.clients().is_err())
        {
            settings.upstreams().iter().try_for_each(|upstream| upstream.clients().map(drop))?;
        }
        Self::without_models(settings).with_models(ids).checked()
    }

    fn without_models(settings: &Settings) -> Self {
        Self {
            router: Router::new(Vec::new(), jsonfix::Options::new()).with_policy(settings.policy()),
            settings: Arc::new(settings.clone()),
            names: Vec::new(),
            providers: Arc::default(),
        }
    }

    /// Another stage, such as `refine`.
    pub fn stage(&self, name: &str) -> Result<Self, Error> {
        let stages = &self.settings.config.stages;
        let Some(models) = self.settings.stage(name) else {
            return Err(Error::Config(match stages.keys().all(|stage| stage == "repair") {
                true => "no model is named for this endpoint; give --model, or list one under `stages` in ladder.json5".into(),
                false => {
                    let known: Vec<_> = stages.keys().map(|stage| excerpt(stage, 60)).collect();
                    format!("there is no stage \"{}\"; use one of: {}", excerpt(name, 60), known.join(", "))
                }
            }));
        };
        self.with_models(models).checked()
    }

    /// A key that is missing is better found now than when its model's turn comes.
    fn checked(self) -> Result<Self, Error> {
        for name in self.names.iter().chain(self.repairers()) {
            self.settings.providers.check_spelling(name)?;
            self.settings.providers.split(name).1.clients()?;
        }
        Ok(self)
    }

    /// These models as a stage. They also do their own repairs, unless there is a repair stage.
    #[must_use]
    pub fn with_models(&self, ids: &[impl AsRef<str>]) -> Self {
        let mut stage = self.clone();
        stage.names = ids.iter().map(|id| id.as_ref().to_owned()).collect();
        let repairers = self.models(stage.repairers());
        let router = stage.router.with_models(self.models(&stage.names));
        stage.router = router.with_repair(QwenRepair::new(jsonfix::Options::new()), repairers);
        stage
    }

    /// What a model of another provider wrote is not sent to OpenRouter unasked.
    fn repairers(&self) -> &[String] {
        let Settings { config, providers, has_default_repair, .. } = &*self.settings;
        let is_at_openrouter =
            || self.names.iter().all(|name| providers.split(name).1.is_openrouter());
        let stage = config.stages.get("repair").filter(|_| !self.names.is_empty());
        stage.filter(|_| !has_default_repair || is_at_openrouter()).unwrap_or(&self.names)
    }

    fn models(&self, names: &[String]) -> Vec<Model> {
        let mut providers = self.providers.lock().unwrap_or_else(PoisonError::into_inner);
        let model = |name: &String| {
            let (id, upstream) = self.settings.providers.split(name);
            let provider = providers.entry(upstream.name.clone());
            provider
                .or_insert_with(|| upstream.provider(Client::clone, self.settings.pace))
                .models([id])
        };
        names.iter().flat_map(model).collect()
    }

    /// The model `name` at its provider's route for embeddings, with keys and retries. Vectors of two
    /// models cannot be compared, so no other stands in for it. See [`openai_compat::Embeddings`].
    pub fn embeddings(&self, name: &str) -> Router {
        let (id, upstream) = self.settings.providers.split(name);
        let mut providers = self.providers.lock().unwrap_or_else(PoisonError::into_inner);
        let provider = providers.entry(format!("{}/embeddings", upstream.name));
        let provider =
            provider.or_insert_with(|| upstream.provider(Client::embeddings, self.settings.pace));
        self.router.clone().with_models(provider.models([id]))
    }

    /// The stage's models, as they were named.
    pub fn model_names(&self) -> &[String] {
        &self.names
    }

    /// How many questions to ask at once: 4, or fewer if the first model's provider would only queue them.
    pub fn concurrency(&self) -> NonZeroUsize {
        let known =
            self.names.first().and_then(|name| self.settings.providers.split(name).1.concurrency());
        let most = known.filter(|most| *most > 0).map_or(CONCURRENCY, |most| most.min(CONCURRENCY));
        NonZeroUsize::new(most).unwrap_or(NonZeroUsize::MIN)
    }

    /// This stage behind the cache in the file at `path`. Other models, or the same ones elsewhere, get other answers.
    #[cfg(feature = "cache")]
    pub fn cached(
        &self,
        path: impl AsRef<std::path::Path>,
    ) -> Result<answer_cache::Cached<Self>, answer_cache::Error> {
        let places = self.names.iter().map(|name| self.settings.providers.split(name));
        let models: Vec<_> = places.map(|(id, upstream)| [id, &upstream.endpoint]).collect();
        let policy = self.router.policy();
        let scope = serde_json::json!([
            models,
            policy.accept_guess,
            policy.local_repair,
            policy.native_format
        ]);
        answer_cache::Cached::open(path, self.clone(), scope.to_string())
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
