//! From what a server said, to what should be done about it.

mod complaint;
mod refused;
mod tokens;
mod waits;

use std::time::{Duration, SystemTime};

use llm_core::{Category, ChatError, ChatReply, ChatRequest, Feature, Scope, Usage, text::excerpt};
use serde_json::Value;
pub use waits::Waits;

use self::complaint::Complaint;
use crate::unparsed::Unparsed;

/// OpenAI's code for a prompt that does not fit, which agents take as the sign to shorten their history.
const TOO_LONG: &str = "context_length_exceeded";

/// A reply that is no answer.
pub enum Failure {
    /// An error status, or an error object under HTTP 200.
    Complaint(Box<Complaint>, Usage),
    Empty(Box<ChatReply>),
    /// The start of a body that is not a chat completion.
    Unreadable(String),
    Refusal(String, Usage),
    PromptCut(Usage),
}

impl Failure {
    pub fn from_body(status: u16, body: &[u8], waits: Waits) -> Self {
        Self::Complaint(Box::new(Complaint::from_body(status, body, waits)), Usage::default())
    }

    pub fn embedded(error: &Value, billed: Usage) -> Self {
        Self::Complaint(Box::new(Complaint::embedded(error)), billed)
    }

    pub fn with_waits(mut self, waits: Waits) -> Self {
        if let Self::Complaint(complaint, _) = &mut self {
            complaint.waits = waits.or(complaint.waits.clone());
        }
        self
    }

    pub fn unreadable(body: &[u8]) -> Self {
        Self::Unreadable(String::from_utf8_lossy(&body[..body.len().min(4096)]).into_owned())
    }

    /// Takes `key` out of what the server said. A key of a letter or two is a stand-in, not a secret.
    pub fn redact(&mut self, key: &str) {
        let said = match self {
            Self::Complaint(complaint, _) => &mut complaint.message,
            Self::Unreadable(text) | Self::Refusal(text, _) => text,
            Self::Empty(_) | Self::PromptCut(_) => return,
        };
        if key.len() > 3 {
            *said = said.replace(key, "[key]");
        }
    }

    pub fn unparsed(&self) -> Option<&Unparsed> {
        match self {
            Self::Complaint(complaint, _) => complaint.unparsed.as_ref(),
            _ => None,
        }
    }

    pub fn classify(self, sent: &ChatRequest, now: SystemTime) -> ChatError {
        let request = |category, message: String| ChatError::new(category, Scope::Request, message);
        let (mut error, billed) = match self {
            Self::Complaint(complaint, billed) => (judge(&complaint, sent, now), billed),
            Self::Empty(reply) => {
                let billed = reply.usage;
                let mut error =
                    request(Category::Upstream5xx, "the reply is empty; try again".into());
                error.is_empty_reply = true;
                if reply.finish == Some(llm_core::FinishReason::Stop) {
                    error.empty_reply = Some(reply);
                }
                (error, billed)
            }
            Self::Unreadable(text) => {
                let message = format!(
                    "the reply is not a chat completion ({}); check the endpoint's URL",
                    excerpt(&text, 80)
                );
                (request(Category::Upstream5xx, message), Usage::default())
            }
            Self::Refusal(text, billed) => {
                let message =
                    format!("the model refused ({}); reword the prompt", excerpt(&text, 200));
                let mut error = request(Category::Permanent, message);
                error.refusal = Some(text);
                (error, billed)
            }
            Self::PromptCut(billed) => {
                let message = format!(
                    "Ollama cut the prompt to fit its context, and read only {} tokens; shorten it, or raise OLLAMA_CONTEXT_LENGTH",
                    billed.prompt_tokens
                );
                let mut error = request(Category::Permanent, message);
                error.code = Some(TOO_LONG.to_owned());
                (error, billed)
            }
        };
        error.usage = billed;
        error
    }
}

fn judge(complaint: &Complaint, request: &ChatRequest, now: SystemTime) -> ChatError {
    use {Category::*, Scope::*};
    let says = |phrases: &[&str]| complaint.says(phrases);
    let mut wait = complaint.waits.duration(now, complaint.status == 429);
    let is_bad_output = complaint.unparsed.is_some();
    let mut refused = None;
    let mut parameter = None;
    let mut max_tokens = None;
    if is_bad_output {
        // Its words are the model's, and say nothing of the request.
    } else if let Some(feature) = refused::feature(complaint, request) {
        refused = Some(feature);
    } else if let Some(excess) = tokens::excess(complaint, request) {
        refused = Some(excess.feature);
        max_tokens = excess.most;
    } else if let Some(name) = refused::parameter(complaint, request) {
        refused = Some(Feature::Parameter);
        parameter = Some(name.to_owned());
    }
    let is_too_long = tokens::is_too_long(complaint);
    let reset;
    let (category, scope, remedy) = match complaint.status {
        _ if is_bad_output => (Upstream5xx, Request, "try again"),
        402 if refused.is_some() => (Permanent, Request, "set a lower token limit, or add credit"),
        _ if matches!(refused, Some(Feature::MaxTokens | Feature::TotalTokens)) => {
            (Permanent, Request, "lower the token limit, or shorten the prompt")
        }
        _ if refused.is_some() => {
            (Permanent, Request, "leave that out of the request, or use another model")
        }
        429 if says(&["free-models-per-day", "free_tier_daily"]) => {
            let until = *wait.get_or_insert_with(|| waits::until_midnight(now));
            reset = format!(
                "the daily cap on free models resets at {}, in {}; wait, add credit, or use another model",
                httpdate::fmt_http_date(now + until),
                waits::spell(until)
            );
            (RateLimit, Account, reset.as_str())
        }
        429 if says(&["free-models-per-min", "free_tier_per_minute"]) => {
            wait = wait.or(Some(Duration::from_secs(60)));
            (RateLimit, Account, "wait a minute, or send fewer requests")
        }
        429 if says(&["insufficient_quota"]) => (Permanent, Account, "add credit to the account"),
        429 if says(&["rate-limited upstream", "upstream_provider"]) => {
            (RateLimit, Model, "try later, or use another model")
        }
        429 => (RateLimit, Key, "try later, or send fewer requests"),
        402 if wait.is_some() => (RateLimit, Key, "wait for the requests in flight to settle"),
        402 => (Permanent, Account, "add credit to the account, or use a free model"),
        401 => (Permanent, Key, "check that the API key is set and still valid"),
        400 if says(&[
            "api key not valid",
            "api key expired",
            "valid api key",
            "incorrect api key",
        ]) =>
        {
            (Permanent, Key, "check that the API key is set and still valid")
        }
        403 if says(&[
            "key_limit", "key limit", "budget", "api key", "key disabled", "key is disabled",
        ]) =>
        {
            (Permanent, Account, "raise the key's limit, or use another key")
        }
        404 | 405 if !complaint.is_from_api => {
            (Permanent, Request, "check the endpoint's URL, which usually ends in /v1")
        }
        // Other requests to the same model will do.
        404 if says(&["that support", "allowed providers"]) => {
            (Permanent, Request, "change the request, or use another model")
        }

        404 if says(&["data policy"]) => {
            (Permanent, Model, "allow it in the account's privacy settings, or use another model")
        }
        404 => (
            Permanent,
            Model,
            "check the model's name, pull it if it is local, or use another model",
        ),
        400 if says(&["not a valid model", "model_not_found"]) => {
            (Permanent, Model, "check the model's name")
        }
        400 | 413 if is_too_long || says(&["context", "too long", "too large"]) => {
            (Permanent, Request, "shorten the prompt, or use a model with a longer context")
        }
        408 | 504 | 524 => (Timeout, Request, "try again"),
        499 => (Abort, Request, "the request was cancelled"),
        500..600 => (Upstream5xx, Model, "try later, or use another model"),
        300..400 => {
            (Permanent, Request, "redirects are not followed; give the endpoint's final URL")
        }
        _ => (Permanent, Request, "change the request, or use another model"),
    };
    let remedy = match wait
        .filter(|wait| category.is_retryable() && scope != Account && wait.as_secs() > 0)
    {
        Some(wait) => format!("the server asks for a wait of {} s; {remedy}", wait.as_secs()),
        None => remedy.to_owned(),
    };
    let said = excerpt(&complaint.message, 300);
    let said = if said.is_empty() { said } else { format!(": {}", said.trim_end_matches('.')) };
    let mut error =
        ChatError::new(category, scope, format!("HTTP {}{said}; {remedy}", complaint.status));
    error.status = Some(complaint.status);

    error.code = if is_too_long { Some(TOO_LONG.to_owned()) } else { complaint.code.clone() };
    error.refused = refused;
    error.parameter = parameter;
    error.max_tokens = max_tokens;
    if category.is_retryable() {
        error.retry_after = wait;
    }
    error
}
