//! The connection to one endpoint under one key.

use std::{sync::Arc, time::SystemTime};

use llm_core::{
    BoxFuture, BoxStream, Category, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest, Json,
    Scope, event_stream,
};
use reqwest::{
    Method, Response, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use secrecy::{ExposeSecret, SecretString};

use crate::{
    classify::{Failure, Waits},
    pool::{self, Pool},
    request, response, stream,
    transport::{MAX_BODY, root_cause, too_large},
};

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
    /// The endpoint needs a feature that was left out of this build.
    #[error("the endpoint is HTTPS, which this build cannot reach; turn on the feature `https`")]
    NoHttps,
    /// TLS could not be set up.
    #[error("cannot set up HTTPS ({0}); check the system's CA certificates")]
    Tls(String),
    /// A header's name or value cannot be sent.
    #[error(
        "the header {0} has a character that HTTP does not allow, in its name or its value; correct it"
    )]
    Header(String),
}

/// An endpoint and a key. Clones share their connections.
#[derive(Clone, derive_more::Debug)]
#[debug("Client({})", self.endpoint())]
pub struct Client {
    pool: Arc<Pool>,
    base: Url,
    chat_url: Url,
    headers: HeaderMap,
    /// What is taken out of the server's messages.
    secrets: Vec<SecretString>,
}

impl Client {
    /// A client for the API at `base_url`, the part before `/chat/completions`.
    pub fn new(base_url: &str) -> Result<Self, SetupError> {
        let base = base(base_url)?;
        if base.scheme() == "https" && cfg!(not(feature = "https")) {
            return Err(SetupError::NoHttps);
        }
        let pool = Pool::new(&base).map_err(|error| SetupError::Tls(root_cause(&error)))?;
        Ok(Self {
            pool: pool.into(),
            chat_url: join(&base, "chat/completions"),
            base,
            headers: HeaderMap::new(),
            secrets: Vec::new(),
        })
    }

    /// A client of this endpoint under `key`.
    pub fn with_key(&self, key: impl Into<SecretString>) -> Result<Self, SetupError> {
        let key = key.into();
        let key = key.expose_secret().trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(SetupError::Key);
        }
        self.with_header(AUTHORIZATION.as_str(), format!("Bearer {key}"))
            .map(|client| client.with_secret(key))
    }

    /// A client that sends this header in each request, in place of any other of its name.
    pub fn with_header(
        &self,
        name: &str,
        value: impl Into<SecretString>,
    ) -> Result<Self, SetupError> {
        let fault = || SetupError::Header(llm_core::text::excerpt(name, 60));
        let mut value = HeaderValue::try_from(value.into().expose_secret()).map_err(|_| fault())?;
        value.set_sensitive(true);
        let mut client = self.clone();
        client.headers.insert(HeaderName::try_from(name).map_err(|_| fault())?, value);
        Ok(client)
    }

    /// Keeps `secret` out of error messages, as a key always is.
    #[must_use]
    pub fn with_secret(mut self, secret: impl Into<SecretString>) -> Self {
        self.secrets.push(secret.into());
        self
    }

    /// The base URL, without any password or query.
    pub fn endpoint(&self) -> String {
        shown(&self.base)
    }

    /// What [`endpoint`](Self::endpoint) would be for `base_url`, without the cost of setting up TLS.
    pub fn endpoint_of(base_url: &str) -> Result<String, SetupError> {
        Ok(shown(&base(base_url)?))
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Vec<u8>, ChatError> {
        let response = self.send(self.begin(Method::GET, join(&self.base, path))?).await?;
        if !response.status().is_success() {
            return Err(self.classify(self.failure(response).await, &ChatRequest::default()));
        }
        self.body(response).await
    }

    fn begin(&self, method: Method, url: Url) -> Result<reqwest::RequestBuilder, ChatError> {
        let http = self.pool.current().map_err(|error| self.transport(&error))?;
        Ok(http.request(method, url))
    }

    async fn post(&self, request: &ChatRequest, streamed: bool) -> Result<Response, ChatError> {
        self.post_to(self.chat_url.clone(), request, request::body(request, streamed)?).await
    }

    async fn post_to(
        &self,
        url: Url,
        request: &ChatRequest,
        body: Vec<u8>,
    ) -> Result<Response, ChatError> {
        let mut builder = self
            .begin(Method::POST, url)?
            .header(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in &request.trace {
            builder = builder.header(*name, value);
        }
        self.send(builder.body(body)).await
    }

    /// A client of this endpoint and key, at the route for embeddings.
    pub fn embeddings(&self) -> Embeddings {
        Embeddings(self.clone())
    }

    async fn send(&self, builder: reqwest::RequestBuilder) -> Result<Response, ChatError> {
        builder.headers(self.headers.clone()).send().await.map_err(|error| self.transport(&error))
    }

    async fn failure(&self, response: Response) -> Failure {
        let status = response.status().as_u16();
        let waits = Waits::from_headers(response.headers());
        Failure::from_body(status, &self.body(response).await.unwrap_or_default(), waits)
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
        let result = if response.status().is_success() {
            let waits = Waits::from_headers(response.headers());
            response::whole(&self.body(response).await?, request)
                .map_err(|failure| failure.with_waits(waits))
        } else {
            Err(self.failure(response).await)
        };
        result.or_else(|failure| {
            failure
                .unparsed()
                .and_then(|output| output.reply(request))
                .ok_or_else(|| self.classify(failure, request))
        })
    }

    /// Servers echo the key in their messages, so it is taken out of each.
    fn classify(&self, mut failure: Failure, request: &ChatRequest) -> ChatError {
        self.secrets.iter().for_each(|secret| failure.redact(secret.expose_secret()));
        failure.classify(request, SystemTime::now())
    }

    fn transport(&self, error: &reqwest::Error) -> ChatError {
        let endpoint = self.endpoint();
        let cause = root_cause(error);
        let message = if error.is_connect() {
            format!(
                "cannot reach {endpoint} ({cause}); check the URL, and that the server is running"
            )
        } else {
            format!("the connection to {endpoint} broke ({cause}); try again")
        };
        ChatError::new(Category::Network, Scope::Request, message)
    }
}

fn base(url: &str) -> Result<Url, SetupError> {
    let mut base = Url::parse(url.trim()).map_err(|_| SetupError::Url)?;
    if !matches!(base.scheme(), "http" | "https") {
        return Err(SetupError::Url);
    }
    let path = base.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    base.set_path(&path);
    Ok(base)
}

fn shown(base: &Url) -> String {
    format!("{}{}", base.origin().ascii_serialization(), base.path().trim_end_matches('/'))
}

fn join(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}

impl ChatModel for Client {
    fn is_local(&self) -> bool {
        pool::is_local(&self.base)
    }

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
            if response.status().is_success()
                && !kind.is_some_and(|kind| kind.starts_with(b"application/json"))
            {
                return stream::read(request, response, &events, |failure| {
                    self.classify(failure, request)
                })
                .await;
            }
            for event in self.reply(request, response).await?.into_events() {
                events.emit(event).await;
            }
            Ok(())
        })
    }
}

/// The route for embeddings in the form of a chat model, so that a router can give it keys and retries.
///
/// It sends a request's `model` and `extra` fields, and the reply's content is the server's whole body.
#[derive(Clone, Debug)]
pub struct Embeddings(Client);

impl ChatModel for Embeddings {
    fn is_local(&self) -> bool {
        self.0.is_local()
    }

    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async move {
            let Self(client) = self;
            let mut fields = request.extra.clone();
            fields.extend(Json::encode(&request.model).map(|model| ("model".to_owned(), model)));
            let body = serde_json::to_vec(&fields).unwrap_or_default();
            let response = client.post_to(join(&client.base, "embeddings"), request, body).await?;
            let result = if response.status().is_success() {
                response::embeddings(&client.body(response).await?)
            } else {
                Err(client.failure(response).await)
            };
            result.map_err(|failure| client.classify(failure, request))
        })
    }
}
