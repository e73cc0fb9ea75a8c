//! The file: one table of answers by key.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use llm_core::{Answer, Certainty, Ending, Json, Repair, Repaired, Rung};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use serde::{Deserialize, Serialize};

use crate::key::Key;

/// SQLite's `application_id`, which is "LDRA", and its `user_version`.
const APPLICATION: i32 = 0x4c44_5241;
const VERSION: i32 = 1;
/// How long another run may hold the file.
const PATIENCE: Duration = Duration::from_secs(10);

/// Why a cache cannot be used. The file is left as it is.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the cache {}: {cause}; name another file", path.display())]
pub struct Error {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("it is a database of something else")]
    Foreign,
    #[error("its format, {0}, is from a later release")]
    Later(i32),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

#[derive(Serialize, Deserialize)]
struct Stored {
    value: Json,
    rung: Rung,
    model: String,
    certainty: Certainty,
    repairs: Vec<Repair>,
    dropped: Vec<String>,
}

#[derive(Debug)]
pub struct Store {
    path: PathBuf,
    connection: Connection,
}

fn connect(path: &Path) -> Result<Connection, Cause> {
    // SQLite gives meanings of its own to names such as `file:x` and `:memory:`.
    let path = std::path::absolute(path)?;
    std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    let setup = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let pragma = |name| setup.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    match (pragma("application_id")?, pragma("user_version")?) {
        (APPLICATION, VERSION) => {}
        (APPLICATION, later) => return Err(Cause::Later(later)),
        (0, 0) if pragma("schema_version")? == 0 => setup.execute_batch(&format!(
            "CREATE TABLE answers (key BLOB PRIMARY KEY, answer TEXT NOT NULL);
             PRAGMA application_id = {APPLICATION};
             PRAGMA user_version = {VERSION};"
        ))?,
        _ => return Err(Cause::Foreign),
    }
    setup.commit()?;
    Ok(connection)
}

impl Store {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let connection = connect(path).map_err(|cause| Error { path: path.to_owned(), cause })?;
        Ok(Self { path: path.to_owned(), connection })
    }

    fn error(&self, cause: impl Into<Cause>) -> Error {
        Error { path: self.path.clone(), cause: cause.into() }
    }

    pub fn get(&self, key: Key) -> Result<Option<Answer>, Error> {
        let query = "SELECT answer FROM answers WHERE key = ?1";
        let text =
            self.connection.query_one(query, [key], |row| row.get::<_, String>(0)).optional();
        let Some(text) = text.map_err(|error| self.error(error))? else { return Ok(None) };
        let stored: Stored = serde_json::from_str(&text).map_err(|error| self.error(error))?;
        let read = Repaired::new(stored.value, Ending::Complete, stored.repairs);
        let mut answer = Answer::new(read, stored.rung, stored.model, Vec::new());
        answer.certainty = stored.certainty;
        answer.dropped = stored.dropped;
        answer.is_cached = true;
        Ok(Some(answer))
    }

    pub fn put(&self, key: Key, answer: &Answer) -> Result<(), Error> {
        let Answer { value, rung, model, certainty, repairs, dropped, .. } = answer.clone();
        let stored = Stored { value, rung, model, certainty, repairs, dropped };
        let text = serde_json::to_string(&stored).map_err(|error| self.error(error))?;
        let statement = "INSERT OR REPLACE INTO answers VALUES (?1, ?2)";
        self.connection.execute(statement, (key, text)).map(drop).map_err(|error| self.error(error))
    }
}
