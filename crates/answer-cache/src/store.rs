//! The file: one table of answers by key.

use std::path::Path;

use llm_core::{Answer, Certainty, Ending, Expense, Fields, Json, Poll, Repair, Repaired, Rung};
use serde::{Deserialize, Serialize};
use sqlite_store::{Error, Format, KeyType};

pub type Key = [u8; 32];

const FORMAT: Format = Format {
    application_id: i32::from_be_bytes(*b"LDRA"),
    version: 1,
    table: "answers",
    key: KeyType::Blob,
    value: "answer",
};

#[derive(Serialize, Deserialize)]
struct Stored {
    value: Json,
    rung: Rung,
    model: String,
    certainty: Certainty,
    repairs: Vec<Repair>,
    dropped: Vec<String>,
    original: Option<Expense>,
    vote: Option<Poll>,
    confidence: Option<f64>,
    #[serde(default)]
    details: Fields,
}

#[derive(Debug)]
pub struct Store(sqlite_store::Store);

impl Store {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let mut store = sqlite_store::Store::open(path, FORMAT)?;
        store.prepare()?;
        Ok(Self(store))
    }

    /// A row that cannot be read is a miss, and the next answer replaces it.
    pub fn get(&mut self, key: Key) -> Option<Answer> {
        let stored: Stored = serde_json::from_str(&self.0.get(key)?).ok()?;
        let read = Repaired::new(stored.value, Ending::Complete, stored.repairs);
        let mut answer = Answer::new(read, stored.rung, stored.model, Vec::new());
        answer.certainty = stored.certainty;
        answer.dropped = stored.dropped;
        answer.original = stored.original;
        answer.vote = stored.vote;
        answer.confidence = stored.confidence;
        answer.details = stored.details;
        answer.is_cached = true;
        Some(answer)
    }

    pub fn put(&mut self, key: Key, answer: &Answer) {
        let Answer {
            value,
            rung,
            model,
            certainty,
            repairs,
            dropped,
            vote,
            confidence,
            details,
            ..
        } = answer.clone();
        let original = answer.original.or(Some(Expense::of(&answer.attempts)));
        let stored = Stored {
            value,
            rung,
            model,
            certainty,
            repairs,
            dropped,
            original,
            vote,
            confidence,
            details,
        };
        if let Ok(text) = serde_json::to_string(&stored) {
            self.0.put(key, text);
        }
    }

    pub fn take_failure(&mut self) -> Option<Error> {
        self.0.take_problems().pop()
    }
}
