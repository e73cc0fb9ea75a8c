//! Decisions kept in SQLite. Nothing that goes wrong here stops a run: it becomes a warning.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior, ffi,
};
use serde_json::{Value, json};

use crate::{Attribution, key::Key, reply};

/// The file's `user_version`. The Python tool's files, which have the same table, are 0.
const VERSION: i64 = 1;
/// How many unreadable rows in a row are stepped over in a damaged file.
const MAX_LOST_ROWS: usize = 2000;
/// The bytes of a file with its table and no rows.
const EMPTY_SIZE: usize = 3 * 4096;
/// How long another run may hold the file.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Entry {
    pub said_by: Attribution,
    /// The last seed that was used for it, so that asking again can use others.
    pub seed: u32,
}

pub struct Cache {
    path: PathBuf,
    connection: Option<Connection>,
    may_write: bool,
    damaged_rows: usize,
    warnings: Vec<String>,
}

fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

fn failure(code: i32, message: impl ToString) -> rusqlite::Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(code), Some(message.to_string()))
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    // SQLite gives meanings of its own to names such as `file:x` and `:memory:`.
    let path = std::path::absolute(path).map_err(|error| failure(ffi::SQLITE_CANTOPEN, error))?;
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
        | OpenFlags::SQLITE_OPEN_CREATE
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

/// Opens a file that exists, unless it is damaged or is not for this version to read.
fn inspect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = connect(path)?;
    // Keys are read in random order, so a long book needs the file in memory. This is a ceiling, in KiB.
    connection.pragma_update(None, "cache_size", -256 * 1024)?;
    let version: i64 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version > VERSION {
        return Err(failure(
            ffi::SQLITE_MISMATCH,
            format!("its format, {version}, is from a later release"),
        ));
    }
    match connection.query_one("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
        verdict if verdict == "ok" => Ok(connection),
        _ => Err(failure(ffi::SQLITE_CORRUPT, "it fails SQLite's own check")),
    }
}

fn begin_writing(connection: &mut Connection) -> rusqlite::Result<Transaction<'_>> {
    let writing = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    writing.execute(
        "CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
        [],
    )?;
    writing.pragma_update(None, "user_version", VERSION)?;
    Ok(writing)
}

/// The rows of a damaged file that can still be read.
fn salvage(path: &Path) -> rusqlite::Result<Vec<(String, String)>> {
    let connection = connect(path)?;
    // This lets SQLite open a file that is shorter than its header says.
    connection.pragma_update(None, "writable_schema", true)?;
    let mut after = connection
        .prepare("SELECT rowid, key, value FROM cache WHERE rowid > ?1 ORDER BY rowid")?;
    let mut rows = Vec::new();
    let mut last = 0_i64;
    let mut misses = 0;
    while misses < MAX_LOST_ROWS {
        let mut read =
            after.query_map([last], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        let ended = read.try_for_each(|row| {
            let (id, key, value): (i64, _, _) = row?;
            rows.push((key, value));
            (last, misses) = (last.max(id), if id > last { 0 } else { misses });
            Ok::<_, rusqlite::Error>(())
        });
        if ended.is_ok() {
            break;
        }
        last = last.saturating_add(1);
        misses += 1;
    }
    Ok(rows)
}

fn entry(text: &str) -> Option<Entry> {
    let value: Value = serde_json::from_str(text).ok()?;
    let said_by = Attribution {
        speaker: value["speaker"].as_str()?.into(),
        confidence: reply::confidence(&value["confidence"])?,
    };
    Some(Entry {
        said_by,
        seed: value["seed"].as_u64().and_then(|seed| seed.try_into().ok()).unwrap_or(0),
    })
}

impl Cache {
    /// A sound file is not changed, and a missing one not made, until there is something to keep.
    pub fn open(path: PathBuf, may_write: bool) -> Self {
        let mut cache =
            Self { path, connection: None, may_write, damaged_rows: 0, warnings: Vec::new() };
        match cache.path.exists().then(|| inspect(&cache.path)) {
            None => {}
            Some(Ok(connection)) => cache.connection = Some(connection),
            Some(Err(error)) if may_write && is_damage(&error) => cache.set_aside(&error),
            Some(Err(error)) => cache.give_up(&error),
        }
        cache
    }

    /// One that holds nothing and keeps nothing.
    pub fn none() -> Self {
        Self::open(PathBuf::new(), false)
    }

    /// Finds out now whether an answer could be kept, and leaves the file as it is.
    pub fn rehearse(&mut self) {
        let rehearsal = match &mut self.connection {
            _ if !self.may_write => Ok(()),
            None => text_file::rehearse(&self.path, EMPTY_SIZE).map_err(|error| error.to_string()),
            // The transaction is dropped, and so rolled back.
            Some(connection) => {
                begin_writing(connection).map(drop).map_err(|error| error.to_string())
            }
        };
        if let Err(error) = rehearsal {
            self.give_up(&error);
        }
    }

    fn give_up(&mut self, why: &dyn std::fmt::Display) {
        self.may_write = false;
        self.warnings.push(format!(
            "the cache {} cannot be used ({why}), so new answers are not kept; name another",
            self.path.display()
        ));
    }

    fn set_aside(&mut self, why: &rusqlite::Error) {
        let named =
            |number: u32| PathBuf::from(format!("{}.damaged-{number}", self.path.display()));
        let aside = (1..u32::MAX).map(named).find(|path| !path.exists()).unwrap_or_default();
        let rows = salvage(&self.path).unwrap_or_default();
        if let Err(error) = fs::rename(&self.path, &aside) {
            return self.give_up(&format_args!("{why}; {error}"));
        }
        self.warnings.push(format!(
            "the cache is damaged ({why}); it was moved to {}, and a new one begun with the {} entries that could be read",
            aside.display(),
            rows.len()
        ));
        self.write(&rows);
    }

    /// The entries of `keys`, in their order.
    pub fn get_all<'a>(
        &mut self,
        keys: impl Iterator<Item = Option<&'a Key>>,
    ) -> Vec<Option<Entry>> {
        // One transaction locks the file once, and not once for each key.
        let reading =
            self.connection.as_ref().and_then(|connection| connection.unchecked_transaction().ok());
        let mut select = reading
            .as_ref()
            .and_then(|reading| reading.prepare("SELECT value FROM cache WHERE key = ?1").ok());
        let mut get = |key: &Key| {
            let row = select
                .as_mut()?
                .query_row([key.hex()], |row| row.get::<_, String>(0))
                .optional()
                .transpose()?;
            let entry = row.ok().and_then(|text| entry(&text));
            self.damaged_rows += usize::from(entry.is_none());
            entry
        };
        keys.map(|key| get(key?)).collect()
    }

    pub fn put_all<'a>(&mut self, entries: impl Iterator<Item = (Key, &'a Entry)>) {
        let row = |(key, Entry { said_by, seed }): (Key, &Entry)| {
            (
                key.hex(),
                json!({"speaker": said_by.speaker, "confidence": said_by.confidence, "seed": seed})
                    .to_string(),
            )
        };
        self.write(&entries.map(row).collect::<Vec<_>>());
    }

    fn write(&mut self, rows: &[(String, String)]) {
        if self.may_write
            && let Err(error) = self.try_write(rows)
        {
            self.give_up(&error);
        }
    }

    fn try_write(&mut self, rows: &[(String, String)]) -> rusqlite::Result<()> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            none => {
                // If the folder cannot be made, connecting says so.
                let _ = self.path.parent().map(fs::create_dir_all);
                none.insert(connect(&self.path)?)
            }
        };
        let writing = begin_writing(connection)?;
        for (key, value) in rows {
            writing
                .prepare_cached("INSERT OR REPLACE INTO cache (key, value) VALUES (?1, ?2)")?
                .execute([key, value])?;
        }
        writing.commit()
    }

    /// What has gone wrong since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        if let count @ 1.. = std::mem::take(&mut self.damaged_rows) {
            self.warnings.push(format!(
                "damaged entries in the cache {}: {count}; their quotes are asked again",
                self.path.display()
            ));
        }
        std::mem::take(&mut self.warnings)
    }
}
