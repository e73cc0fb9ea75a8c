//! The document assistant, on the models that the settings name.

#[cfg(feature = "cache")]
pub use cache::DocCache;
use doc_assist::Assistant;

use crate::{Error, Ladder, Settings};

/// An assistant on the stages `doc`, `doc-reasoning` and `doc-router`; the last two fall back to the first.
///
/// With no `doc` stage it uses `draft`, whose default models are free.
///
/// # Errors
/// If one of those stages cannot be used.
pub fn assistant(settings: &Settings) -> Result<Assistant, Error> {
    let ladder = default_role(settings)?;
    let role =
        |stage| settings.stage(stage).map_or_else(|| Ok(ladder.clone()), |_| ladder.stage(stage));
    let reasoner = role("doc-reasoning")?;
    let router = role("doc-router")?;
    let is_at_openrouter = |name: &String| settings.providers.split(name).1.is_openrouter();
    // The field for the effort is OpenRouter's own.
    let is_openrouter = [&ladder, &reasoner, &router]
        .iter()
        .all(|role| role.plan().all_models().all(is_at_openrouter));
    let concurrency = ladder.concurrency();
    let assistant = Assistant::new(ladder, jsonfix::Options::new())
        .with_concurrency(concurrency)
        .with_reasoning_model(reasoner)
        .with_router_model(router);
    if is_openrouter {
        return Ok(assistant.with_reasoning_effort(settings.reasoning_effort.as_deref()));
    }
    Ok(assistant)
}

fn default_role(settings: &Settings) -> Result<Ladder, Error> {
    Ladder::new(settings, if settings.stage("doc").is_some() { "doc" } else { "draft" })
}

#[cfg(feature = "cache")]
mod cache {
    use std::path::Path;

    use answer_cache::Cached;
    use llm_core::{Answer, BoxFuture, ChatRequest, Json, Question, Repaired, Rung};

    use crate::{Error, Ladder, Settings};

    /// An [answer cache](answer_cache)'s file, for [`Assistant::with_cache`](doc_assist::Assistant::with_cache).
    #[derive(Debug)]
    pub struct DocCache(Cached<Ladder>);

    impl DocCache {
        /// Opens or creates the file, for the [`assistant`](crate::assistant) of these `settings`.
        pub fn open(settings: &Settings, path: impl AsRef<Path>) -> Result<Self, Error> {
            Ok(Self(super::default_role(settings)?.cached(path)?))
        }

        /// The latest failure to read or write the file. It costs no result, so it is only kept here.
        pub fn take_failure(&self) -> Option<answer_cache::Error> {
            self.0.take_failure()
        }
    }

    impl doc_assist::Cache for DocCache {
        fn get<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Option<Json>> {
            Box::pin(async { Some(self.0.get(&Question::from(request.clone())).await?.value) })
        }

        fn put(&self, request: &ChatRequest, entry: Json) {
            // An entry may hold the replies of several models, so it names none.
            let answer =
                Answer::new(Repaired::exact(entry), Rung::StrictParse, String::new(), Vec::new());
            self.0.put(&Question::from(request.clone()), &answer);
        }
    }
}
