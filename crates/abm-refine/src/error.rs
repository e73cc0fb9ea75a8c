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
    /// This setting is outside this range.
    #[error("the {0} must be {1}")]
    OutOfRange(&'static str, &'static str),
    /// A narrator is named, but the strategy reads none.
    #[error("only context reads the narrator; add --strategy cascade or --strategy context")]
    UnusedNarrator,
    /// The narrator's name fits all of these.
    #[error("the narrator may be {}; give the whole name", llm_core::text::excerpt(&.0.join(" or "), 200))]
    AmbiguousNarrator(Vec<String>),
    /// The Python tool's rule for accepting was asked of a strategy that gives probabilities.
    #[error(
        "--accept original would lift a probability to the floor; use --floor 0 to name every quote"
    )]
    LiftedProbability,
    /// The narrator or a correction has no name.
    #[error("the {0} needs a name")]
    Nameless(&'static str),
    /// A doubt was given to the draft of another book.
    #[error("that quote is of another book")]
    ForeignDoubt,
    /// A file to write is a folder.
    #[error("{} is a folder; name a file", .0.display())]
    Folder(PathBuf),
    /// One file would be written over another.
    #[error("{} is named for two purposes; give each its own file", .0.display())]
    SameFile(PathBuf),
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
