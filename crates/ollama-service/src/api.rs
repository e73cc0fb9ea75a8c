//! Ollama's own routes.

use std::{net::IpAddr, time::Duration};

use llm_core::{ServiceError, text::excerpt};
use reqwest::{Client, Url};
use serde_json::{Value, json};

const PROBE: Duration = Duration::from_secs(5);
/// Verifying a large download is silent for minutes.
const SILENCE: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub struct Api {
    http: Client,
    origin: String,
    /// The host and port, if they are this machine's.
    local: Option<String>,
}

impl Api {
    pub fn new(endpoint: &str) -> Result<Self, ServiceError> {
        let url = Url::parse(endpoint).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            ServiceError::Start(
                "the endpoint is not a URL such as http://127.0.0.1:11434/v1".into(),
            )
        })?;
        let host = url.host_str().unwrap_or_default();
        let is_local = host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let local = url
            .port_or_known_default()
            .filter(|_| is_local && url.scheme() == "http")
            .map(|port| format!("{host}:{port}"));
        let builder = Client::builder().read_timeout(SILENCE);
        let builder = if local.is_some() { builder.no_proxy().tls_certs_only([]) } else { builder };
        let http = builder
            .build()
            .map_err(|error| ServiceError::Start(format!("cannot set up HTTP: {error}")))?;
        Ok(Self { http, origin: url.origin().ascii_serialization(), local })
    }

    pub fn local_host(&self) -> Result<String, ServiceError> {
        let elsewhere = || {
            ServiceError::Start(format!(
                "{} is down, and is not a loopback address; start Ollama there",
                self.origin
            ))
        };
        self.local.clone().ok_or_else(elsewhere)
    }

    async fn get(&self, path: &str) -> Option<Value> {
        let response =
            self.http.get(format!("{}{path}", self.origin)).timeout(PROBE).send().await.ok()?;
        serde_json::from_slice(&response.error_for_status().ok()?.bytes().await.ok()?).ok()
    }

    pub async fn is_up(&self) -> bool {
        self.get("/api/version").await.is_some()
    }

    pub async fn has_model(&self, model: &str) -> Result<bool, ServiceError> {
        let unlisted = || {
            ServiceError::Model(format!(
                "{} does not list its models; check that it is Ollama",
                self.origin
            ))
        };
        let tags = self.get("/api/tags").await.ok_or_else(unlisted)?;
        let names = tags["models"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|model| model["name"].as_str());
        let plain = |name: &str| name.trim_end_matches(":latest").to_lowercase();
        Ok(names.map(plain).any(|name| name == plain(model)))
    }

    pub async fn pull(&self, model: &str) -> Result<(), ServiceError> {
        let failed = |cause: &str| {
            let model = excerpt(model, 100);
            let cause = excerpt(cause, 200);
            ServiceError::Model(format!(
                "cannot pull {model} ({cause}); check its name and the network"
            ))
        };
        let request = self
            .http
            .post(format!("{}/api/pull", self.origin))
            .body(json!({"model": model}).to_string());
        let mut response = request.send().await.map_err(|error| failed(&error.to_string()))?;
        let mut unread = Vec::new();
        let mut status = String::new();
        loop {
            let chunk = response.chunk().await.map_err(|error| failed(&error.to_string()))?;
            unread.extend_from_slice(chunk.as_deref().unwrap_or(b"\n"));
            let whole = unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
            // Errors also come in mid-stream, under HTTP 200.
            for line in serde_json::Deserializer::from_slice(&unread[..whole])
                .into_iter::<Value>()
                .map_while(Result::ok)
            {
                match (line["error"].as_str(), line["status"].as_str()) {
                    (Some(error), _) => return Err(failed(error)),
                    (_, Some("success")) => return Ok(()),
                    (_, Some(now)) if now != status => {
                        status = now.to_owned();
                        tracing::info!(model, status, "pulling");
                    }
                    _ => {}
                }
            }
            unread.drain(..whole);
            if chunk.is_none() {
                return Err(failed(&format!(
                    "HTTP {} ended before the model was whole",
                    response.status().as_u16()
                )));
            }
        }
    }
}
