//! What is done when a file is missing, damaged or held.

use std::{
    mem,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{Cause, Error, Format, Row, connection::Connection, recovery};

/// How long another run may hold the file before this one goes on without it.
const PATIENCE: Duration = Duration::from_millis(if cfg!(test) { 0 } else { 250 });
/// How long rows that were held back wait for the file when the store is dropped.
const LAST_PATIENCE: Duration = Duration::from_secs(2);

/// One table of text by key.
#[derive(Debug)]
pub struct Store {
    path: PathBuf,
    format: Format,
    /// None until the file exists.
    connection: Option<Connection>,
    may_write: bool,
    /// Whether the last read found the file locked, so that the next need not wait.
    is_locked: bool,
    /// Rows that are not in the file yet, the oldest first.
    backlog: Vec<Row>,
    problems: Vec<Error>,
}

impl Store {
    /// Opens the file at `path`. A sound one is not changed, nor a missing one made, until the first put.
    ///
    /// # Errors
    /// If the file is another program's or of a later format, or cannot be read.
    pub fn open(path: impl Into<PathBuf>, format: Format) -> Result<Self, Error> {
        Self::new(path.into(), format, true)
    }

    /// Opens the file at `path` only to read. Puts are ignored, and a damaged file stays as it is.
    ///
    /// # Errors
    /// If the file is another program's or of a later format, or cannot be read.
    pub fn open_read_only(path: impl Into<PathBuf>, format: Format) -> Result<Self, Error> {
        Self::new(path.into(), format, false)
    }

    fn new(path: PathBuf, format: Format, may_write: bool) -> Result<Self, Error> {
        let mut store = Self {
            path,
            format,
            connection: None,
            may_write,
            is_locked: false,
            backlog: Vec::new(),
            problems: Vec::new(),
        };
        match store.mending(|store| store.read(&[""; 0])) {
            Ok(_) => Ok(store),
            Err(Cause::Damaged) => {
                store.report(Cause::Damaged);
                Ok(store)
            }
            Err(cause) => Err(store.error(cause)),
        }
    }

    /// Makes the file if it is missing, to learn before anything is paid for whether it can be.
    ///
    /// # Errors
    /// If it cannot be made. Puts are then ignored.
    pub fn prepare(&mut self) -> Result<(), Error> {
        if !self.may_write || self.path.exists() {
            return Ok(());
        }
        match self.write(PATIENCE) {
            Ok(()) | Err(Cause::Busy) => Ok(()),
            Err(cause) => {
                self.may_write = false;
                Err(self.error(cause))
            }
        }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The value of `key`.
    pub fn get(&mut self, key: impl AsRef<[u8]>) -> Option<String> {
        self.get_all(&[key]).pop().flatten()
    }

    /// The values of `keys`, in their order. The file is locked once for all of them.
    pub fn get_all(&mut self, keys: &[impl AsRef<[u8]>]) -> Vec<Option<String>> {
        let mut values = self.mending(|store| store.read(keys)).unwrap_or_else(|cause| {
            self.report(cause);
            vec![None; keys.len()]
        });
        for (key, value) in keys.iter().zip(&mut values) {
            if let Some((_, held)) = self.backlog.iter().rfind(|(held, _)| held == key.as_ref()) {
                *value = Some(held.clone());
            }
        }
        values
    }

    /// Keeps `value` under `key`, in place of any other.
    pub fn put(&mut self, key: impl Into<Vec<u8>>, value: String) {
        self.put_all([(key, value)]);
    }

    /// Keeps all of `rows`, in one transaction.
    pub fn put_all(&mut self, rows: impl IntoIterator<Item = (impl Into<Vec<u8>>, String)>) {
        if !self.may_write {
            return;
        }
        let was_held = !self.backlog.is_empty();
        let patience = if was_held { Duration::ZERO } else { PATIENCE };
        self.backlog.extend(rows.into_iter().map(|(key, value)| (key.into(), value)));
        if let Err(cause) = self.mending(|store| store.write(patience))
            && !was_held
        {
            self.report(cause);
        }
    }

    /// What has gone wrong since the last call, the earliest first.
    pub fn take_problems(&mut self) -> Vec<Error> {
        mem::take(&mut self.problems)
    }

    fn connect(&mut self) -> Result<&mut Connection, Cause> {
        match &mut self.connection {
            Some(connection) => Ok(connection),
            none => Ok(none.insert(Connection::open(&self.path, self.format)?)),
        }
    }

    fn read(&mut self, keys: &[impl AsRef<[u8]>]) -> Result<Vec<Option<String>>, Cause> {
        if self.connection.is_none() && !self.path.exists() {
            return Ok(vec![None; keys.len()]);
        }
        let patience = if self.is_locked { Duration::ZERO } else { PATIENCE };
        let read = self.connect()?.read(keys, patience);
        self.is_locked = matches!(read, Err(Cause::Busy));
        // A writer without a log locks readers out, and a read-only folder has no room for a log.
        let Err(cause @ (Cause::Busy | Cause::Io(_))) = read else { return read };
        match Connection::snapshot(&self.path, self.format)?.read(keys, Duration::ZERO) {
            // What looks like damage may be a write that is half done.
            Err(Cause::Damaged | Cause::Io(_)) if self.is_locked => Ok(vec![None; keys.len()]),
            Err(Cause::Damaged | Cause::Io(_)) => Err(cause),
            read => read,
        }
    }

    fn write(&mut self, patience: Duration) -> Result<(), Cause> {
        let rows = mem::take(&mut self.backlog);
        let written = self.connect().and_then(|connection| connection.write(&rows, patience));
        if written.is_err() {
            self.backlog = rows;
        }
        written
    }

    /// Takes `step`, and if it meets damage, takes it again on a new file.
    fn mending<T>(&mut self, step: impl Fn(&mut Self) -> Result<T, Cause>) -> Result<T, Cause> {
        match step(self) {
            Err(Cause::Damaged) if self.may_write => {}
            outcome => return outcome,
        }
        if let Some(connection) = self.connection.take() {
            connection.close_damaged();
        }
        match recovery::set_aside(&self.path, &self.format) {
            Ok((moved_to, rows)) => {
                self.report(Cause::Recovered { moved_to, rows: rows.len() });
                self.backlog.splice(..0, rows);
                self.write(PATIENCE)?;
            }
            // A file that cannot be moved, as in a read-only folder, must not stop the run either.
            Err(cause @ Cause::Io(_)) => {
                self.may_write = false;
                self.report(cause);
            }
            Err(cause) => return Err(cause),
        }
        step(self)
    }

    fn error(&self, cause: Cause) -> Error {
        Error { path: self.path.clone(), cause }
    }

    /// Keeps a problem, unless it is the last one over again.
    fn report(&mut self, cause: Cause) {
        let last = self.problems.last().map(|problem| mem::discriminant(&problem.cause));
        if last != Some(mem::discriminant(&cause)) {
            self.problems.push(self.error(cause));
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.may_write && !self.backlog.is_empty() {
            // The put that was first held back has reported the problem.
            let _ = self.write(LAST_PATIENCE);
        }
    }
}

#[cfg(test)]
mod tests;
