//! What a model is told about the form of its answer.

use llm_core::{
    ChatRequest, Content, Message, Question, ResponseFormat, Role,
    text::{after_reasoning, head},
};

use crate::Policy;

const DEMAND: &str = "You answer with valid JSON only, and no other text.";

/// The most characters of a failed reply that are shown back to the model.
const MAX_ECHO: usize = 4000;
/// The token limit after a cut, when none had been set, and the most that it is ever raised to.
const FIRST_RAISE: u32 = 4096;
const MAX_RAISE: u32 = 65_536;

/// The question's request, with the demand for JSON.
pub fn first(question: &Question, policy: &Policy) -> ChatRequest {
    let mut request = question.request.clone();
    request.temperature = request.temperature.or(policy.temperature);
    request.format = match &question.schema {
        Some(schema) if request.format != ResponseFormat::JsonObject => {
            ResponseFormat::JsonSchema(schema.source().clone())
        }
        _ => ResponseFormat::JsonObject,
    };
    let append = |message: &mut Message, text: Content| {
        message.content = std::mem::replace(&mut message.content, "".into()).join(text)
    };
    match request.messages.first_mut().filter(|first| first.role == Role::System) {
        Some(system) => append(system, DEMAND.into()),
        None => request.messages.insert(0, Message::system(DEMAND)),
    }
    if let Some(schema) = question.schema.as_ref().filter(|schema| !schema.shape().is_empty()) {
        // Small models follow best what they read last.
        let shape = format!(
            "Answer with JSON in this shape, filled in with real values:\n{}",
            schema.shape()
        );
        match request.messages.last_mut().filter(|last| last.role == Role::User) {
            Some(user) => append(user, shape.into()),
            None => append(&mut request.messages[0], shape.into()),
        }
    }
    if !policy.native_format {
        request.format = ResponseFormat::Text;
    }
    request
}

/// Adds `reply`, and what was wrong with it, to `request`.
pub fn correct(request: &mut ChatRequest, reply: &str, problem: &str) {
    let said = head(after_reasoning(reply), MAX_ECHO);
    // Some servers refuse an empty turn, and others two user turns in a row.
    request.messages.push(Message::assistant(if said.is_empty() { "(no answer)" } else { said }));
    request.messages.push(Message::user(format!(
        "That reply cannot be used: {problem}.\nAnswer the request again, with the whole JSON and nothing else."
    )));
}

/// The token limit to ask again with, after a reply of `written` tokens ran into `limit`.
pub fn more_tokens(limit: Option<u32>, written: u64) -> u32 {
    let written = u32::try_from(written).unwrap_or(u32::MAX);
    let raised =
        limit.map_or(written.saturating_mul(2).max(FIRST_RAISE), |limit| limit.saturating_mul(2));
    raised.min(MAX_RAISE.max(limit.unwrap_or(0)))
}
