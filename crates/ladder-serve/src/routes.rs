//! The routes.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::Body,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};

use serde_json::{Value, json};
use tokio::{task::JoinSet, time::timeout};

use crate::{
    admission::admit,
    api::{self, Api, Incoming},
    complete::{GRACE, Job},
    embeddings,
    failure::Failure,
    finished::{self, header_value},
    metrics,
    shared::Shared,
    stream,
};

/// How long the upstream's own list of models is waited for.
const LISTING_TIME: Duration = Duration::from_secs(5);

type App = State<Arc<Shared>>;

pub fn router(shared: Arc<Shared>) -> Router {
    let unknown = || async {
        Failure::new(
            StatusCode::NOT_FOUND,
            "unknown_route",
            "the routes are /v1/chat/completions, /v1/responses, /v1/messages, /v1/embeddings, /v1/models, /health and /metrics; the base URL ends in /v1, but not for Anthropic's clients",
        )
    };
    let wrong_method = || async {
        Failure::new(
            StatusCode::METHOD_NOT_ALLOWED,
            "wrong_method",
            "completions take POST, and the other routes GET",
        )
    };
    let completions = |api| {
        post(move |State(shared): App, headers: HeaderMap, body: Body| async move {
            recorded(&shared, api, "chat", complete(&shared, api, &headers, body)).await
        })
    };
    Router::new()
        .route("/v1/chat/completions", completions(Api::Chat))
        .route("/v1/responses", completions(Api::Responses))
        .route("/v1/messages", completions(Api::Messages))
        .route("/v1/messages/count_tokens", post(count_tokens))
        .route("/v1/embeddings", post(embed))
        .route("/v1/models", get(models))
        .route("/v1/models/{*id}", get(model))
        .route("/metrics", get(metrics))
        // A load balancer has no token.
        .route("/health", get(|| async { api::json(json!({"status": "ok"}).to_string()) }))
        .fallback(unknown)
        .method_not_allowed_fallback(wrong_method)
        .with_state(shared)
}

async fn metrics(State(shared): App, headers: HeaderMap) -> Result<Response, Failure> {
    shared.guard.check(&headers)?;
    let in_flight = shared.options.max_concurrency - shared.places.available_permits();
    let page = metrics::page(&shared.metrics, &shared.ladder.router().counters(), in_flight);
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], page).into_response())
}

async fn models(State(shared): App, headers: HeaderMap) -> Result<Response, Failure> {
    shared.guard.check(&headers)?;
    Ok(api::json(json!({"object": "list", "data": catalogue(&shared).await}).to_string()))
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
    Ok(api::json(found.ok_or_else(unknown)?.to_string()))
}

/// The stages, their models, and then whatever else the upstream lists.
async fn catalogue(shared: &Shared) -> Vec<Value> {
    let listed = timeout(LISTING_TIME, shared.settings.upstream_models())
        .await
        .ok()
        .and_then(Result::ok)
        .unwrap_or_default();
    let stages = &shared.settings.config().stages;
    let mut seen = HashSet::new();
    let own = stages
        .iter()
        .filter(|(_, stage)| stage.all_models().next().is_some())
        .map(|(stage, _)| (stage, "ladder"));
    let all = own
        .chain(
            stages
                .values()
                .flat_map(ladder::Stage::all_models)
                .chain(&listed)
                .map(|id| (id, "upstream")),
        )
        .filter(|(id, _)| seen.insert(*id));
    all.map(|(id, owner)| json!({"id": id, "object": "model", "created": 0, "owned_by": owner}))
        .collect()
}

/// The response of `work`, counted and logged.
async fn recorded(
    shared: &Shared,
    api: Api,
    operation: &str,
    work: impl Future<Output = Result<Response, Failure>>,
) -> Response {
    let since = Instant::now();
    let response = work.await.unwrap_or_else(|failure| api.fail(&failure));
    let status = response.status().as_u16();
    let time = since.elapsed();
    shared.metrics.note(status, time);
    // An error's message is left out, since an upstream may quote the prompt in it.
    let [rung, calls, provider] = [finished::RUNG, finished::CALLS, finished::PROVIDER]
        .map(|name| response.headers().get(name).and_then(|value| value.to_str().ok()));
    tracing::info!(status, rung, calls, provider, ?time, operation, "completion");
    response
}

async fn complete(
    shared: &Arc<Shared>,
    api: Api,
    headers: &HeaderMap,
    body: Body,
) -> Result<Response, Failure> {
    let (incoming, place) = admit(shared, headers, body, move |body| api.read(body)).await?;
    let Incoming { model, streams, chat, mut left_out, mut encoder } = incoming;
    let job = timeout(shared.deadline(), Job::new(shared, model, chat, &mut left_out, headers));
    let job = job.await.map_err(|_| Failure::late())??;
    let mut response = if streams {
        stream::respond(shared, job, encoder, place).await?
    } else {
        // A task of its own can be given up on time, even in the middle of a long repair.
        let mut task = JoinSet::new();
        task.spawn(async move {
            let _place = place;
            job.run(None).await
        });
        let finished =
            match timeout(shared.deadline().saturating_add(GRACE), task.join_next()).await {
                Ok(Some(Ok(finished))) => finished?,
                Ok(_) => return Err(Failure::ended()),
                Err(_) => return Err(Failure::late()),
            };
        (finished.headers(), api::json(encoder.whole(&finished))).into_response()
    };
    if !left_out.is_empty() {
        response.headers_mut().insert("x-ladder-left-out", header_value(&left_out.join(", ")));
    }
    Ok(response)
}

async fn count_tokens(State(shared): App, headers: HeaderMap, body: Body) -> Response {
    let count = |body: &[u8]| Ok(Api::Messages.read(body)?.chat.estimate_tokens());
    match admit(&shared, &headers, body, count).await {
        Ok((tokens, _)) => (
            [("x-ladder-estimate", "true")],
            api::json(json!({"input_tokens": tokens}).to_string()),
        )
            .into_response(),
        Err(failure) => Api::Messages.fail(&failure),
    }
}

async fn embed(State(shared): App, headers: HeaderMap, body: Body) -> Response {
    let work = async {
        let ((model, request), _place) = admit(&shared, &headers, body, embeddings::read).await?;
        embeddings::embed(&shared, &model, request, &headers).await
    };
    recorded(&shared, Api::Chat, "embeddings", work).await
}
