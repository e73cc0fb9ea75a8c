//! Starts, readies and stops a local Ollama server.
//!
//! A server that is already up is used and left running. One that [`Ollama`] started is stopped,
//! with the model runners beneath it, by [`stop`](llm_core::Service::stop) or on drop.
//!
//! ```no_run
//! use llm_core::Service;
//!
//! # async fn example() -> Result<(), llm_core::ServiceError> {
//! let ollama = ollama_service::Ollama::new("http://127.0.0.1:11434/v1")?;
//! ollama.ready("llama3.2").await?;
//! // Ask the model here.
//! ollama.stop().await;
//! # Ok(()) }
//! ```

mod api;
mod process;

use std::{ffi::OsString, path::PathBuf, time::Duration};

use llm_core::{BoxFuture, Service, ServiceError};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};

use self::{api::Api, process::Server};

const POLL: Duration = Duration::from_millis(100);

/// The Ollama behind one endpoint.
#[derive(Debug)]
pub struct Ollama {
    api: Api,
    program: PathBuf,
    env: Vec<(OsString, OsString)>,
    patience: Duration,
    started: Mutex<Option<Server>>,
}

impl Ollama {
    /// The server at `endpoint`, with or without its `/v1`. Nothing is contacted yet.
    pub fn new(endpoint: &str) -> Result<Self, ServiceError> {
        let api = Api::new(endpoint)?;
        let patience = Duration::from_secs(45);
        Ok(Self {
            api,
            program: "ollama".into(),
            env: Vec::new(),
            patience,
            started: Mutex::default(),
        })
    }

    /// Runs this program, and not the `ollama` on `PATH`.
    #[must_use]
    pub fn with_program(self, program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..self }
    }

    /// Sets a variable, such as `OLLAMA_MODELS`, for a server that is started.
    #[must_use]
    pub fn with_env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// How long a new server may take to answer. The default is 45 s.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Whether the server answers.
    pub async fn is_up(&self) -> bool {
        self.api.is_up().await
    }

    /// Whether the server has `model`.
    pub async fn has_model(&self, model: &str) -> Result<bool, ServiceError> {
        self.api.has_model(model).await
    }

    /// Starts the server on the endpoint's port, unless it is up.
    pub async fn start(&self) -> Result<(), ServiceError> {
        let mut started = self.started.lock().await;
        if self.is_up().await {
            return Ok(());
        }
        let host = self.api.local_host()?;
        tracing::info!(host, "starting Ollama");
        let mut server = Server::spawn(&self.program, &host, &self.env)?;
        let since = Instant::now();
        while !self.is_up().await {
            server.check_running()?;
            if since.elapsed() >= self.patience {
                let message = format!(
                    "Ollama did not answer on {host} within {:?}; run `ollama serve` to see why",
                    self.patience
                );
                return Err(ServiceError::Start(message));
            }
            sleep(POLL).await;
        }
        *started = Some(server);
        Ok(())
    }
}

impl Service for Ollama {
    fn ready<'a>(&'a self, model: &'a str) -> BoxFuture<'a, Result<(), ServiceError>> {
        Box::pin(async move {
            self.start().await?;
            if self.has_model(model).await? { Ok(()) } else { self.api.pull(model).await }
        })
    }

    fn stop(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            if let Some(server) = self.started.lock().await.take() {
                server.stop().await;
            }
        })
    }
}
