//! Requests, with their retries and keys.

use std::{error::Error as _, time::Duration};

use reqwest::{Method, Url, header, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::{Api, Draft, Error, Finding, draft, wire};

/// A client for Perplexity. By default it tries each key three times, for 60 s each.
#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    base_url: String,
    keys: Vec<SecretString>,
    api: Api,
    model: Option<String>,
    timeout: Duration,
    waits: Vec<Duration>,
}

/// One reply, whatever its status.
struct Reply {
    status: u16,
    retry_after: Option<Duration>,
    body: Value,
}

impl Client {
    /// A client for the Agent API.
    pub fn new(key: impl Into<SecretString>) -> Result<Self, Error> {
        let http = reqwest::Client::builder().redirect(redirect::Policy::none()).build();
        let client = Self {
            http: http.map_err(|error| {
                Error::Setup(format!(
                    "cannot set up HTTPS ({error}); check the system's CA certificates"
                ))
            })?,
            base_url: "https://api.perplexity.ai".to_owned(),
            keys: Vec::new(),
            api: Api::default(),
            model: None,
            timeout: Duration::from_secs(60),
            waits: vec![Duration::from_secs(1), Duration::from_secs(2)],
        };
        client.with_fallback_key(key)
    }

    /// Adds a key to try when those before it have failed.
    pub fn with_fallback_key(mut self, key: impl Into<SecretString>) -> Result<Self, Error> {
        let key = key.into();
        let key = key.expose_secret().trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Setup(
                "a Perplexity key is empty, or has a stray character in it; copy it again".into(),
            ));
        }
        self.keys.push(key.into());
        Ok(self)
    }

    /// Sends requests to another host, such as a gateway.
    pub fn with_base_url(self, base_url: &str) -> Result<Self, Error> {
        match Url::parse(base_url) {
            Ok(url) if matches!(url.scheme(), "http" | "https") && url.password().is_none() => {
                Ok(Self { base_url: base_url.trim_end_matches('/').to_owned(), ..self })
            }
            _ => Err(Error::Setup(
                "Perplexity's base URL must be an http or https URL with no password".into(),
            )),
        }
    }

    /// Speaks this API.
    #[must_use]
    pub fn with_api(self, api: Api) -> Self {
        Self { api, ..self }
    }

    /// Asks this model, and not the API's default.
    #[must_use]
    pub fn with_model(self, model: impl Into<String>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Sets the most time for one attempt, which is also the longest `Retry-After` that is honoured.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the waits between the attempts with one key, and so their number.
    #[must_use]
    pub fn with_retry_waits(self, waits: impl Into<Vec<Duration>>) -> Self {
        Self { waits: waits.into(), ..self }
    }

    /// Answers `query` from the web.
    pub async fn search(&self, query: &str) -> Result<Finding, Error> {
        self.ask(None, query, query).await
    }

    /// Checks `draft` against the web. The result is free text, with no verdict.
    pub async fn verify(&self, draft: &Draft) -> Result<Finding, Error> {
        self.ask(Some(draft::INSTRUCTIONS), &draft.prompt(), &draft.text).await
    }

    /// Whether each key, in order, can list the models. It costs nothing.
    pub async fn check_keys(&self) -> Vec<Result<(), Error>> {
        let mut results = Vec::new();
        for key in &self.keys {
            results.push(self.send(Method::GET, "/v1/models", key, None).await.and_then(|reply| {
                match reply.status {
                    200..300 => Ok(()),
                    status => Err(wire::failure(status, &reply.body)),
                }
            }));
        }
        results
    }

    async fn ask(
        &self,
        instructions: Option<&str>,
        input: &str,
        subject: &str,
    ) -> Result<Finding, Error> {
        let mut last = Error::Setup("the text is empty; give something to look up".into());
        if subject.trim().is_empty() {
            return Err(last);
        }
        let body = self.api.request(self.model.as_deref(), instructions, input).to_string();
        let mut calls = 0;
        let mut cost = None;
        for key in &self.keys {
            for pause in self.waits.iter().map(Some).chain([None]) {
                calls += 1;
                let reply = self.send(Method::POST, self.api.path(), key, Some(&body)).await;
                let asked =
                    reply.as_ref().ok().and_then(|reply| reply.retry_after).unwrap_or_default();
                let result = reply.and_then(|reply| {
                    cost = cost
                        .into_iter()
                        .chain(wire::cost(&reply.body))
                        .reduce(|sum, more| sum + more);
                    if reply.status < 300 {
                        self.api.finding(&reply.body)
                    } else {
                        Err(wire::failure(reply.status, &reply.body))
                    }
                });
                last = match result {
                    Ok(finding) => return Ok(Finding { calls, cost, ..finding }),
                    Err(error @ (Error::Key(_) | Error::Unavailable(_))) => error,
                    Err(error) => return Err(error),
                };
                match pause {
                    Some(pause)
                        if matches!(last, Error::Unavailable(_)) && asked <= self.timeout =>
                    {
                        tokio::time::sleep(asked.max(*pause)).await
                    }
                    _ => break,
                }
            }
        }
        Err(last)
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        key: &SecretString,
        body: Option<&str>,
    ) -> Result<Reply, Error> {
        let unavailable = |error: reqwest::Error| {
            let cause = std::iter::successors(error.source(), |&error| error.source()).last();
            Error::Unavailable(
                cause.map_or_else(|| "no cause given".to_owned(), ToString::to_string),
            )
        };
        let base = if path.starts_with("/v1/") {
            self.base_url.trim_end_matches("/v1")
        } else {
            &self.base_url
        };
        let mut request = self
            .http
            .request(method, format!("{base}{path}"))
            .bearer_auth(key.expose_secret())
            .timeout(self.timeout);
        if let Some(body) = body {
            request =
                request.header(header::CONTENT_TYPE, "application/json").body(body.to_owned());
        }
        let response = request.send().await.map_err(unavailable)?;
        let seconds = response
            .headers()
            .get(header::RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let status = response.status().as_u16();
        let mut body: Value = serde_json::from_slice(&response.bytes().await.map_err(unavailable)?)
            .unwrap_or_default();
        // Error messages echo the key.
        for place in ["/error", "/error/message"] {
            if let Some(Value::String(message)) = body.pointer_mut(place) {
                *message = message.replace(key.expose_secret(), "[key]");
            }
        }
        Ok(Reply { status, retry_after: seconds.map(Duration::from_secs), body })
    }
}
