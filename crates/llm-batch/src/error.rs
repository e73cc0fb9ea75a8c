//! Why a batch cannot start, or go on.

use std::{io, path::PathBuf};

/// A failure of the whole batch. A question that gets no answer is not one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("cannot use {} for the output: {cause}", path.display())]
    Open { path: PathBuf, cause: io::Error },
    #[error("cannot write to {}: {cause}; mend that, and run the command again", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("stopped at a cost of {spent:.6}, as the limit is {limit}")]
    MaxCost { spent: f64, limit: f64 },
    #[error(
        "stopped, as the server reports no cost for {0}, and its price is unknown or its tokens are not counted, so the limit on cost cannot hold; give its price under `prices` in ladder.json5, or leave the limit off"
    )]
    UnknownCost(String),
}
