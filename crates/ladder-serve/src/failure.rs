//! Errors in OpenAI's shape, each with a fitting status.

use std::time::Duration;

use axum::{
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use ladder::llm_core::{AskError, AskErrorKind, Attempt, Category, ChatError, Scope};
use serde_json::{Value, json};

use crate::response::{self, Tokens};

#[derive(Debug)]
pub struct Failure {
    status: StatusCode,
    code: &'static str,
    message: String,
    retry_after: Option<Duration>,
    attempts: Vec<Attempt>,
}

impl Failure {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), retry_after: None, attempts: Vec::new() }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    pub fn no_valid_answer(message: String) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, "no_valid_answer", message)
    }

    pub fn busy() -> Self {
        let message =
            "the proxy has as many requests as it takes at once; try again, or raise its limit";
        Self {
            retry_after: Some(Duration::from_secs(1)),
            ..Self::new(StatusCode::TOO_MANY_REQUESTS, "too_many_requests", message)
        }
    }

    pub fn body(&self) -> Value {
        let kind = match self.status.as_u16() {
            401 => "authentication_error",
            403 => "permission_error",
            429 => "rate_limit_error",
            500.. => "server_error",
            _ => "invalid_request_error",
        };
        let mut body = json!({"error": {"message": self.message, "type": kind, "param": null, "code": self.code}});
        if !self.attempts.is_empty() {
            body["usage"] = json!(Tokens::of(&self.attempts));
        }
        body
    }
}

impl From<ChatError> for Failure {
    fn from(error: ChatError) -> Self {
        let (status, code) = match (error.category, error.scope) {
            (Category::RateLimit, _) => (StatusCode::TOO_MANY_REQUESTS, "rate_limit_exceeded"),
            (Category::Timeout, _) => (StatusCode::GATEWAY_TIMEOUT, "upstream_timeout"),
            // The key that was refused is the proxy's, so a 401 would send the client after the wrong one.
            (Category::Permanent, Scope::Key | Scope::Account) => {
                (StatusCode::BAD_GATEWAY, "upstream_key_refused")
            }
            (Category::Permanent, Scope::Model) if error.status == Some(404) => {
                (StatusCode::NOT_FOUND, "model_not_found")
            }
            (Category::Permanent, _) => (StatusCode::BAD_REQUEST, "upstream_refused"),
            _ => (StatusCode::BAD_GATEWAY, "upstream_unavailable"),
        };
        Self {
            status,
            code,
            message: error.message,
            retry_after: error.retry_after,
            attempts: error.attempts,
        }
    }
}

impl From<AskError> for Failure {
    fn from(AskError { kind, message, cause, attempts, .. }: AskError) -> Self {
        let failure = match (kind, cause) {
            (AskErrorKind::BadQuestion, _) => Self::bad_request(message),
            (AskErrorKind::Unavailable, Some(cause)) => Self { message, ..(*cause).into() },
            _ => Self::no_valid_answer(message),
        };
        Self { attempts, ..failure }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, response::json(&self.body())).into_response();
        let headers = response.headers_mut();
        if !self.attempts.is_empty() {
            headers.insert(response::CALLS, self.attempts.len().into());
        }
        if let Some(wait) = self.retry_after {
            headers.insert(
                header::RETRY_AFTER,
                wait.as_secs().saturating_add(u64::from(wait.subsec_nanos() > 0)).into(),
            );
        } else if self.status.is_server_error() {
            // The ladder has retried already, and OpenAI's clients would triple that.
            headers.insert("x-should-retry", HeaderValue::from_static("false"));
        }
        response
    }
}
