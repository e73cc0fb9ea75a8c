//! The parts, wired together.

use std::{
    collections::{BTreeMap, BTreeSet},
    num::NonZeroUsize,
    sync::{Arc, Mutex, PoisonError},
};

use llm_core::{
    Answer, AskError, AskEvent, Asker, BoxFuture, BoxStream, ChatError, ChatEvent, ChatModel,
    ChatReply, ChatRequest, Price, Question, event_stream, text::excerpt,
};
use llm_router::{Model, Provider, Router};
use llm_vote::Way;
use openai_compat::Client;
use qwen_repair::QwenRepair;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{
    AskFor, Config, Error, ProviderError, Settings, SettingsError, Stage,
    prices::{Priced, Prices},
    settings::{
        presets::{OLLAMA, STAGES},
        upstream::{Unusable, Upstream},
    },
};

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
    plan: Stage,
    /// A router for each voter.
    pub(crate) voters: Vec<(String, Router)>,
    /// The voters whose failure has been warned of.
    pub(crate) silent_voters: Arc<Mutex<BTreeSet<String>>>,
    /// The providers that have been used so far.
    providers: Arc<Mutex<BTreeMap<String, InUse>>>,
}

/// A provider, with what has been learned about it.
#[derive(Clone, Debug)]
struct InUse {
    provider: Provider,
    prices: Arc<Prices>,
}

impl Ladder {
    /// The draft stage as the environment and `ladder.json5` have it; by default, OpenRouter's free models.
    ///
    /// # Errors
    /// If a setting is wrong, or the first model has no key.
    pub fn from_env() -> Result<Self, Error> {
        Self::new(&Settings::load(&Config::default(), None)?, "draft")
    }

    /// One model of the Ollama at `OLLAMA_HOST`, or else on this machine. It gets no key.
    ///
    /// # Errors
    /// If `OLLAMA_HOST` is no address.
    pub fn ollama(model: &str) -> Result<Self, Error> {
        Self::only(&format!("{model}@{OLLAMA}"), None)
    }

    /// One model at an OpenAI-style endpoint, under `OPENAI_API_KEY` if that is set.
    ///
    /// # Errors
    /// If `url` is no HTTP or HTTPS URL.
    pub fn endpoint(url: &str, model: &str) -> Result<Self, Error> {
        Self::only(model, Some(url.to_owned()))
    }

    fn only(model: &str, endpoint: Option<String>) -> Result<Self, Error> {
        let stages = [("draft".to_owned(), Stage::from_iter([model]))].into();
        let config = Config { endpoint, stages, ..Config::default() };
        Self::new(&Settings::resolve(&config, |name| std::env::var(name).ok(), None)?, "draft")
    }

    /// A stage of `settings`. Nothing is contacted yet.
    ///
    /// # Errors
    /// Those of [`stage`](Self::stage).
    pub fn new(settings: &Settings, stage: &str) -> Result<Self, Error> {
        Self::without_models(settings).stage(stage)
    }

    /// These models under `settings`, whatever its stages are. Each is an id, or `ID@PROVIDER`.
    ///
    /// # Errors
    /// If a provider is unknown, or the first cannot be used.
    pub fn for_models(settings: &Settings, ids: &[impl AsRef<str>]) -> Result<Self, Error> {
        // With no models yet, some provider must be there for those that are named later.
        let upstreams = settings.upstreams();
        if ids.is_empty() && upstreams.iter().all(|upstream| upstream.clients().is_err()) {
            upstreams.iter().try_for_each(|upstream| upstream.clients().map(drop))?;
        }
        Self::without_models(settings).with_models(ids).checked()
    }

    fn without_models(settings: &Settings) -> Self {
        Self {
            router: Router::new(Vec::new(), jsonfix::Options::new()).with_policy(settings.policy()),
            settings: Arc::new(settings.clone()),
            plan: Stage::default(),
            voters: Vec::new(),
            silent_voters: Arc::default(),
            providers: Arc::default(),
        }
    }

    /// Another stage, such as `refine`.
    ///
    /// # Errors
    /// If there is no such stage, its vote cannot be held, or a provider that it needs cannot be used.
    pub fn stage(&self, name: &str) -> Result<Self, Error> {
        let stages = &self.settings.config.stages;
        match self.settings.stage(name) {
            Some(stage) => self.with_plan(stage.clone()).checked(),
            None if stages.keys().all(|stage| stage == "repair") => {
                Err(SettingsError::NoModel.into())
            }
            None => {
                let known = stages.keys().map(|stage| excerpt(stage, 60)).collect();
                Err(SettingsError::UnknownStage { name: excerpt(name, 60), known }.into())
            }
        }
    }

    /// What is wrong is better found now than when its model's turn comes.
    fn checked(self) -> Result<Self, Error> {
        let Stage { vote, models, .. } = &self.plan;
        let providers = &self.settings.providers;
        let skipped = self.skipped();
        for name in self.plan.all_models().chain(self.repairers(models)) {
            providers.check_name(name)?;
            if !skipped.iter().any(|(skipped, _)| skipped == name) {
                providers.split(name).1.clients()?;
            }
        }
        if !vote.is_empty() {
            let in_full = |names: &[String]| -> Vec<String> {
                let places = names.iter().map(|name| providers.split(name));
                places
                    .map(|(id, upstream)| {
                        format!("{}@{}", id.trim_end_matches(":latest"), upstream.endpoint)
                    })
                    .collect()
            };
            self.plan.rule().check(&in_full(vote), &in_full(models))?;
        }
        Ok(self)
    }

    /// The fallbacks that are passed over for want of a key, each with the message that names it.
    pub fn skipped(&self) -> Vec<(&str, ProviderError)> {
        let fallbacks = self.plan.models.iter().skip(1);
        let keyless =
            fallbacks.filter_map(|name| match self.settings.providers.split(name).1.clients() {
                Err(error @ (ProviderError::NoKey { .. } | ProviderError::NoOpenRouterKey(_))) => {
                    Some((name.as_str(), error))
                }
                _ => None,
            });
        // The first model's own want of a key is an error, whatever comes after it.
        keyless.filter(|(name, _)| *name != self.plan.models[0]).collect()
    }

    /// These models as a stage. They also do their own repairs, unless a repair stage is named.
    #[must_use]
    pub fn with_models(&self, ids: &[impl AsRef<str>]) -> Self {
        self.with_plan(ids.iter().map(AsRef::as_ref).collect())
    }

    fn with_plan(&self, plan: Stage) -> Self {
        let mut stage = Self { plan, ..self.clone() };
        let skipped = stage.skipped();
        let mut names = stage.plan.models.clone();
        names.retain(|name| !skipped.iter().any(|(skipped, _)| skipped == name));
        stage.router = self.router_of(&names);
        let voter = |name: &String| (name.clone(), self.router_of(std::slice::from_ref(name)));
        stage.voters = stage.plan.vote.iter().map(voter).collect();
        stage
    }

    fn router_of(&self, names: &[String]) -> Router {
        let router = self.router.clone().with_models(self.models(names));
        router.with_repair(
            QwenRepair::new(jsonfix::Options::new()),
            self.models(self.repairers(names)),
        )
    }

    /// Who repairs the replies of `names`. The default repair models see only the default stages' replies.
    fn repairers<'a>(&'a self, names: &'a [String]) -> &'a [String] {
        let is_default = STAGES.iter().any(|(_, models)| *models == names);
        match self.settings.config.stages.get("repair") {
            Some(repair) if is_default || !self.settings.has_default_repair => &repair.models,
            _ => names,
        }
    }

    fn models(&self, names: &[String]) -> Vec<Model> {
        let model = |name: &String| {
            if let Err(error) = self.settings.providers.check_name(name) {
                return Provider::new(Unusable(error)).models([name]);
            }
            let (id, upstream) = self.settings.providers.split(name);
            self.provider(upstream).provider.models([id])
        };
        names.iter().flat_map(model).collect()
    }

    fn provider(&self, upstream: &Arc<Upstream>) -> InUse {
        self.remembered(upstream.name.clone(), upstream, |prices| {
            let priced =
                |client: &Client| Priced { client: client.clone(), prices: prices.clone() };
            upstream.provider(priced, self.settings.pace)
        })
    }

    fn remembered(
        &self,
        name: String,
        upstream: &Arc<Upstream>,
        make: impl FnOnce(&Arc<Prices>) -> Provider,
    ) -> InUse {
        let mut providers = self.providers.lock().unwrap_or_else(PoisonError::into_inner);
        let provider = providers.entry(name).or_insert_with(|| {
            let prices = Arc::new(Prices::new(&self.settings, upstream));
            InUse { provider: make(&prices), prices }
        });
        provider.clone()
    }

    /// What the model `name` charges: by the settings, or else by its provider's list.
    pub async fn price(&self, name: &str) -> Option<Price> {
        let (id, upstream) = self.settings.providers.split(name);
        self.provider(upstream).prices.of(id).await
    }

    /// The model `name` at its provider's route for embeddings, with keys and retries. Vectors of two
    /// models cannot be compared, so no other stands in for it. See [`openai_compat::Embeddings`].
    pub fn embeddings(&self, name: &str) -> Router {
        let (id, upstream) = self.settings.providers.split(name);
        let provider = match self.settings.providers.check_name(name) {
            Ok(()) => {
                let make = |_: &_| upstream.provider(Client::embeddings, self.settings.pace);
                self.remembered(format!("{}/embeddings", upstream.name), upstream, make).provider
            }
            Err(error) => Provider::new(Unusable(error)),
        };
        self.router.clone().with_models(provider.models([id]))
    }

    /// The stage's models and voters, as they were named.
    pub fn plan(&self) -> &Stage {
        &self.plan
    }

    /// How many questions to ask at once: 4, or fewer if the first model's provider would only queue them.
    pub fn concurrency(&self) -> NonZeroUsize {
        let first = self.plan.all_models().next();
        let most = match first.and_then(|name| self.settings.providers.split(name).1.concurrency())
        {
            None | Some(0) => CONCURRENCY,
            Some(most) => most.min(CONCURRENCY),
        };
        NonZeroUsize::new(most).unwrap_or(NonZeroUsize::MIN)
    }

    /// This stage behind the cache in the file at `path`. Other models, or the same ones elsewhere, get other answers.
    ///
    /// # Errors
    /// If the file cannot be made, belongs to another program, or is of a later format.
    #[cfg(feature = "cache")]
    pub fn cached(
        &self,
        path: impl AsRef<std::path::Path>,
    ) -> Result<answer_cache::Cached<Self>, answer_cache::Error> {
        answer_cache::Cached::open(path, self.clone(), self.identity())
    }

    /// The router of the stage's models, without its voters: for its policy and counters, or to climb with.
    pub fn router(&self) -> &Router {
        &self.router
    }

    /// A `T` that answers `prompt`. Its doc comments are shown to the model.
    ///
    /// For messages, sampling settings, checks and the report, see [`TypedQuestion`](crate::TypedQuestion).
    ///
    /// # Errors
    /// If no model gives a `T`.
    pub async fn ask<T: DeserializeOwned + JsonSchema + 'static>(
        &self,
        prompt: &str,
    ) -> Result<T, Error> {
        self.ask_for(prompt).await
    }
}

fn answer(router: Router, question: &Question) -> BoxFuture<'_, Result<Answer, AskError>> {
    Box::pin(async move { router.ask(question).await })
}

impl Asker for Ladder {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> {
        Box::pin(async move {
            if !self.voters.is_empty() {
                return self.vote_with(question, answer).await;
            }
            let mut answer = self.router.ask(question).await?;
            answer.confidence = self.plan.rule().confidence_in(Way::Alone);
            Ok(answer)
        })
    }

    /// No voter's value counts by itself, so a vote shows none before its answer.
    fn ask_stream<'a>(
        &'a self,
        question: &'a Question,
    ) -> BoxStream<'a, Result<AskEvent, AskError>> {
        if self.voters.is_empty() {
            return self.router.ask_stream(question);
        }
        event_stream(move |events| async move {
            events.emit(AskEvent::Answer(Asker::ask(self, question).await?)).await;
            Ok(())
        })
    }

    fn identity(&self) -> String {
        let places = |names: &[String]| -> Vec<[String; 2]> {
            let places = names.iter().map(|name| self.settings.providers.split(name));
            places.map(|(id, upstream)| [id.to_owned(), upstream.endpoint.clone()]).collect()
        };
        let policy = self.router.policy();
        let models = serde_json::json!([
            places(&self.plan.models),
            policy.accept_guess,
            policy.local_repair,
            policy.native_format
        ]);
        if self.voters.is_empty() {
            return models.to_string();
        }
        let rule = self.plan.rule();
        serde_json::json!([models, places(&self.plan.vote), rule.agree, rule.compare]).to_string()
    }
}

impl<T: Send> llm_core::Climber<T> for Ladder {
    fn climb_stream<'a>(
        &'a self,
        request: &'a ChatRequest,
        judge: &'a dyn llm_core::Judge<Output = T>,
    ) -> BoxStream<'a, Result<llm_core::ClimbEvent<T>, AskError>> {
        self.router.climb_stream(request, judge)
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
