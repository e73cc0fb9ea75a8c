//! Asks cheap models first, and a strong one only where they disagree.
//!
//! A [`Vote`] is an [`Asker`](llm_core::Asker) over other askers. Its [`Rule`] says how many must
//! agree, and on which parts of the value. [`tune`] finds the cheapest plan from recorded answers.
//!
//! ```
//! use llm_core::{Asker, PollOutcome, Question};
//! use llm_vote::{Rule, Vote};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), llm_core::AskError> {
//! # let saying = |text| llm_router::Router::new(llm_router::Provider::new(test_support::Scripted::saying([text])).models(["m"]), jsonfix::Options::new());
//! let (a, b, strong) = (saying(r#"{"km": "1,200"}"#), saying(r#"{"km": 1200}"#), saying("{}"));
//! let vote = Vote::new(Rule::default()).with_voter("a", &a).with_voter("b", &b).with_decider(&strong);
//! let answer = vote.ask(&Question::new("How far is it?")).await?;
//! assert_eq!(answer.vote.map(|vote| vote.outcome), Some(PollOutcome::Agreed));
//! # Ok(()) }
//! ```

mod compare;
mod count;
mod rule;
pub mod tune;
mod vote;

pub use rule::{PlanError, Rule, Way};
pub use vote::Vote;
