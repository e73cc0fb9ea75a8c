//! What marks a file as a store's, and the statements on its table.

use rusqlite::{Connection, OptionalExtension, types::ValueRef};

use crate::{Cause, Row};

/// The layout of a file: one table, of a column `key` and a column of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// SQLite's `application_id`.
    pub application_id: i32,
    /// SQLite's `user_version`. A file of an earlier version is read as it is.
    pub version: i32,
    /// The name of the table.
    pub table: &'static str,
    /// The type of the column `key`.
    pub key: KeyType,
    /// The name of the column of text.
    pub value: &'static str,
}

/// How SQLite holds a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyType {
    /// As bytes.
    Blob,
    /// As UTF-8.
    Text,
}

impl Format {
    /// Whether the file has the table yet. An error, if it is not for this format to use.
    pub(crate) fn has_table(&self, connection: &Connection) -> Result<bool, Cause> {
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
        let (application_id, version) = (pragma("application_id")?, pragma("user_version")?);
        if (application_id, version, pragma("schema_version")?) == (0, 0, 0) {
            return Ok(false);
        }
        self.check_marks(application_id, version)?;
        let mut names = connection.prepare("SELECT name FROM pragma_table_info(?1)")?;
        let columns: Vec<String> =
            names.query_map([self.table], |row| row.get(0))?.collect::<Result<_, _>>()?;
        if columns == ["key", self.value] { Ok(true) } else { Err(Cause::Foreign) }
    }

    pub(crate) fn check_marks(&self, application_id: i32, version: i32) -> Result<(), Cause> {
        if application_id != self.application_id {
            return Err(Cause::Foreign);
        }
        if version > self.version {
            return Err(Cause::Later(version));
        }
        Ok(())
    }

    pub(crate) fn create(&self, connection: &Connection) -> rusqlite::Result<()> {
        let Self { application_id, version, table, key, value } = self;
        let key = match key {
            KeyType::Blob => "BLOB",
            KeyType::Text => "TEXT",
        };
        connection.execute_batch(&format!(
            "CREATE TABLE IF NOT EXISTS {table} (key {key} PRIMARY KEY, {value} TEXT NOT NULL);
             PRAGMA application_id = {application_id};
             PRAGMA user_version = {version};"
        ))
    }

    pub(crate) fn select(
        &self,
        connection: &Connection,
        keys: &[impl AsRef<[u8]>],
    ) -> rusqlite::Result<Vec<Option<String>>> {
        let Self { table, value, .. } = self;
        let mut select =
            connection.prepare_cached(&format!("SELECT {value} FROM {table} WHERE key = ?1"))?;
        let mut values = Vec::with_capacity(keys.len());
        for key in keys {
            // A value that is not text is a miss, and the next put replaces it.
            let found = select.query_row([self.bind(key.as_ref())], |row| Ok(row.get(0).ok()));
            values.push(found.optional()?.flatten());
        }
        Ok(values)
    }

    pub(crate) fn insert(&self, connection: &Connection, rows: &[Row]) -> rusqlite::Result<()> {
        let statement = format!("INSERT OR REPLACE INTO {} VALUES (?1, ?2)", self.table);
        let mut insert = connection.prepare_cached(&statement)?;
        for (key, value) in rows {
            insert.execute((self.bind(key), value))?;
        }
        Ok(())
    }

    fn bind<'a>(&self, key: &'a [u8]) -> ValueRef<'a> {
        match self.key {
            KeyType::Blob => ValueRef::Blob(key),
            KeyType::Text => ValueRef::Text(key),
        }
    }
}
