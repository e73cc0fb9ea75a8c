//! Which part of a request a server has refused.

use llm_core::{ChatRequest, Feature, REASONING_FIELDS, ResponseFormat};

use super::complaint::Complaint;

/// The part of the request that a complaint is about, if it is one that can be left out.
pub fn feature(complaint: &Complaint, request: &ChatRequest) -> Option<Feature> {
    let says = |phrases: &[&str]| complaint.says(phrases);
    if says(&[
        "invalid json schema in format",
        "invalid schema",
        "failed to parse grammar",
        "schema conversion failed",
    ]) {
        return Some(Feature::ThisSchema);
    }
    // So a local server fails on a grammar that it took but cannot run.
    let has_pattern = matches!(&request.format, ResponseFormat::JsonSchema(schema) if schema.as_str().contains("\"pattern\""));
    if has_pattern && says(&["runner has unexpectedly stopped", "failed to parse input at pos"]) {
        return Some(Feature::ThisSchema);
    }
    let denies = says(&[
        "support", "not enabled", "unavailable", "not allowed", "unknown", "unrecognized",
        "invalid", "must be", "requires",
    ]);
    match complaint.status {
        402 if affordable_tokens(complaint).is_some() => Some(Feature::MaxTokens),
        404 if says(&["support tool use"]) => Some(Feature::Tools),
        404 if says(&["handle the requested parameters"]) => Some(Feature::ResponseFormat),
        400 | 422 | 501
            if says(&[
                "developer instruction",
                "system role",
                "system message",
                "system prompt",
                "'system'",
            ]) && denies =>
        {
            Some(Feature::SystemMessage)
        }
        400 | 422 | 501
            if says(&[
                "response_format",
                "response format",
                "json_schema",
                "json_object",
                "json mode",
                "structured output",
                "structured_output",
            ]) =>
        {
            Some(Feature::ResponseFormat)
        }
        400 | 422 | 501
            if says(&[
                "support tools", "tool use", "tool choice", "tool calling", "function calling",
                "tools param",
            ]) && denies =>
        {
            Some(Feature::Tools)
        }
        400 | 422 if says(&["max_tokens"]) && says(&["use 'max_completion_tokens'"]) => {
            Some(Feature::MaxTokensName)
        }
        400 | 422 if says(&["max_tokens", "max_completion_tokens", "maxoutputtokens"]) => {
            Some(Feature::MaxTokens)
        }
        400 | 422 if says(&["temperature", "top_p"]) && says(&["support"]) => {
            Some(Feature::Sampling)
        }
        _ => None,
    }
}

/// OpenRouter checks the credit against the token limit, and with none against the model's own.
pub fn affordable_tokens(complaint: &Complaint) -> Option<u32> {
    /// With fewer, the account is as good as empty.
    const FEWEST: u32 = 64;
    complaint.number_after("can only afford").filter(|tokens| *tokens >= FEWEST)
}

/// A field that the complaint names, in any wording, and that `request` has but can go without.
pub fn parameter(complaint: &Complaint, request: &ChatRequest) -> Option<&'static str> {
    if !matches!(complaint.status, 400 | 422) {
        return None;
    }
    let is_sent = |name: &&str| match *name {
        "temperature" => request.temperature.is_some(),
        "top_p" => request.top_p.is_some(),
        name => request.extra.contains_key(name),
    };
    let is_in_history = |name: &&str| {
        !request.extra.contains_key(*name)
            && request.messages.iter().any(|turn| turn.extra.contains_key(*name))
    };
    let always =
        [request.seed.map(|_| "seed"), (!request.without_stream_usage).then_some("stream_options")];
    let optional = request.optional.iter().copied().filter(is_sent);
    let mut names = optional
        .chain(always.into_iter().flatten())
        .chain(REASONING_FIELDS.into_iter().filter(is_in_history));
    names.find(|name| complaint.names(name, request.model.as_deref()))
}
