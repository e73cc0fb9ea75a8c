//! The schemas and tools of recent requests, since a client sends the same ones each time.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
};

use ladder::Json;

use crate::{failure::Failure, heavy};

/// The limits of one cache. Its size is counted in source text, of which the compiled form is a multiple.
const MAX_ENTRIES: usize = 256;
const MAX_BYTES: usize = 2 << 20;

/// What has been compiled, with the latest used first.
pub struct Compiled<T>(Mutex<VecDeque<(Json, T)>>);

impl<T> Default for Compiled<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Send + 'static> Compiled<T> {
    fn entries(&self) -> MutexGuard<'_, VecDeque<(Json, T)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn get(
        &self,
        source: &Json,
        compile: fn(&Json) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if let Some(known) = self.find(source) {
            return Ok(known);
        }
        let owned = source.clone();
        let compiled = heavy::spawn(move || compile(&owned)).await?;
        if source.as_str().len() <= MAX_BYTES && self.find(source).is_none() {
            let mut entries = self.entries();
            entries.push_front((source.clone(), compiled.clone()));
            let mut bytes = 0;
            let fits = |(source, _): &&(Json, T)| {
                bytes += source.as_str().len();
                bytes <= MAX_BYTES
            };
            let kept = entries.iter().take(MAX_ENTRIES).take_while(fits).count();
            entries.truncate(kept);
        }
        Ok(compiled)
    }

    fn find(&self, source: &Json) -> Option<T> {
        let mut entries = self.entries();
        let at = entries.iter().position(|(known, _)| known.as_str() == source.as_str())?;
        let entry = entries.remove(at)?;
        entries.push_front(entry);
        entries.front().map(|(_, compiled)| compiled.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_least_used_goes_when_the_cache_is_full() {
        let cache = Compiled::default();
        let [a, b, c] =
            ["a", "b", "c"].map(|letter| Json::encode(&letter.repeat(MAX_BYTES / 3)).unwrap());
        for source in [&a, &b, &a, &c] {
            cache.get(source, |_| Ok(())).await.unwrap();
        }
        assert_eq!([&a, &b, &c].map(|source| cache.find(source).is_some()), [true, false, true]);
    }
}
