//! What can go wrong with a file.

use std::{io, path::PathBuf};

use rusqlite::ErrorCode;

/// A problem with a store's file.
#[derive(Debug, thiserror::Error)]
#[error("the cache {} {cause}", path.display())]
#[non_exhaustive]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

/// What is wrong with a store's file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It is another program's.
    #[error("is not a database of ours but something else, and is left alone; name another file")]
    Foreign,
    /// It has this version, which is later than the one that was asked for.
    #[error("has format {0}, from a later release, and is left alone; name another file")]
    Later(i32),
    /// It is damaged, and the store may not write.
    #[error("is damaged; the next run that writes to it keeps what can be read")]
    Damaged,
    /// It was damaged, and has been replaced.
    #[error(
        "was damaged; it was moved to {}, and a new one begun with the {rows} entries that could be read",
        moved_to.display()
    )]
    Recovered {
        /// Where the damaged file now is.
        moved_to: PathBuf,
        /// How many rows were kept.
        rows: usize,
    },
    /// Another run holds it.
    #[error("is held by another run; new entries are kept if it is free before this run ends")]
    Busy,
    /// It cannot be read or written.
    #[error("cannot be used ({0}); name another file")]
    Io(#[from] io::Error),
}

impl From<rusqlite::Error> for Cause {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Self::Damaged,
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            // SQLite has no code of its own for a header with an impossible schema format.
            _ if error.to_string().contains("unsupported file format") => Self::Damaged,
            _ => Self::Io(io::Error::other(error)),
        }
    }
}
