//! How much text a model can be sent.

use llm_core::{AskError, ChatRequest};

/// No text is sent whole that is longer than this many tokens.
pub const LARGEST: usize = 1_000_000;
/// A refusal's smaller numbers are not the size of a context.
const SMALLEST_STATED: usize = 512;
/// The tokens of a chat template, of the demand for JSON, and of a remark on a fault.
const FRAME: usize = 160;

/// What `c` costs in quarters of a token. Small models' tokenizers give each digit and mark its own.
pub fn quarters(c: char) -> usize {
    match c {
        'a'..='z' | ' ' => 1,
        'A'..='Z' => 2,
        _ if c.is_ascii() => 4,
        _ => 2 * c.len_utf8() - 1,
    }
}

/// More tokens than most tokenizers make of `text`.
pub fn tokens(text: &str) -> usize {
    text.chars().map(quarters).sum::<usize>().div_ceil(4)
}

/// The tokens of all that `request` sends before its last turn, with `extra` beside it.
pub fn overhead(request: &ChatRequest, extra: &[&str]) -> usize {
    let earlier = request.messages.iter().rev().skip(1).flat_map(|message| message.content.texts());
    let earlier: usize = earlier.map(|text| tokens(&text)).sum();
    FRAME + earlier + extra.iter().map(|text| tokens(text)).sum::<usize>()
}

/// The context to try next, if `error` says that a request of about `sent` tokens did not fit.
pub fn after_refusal(error: &AskError, request: &ChatRequest, sent: usize) -> Option<usize> {
    let cause = error.cause.as_ref()?;
    if cause.code.as_deref() != Some("context_length_exceeded") && cause.status != Some(413) {
        return None;
    }
    // Servers word it in many ways, but the size of the context is the least of the numbers.
    let message = cause.message.replace(',', "");
    let numbers =
        message.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    let is_size = |number: &usize| {
        (SMALLEST_STATED..sent).contains(number)
            && request.max_tokens != u32::try_from(*number).ok()
    };
    Some(numbers.filter(is_size).min().unwrap_or(sent / 2))
}
