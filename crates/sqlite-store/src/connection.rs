//! One connection to a file, which reads and writes in transactions.

use std::{fs, path::Path, time::Duration};

use rusqlite::{OpenFlags, TransactionBehavior};

use crate::{Cause, Format, Row};

/// Keys are read in random order, so a long run needs the file in memory. This is a ceiling.
const CACHE_KIB: i32 = 256 * 1024;
/// Each checkpoint waits for the disk twice, so the log may grow to this many pages first.
const PAGES_PER_CHECKPOINT: i32 = 4000;

#[derive(Debug)]
pub struct Connection {
    sqlite: rusqlite::Connection,
    format: Format,
    has_table: bool,
    has_log: bool,
    has_written: bool,
}

impl Connection {
    /// Opens the file, or makes an empty one.
    pub fn open(path: &Path, format: Format) -> Result<Self, Cause> {
        // SQLite gives meanings of its own to names such as `file:x` and `:memory:`.
        let path = std::path::absolute(path)?;
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        Ok(Self::new(rusqlite::Connection::open(path)?, format))
    }

    /// Opens the file as it lies on the disk, with no lock and no log. A row that is being written
    /// may be missed.
    pub fn snapshot(path: &Path, format: Format) -> Result<Self, Cause> {
        let path = std::path::absolute(path)?;
        let bytes = path.as_os_str().as_encoded_bytes();
        let escaped: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let uri = format!("file:{escaped}?immutable=1");
        Ok(Self::new(rusqlite::Connection::open_with_flags(uri, flags)?, format))
    }

    fn new(sqlite: rusqlite::Connection, format: Format) -> Self {
        Self { sqlite, format, has_table: false, has_log: false, has_written: false }
    }

    pub fn read(
        &mut self,
        keys: &[impl AsRef<[u8]>],
        patience: Duration,
    ) -> Result<Vec<Option<String>>, Cause> {
        self.sqlite.busy_timeout(patience)?;
        let reading = self.sqlite.transaction()?;
        if !self.has_table {
            if !self.format.has_table(&reading)? {
                return Ok(vec![None; keys.len()]);
            }
            reading.pragma_update(None, "cache_size", -CACHE_KIB)?;
            self.has_table = true;
        }
        Ok(self.format.select(&reading, keys)?)
    }

    pub fn write(&mut self, rows: &[Row], patience: Duration) -> Result<(), Cause> {
        self.sqlite.busy_timeout(patience)?;
        if !self.has_log {
            self.start_log()?;
        }
        let writing = self.sqlite.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if !self.has_written {
            self.format.create(&writing)?;
        }
        self.format.insert(&writing, rows)?;
        writing.commit()?;
        self.has_written = true;
        Ok(())
    }

    /// Turns on the write-ahead log. That changes the file, so it must be known to be ours first.
    fn start_log(&mut self) -> Result<(), Cause> {
        self.format.has_table(&*self.sqlite.transaction()?)?;
        match self.sqlite.pragma_update(None, "journal_mode", "WAL").map_err(Cause::from) {
            Ok(()) => {}
            // The change needs the file to itself, which a write does not. The next one tries again.
            Err(Cause::Busy) => return Ok(()),
            Err(cause) => return Err(cause),
        }
        self.sqlite.pragma_update(None, "synchronous", "NORMAL")?;
        self.sqlite.pragma_update(None, "wal_autocheckpoint", PAGES_PER_CHECKPOINT)?;
        self.has_log = true;
        Ok(())
    }

    /// Closes the file, with as much of its log written into it as its damage allows.
    pub fn close_damaged(self) {
        let _ = self.sqlite.execute_batch("PRAGMA writable_schema = ON; PRAGMA wal_checkpoint");
    }
}
