//! Gets a value that fits a schema by the cheapest step that works.
//!
//! For each reply a [`Router`] climbs five rungs: a strict parse, local repair, a repair model,
//! asking again, and the next model. Beneath them it retries, changes keys and backs off. One
//! budget of calls and time covers it all, and every call is reported.
//!
//! It is an [`Asker`](llm_core::Asker), and a [`ChatModel`](llm_core::ChatModel) with the same
//! retries and fallbacks. [`Router::climb`] takes a [`Judge`](llm_core::Judge) of your own, for
//! replies of any other kind. It knows neither HTTP nor how repair works: both are given to it.
//!
//! ```
//! use llm_core::{Asker, BoxFuture, ChatError, ChatModel, ChatReply, ChatRequest, Question, Rung};
//! use llm_router::{Provider, Router};
//!
//! struct Sloppy;
//!
//! impl ChatModel for Sloppy {
//!     fn chat<'a>(&'a self, _: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
//!         Box::pin(async { Ok(ChatReply::text("Sure: {bird: 'wren',}")) })
//!     }
//! }
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), llm_core::AskError> {
//! let router = Router::new(Provider::new(Sloppy).models(["sloppy-1"]), jsonfix::Options::new());
//! let answer = router.ask(&Question::new("Name a bird.")).await?;
//! assert_eq!((answer.value.as_str(), answer.rung), (r#"{"bird": "wren"}"#, Rung::LocalRepair));
//! # Ok(()) }
//! ```

mod ask;
mod attempt;
mod budget;
mod call;
mod chat;
mod climb;
mod correction;
mod counters;
mod failure;
mod memory;
mod model;
mod policy;
mod provider;
mod queue;
mod quirks;
mod race;
mod relay;
mod remedy;
mod restate;
mod retries;
mod router;
mod run;
mod span;
mod system;
mod value;

pub use counters::{Counters, ProviderCounters};
pub use model::Model;
pub use policy::Policy;
pub use provider::Provider;
pub use router::Router;

/// Locks `mutex`. What these locks guard stays usable even if a holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
