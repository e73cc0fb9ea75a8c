//! Why a request got no reply, with a fitting status.

use std::{borrow::Cow, time::Duration};

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use ladder::llm_core::{AskError, AskErrorKind, Attempt, Category, ChatError, Scope};

use crate::finished::{VOTE, spent};

const NO_AGREEMENT: &str = "no_agreement";

#[derive(Debug)]
pub struct Failure(Box<Fault>);

#[derive(Debug)]
pub struct Fault {
    pub status: StatusCode,
    pub code: Cow<'static, str>,
    pub message: String,
    retry_after: Option<Duration>,
    pub attempts: Vec<Attempt>,
    /// What the model said, if it refused. To a client, that is a reply.
    pub refusal: Option<String>,
}

impl std::ops::Deref for Failure {
    type Target = Fault;

    fn deref(&self) -> &Fault {
        &self.0
    }
}

impl Failure {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self(Box::new(Fault {
            status,
            code: code.into(),
            message: message.into(),
            retry_after: None,
            attempts: Vec::new(),
            refusal: None,
        }))
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    pub fn no_valid_answer(message: String) -> Self {
        Self::new(StatusCode::BAD_GATEWAY, "no_valid_answer", message)
    }

    pub fn busy() -> Self {
        let message = "the proxy has as many requests, or bytes of them, as it takes at once; try again, or raise its limit";
        let mut failure = Self::new(StatusCode::TOO_MANY_REQUESTS, "too_many_requests", message);
        failure.0.retry_after = Some(Duration::from_secs(1));
        failure
    }

    pub fn late() -> Self {
        let message = "the reply was not ready, or not read, by the deadline; ask for less, or raise the deadline";
        Self::new(StatusCode::GATEWAY_TIMEOUT, "deadline_exceeded", message)
    }

    /// This failure, of a request whose time has run out. More time might have given an answer.
    pub fn overdue(mut self) -> Self {
        if self.code == "no_valid_answer" {
            self.0.status = StatusCode::GATEWAY_TIMEOUT;
            self.0.code = "deadline_exceeded".into();
        }
        self
    }

    pub fn ended() -> Self {
        Self::no_valid_answer("the work ended without an answer; try again".into())
    }

    pub fn taken_back() -> Self {
        let message = "what was streamed had to be taken back; discard it and try again, or without eager streaming";
        Self::new(StatusCode::BAD_GATEWAY, "stream_taken_back", message)
    }

    pub fn headers(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if !self.attempts.is_empty() {
            headers = spent(&self.attempts);
        }
        if self.code == NO_AGREEMENT {
            headers.insert(VOTE, HeaderValue::from_static(NO_AGREEMENT));
        }
        if let Some(wait) = self.retry_after {
            headers.insert(
                header::RETRY_AFTER,
                wait.as_secs().saturating_add(u64::from(wait.subsec_nanos() > 0)).into(),
            );
        } else if self.status.is_server_error() {
            // The ladder has retried already, and the official clients would triple that.
            headers.insert("x-should-retry", HeaderValue::from_static("false"));
        }
        headers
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
        let ChatError { message, retry_after, attempts, refusal, .. } = error;
        // What is wrong with the request, the upstream can say best.
        let code = match error.code {
            Some(own) if status == StatusCode::BAD_REQUEST => own.into(),
            _ => code.into(),
        };
        Self(Box::new(Fault { status, code, message, retry_after, attempts, refusal }))
    }
}

impl From<AskError> for Failure {
    fn from(AskError { kind, message, cause, attempts, .. }: AskError) -> Self {
        let mut failure = match (kind, cause) {
            (AskErrorKind::BadQuestion, _) => Self::bad_request(""),
            (AskErrorKind::NoAgreement, _) => Self::new(StatusCode::BAD_GATEWAY, NO_AGREEMENT, ""),
            (_, Some(cause)) if kind == AskErrorKind::Unavailable || cause.refusal.is_some() => {
                (*cause).into()
            }
            _ => Self::no_valid_answer(String::new()),
        };
        failure.0.message = message;
        failure.0.attempts = attempts;
        failure
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_missing_answer_is_put_down_to_the_deadline() {
        let unanswered = Failure::from(AskError::new(AskErrorKind::NoValidAnswer, "unusable"));
        assert_eq!(unanswered.overdue().status, StatusCode::GATEWAY_TIMEOUT);
        assert_eq!(Failure::bad_request("wrong").overdue().status, StatusCode::BAD_REQUEST);
    }
}
