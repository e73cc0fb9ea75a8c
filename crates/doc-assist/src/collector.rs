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
    replies: Vec<Json>,
}

/// Gathers items as a question's check. Clones share them.
pub struct Collector<I>(Arc<Mutex<State<I>>>);

impl<I> Clone for Collector<I> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<I: Items> Collector<I> {
    pub fn new(items: I) -> Self {
        Self(Arc::new(Mutex::new(State { items, replies: Vec::new() })))
    }

    fn state(&self) -> MutexGuard<'_, State<I>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_begun(&self) -> bool {
        !self.state().replies.is_empty()
    }

    /// Every reply so far. Adding them to a new collector gives the same items.
    pub fn replies(&self) -> Vec<Json> {
        self.state().replies.clone()
    }

    /// Takes in `reply`, and says what is still wanted, if anything.
    pub fn add(&self, reply: &Json) -> Option<String> {
        let mut state = self.state();
        state.replies.push(reply.clone());
        // Once there is something to show, the rest is worth one correction and no more.
        let wanted = state.items.add(reply);
        if state.replies.len() == 1 || state.items.is_empty() { wanted } else { None }
    }

    pub fn read<T>(&self, read: impl FnOnce(&I) -> T) -> T {
        read(&self.state().items)
    }
}

impl<I: Items> Check for Collector<I> {
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>> {
        let wanted = self.add(value);
        Box::pin(std::future::ready(wanted.map_or(Ok(()), |wanted| Err(Complaint::new(wanted)))))
    }
}
