//! What the requests on one document share: a limit, a count, and any failure that ends them all.

use std::sync::{
    OnceLock,
    atomic::{AtomicUsize, Ordering},
};

use tokio::sync::Semaphore;

use crate::{Assistant, Error};

pub struct Pool<'a> {
    assistant: &'a Assistant,
    turns: Semaphore,
    lasting: OnceLock<Error>,
    done: AtomicUsize,
    parts: usize,
}

impl<'a> Pool<'a> {
    pub fn new(assistant: &'a Assistant, parts: usize) -> Self {
        (assistant.progress)(0, parts);
        Self {
            assistant,
            turns: Semaphore::new(assistant.concurrency.get().min(Semaphore::MAX_PERMITS)),
            lasting: OnceLock::new(),
            done: AtomicUsize::new(0),
            parts,
        }
    }

    /// Runs `request` in its turn, unless an earlier one has shown that it would fail.
    pub async fn run<T>(
        &self,
        request: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let _turn = self.turns.acquire().await;
        if let Some(error) = self.lasting.get() {
            return Err(error.clone());
        }
        request.await.inspect_err(|error| {
            if error.is_lasting() {
                self.lasting.get_or_init(|| error.clone());
            }
        })
    }

    /// Tells of one more part that has its result or its error.
    pub fn count_part(&self) {
        (self.assistant.progress)(1 + self.done.fetch_add(1, Ordering::Relaxed), self.parts);
    }
}
