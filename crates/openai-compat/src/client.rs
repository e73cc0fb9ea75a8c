//! The connection to one endpoint under one key.

use std::{error::Error, fmt, time::SystemTime};

use llm_core::{
    BoxFuture, BoxStream, Category, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest, Scope,
    event_stream,
};
use reqwest::{
    Method, Response, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue},
    redirect,
};
use secrecy::{ExposeSecret, SecretString};

use crate::{
    classify::{Failure, Waits},
    request, response, stream,
};

/// The most bytes that are read of one reply.
pub const MAX_BODY: usize = 64 << 20;

/// Why a client could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// The base URL is not an HTTP or HTTPS one.
    #[error("the endpoint is not an http or https URL; give one such as http://127.0.0.1:11434/v1")]
    Url,
    /// The key cannot go in a header.
    #[error(
        "the API key is empty, or has a space or a character beyond ASCII in it; copy it again"
    )]
    Key,
    /// TLS could not be set up.
    #[error("cannot set up HTTPS ({0}); check the system's CA certificates")]
    Tls(String),
}

/// An endpoint and a key. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: Url,
    chat_url: Url,
    key: Option<SecretString>,
}

impl Client {
    /// A client for the API at `base_url`, the part before `/chat/completions`.
    pub fn new(base_url: &str) -> Result<Self, SetupError> {
        let mut base = Url::parse(base_url.trim()).map_err(|_| SetupError::Url)?;
        if !matches!(base.scheme(), "http" | "https") {
            return Err(SetupError::Url);
        }
        let path =
            base.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
        base.set_path(&path);
        // A redirect could take the key, or the prompt, to another host.
        let mut builder = reqwest::Client::builder().redirect(redirect::Policy::none());
        if matches!(base.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            builder = builder.no_proxy();
            if base.scheme() == "http" {
                // A local server must work on a machine with no CA store.
                builder = builder.tls_certs_only([]);
            }
        }
        let http = builder.build().map_err(|error| SetupError::Tls(root_cause(&error)))?;
        Ok(Self { http, chat_url: join(&base, "chat/completions"), base, key: None })
    }

    /// The same endpoint under `key`.
    pub fn with_key(&self, key: impl Into<SecretString>) -> Result<Self, SetupError> {
        let key = key.into();
        let key = key.expose_secret().trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(SetupError::Key);
        }
        Ok(Self { key: Some(key.into()), ..self.clone() })
    }

    /// The base URL, without any password or query.
    pub fn endpoint(&self) -> String {
        format!(
            "{}{}",
            self.base.origin().ascii_serialization(),
            self.base.path().trim_end_matches('/')
        )
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Vec<u8>, ChatError> {
        let response = self.send(self.http.request(Method::GET, join(&self.base, path))).await?;
        self.body(response).await
    }

    async fn post(&self, request: &ChatRequest, streamed: bool) -> Result<Response, ChatError> {
        let builder = self.http.post(self.chat_url.clone());
        let builder = builder.header(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        self.send(builder.body(request::body(request, streamed)?)).await
    }

    async fn send(&self, mut builder: reqwest::RequestBuilder) -> Result<Response, ChatError> {
        if let Some(key) = &self.key
            && let Ok(mut value) = HeaderValue::try_from(format!("Bearer {}", key.expose_secret()))
        {
            value.set_sensitive(true);
            builder = builder.header(AUTHORIZATION, value);
        }
        let response = builder.send().await.map_err(|error| self.transport(&error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, waits) = (response.status().as_u16(), Waits::from_headers(response.headers()));
        let body = self.body(response).await.unwrap_or_default();
        Err(self.classify(Failure::from_body(status, &body, waits)))
    }

    async fn body(&self, mut response: Response) -> Result<Vec<u8>, ChatError> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.transport(&error))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY {
                return Err(too_large());
            }
        }
        Ok(body)
    }

    async fn reply(
        &self,
        request: &ChatRequest,
        response: Response,
    ) -> Result<ChatReply, ChatError> {
        let waits = Waits::from_headers(response.headers());
        let body = self.body(response).await?;
        response::whole(&body, request).map_err(|failure| self.classify(failure.with_waits(waits)))
    }

    /// Servers echo the key in their messages, so it is taken out of each.
    pub(crate) fn classify(&self, mut failure: Failure) -> ChatError {
        if let Some(key) = &self.key {
            failure.redact(key.expose_secret());
        }
        failure.classify(SystemTime::now())
    }

    fn transport(&self, error: &reqwest::Error) -> ChatError {
        let (endpoint, cause) = (self.endpoint(), root_cause(error));
        let message = match error.is_connect() {
            true => format!(
                "cannot reach {endpoint} ({cause}); check the URL, and that the server is running"
            ),
            false => format!("the connection to {endpoint} broke ({cause}); try again"),
        };
        ChatError::new(Category::Network, Scope::Request, message)
    }
}

pub fn too_large() -> ChatError {
    ChatError::new(
        Category::Permanent,
        Scope::Request,
        "the reply is over 64 MiB; set a token limit",
    )
}

fn join(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

/// The innermost cause, which names no URL.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let innermost = std::iter::successors(error.source(), |&error| error.source()).last();
    innermost.map_or_else(|| "no cause given".to_owned(), ToString::to_string)
}

impl ChatModel for Client {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async move { self.reply(request, self.post(request, false).await?).await })
    }

    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        event_stream(move |events| async move {
            let response = self.post(request, true).await?;
            // Some servers ignore `stream`, and errors under HTTP 200 come as plain JSON.
            let kind = response.headers().get(CONTENT_TYPE).map(HeaderValue::as_bytes);
            if !kind.is_some_and(|kind| kind.starts_with(b"application/json")) {
                return stream::read(self, request, response, &events).await;
            }
            for event in self.reply(request, response).await?.into_events() {
                events.emit(event).await;
            }
            Ok(())
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("endpoint", &self.endpoint())
            .field("key", &self.key)
            .finish()
    }
}
