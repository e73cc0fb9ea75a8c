//! The routes.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    extract::{Path, Request, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures_util::TryStreamExt;
use ladder::llm_core::ChatModel;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{
    answer,
    failure::Failure,
    metrics::{self, Place},
    request::Incoming,
    response,
    server::Shared,
    stream,
    tools::Offer,
};

/// How long a client may hold a place while it sends its body.
const UPLOAD_TIME: Duration = Duration::from_secs(60);
/// How long the upstream's own list of models is waited for.
const LISTING_TIME: Duration = Duration::from_secs(5);

type App = State<Arc<Shared>>;

pub fn router(shared: Arc<Shared>) -> Router {
    let unknown = || async {
        Failure::new(
            StatusCode::NOT_FOUND,
            "unknown_route",
            "the routes are /v1/chat/completions, /v1/models, /health and /metrics; the base URL ends in /v1",
        )
    };
    let wrong_method = || async {
        Failure::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "wrong_method",
            "completions take POST, and the other routes GET",
        )
    };
    Router::new()
        .route("/v1/chat/completions", post(completions))
        .route("/v1/models", get(models))
        .route("/v1/models/{*id}", get(model))
        .route("/metrics", get(metrics))
        // A load balancer has no token.
        .route("/health", get(|| async { response::json(&json!({"status": "ok"})) }))
        .fallback(unknown)
        .method_not_allowed_fallback(wrong_method)
        .with_state(shared)
}

async fn metrics(State(shared): App, headers: HeaderMap) -> Result<Response, Failure> {
    shared.guard.check(&headers)?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], metrics::page(&shared))
        .into_response())
}

async fn models(State(shared): App, headers: HeaderMap) -> Result<Response, Failure> {
    shared.guard.check(&headers)?;
    Ok(response::json(&json!({"object": "list", "data": catalogue(&shared).await})))
}

async fn model(
    State(shared): App,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    shared.guard.check(&headers)?;
    let found = catalogue(&shared).await.into_iter().find(|model| model["id"] == id);
    let unknown = || {
        Failure::new(
            StatusCode::NOT_FOUND,
            "model_not_found",
            "there is no such stage or model; see /v1/models",
        )
    };
    Ok(response::json(&found.ok_or_else(unknown)?))
}

/// The stages, their models, and then whatever else the upstream lists.
async fn catalogue(shared: &Shared) -> Vec<Value> {
    let listed = timeout(LISTING_TIME, shared.settings.upstream_models())
        .await
        .ok()
        .and_then(Result::ok)
        .unwrap_or_default();
    let (stages, mut seen) = (&shared.settings.config().stages, HashSet::new());
    let own =
        stages.iter().filter(|(_, models)| !models.is_empty()).map(|(stage, _)| (stage, "ladder"));
    let all = own
        .chain(stages.values().flatten().chain(&listed).map(|id| (id, "upstream")))
        .filter(|(id, _)| seen.insert(*id));
    all.map(|(id, owner)| json!({"id": id, "object": "model", "created": 0, "owned_by": owner}))
        .collect()
}

async fn completions(State(shared): App, request: Request) -> Response {
    let since = Instant::now();
    let response = complete(&shared, request).await.into_response();
    let (status, time) = (response.status().as_u16(), since.elapsed());
    shared.metrics.note(status, time);
    // An error's message is left out, since an upstream may quote the prompt in it.
    let [rung, calls, provider] = [response::RUNG, response::CALLS, response::PROVIDER]
        .map(|name| response.headers().get(name).and_then(|value| value.to_str().ok()));
    tracing::info!(status, rung, calls, provider, ?time, "completion");
    response
}

async fn complete(shared: &Arc<Shared>, request: Request) -> Result<Response, Failure> {
    shared.guard.check(request.headers())?;
    let place = Place::take(shared)?;
    let slow = |_| {
        Failure::new(
            StatusCode::REQUEST_TIMEOUT,
            "slow_request",
            "the body took over a minute to arrive; send it again",
        )
    };
    let Incoming { model, streams, wants_usage, chat } = Incoming::read(
        &timeout(UPLOAD_TIME, body(request, shared.options.max_body_bytes))
            .await
            .map_err(slow)??,
    )?;
    let stage = model.as_ref().unwrap_or(&shared.options.default_stage);
    let ladder = match (shared.settings.stage(stage), &model) {
        (Some(models), _) => shared.ladder.with_models(models),
        (None, Some(model)) => shared.ladder.with_models(&[model]),
        (None, None) => {
            return Err(Failure::bad_request("`model` is missing; name a stage or a model"));
        }
    };
    let router = ladder.router();
    let finished = match (Offer::of(&chat)?, answer::schema(&chat.format)?) {
        (None, None) if streams => {
            return stream::live(router.clone(), chat, wants_usage, place).await;
        }
        (None, None) => router.chat(&chat).await?.into(),
        (None, Some(schema)) => answer::ask(router, chat, schema, streams).await?,
        (Some(offer), schema) => offer.turn(router, chat, schema, streams).await?,
    };
    Ok(if streams { stream::whole(finished, wants_usage, place) } else { finished.into_response() })
}

async fn body(request: Request, limit: usize) -> Result<Vec<u8>, Failure> {
    let (mut chunks, mut body, mut length) =
        (request.into_body().into_data_stream(), Vec::new(), 0_usize);
    while let Some(chunk) = chunks
        .try_next()
        .await
        .map_err(|_| Failure::bad_request("the body broke off; send it again"))?
    {
        length += chunk.len();
        // Some excess is read and dropped, since a client that is still sending would not hear the refusal.
        match length.saturating_sub(limit) {
            0 => body.extend_from_slice(&chunk),
            excess if excess > 64 << 20 => break,
            _ => {}
        }
    }
    let too_large = || {
        Failure::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            format!("the body is over {limit} bytes; send less, or raise the proxy's limit"),
        )
    };
    if length > limit { Err(too_large()) } else { Ok(body) }
}
