//! The document assistant, on the models that the settings name.

use doc_assist::Assistant;

use crate::{Error, Ladder, Settings, settings::DOC_MODEL};

/// An assistant on the stages `doc`, `doc-reasoning` and `doc-router`; the last two fall back to the first.
///
/// With no `doc` stage, an endpoint of your own uses `draft`, and OpenRouter uses a model that is **paid**.
pub fn assistant(settings: &Settings) -> Result<Assistant, Error> {
    let is_openrouter = settings.config.endpoint.is_none();
    let ladder = match settings.config.stages.get("doc") {
        Some(models) => Ladder::for_models(settings, models)?,
        None if is_openrouter => Ladder::for_models(settings, &[DOC_MODEL])?,
        None => Ladder::new(settings, "draft")?,
    };
    let role = |stage| ladder.stage(stage).unwrap_or_else(|_| ladder.clone());
    let assistant = Assistant::new(ladder.clone(), jsonfix::Options::new())
        .with_reasoning_model(role("doc-reasoning"))
        .with_router_model(role("doc-router"));
    Ok(if is_openrouter {
        assistant.with_reasoning_effort(settings.reasoning_effort.as_deref())
    } else {
        assistant
    })
}
