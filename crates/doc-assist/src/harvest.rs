//! The check of a list of items: the good ones are kept, and the rest are asked for again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use llm_core::{BoxFuture, Check, Complaint, Json};

/// The good items of all replies to one question.
pub trait Items: Send + 'static {
    /// Adds the good items of `reply`, and says what is still wanted, if anything.
    fn add(&mut self, reply: &Json) -> Option<String>;

    fn is_empty(&self) -> bool;
}

struct State<I> {
    items: I,
    replies: usize,
}

/// Gathers items as a question's check. Clones share them.
pub struct Harvest<I>(Arc<Mutex<State<I>>>);

impl<I> Clone for Harvest<I> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<I: Items> Harvest<I> {
    pub fn new(items: I) -> Self {
        Self(Arc::new(Mutex::new(State { items, replies: 0 })))
    }

    fn state(&self) -> MutexGuard<'_, State<I>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_begun(&self) -> bool {
        self.state().replies > 0
    }

    pub fn read<T>(&self, read: impl FnOnce(&I) -> T) -> T {
        read(&self.state().items)
    }

    /// Takes in the answer of an asker that does not run checks.
    pub fn ensure(&self, answer: &Json) {
        if !self.has_begun() {
            self.state().items.add(answer);
        }
    }
}

impl<I: Items> Check for Harvest<I> {
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>> {
        let mut state = self.state();
        state.replies += 1;
        // Once there is something to show, the rest is worth one correction and no more.
        let wanted =
            state.items.add(value).filter(|_| state.replies == 1 || state.items.is_empty());
        Box::pin(std::future::ready(wanted.map_or(Ok(()), |wanted| Err(Complaint::new(wanted)))))
    }
}
