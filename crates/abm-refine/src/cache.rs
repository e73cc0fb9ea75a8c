//! Decisions kept in SQLite. Nothing that goes wrong here stops a run: it becomes a warning.

use std::{mem, path::PathBuf};

use serde_json::{Value, json};
use sqlite_store::{Format, KeyType, Store};

use crate::{
    Attribution,
    key::Key,
    reply::{self, Ballot},
};

/// The Python tool's files have the same table, and version 0.
const FORMAT: Format =
    Format { application_id: 0, version: 1, table: "cache", key: KeyType::Text, value: "value" };

#[derive(Clone, Debug)]
pub struct Entry {
    pub said_by: Attribution,
    /// The last seed that was used for it, so that asking again can use others.
    pub seed: u32,
    /// The votes behind it. Older entries do not have them, and stand for any number of votes.
    pub ballots: Option<Vec<Ballot>>,
}

fn attribution(value: &Value) -> Option<Attribution> {
    Some(Attribution {
        speaker: value["speaker"].as_str()?.into(),
        confidence: reply::confidence(&value["confidence"])?,
    })
}

impl Entry {
    fn read(text: &str) -> Option<Self> {
        let value: Value = serde_json::from_str(text).ok()?;
        let seed = value["seed"].as_u64().and_then(|seed| seed.try_into().ok());
        let ballot = |value| attribution(value).map_or(Ballot::OffRoster, Ballot::For);
        Some(Self {
            said_by: attribution(&value)?,
            seed: seed.unwrap_or(0),
            ballots: value["ballots"].as_array().map(|list| list.iter().map(ballot).collect()),
        })
    }

    fn write(&self) -> String {
        let Self { said_by: Attribution { speaker, confidence }, seed, ballots } = self;
        let ballots: Vec<_> = ballots.iter().flatten().map(Ballot::choice).collect();
        json!({"speaker": speaker, "confidence": confidence, "seed": seed, "ballots": ballots})
            .to_string()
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

    /// Looks for each of `entries` that is missing under its key, if it has one.
    pub fn fill(&mut self, entries: &mut [Option<Entry>], keys: impl Iterator<Item = Option<Key>>) {
        let Some(store) = &mut self.store else { return };
        let missing = entries.iter_mut().zip(keys).filter(|(entry, _)| entry.is_none());
        let (missing, keys): (Vec<_>, Vec<_>) =
            missing.filter_map(|(entry, key)| Some((entry, key?.hex()))).unzip();
        for (entry, row) in missing.into_iter().zip(store.get_all(&keys)) {
            let Some(row) = row else { continue };
            *entry = Entry::read(&row);
            if entry.is_none() {
                self.damaged_rows += 1;
            }
        }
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
