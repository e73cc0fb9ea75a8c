//! The schemas and tools of recent requests, since a client sends the same ones each time.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashlink::LruCache;

use crate::{failure::Failure, heavy};

/// The limits of one cache. Its size is counted in source text, of which the compiled form is a multiple.
const MAX_ENTRIES: usize = 256;
const MAX_BYTES: usize = 2 << 20;

/// What has been compiled, by its source text.
pub struct Compiled<T>(Mutex<LruCache<String, T>>);

impl<T: Clone + Send + 'static> Compiled<T> {
    pub fn new() -> Self {
        Self(LruCache::new(MAX_ENTRIES).into())
    }

    fn entries(&self) -> MutexGuard<'_, LruCache<String, T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What is kept for `text`, or else what `compile` makes of `source`.
    pub async fn get<S: Send + 'static>(
        &self,
        text: &str,
        source: impl FnOnce() -> S,
        compile: fn(S) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if let Some(known) = self.entries().get(text) {
            return Ok(known.clone());
        }
        let source = source();
        let compiled = heavy::spawn(text.len(), move || compile(source)).await?;
        if text.len() <= MAX_BYTES {
            let mut entries = self.entries();
            entries.insert(text.to_owned(), compiled.clone());
            while entries.iter().map(|(text, _)| text.len()).sum::<usize>() > MAX_BYTES {
                entries.remove_lru();
            }
        }
        Ok(compiled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_least_used_goes_when_the_cache_is_full() {
        let cache = Compiled::new();
        let [a, b, c] = ["a", "b", "c"].map(|letter| letter.repeat(MAX_BYTES / 2));
        for text in [&a, &b, &a, &c] {
            cache.get(text, || (), Ok).await.unwrap();
        }
        assert_eq!(
            [&a, &b, &c].map(|text| cache.entries().contains_key(text)),
            [true, false, true]
        );
    }
}
