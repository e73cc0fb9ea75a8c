//! The connection to one endpoint under one key.

use std::{fmt, time::SystemTime};

use llm_core::{
    BoxFuture, BoxStream, Category, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest,
    FinishReason, Json, ResponseFormat, Scope, event_stream,
};
use reqwest::{
    Method, Response, Url,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
    redirect,
};
use secrecy::{ExposeSecret, SecretString};

use crate::{
    classify::{Failure, Waits},
    request, response, stream,
    transport::{MAX_BODY, root_cause, too_large},
};

const USER_AGENT: &str = concat!("ladder/", env!("CARGO_PKG_VERSION"));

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
    /// A header's name or value cannot be sent.
    #[error(
        "the header {0} has a character that HTTP does not allow, in its name or its value; correct it"
    )]
    Header(String),
}

/// An endpoint and a key. Clones share their connections.
#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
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
        // A redirect could take the key, or the prompt, to another host.
        let mut builder =
            reqwest::Client::builder().redirect(redirect::Policy::none()).user_agent(USER_AGENT);
        if matches!(base.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            builder = builder.no_proxy();
            if base.scheme() == "http" {
                // A local server must work on a machine with no CA store.
                builder = builder.tls_certs_only([]);
            }
        }
        let http = builder.build().map_err(|error| SetupError::Tls(root_cause(&error)))?;
        Ok(Self {
            http,
            chat_url: join(&base, "chat/completions"),
            base,
            headers: HeaderMap::new(),
            secrets: Vec::new(),
        })
    }

    /// The same endpoint under `key`.
    pub fn with_key(&self, key: impl Into<SecretString>) -> Result<Self, SetupError> {
        let key = key.into();
        let key = key.expose_secret().trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(SetupError::Key);
        }
        self.with_header(AUTHORIZATION.as_str(), format!("Bearer {key}"))
            .map(|client| client.with_secret(key))
    }

    /// The same endpoint with this header in each request, in place of any other of its name.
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
        let response = self.send(self.http.request(Method::GET, join(&self.base, path))).await?;
        match response.status().is_success() {
            true => self.body(response).await,
            false => Err(self.classify(self.failure(response).await, &ChatRequest::default())),
        }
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
        let mut builder =
            self.http.post(url).header(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in &request.trace {
            builder = builder.header(*name, value);
        }
        self.send(builder.body(body)).await
    }

    /// The same endpoint and key, at the route for embeddings.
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
            unparsed_reply(&failure, request).ok_or_else(|| self.classify(failure, request))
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
        let message = match error.is_connect() {
            true => format!(
                "cannot reach {endpoint} ({cause}); check the URL, and that the server is running"
            ),
            false => format!("the connection to {endpoint} broke ({cause}); try again"),
        };
        ChatError::new(Category::Network, Scope::Request, message)
    }
}

/// Output that the server refused to pass on is a reply to repair, for whoever asked for JSON or calls.
fn unparsed_reply(failure: &Failure, request: &ChatRequest) -> Option<ChatReply> {
    let is_judged = request.format != ResponseFormat::Text
        || !request.tools.is_empty()
        || request.extra.contains_key("tools");
    let text = failure.failed_generation().filter(|text| is_judged && !text.trim().is_empty())?;
    let mut reply = ChatReply::default();
    // At the token limit, Groq puts a sentence of its own where the output would be.
    match text.starts_with("max completion tokens reached") {
        true => reply.finish = Some(FinishReason::Length),
        false => text.clone_into(&mut reply.content),
    }
    Some(reply)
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
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async move {
            let Self(client) = self;
            let mut fields = request.extra.clone();
            fields.extend(Json::encode(&request.model).map(|model| ("model".to_owned(), model)));
            let body = serde_json::to_vec(&fields).unwrap_or_default();
            let response = client.post_to(join(&client.base, "embeddings"), request, body).await?;
            let result = match response.status().is_success() {
                true => response::embeddings(&client.body(response).await?),
                false => Err(client.failure(response).await),
            };
            result.map_err(|failure| client.classify(failure, request))
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("endpoint", &self.endpoint())
            .field("headers", &self.headers)
            .finish()
    }
}
