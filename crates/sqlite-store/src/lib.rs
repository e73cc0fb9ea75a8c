//! Text by key in one table of an SQLite file, for caches of results that were paid for.
//!
//! ```
//! use sqlite_store::{Format, KeyType, Store};
//!
//! const NOTES: Format =
//!     Format { application_id: 7, version: 1, table: "notes", key: KeyType::Text, value: "note" };
//!
//! # let folder = tempfile::tempdir()?;
//! let mut store = Store::open(folder.path().join("notes.sqlite"), NOTES)?;
//! store.put("Tartu", "on the Emajõgi".into());
//! assert_eq!(store.get("Tartu").as_deref(), Some("on the Emajõgi"));
//! assert!(store.take_problems().is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | The file | What happens |
//! |---|---|
//! | Is missing | It is made by the first put |
//! | Is another program's, or of a later format | Opening fails, and it is left alone |
//! | Is damaged | It is moved to `NAME.damaged-1`, and a new one gets the rows that can be read |
//! | Is being written by another run | Reads go on. Puts are held back until it is free |
//!
//! Once a store is open nothing fails: what goes wrong is kept for [`Store::take_problems`].
//! Writes go through SQLite's write-ahead log, so a row survives a kill with no wait for the disk.

mod connection;
mod error;
mod format;
mod recovery;
mod salvage;
mod store;

pub use error::{Cause, Error};
pub use format::{Format, KeyType};
pub use store::Store;

/// A key and its value.
type Row = (Vec<u8>, String);
