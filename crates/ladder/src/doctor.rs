//! Checks keys, endpoints and models without spending a token.

use std::{sync::Arc, time::Duration};

use llm_core::{Category, ChatError, Scope, text::excerpt};
use openai_compat::{Client, ListedModel};

use crate::{
    Settings,
    settings::{presets::is_free, upstream::Upstream},
};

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
pub struct Finding {
    /// How it stands.
    pub health: Health,
    /// The key, endpoint or stage.
    pub subject: String,
    /// What was found, and what to do.
    pub detail: String,
}

fn found(health: Health, subject: &str, detail: impl ToString) -> Finding {
    Finding { health, subject: subject.to_owned(), detail: detail.to_string() }
}

/// Checks all that `settings` name. A hosted service is contacted only if it has a key.
pub async fn check(settings: &Settings) -> Vec<Finding> {
    let warning = |warning| found(Health::Warning, "settings", warning);
    let mut checks: Vec<_> = settings.warnings().iter().map(warning).collect();
    let mut listings = Vec::new();
    for upstream in settings.upstreams() {
        let listed = provider(settings, upstream, &mut checks).await;
        listings.extend(listed.map(|listed| (upstream, listed)));
    }
    for (name, stage) in &settings.config.stages {
        let models: Vec<_> = stage.all_models().cloned().collect();
        checks.extend(stage_checks(settings, name, &models, &listings));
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

/// Checks a provider and its keys, and gives the models that it lists.
async fn provider(
    settings: &Settings,
    upstream: &Arc<Upstream>,
    checks: &mut Vec<Finding>,
) -> Option<Vec<ListedModel>> {
    let is_default = Arc::ptr_eq(upstream, &settings.providers.default);
    let subject =
        if is_default { "endpoint".to_owned() } else { format!("provider {}", upstream.name) };
    let limit = settings.policy().timeout;
    let clients = upstream.clients().inspect_err(|error| {
        checks.push(found(Health::Broken, if is_default { "key" } else { &subject }, error));
    });
    let clients = clients.ok()?;
    let mut asker = None;
    for ((name, _), client) in upstream.keys.iter().zip(clients) {
        let check = key(name, client, upstream.is_openrouter(), limit).await;
        asker = asker.or((check.health == Health::Good).then(|| client.clone()));
        checks.push(check);
    }
    let listed = match in_time(limit, asker.as_ref().or(clients.first())?.models()).await {
        Ok(listed) => listed,
        Err(error) => {
            checks.push(found(Health::Broken, &subject, error));
            return None;
        }
    };
    checks.push(found(
        Health::Good,
        &subject,
        format!("answers, and lists {} models", listed.len()),
    ));
    if is_default && settings.config.stages.is_empty() {
        let health = if listed.is_empty() { Health::Broken } else { Health::Warning };
        let offer = suggestions(listed.iter(), "");
        checks.push(found(
            health,
            "models",
            format!("none is named; give --model, or a stage in ladder.json5 (on offer: {offer})"),
        ));
    }
    Some(listed)
}

fn is_key_refusal(error: &ChatError) -> bool {
    matches!(error.status, Some(401..=403))
        || (error.category, error.scope) == (Category::Permanent, Scope::Key)
}

async fn key(name: &str, client: &Client, is_openrouter: bool, limit: Duration) -> Finding {
    // OpenRouter lists its models to anyone, so only its `key` route tests a key.
    let status = match is_openrouter {
        true => in_time(limit, client.key_status())
            .await
            .map(|status| (status.free_requests_left, status.credits_left)),
        false => in_time(limit, client.models()).await.map(|_| (None, None)),
    };
    match status {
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
        Err(error) if is_key_refusal(&error) => found(Health::Broken, name, error),
        Err(error) => found(Health::Warning, name, format!("could not be checked: {error}")),
    }
}

fn suggestions<'a>(models: impl Iterator<Item = &'a ListedModel>, suffix: &str) -> String {
    let names = models.take(MAX_SUGGESTIONS).map(|model| excerpt(&model.id, 100) + suffix);
    names.collect::<Vec<_>>().join(", ")
}

fn is_listed(id: &str, listed: &[ListedModel]) -> bool {
    // These only steer OpenRouter's routing, or are Ollama's and Gemini's ways to write the same name.
    let plain = |id: &str| {
        let id = id.trim_start_matches("models/");
        [":nitro", ":floor", ":online", ":latest"]
            .iter()
            .fold(id, |id, suffix| id.trim_end_matches(suffix))
            .to_owned()
    };
    listed.iter().any(|model| model.answers_to_any_name || plain(&model.id) == plain(id))
}

/// Checks each model of a stage whose provider has given its list.
fn stage_checks(
    settings: &Settings,
    stage: &str,
    models: &[String],
    listings: &[(&Arc<Upstream>, Vec<ListedModel>)],
) -> Vec<Finding> {
    let listing = |name: &str| {
        let upstream = settings.providers.split(name).1;
        listings.iter().find(|(known, _)| Arc::ptr_eq(known, upstream)).map(|(_, listed)| listed)
    };
    let exists = |name: &String| {
        listing(name).is_some_and(|listed| is_listed(settings.providers.split(name).0, listed))
    };
    let is_served = models.iter().any(exists);
    let subject = format!("stage {}", excerpt(stage, 60));
    let check = |name: &String| {
        if let Err(error) = settings.providers.check_name(name) {
            return Some(found(Health::Broken, &subject, error));
        }
        if exists(name) {
            return Some(found(Health::Good, &subject, format!("{} exists", excerpt(name, 100))));
        }
        let (id, upstream) = settings.providers.split(name);
        let suffix = &name[id.len()..];
        let is_new = |model: &&ListedModel| !models.contains(&format!("{}{suffix}", model.id));
        let others = listing(name)?.iter().filter(is_new);
        let mut others: Vec<_> =
            others.filter(|model| !upstream.is_openrouter() || is_free(&model.id)).collect();
        // Those that can enforce a schema come first, and among them the same maker's.
        let is_kin = |other: &str| other.split('/').next() == id.split('/').next();
        others.sort_by_key(|model| {
            (!model.parameters.iter().any(|name| name == "structured_outputs"), !is_kin(&model.id))
        });
        let advice = match others.is_empty() {
            true => "remove or replace it".to_owned(),
            false => format!("these could replace it: {}", suggestions(others.into_iter(), suffix)),
        };
        let health = if is_served { Health::Warning } else { Health::Broken };
        Some(found(health, &subject, format!("{} is not offered; {advice}", excerpt(name, 100))))
    };
    models.iter().filter_map(check).collect()
}

#[cfg(feature = "perplexity")]
async fn perplexity(settings: &Settings) -> Vec<Finding> {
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
async fn perplexity(_: &Settings) -> Vec<Finding> {
    vec![found(
        Health::Warning,
        "Perplexity",
        "has a key, but this build lacks the `perplexity` feature",
    )]
}
