//! What can go wrong with a file.

use std::{fmt, io, path::PathBuf};

use rusqlite::ErrorCode;

/// A problem with a store's file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Cause,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (path, cause) = (self.path.display(), &self.cause);
        match cause {
            Cause::Foreign | Cause::Later(_) | Cause::Io(_) => {
                write!(f, "cannot use the cache {path}: {cause}; name another file")
            }
            _ => write!(f, "the cache {path}: {cause}"),
        }
    }
}

/// What is wrong with a store's file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It is another program's.
    #[error("it is a file of something else")]
    Foreign,
    /// It has this version, which is later than the one that was asked for.
    #[error("its format, {0}, is from a later release")]
    Later(i32),
    /// It is damaged, and the store may not write.
    #[error("it is damaged; the next run that writes to it keeps what can be read")]
    Damaged,
    /// It was damaged, and has been replaced.
    #[error(
        "it was damaged, so it was moved to {}, and a new one begun with the {rows} entries that could be read",
        moved_to.display()
    )]
    Recovered {
        /// Where the damaged file now is.
        moved_to: PathBuf,
        /// How many rows were kept.
        rows: usize,
    },
    /// Another run holds it.
    #[error("it is held by another run; new entries are kept if it is free before this run ends")]
    Busy,
    /// It cannot be read or written.
    #[error(transparent)]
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
