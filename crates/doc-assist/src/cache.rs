//! Keeping the work on each part of a document, so that a rerun pays only for what is missing.

use llm_core::{BoxFuture, ChatRequest, Json};
use serde::{Deserialize, Serialize};

/// The form of an [`Entry`]. One of another form is asked for again.
const VERSION: u32 = 1;

/// A store of JSON by request. It must keep different models apart, and its failures to itself.
pub trait Cache: Send + Sync {
    /// What was last put under `request`.
    fn get<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Option<Json>>;

    /// Keeps `entry` under `request`.
    fn put(&self, request: &ChatRequest, entry: Json);
}

/// A part's notes may come from a reply and its correction, so the last answer alone would not do.
#[derive(Serialize, Deserialize)]
struct Entry {
    version: u32,
    replies: Vec<Json>,
}

/// The replies that `request` got in an earlier run.
pub async fn recall(cache: &dyn Cache, request: &ChatRequest) -> Option<Vec<Json>> {
    let entry: Entry = cache.get(request).await?.decode().ok()?;
    (entry.version == VERSION).then_some(entry.replies)
}

pub fn remember(cache: &dyn Cache, request: &ChatRequest, replies: Vec<Json>) {
    if let Ok(entry) = Json::encode(&Entry { version: VERSION, replies }) {
        cache.put(request, entry);
    }
}
