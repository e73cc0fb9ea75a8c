//! Refusals for size: whether a lower token limit would help, and which.

use llm_core::{ChatRequest, Feature};

use super::complaint::Complaint;

/// With less room than this for a reply, it is the prompt that is too long.
const LEAST_ROOM: u32 = 256;
/// With fewer, the account is as good as empty.
const LEAST_AFFORDABLE: u32 = 64;

/// A token limit that was refused.
pub struct Excess {
    pub feature: Feature,
    /// The limit that the server would take, if its words show that.
    pub most: Option<u32>,
}

pub fn excess(complaint: &Complaint, request: &ChatRequest) -> Option<Excess> {
    if complaint.status == 402 {
        // OpenRouter checks the credit against the token limit, and with none against the model's own.
        let most =
            complaint.number_after("can only afford").filter(|most| *most >= LEAST_AFFORDABLE)?;
        return Some(Excess { feature: Feature::MaxTokens, most: Some(most) });
    }
    if !matches!(complaint.status, 400 | 413 | 422) {
        return None;
    }
    if let Some(room) = room(complaint, request) {
        return (room >= LEAST_ROOM)
            .then_some(Excess { feature: Feature::TotalTokens, most: Some(room) });
    }
    if !complaint.says(&["max_tokens", "max_completion_tokens", "maxoutputtokens"]) {
        return None;
    }
    // However a server words its ceiling, that is the highest number below ours.
    let words = complaint.message.split(|c: char| !c.is_alphanumeric() && c != '-');
    let numbers = words.filter_map(|word| word.parse().ok());
    let is_ceiling = |number: &u32| (1000..request.max_tokens.unwrap_or(0)).contains(number);
    Some(Excess { feature: Feature::MaxTokens, most: numbers.filter(is_ceiling).max() })
}

/// The tokens that are left for a reply, if the server has counted our limit together with the prompt.
fn room(complaint: &Complaint, request: &ChatRequest) -> Option<u32> {
    let limit = request.max_tokens?;
    let first = |phrases: &[&str]| phrases.iter().find_map(|phrase| complaint.number_after(phrase));
    let total = first(&["context length is", "context length of", "Limit"])?;
    if let Some(least) = first(&["contains at least"]) {
        // vLLM stops counting once the sum is over, so the prompt may be far longer than it says.
        let estimate = u32::try_from(request.estimate_tokens()).unwrap_or(u32::MAX);
        return Some(total.saturating_sub(least.max(estimate)) / 2);
    }
    let prompt = match first(&["request has", "prompt contains"]) {
        Some(prompt) => prompt,
        None => first(&["requested about", "requested a total of", "requested", "Requested"])?
            .checked_sub(limit)?,
    };
    Some(total.saturating_sub(prompt)).filter(|room| *room < limit)
}

/// Whether it says that the request does not fit the model's context, or what the account may send at once.
pub fn is_too_long(complaint: &Complaint) -> bool {
    complaint.status < 500
        && complaint.says(&[
            "context length",
            "context size",
            "context window",
            "context_size",
            "prompt is too long",
            "input is too long",
            "`max_new_tokens` must be",
            "maximum number of tokens allowed",
            "request too large for",
        ])
}
