//! The document assistant, on the models that the settings name.

use doc_assist::Assistant;

use crate::{Error, Ladder, Settings, presets::DOC_MODEL};

/// An assistant on the stages `doc`, `doc-reasoning` and `doc-router`; the last two fall back to the first.
///
/// With no `doc` stage it uses `draft`, but on OpenRouter a model that is **paid**.
pub fn assistant(settings: &Settings) -> Result<Assistant, Error> {
    let ladder = match settings.stage("doc") {
        Some(models) => Ladder::for_models(settings, models)?,
        None if settings.has_paid_doc_model() => Ladder::for_models(settings, &[DOC_MODEL])?,
        None => Ladder::new(settings, "draft")?,
    };
    let role =
        |stage| settings.stage(stage).map_or_else(|| Ok(ladder.clone()), |_| ladder.stage(stage));
    let reasoner = role("doc-reasoning")?;
    let router = role("doc-router")?;
    let names = [&ladder, &reasoner, &router].map(Ladder::model_names).concat();
    // The field for the effort is OpenRouter's own.
    let is_openrouter = names.iter().all(|name| settings.providers.split(name).1.is_openrouter());
    let assistant = Assistant::new(ladder, jsonfix::Options::new())
        .with_reasoning_model(reasoner)
        .with_router_model(router);
    Ok(match is_openrouter {
        true => assistant.with_reasoning_effort(settings.reasoning_effort.as_deref()),
        false => assistant,
    })
}
