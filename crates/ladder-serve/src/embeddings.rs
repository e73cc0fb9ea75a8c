//! Embeddings, passed through with keys and retries.

use axum::{
    http::HeaderMap,
    response::{IntoResponse, Response},
};
use ladder::llm_core::{ChatModel, ChatRequest};

use crate::{
    api::{self, object::Object},
    complete::trace,
    failure::Failure,
    finished::Finished,
    shared::Shared,
};

/// The model that the body names, and the rest of it.
pub fn read(body: &[u8]) -> Result<(String, ChatRequest), Failure> {
    let mut body = Object::body(body).map_err(Failure::bad_request)?;
    let model = api::take_model(&mut body).map_err(Failure::bad_request)?;
    let mut request = ChatRequest::default();
    request.extra = body.0;
    Ok((
        model.ok_or_else(|| Failure::bad_request("`model` is missing; name an embedding model"))?,
        request,
    ))
}

pub async fn embed(
    shared: &Shared,
    model: &str,
    mut request: ChatRequest,
    headers: &HeaderMap,
) -> Result<Response, Failure> {
    let model = match shared.settings.stage(model).map(|stage| &stage.models[..]) {
        None => model,
        Some([only]) => only,
        Some(_) => {
            return Err(Failure::bad_request(
                "vectors of two models cannot be compared; name one model, and not a stage",
            ));
        }
    };
    request.trace = trace(headers);
    let finished = Finished::from(shared.ladder.embeddings(model).chat(&request).await?);
    Ok((finished.headers(), api::json(finished.reply.content)).into_response())
}
