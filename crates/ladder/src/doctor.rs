//! Checks keys, endpoints and models without spending a token.

use std::time::Duration;

use llm_core::{Category, ChatError, Scope, text::excerpt};
use openai_compat::{Client, ListedModel};

use crate::{Settings, ladder::is_free, settings::DOC_MODEL};

const MAX_SUGGESTIONS: usize = 5;

/// How one thing stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Health {
    /// It works.
    Good,
    /// It needs a look, but requests can go on.
    Warning,
    /// It must be mended.
    Broken,
}

/// One thing that was checked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Check {
    /// How it stands.
    pub health: Health,
    /// The key, endpoint or stage.
    pub subject: String,
    /// What was found, and what to do.
    pub detail: String,
}

fn found(health: Health, subject: &str, detail: impl ToString) -> Check {
    Check { health, subject: subject.to_owned(), detail: detail.to_string() }
}

/// Checks all that `settings` name. A hosted service is contacted only if it has a key.
pub async fn check(settings: &Settings) -> Vec<Check> {
    let mut checks = match settings.clients() {
        Ok(clients) => endpoint(settings, &clients).await,
        Err(error) => vec![found(Health::Broken, "key", error)],
    };
    if cfg!(feature = "doc")
        && settings.config.endpoint.is_none()
        && !settings.config.stages.contains_key("doc")
    {
        checks.push(found(
            Health::Warning,
            "ladder doc",
            format!("uses {DOC_MODEL}, which is paid; set OPENROUTER_MODEL for another"),
        ));
    }
    if !settings.perplexity_keys.is_empty() {
        checks.extend(perplexity(settings).await);
    }
    checks
}

async fn in_time<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, ChatError>>,
) -> Result<T, ChatError> {
    let silent = |_| {
        ChatError::new(
            Category::Timeout,
            Scope::Request,
            format!("no answer in {limit:?}; check the URL and the network"),
        )
    };
    tokio::time::timeout(limit, work).await.map_err(silent)?
}

async fn endpoint(settings: &Settings, clients: &[Client]) -> Vec<Check> {
    let (limit, is_openrouter) = (settings.policy().timeout, settings.config.endpoint.is_none());
    let (mut checks, mut asker) = (Vec::new(), None);
    for ((name, _), client) in settings.keys.iter().zip(clients) {
        // OpenRouter lists its models to anyone, so only its `key` route tests a key.
        let status = match is_openrouter {
            true => in_time(limit, client.key_status())
                .await
                .map(|status| (status.free_requests_left, status.credits_left)),
            false => in_time(limit, client.models()).await.map(|_| (None, None)),
        };
        asker = asker.or(status.is_ok().then_some(client));
        checks.push(match status {
            Ok((_, Some(..=0.0))) => {
                found(Health::Warning, name, "works, but has spent its own credit limit")
            }
            Ok((Some(0), _)) => {
                found(Health::Warning, name, "works, but has no free requests left until 00:00 UTC")
            }
            Ok((Some(left), _)) => {
                found(Health::Good, name, format!("works; {left} free requests left today"))
            }
            Ok((None, _)) => found(Health::Good, name, "works"),
            Err(error) if matches!(error.status, Some(401..=403)) => {
                found(Health::Broken, name, error)
            }
            Err(error) => found(Health::Warning, name, format!("could not be checked: {error}")),
        });
    }
    match in_time(limit, asker.or(clients.first()).unwrap_or(&settings.client).models()).await {
        Ok(listed) => {
            checks.push(found(
                Health::Good,
                "endpoint",
                format!("answers, and lists {} models", listed.len()),
            ));
            let stages = &settings.config.stages;
            if stages.is_empty() {
                let names: Vec<_> = listed
                    .iter()
                    .take(MAX_SUGGESTIONS)
                    .map(|model| excerpt(&model.id, 100))
                    .collect();
                let health = if names.is_empty() { Health::Broken } else { Health::Warning };
                checks.push(found(
                    health,
                    "models",
                    format!(
                        "none is named; give --model, or a stage in ladder.json5 (on offer: {})",
                        names.join(", ")
                    ),
                ));
            }
            checks.extend(
                stages.iter().flat_map(|(stage, models)| {
                    stage_checks(stage, models, &listed, is_openrouter)
                }),
            );
        }
        Err(error) => checks.push(found(Health::Broken, "endpoint", error)),
    }
    checks
}

fn stage_checks(
    stage: &str,
    models: &[String],
    listed: &[ListedModel],
    only_free: bool,
) -> Vec<Check> {
    let exists = |id: &str| {
        // These suffixes only steer OpenRouter's routing.
        let id = [":nitro", ":floor", ":online"]
            .iter()
            .fold(id, |id, suffix| id.trim_end_matches(suffix));
        listed.iter().any(|model| model.id == id || model.id.strip_suffix(":latest") == Some(id))
    };
    let is_served = models.iter().any(|id| exists(id));
    let mut others: Vec<_> = listed
        .iter()
        .filter(|model| (!only_free || is_free(&model.id)) && !models.contains(&model.id))
        .collect();
    let subject = format!("stage {}", excerpt(stage, 60));
    let check = |id: &String| {
        if exists(id) {
            return found(Health::Good, &subject, format!("{} exists", excerpt(id, 100)));
        }
        // Those that can enforce a schema come first, and among them the same maker's.
        let is_kin = |other: &str| other.split('/').next() == id.split('/').next();
        others.sort_by_key(|model| {
            (!model.parameters.iter().any(|name| name == "structured_outputs"), !is_kin(&model.id))
        });
        let names: Vec<_> =
            others.iter().take(MAX_SUGGESTIONS).map(|model| excerpt(&model.id, 100)).collect();
        let advice = if names.is_empty() {
            "remove or replace it".to_owned()
        } else {
            format!("these could replace it: {}", names.join(", "))
        };
        found(
            if is_served { Health::Warning } else { Health::Broken },
            &subject,
            format!("{} is not offered; {advice}", excerpt(id, 100)),
        )
    };
    models.iter().map(check).collect()
}

#[cfg(feature = "perplexity")]
async fn perplexity(settings: &Settings) -> Vec<Check> {
    let results = match settings.perplexity() {
        Ok(client) => client.check_keys().await,
        Err(error) => return vec![found(Health::Broken, "Perplexity", error)],
    };
    let check = |((name, _), result): (&(&str, _), Result<(), _>)| match result {
        Ok(()) => found(Health::Good, name, "works"),
        Err(error) => found(Health::Broken, name, error),
    };
    settings.perplexity_keys.iter().zip(results).map(check).collect()
}

#[cfg(not(feature = "perplexity"))]
async fn perplexity(_: &Settings) -> Vec<Check> {
    vec![found(
        Health::Warning,
        "Perplexity",
        "has a key, but this build lacks the `perplexity` feature",
    )]
}
