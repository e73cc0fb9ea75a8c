//! The proxy over HTTP, in front of a loopback upstream.
#![allow(clippy::unwrap_used)]

mod agents;
mod apis;
mod chat;
mod guards;
mod origin;
mod passthrough;
mod servers;
mod streams;
mod tools;
mod vote;

use ladder::{Config, Settings};
use ladder_serve::Options;
use serde_json::{Value, json};
use test_support::{Response, Server};

struct Proxy {
    url: String,
    upstream: Server,
}

struct Reply {
    status: u16,
    headers: reqwest::header::HeaderMap,
    text: String,
}

fn settings(upstream: &str, adjust: impl FnOnce(&mut Config)) -> Settings {
    let mut config = Config::default();
    config.stages.extend([
        ("draft".into(), ["first", "second"].into_iter().collect()),
        ("repair".into(), Default::default()),
    ]);
    config.endpoint = Some(upstream.into());
    config.retry_base_delay_ms = Some(0);
    adjust(&mut config);
    Settings::resolve(
        &config,
        |name| (name == "OPENAI_API_KEY").then(|| "sk-upstream".into()),
        None,
    )
    .unwrap()
}

impl Proxy {
    fn new(responses: impl IntoIterator<Item = Response>) -> Self {
        Self::with(Server::new(responses), Options::default())
    }

    fn with(upstream: Server, options: Options) -> Self {
        Self::configured(upstream, options, |_| {})
    }

    fn configured(upstream: Server, options: Options, adjust: impl FnOnce(&mut Config)) -> Self {
        let server = ladder_serve::Server::bind(
            ([127, 0, 0, 1], 0).into(),
            settings(&upstream.url, adjust),
            options,
        )
        .unwrap();
        let url = format!("http://{}", server.address());
        tokio::spawn(server.run(std::future::pending()));
        Self { url, upstream }
    }

    fn request(&self, method: reqwest::Method, path: &str) -> reqwest::RequestBuilder {
        reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()
            .unwrap()
            .request(method, format!("{}{path}", self.url))
    }

    fn get(&self, path: &str) -> reqwest::RequestBuilder {
        self.request(reqwest::Method::GET, path)
    }

    /// A request to the draft stage, with `fields` added.
    fn post(&self, fields: Value) -> reqwest::RequestBuilder {
        let mut body = json!({"model": "draft", "messages": [{"role": "user", "content": "Go."}]});
        body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.request(reqwest::Method::POST, "/v1/chat/completions").body(body.to_string())
    }

    async fn at(&self, path: &str, body: Value) -> Reply {
        send(self.request(reqwest::Method::POST, path).body(body.to_string())).await
    }

    async fn chat(&self, fields: Value) -> Reply {
        send(self.post(fields)).await
    }
}

async fn send(request: reqwest::RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        text: response.text().await.unwrap(),
    }
}

impl Reply {
    fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    fn message(&self) -> Value {
        self.json()["choices"][0]["message"].clone()
    }

    /// The rung, the model and the number of calls.
    fn record(&self) -> String {
        ["rung", "model", "calls"]
            .map(|name| self.headers[format!("x-ladder-{name}")].to_str().unwrap())
            .join(" ")
    }

    fn events(&self) -> Vec<Value> {
        let data = self.text.lines().filter_map(|line| line.strip_prefix("data: "));
        data.map(|data| serde_json::from_str(data).unwrap_or_else(|_| data.into())).collect()
    }

    fn streamed_text(&self) -> String {
        self.events()
            .iter()
            .filter_map(|event| event["choices"][0]["delta"]["content"].as_str())
            .collect()
    }

    #[track_caller]
    fn is_error(&self, status: u16, code: &str) {
        assert_eq!(
            (self.status, self.json()["error"]["code"].as_str()),
            (status, Some(code)),
            "{}",
            self.text
        );
    }
}

/// A finished completion with this message.
fn saying(message: Value) -> Response {
    Response::json(200, &json!({"choices": [{"message": message, "finish_reason": "stop"}]}))
}

fn format() -> Value {
    let schema =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    json!({"type": "json_schema", "json_schema": {"name": "count", "schema": schema}})
}
