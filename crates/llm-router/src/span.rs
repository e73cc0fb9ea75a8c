//! A call's span, under the names of OpenTelemetry's GenAI conventions. It holds no prompt and no reply.

use llm_core::{ChatError, ChatReply, ChatRequest, ResponseFormat};
use tracing::{Span, field::Empty, info_span};

use crate::Model;

pub fn start(model: &Model, request: &ChatRequest, streams: bool) -> Span {
    info_span!(
        target: "gen_ai",
        "chat",
        otel.name = format!("chat {}", model.id),
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = model.provider(),
        gen_ai.request.model = model.id,
        gen_ai.request.stream = streams,
        gen_ai.request.max_tokens = request.max_tokens,
        gen_ai.request.temperature = request.temperature,
        gen_ai.request.top_p = request.top_p,
        gen_ai.request.seed = request.seed,
        gen_ai.output.type = if request.format == ResponseFormat::Text { "text" } else { "json" },
        gen_ai.response.model = Empty,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.reasoning.output_tokens = Empty,
        error.type = Empty,
    )
}

pub fn end(span: &Span, result: &Result<ChatReply, ChatError>) {
    if span.is_disabled() {
        return;
    }
    let usage = result.as_ref().map_or_else(|error| error.usage, |reply| reply.usage);
    span.record("gen_ai.usage.input_tokens", usage.prompt_tokens)
        .record("gen_ai.usage.output_tokens", usage.completion_tokens)
        .record("gen_ai.usage.cache_read.input_tokens", usage.cached_tokens)
        .record("gen_ai.usage.reasoning.output_tokens", usage.reasoning_tokens);
    match result {
        Ok(reply) => span.record("gen_ai.response.model", reply.model.as_deref()).record(
            "gen_ai.response.finish_reasons",
            reply.finish.as_ref().map(ToString::to_string),
        ),
        Err(error) => {
            let status = error.status.map(|status| status.to_string());
            span.record("error.type", status.unwrap_or_else(|| format!("{:?}", error.category)))
        }
    };
    tracing::info!(target: "gen_ai", parent: span, "called");
}
