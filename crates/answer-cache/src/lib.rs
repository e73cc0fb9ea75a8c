//! Keeps answers in SQLite, so that an identical question is not paid for twice.
//!
//! ```
//! use answer_cache::Cached;
//! use llm_core::{Asker, Question};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("answers.sqlite");
//! # let provider = llm_router::Provider::new(test_support::Scripted::saying(["[3]"]));
//! # let router = llm_router::Router::new(provider.models(["m"]), jsonfix::Options::new());
//! let asker = Cached::open(&path, router, "m")?;
//! let question = Question::new("List the odd primes below five.");
//! assert_eq!(asker.ask(&question).await?.attempts.len(), 1);
//! assert_eq!(asker.ask(&question).await?.attempts.len(), 0);
//! # Ok(()) }
//! ```
//!
//! Only answers are kept, never failures. One that is found must pass its question's schema and
//! checks again, since a check cannot be part of a key.

mod store;

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use futures_util::{TryStreamExt, lock::OwnedMutexGuard};
use llm_core::{
    Answer, AskError, AskEvent, Asker, BoxFuture, BoxStream, Category, Outcome, Question, Scope,
    event_stream,
};
use sha2::{Digest, Sha256};
pub use sqlite_store::Error;

use self::store::{Key, Store};

type Gate = futures_util::lock::Mutex<()>;

/// An asker, behind a cache.
#[derive(Debug)]
pub struct Cached<A> {
    asker: A,
    scope: String,
    store: Mutex<Store>,
    /// The questions under way, so that one that is asked twice at once is still paid for once.
    asking: Mutex<HashMap<Key, Weak<Gate>>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<A: Asker> Cached<A> {
    /// Opens or creates the file. `scope` names whatever else decides the answers of `asker`, such
    /// as its models: scopes share a file, but no answers.
    ///
    /// # Errors
    /// If the file cannot be made, belongs to another program, or is of a later format.
    pub fn open(path: impl AsRef<Path>, asker: A, scope: impl Into<String>) -> Result<Self, Error> {
        Ok(Self {
            asker,
            scope: scope.into(),
            store: Mutex::new(Store::open(path.as_ref())?),
            asking: Mutex::default(),
        })
    }

    /// The latest failure to read or write the file. It costs no answer, so it is only kept here.
    pub fn take_failure(&self) -> Option<Error> {
        lock(&self.store).take_failure()
    }

    /// The answer that is kept for `question`, with no call if there is none.
    pub async fn get(&self, question: &Question) -> Option<Answer> {
        self.find(self.key(question), question).await
    }

    /// Keeps an answer that the caller has put together, as from several replies.
    pub fn put(&self, question: &Question, answer: &Answer) {
        self.keep(self.key(question), answer);
    }

    fn key(&self, question: &Question) -> Key {
        Sha256::digest(question.identity(&self.scope)).into()
    }

    async fn wait_for_turn(&self, key: Key) -> OwnedMutexGuard<()> {
        let turn = {
            let mut asking = lock(&self.asking);
            asking.retain(|_, turn| turn.strong_count() > 0);
            let turn = asking.get(&key).and_then(Weak::upgrade).unwrap_or_default();
            asking.insert(key, Arc::downgrade(&turn));
            turn
        };
        turn.lock_owned().await
    }

    async fn find(&self, key: Key, question: &Question) -> Option<Answer> {
        let answer = lock(&self.store).get(key)?;
        question.schema.iter().try_for_each(|schema| schema.validate(&answer.value)).ok()?;
        for check in &question.checks {
            check.check(&answer.value).await.ok()?;
        }
        Some(answer)
    }

    fn keep(&self, key: Key, answer: &Answer) {
        // The model that could not be reached may yet find what was dropped.
        let met_outage = answer.attempts.iter().any(|attempt| {
            let is_refusal = attempt.category == Some(Category::Permanent)
                && attempt.scope == Some(Scope::Request);
            attempt.outcome == Outcome::Failed && !is_refusal
        });
        if answer.dropped.is_empty() || !met_outage {
            lock(&self.store).put(key, answer);
        }
    }
}

impl<A: Asker> Asker for Cached<A> {
    fn identity(&self) -> String {
        self.scope.clone()
    }

    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Result<Answer, AskError>> {
        Box::pin(async move {
            let key = self.key(question);
            let _turn = self.wait_for_turn(key).await;
            match self.find(key, question).await {
                Some(answer) => Ok(answer),
                None => self.asker.ask(question).await.inspect(|answer| self.keep(key, answer)),
            }
        })
    }

    fn ask_stream<'a>(
        &'a self,
        question: &'a Question,
    ) -> BoxStream<'a, Result<AskEvent, AskError>> {
        event_stream(move |events| async move {
            let key = self.key(question);
            if let Some(answer) = self.find(key, question).await {
                events.emit(AskEvent::Answer(answer)).await;
                return Ok(());
            }
            let mut stream = self.asker.ask_stream(question);
            while let Some(event) = stream.try_next().await? {
                if let AskEvent::Answer(answer) = &event {
                    self.keep(key, answer);
                }
                events.emit(event).await;
            }
            Ok(())
        })
    }
}
