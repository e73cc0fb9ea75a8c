//! What a question is known by. Files hold it, so a change here needs a new format version.

use llm_core::{Json, Message, Question, ResponseFormat};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub type Key = [u8; 32];

/// A digest of all that is sent. As a `Value`, a schema loses its layout and the order of its keys.
pub fn of(scope: &str, question: &Question) -> Key {
    let request = &question.request;
    let message = |message: &Message| {
        let calls: Vec<_> = message
            .tool_calls
            .iter()
            .map(|call| json!([call.id, call.name, call.arguments.as_str()]))
            .collect();
        json!([
            message.role,
            Json::encode(&message.content).ok().map(|content| content.to_string()),
            calls,
            message.tool_call_id
        ])
    };
    let schema = question
        .schema
        .as_ref()
        .map(|schema| schema.source().decode::<Value>().unwrap_or_default());
    let mut all = json!({
        "scope": scope,
        "messages": request.messages.iter().map(message).collect::<Vec<_>>(),
        "schema": schema,
        "checks": question.checks.iter().map(|check| check.settings()).collect::<Vec<_>>(),
        "model": request.model,
        "is_json_object": request.format == ResponseFormat::JsonObject,
        "sampling": [request.max_tokens, request.temperature, request.top_p, request.seed],
        "extra": request.extra.iter().map(|(name, value)| [name, value.as_str()]).collect::<Vec<_>>(),
    });
    // Another crate of the program may have turned on serde_json's `preserve_order`.
    all.sort_all_objects();
    Sha256::digest(all.to_string()).into()
}
