//! An endpoint was named, and no model: the user is told which it has.

use std::time::Duration;

use ladder::{Settings, llm_core::text::excerpt};

use crate::failure::{Failure, Outcome};

/// The list is a courtesy, and not worth a long wait.
const PATIENCE: Duration = Duration::from_secs(5);
/// A gateway lists hundreds.
const MOST_LISTED: usize = 40;

/// Fails if `settings` name no model to ask. [`explain`] makes the message.
pub fn require(settings: &Settings) -> Outcome {
    match settings.config().stages.keys().all(|stage| stage == "repair") {
        true => Err(Failure::NoModel(Box::new(settings.clone()))),
        false => Ok(()),
    }
}

pub async fn explain(settings: &Settings) -> Failure {
    let offer = match tokio::time::timeout(PATIENCE, settings.upstream_models()).await {
        Ok(Ok(models)) if models.is_empty() => {
            "it lists none, so load one first, as with `ollama pull NAME`".to_owned()
        }
        Ok(Ok(models)) => {
            let names: Vec<_> =
                models.iter().take(MOST_LISTED).map(|id| excerpt(id, 100)).collect();
            match models.len() - names.len() {
                0 => format!("it has: {}", names.join(", ")),
                more => format!("it has: {}, and {more} more", names.join(", ")),
            }
        }
        Ok(Err(error)) => format!("its models could not be listed: {error}"),
        Err(_) => format!("it did not list its models within {PATIENCE:?}"),
    };
    Failure::Usage(format!(
        "no model is named for this endpoint; give --model, or list one under `stages` in ladder.json5 ({offer})"
    ))
}
