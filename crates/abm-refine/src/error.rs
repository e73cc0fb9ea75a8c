//! Why a run wrote no book.

use std::{
    io,
    path::{Path, PathBuf},
};

use llm_core::{ChatError, ServiceError};

/// A failure. Every answer that came before it is in the cache.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is wrong.
    #[error("{0}")]
    Config(String),
    /// A file cannot be read.
    #[error("cannot read {}: {source}; check the path and the file", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// Why.
        source: io::Error,
    },
    /// A file does not hold what it should.
    #[error("{}: {problem}", path.display())]
    #[non_exhaustive]
    Invalid {
        /// The file.
        path: PathBuf,
        /// The place, the fault and the remedy.
        problem: String,
    },
    /// A file cannot be written.
    #[error("cannot write {}: {source}; check its folder and the free space", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// Why.
        source: io::Error,
    },
    /// The server could not be started, or the model could not be had.
    #[error(transparent)]
    Service(#[from] ServiceError),
    /// The model gave no reply at all.
    #[error(transparent)]
    Unavailable(Box<ChatError>),
}

impl Error {
    pub(crate) fn invalid(path: &Path) -> impl FnOnce(String) -> Self {
        |problem| Self::Invalid { path: path.into(), problem }
    }

    pub(crate) fn write(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Write { path: path.into(), source }
    }
}
