//! Decisions kept in SQLite. Nothing that goes wrong here stops a run: it becomes a warning.

use std::{mem, path::PathBuf};

use serde_json::{Value, json};
use sqlite_store::{Format, KeyType, Store};

use crate::{Attribution, key::Key, reply};

/// The Python tool's files have the same table, and version 0.
const FORMAT: Format =
    Format { application_id: 0, version: 1, table: "cache", key: KeyType::Text, value: "value" };

#[derive(Clone, Debug)]
pub struct Entry {
    pub said_by: Attribution,
    /// The last seed that was used for it, so that asking again can use others.
    pub seed: u32,
}

impl Entry {
    fn read(text: &str) -> Option<Self> {
        let value: Value = serde_json::from_str(text).ok()?;
        let said_by = Attribution {
            speaker: value["speaker"].as_str()?.into(),
            confidence: reply::confidence(&value["confidence"])?,
        };
        let seed = value["seed"].as_u64().and_then(|seed| seed.try_into().ok());
        Some(Self { said_by, seed: seed.unwrap_or(0) })
    }

    fn write(&self) -> String {
        let Self { said_by: Attribution { speaker, confidence }, seed } = self;
        json!({"speaker": speaker, "confidence": confidence, "seed": seed}).to_string()
    }
}

/// The default one holds nothing and keeps nothing.
#[derive(Default)]
pub struct Cache {
    store: Option<Store>,
    damaged_rows: usize,
    warnings: Vec<String>,
}

impl Cache {
    pub fn open(path: PathBuf) -> Self {
        Self::new(Store::open(path, FORMAT))
    }

    pub fn open_read_only(path: PathBuf) -> Self {
        Self::new(Store::open_read_only(path, FORMAT))
    }

    fn new(opened: Result<Store, sqlite_store::Error>) -> Self {
        match opened {
            Ok(store) => Self { store: Some(store), ..Self::default() },
            Err(error) => Self { warnings: vec![error.to_string()], ..Self::default() },
        }
    }

    /// Finds out now whether an answer could be kept.
    pub fn prepare(&mut self) {
        if let Some(Err(error)) = self.store.as_mut().map(Store::prepare) {
            self.warnings.push(error.to_string());
        }
    }

    /// The entries of `keys`, in their order.
    pub fn get_all<'a>(
        &mut self,
        keys: impl Iterator<Item = Option<&'a Key>>,
    ) -> Vec<Option<Entry>> {
        let keys: Vec<_> = keys.collect();
        let wanted: Vec<_> = keys.iter().flatten().map(|key| key.hex()).collect();
        let rows = self.store.as_mut().map(|store| store.get_all(&wanted));
        let mut rows = rows.unwrap_or_default().into_iter();
        let mut next_entry = || {
            let entry = Entry::read(&rows.next()??);
            if entry.is_none() {
                self.damaged_rows += 1;
            }
            entry
        };
        keys.iter().map(|key| key.and_then(|_| next_entry())).collect()
    }

    pub fn put_all(&mut self, entries: &[(Key, Entry)]) {
        if let Some(store) = &mut self.store {
            store.put_all(entries.iter().map(|(key, entry)| (key.hex(), entry.write())));
        }
    }

    /// What has gone wrong since the last call.
    pub fn take_warnings(&mut self) -> Vec<String> {
        if let Some(store) = &mut self.store {
            self.warnings.extend(store.take_problems().iter().map(ToString::to_string));
            if let count @ 1.. = mem::take(&mut self.damaged_rows) {
                self.warnings.push(format!(
                    "damaged entries in the cache {}: {count}; their quotes are asked again",
                    store.path().display()
                ));
            }
        }
        mem::take(&mut self.warnings)
    }
}
