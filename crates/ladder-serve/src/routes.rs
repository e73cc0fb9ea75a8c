//! The routes.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures_util::TryStreamExt;
use ladder::{
    jsonfix::{Certainty, Ending, Options},
    llm_core::{ChatModel, ChatRequest, Rung},
    llm_router,
};
use serde_json::json;
use tokio::time::timeout;

use crate::{
    answer,
    failure::Failure,
    metrics::{self, Place},
    request::Incoming,
    response::{self, Finished},
    server::Shared,
    stream,
    tools::{self, Offer},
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

/// The stages, their models, and then whatever else the upstream lists.
async fn models(State(shared): App, headers: HeaderMap) -> Result<Response, Failure> {
    shared.guard.check(&headers)?;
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
    let data: Vec<_> = all
        .map(|(id, owner)| json!({"id": id, "object": "model", "created": 0, "owned_by": owner}))
        .collect();
    Ok(response::json(&json!({"object": "list", "data": data})))
}

async fn completions(State(shared): App, request: Request) -> Response {
    let since = Instant::now();
    let response = complete(&shared, request).await.into_response();
    let (status, time) = (response.status().as_u16(), since.elapsed());
    shared.metrics.note(status, time);
    // An error's message is left out, since an upstream may quote the prompt in it.
    tracing::info!(
        status,
        calls = response.headers().get(response::CALLS).and_then(|calls| calls.to_str().ok()),
        ?time,
        "completion"
    );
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
    let ladder = match model {
        Some(model) => {
            shared.ladder.stage(&model).unwrap_or_else(|_| shared.ladder.models(&[model]))
        }
        None => shared
            .ladder
            .stage(&shared.options.default_stage)
            .map_err(|_| Failure::bad_request("`model` is missing; name a stage or a model"))?,
    };
    let router = ladder.router();
    let finished = match (Offer::of(&chat)?, answer::schema(&chat.format)?) {
        (None, None) if streams => {
            return stream::live(router.clone(), chat, wants_usage, place).await;
        }
        (None, None) => router.chat(&chat).await?.into(),
        (None, Some(schema)) => answer::ask(router, chat, schema, streams).await?,
        (Some(offer), None) => offer.turn(router, chat, streams).await?,
        (Some(offer), Some(schema)) => {
            calls_or_answer(router, &offer, chat, schema, streams).await?
        }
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

/// With both tools and a format, the reply is calls, or else valid content.
async fn calls_or_answer(
    router: &llm_router::Router,
    offer: &Offer,
    mut chat: ChatRequest,
    schema: Arc<dyn ladder::llm_core::Schema>,
    streams: bool,
) -> Result<Finished, Failure> {
    let mut turn = offer.turn(router, chat.clone(), streams).await?;
    if !turn.reply.tool_calls.is_empty() {
        turn.reply.content.clear();
        return Ok(turn);
    }
    let read = Options::new().schema(&*schema).repair(&turn.reply.content).ok();
    if let Some(read) = read.filter(|read| {
        read.certainty != Certainty::Guess
            && read.ending == Ending::Complete
            && !turn.reply.is_cut()
    }) {
        turn.rung = turn.rung.max(if read.repairs.is_empty() {
            Rung::StrictParse
        } else {
            Rung::LocalRepair
        });
        turn.reply.content = read.value.into_owned();
        return Ok(turn);
    }
    tools::withdraw(&mut chat);
    let mut answer = answer::ask(router, chat, schema, streams)
        .await
        .map_err(|failure| failure.after(&turn.reply.attempts))?;
    answer.reply.attempts.splice(..0, turn.reply.attempts);
    answer.rung = answer.rung.max(Rung::AskAgain);
    Ok(answer)
}
