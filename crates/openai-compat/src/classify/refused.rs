//! Which part of a request a server has refused.

use llm_core::{ChatRequest, Feature, REASONING_FIELDS, ResponseFormat};

use super::complaint::Complaint;

const DENIALS: &[&str] = &[
    "support", "not enabled", "unavailable", "not allowed", "unknown", "unrecognized", "invalid",
    "must be", "requires",
];
const BAD_SCHEMA: &[&str] = &[
    "invalid json schema in format",
    "invalid schema",
    "failed to parse grammar",
    "schema conversion failed",
];
/// How a local server fails on a grammar that it took but cannot run.
const GRAMMAR_CRASH: &[&str] = &["runner has unexpectedly stopped", "failed to parse input at pos"];
const SYSTEM: &[&str] =
    &["developer instruction", "system role", "system message", "system prompt", "'system'"];
const FORMAT: &[&str] = &[
    "response_format",
    "response format",
    "json_schema",
    "json_object",
    "json mode",
    "structured output",
    "structured_output",
];
const TOOLS: &[&str] = &[
    "support tools", "tool use", "tool choice", "tool calling", "function calling", "tools param",
];

/// The part of the request that a complaint is about, if it is one that can be changed or left out.
pub fn feature(complaint: &Complaint, request: &ChatRequest) -> Option<Feature> {
    let says = |phrases: &[&str]| complaint.says(phrases);
    let has_pattern = matches!(&request.format, ResponseFormat::JsonSchema(schema) if schema.as_str().contains("\"pattern\""));
    if says(BAD_SCHEMA) || (has_pattern && says(GRAMMAR_CRASH)) {
        return Some(Feature::ThisSchema);
    }
    let has_choice = request.tool_choice.is_required || request.tool_choice.forbids_calls();
    // Local servers answer 500 for what their chat template refuses.
    match complaint.status {
        400 | 404 | 422 | 500 if has_choice && says(&["tool_choice"]) => Some(Feature::ToolChoice),
        404 if says(&["support tool use"]) => Some(Feature::Tools),
        404 if says(&["handle the requested parameters"]) => Some(Feature::ResponseFormat),
        400 if says(&["thought_signature", "thought signature"]) => Some(Feature::MissingSignature),
        400 if says(&["reasoning_content"]) && says(&["passed back", "missing"]) => {
            Some(Feature::MissingReasoning)
        }
        400 | 422 | 500 | 501 if says(SYSTEM) && says(DENIALS) => Some(Feature::SystemMessage),
        400 | 422 | 501 if says(FORMAT) => Some(Feature::ResponseFormat),
        400 | 422 | 500 | 501 if says(TOOLS) && says(DENIALS) => Some(Feature::Tools),
        400 | 422 if says(&["max_tokens"]) && says(&["use 'max_completion_tokens'"]) => {
            Some(Feature::MaxTokensName)
        }
        _ => None,
    }
}

/// A field that the complaint names, in any wording, and that `request` has but can go without.
pub fn parameter(complaint: &Complaint, request: &ChatRequest) -> Option<&'static str> {
    if !matches!(complaint.status, 400 | 422) {
        return None;
    }
    let is_sent = |name: &&str| match *name {
        "temperature" => request.temperature.is_some(),
        "top_p" => request.top_p.is_some(),
        "seed" => request.seed.is_some(),
        name => request.extra.contains_key(name),
    };
    let is_in_history = |name: &&str| {
        !request.extra.contains_key(*name)
            && request.messages.iter().any(|turn| turn.extra.contains_key(*name))
    };
    let always = (!request.without_stream_usage).then_some("stream_options");
    let optional = request.optional.iter().copied().filter(is_sent);
    let mut names =
        optional.chain(always).chain(REASONING_FIELDS.into_iter().filter(is_in_history));
    names.find(|name| complaint.names(name, request.model.as_deref()))
}
