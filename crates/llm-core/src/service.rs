//! A model server that a program may have to start.

use crate::BoxFuture;

/// A local model server. Dropping it also stops a server that it started.
pub trait Service: Send + Sync {
    /// Returns once `model` can be asked, starting the server and fetching the model if need be.
    fn ready<'a>(&'a self, model: &'a str) -> BoxFuture<'a, Result<(), ServiceError>>;

    /// Stops the server, if this service started it.
    fn stop(&self) -> BoxFuture<'_, ()>;
}

/// Why a service is not ready. Each text gives the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ServiceError {
    /// The server is down and could not be started.
    #[error("{0}")]
    Start(String),
    /// The server is up, but the model could not be had.
    #[error("{0}")]
    Model(String),
}
