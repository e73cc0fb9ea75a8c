//! The baseline: what a user would do without Ladder.

use anyhow::Result;
use ladder::{
    Json, Schema,
    llm_core::{ChatModel, ChatRequest, ResponseFormat, Schema as _},
    openai_compat::Client,
};

use crate::model::LocalModel;

/// The sampling of every request, with Ladder or without.
pub fn sampled(mut request: ChatRequest) -> ChatRequest {
    request.max_tokens = Some(200);
    request.seed = Some(1);
    request.temperature = Some(0.2);
    request
}

/// [`ask_at`] the server that was started here.
pub async fn ask(
    server: &LocalModel,
    model: &str,
    prompt: &str,
    schema: &Schema,
    is_enforced: bool,
) -> Result<Option<Json>> {
    ask_at(&server.endpoint, model, prompt, schema, is_enforced).await
}

/// The reply to one request, if it is valid for `schema`. The server enforces that, or else the prompt shows it.
pub async fn ask_at(
    endpoint: &str,
    model: &str,
    prompt: &str,
    schema: &Schema,
    is_enforced: bool,
) -> Result<Option<Json>> {
    let source = schema.source();
    let mut request = sampled(match is_enforced {
        true => prompt.into(),
        false => {
            format!("{prompt}\n\nReply with JSON only, matching this JSON Schema:\n{source}").into()
        }
    });
    request.model = Some(model.to_owned());
    if is_enforced {
        request.format = ResponseFormat::JsonSchema(source.clone());
    }
    let text = Client::new(endpoint)?.chat(&request).await.map(|reply| reply.content);
    Ok(Json::new(text.unwrap_or_default()).ok().filter(|value| schema.validate(value).is_ok()))
}
