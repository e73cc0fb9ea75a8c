//! A worker does a task, an auditor checks it, and the worker tries again with the auditor's advice.
//!
//! Neither has to write valid JSON: both are read by a [`CompletionDetector`](llm_core::CompletionDetector).
//! Only the auditor can end the loop with success, and an unclear verdict never does.
//!
//! ```
//! use futures_util::TryStreamExt;
//! use worker_audit::{Event, Program, Team};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), worker_audit::Error> {
//! let worker = Program::new("echo", ["{status: DONE, result: 'Lima',"]);
//! let auditor = Program::new("echo", ["Verdict: DONE"]);
//! let team = Team::new(worker, auditor, jsonfix::Detector::default());
//! let events: Vec<_> = team.run("Name the capital of Peru.").try_collect().await?;
//! assert!(matches!(events.last(), Some(Event::Ended(summary)) if summary.is_done));
//! # Ok(()) }
//! ```

mod agent;
mod event;
mod program;
mod prompts;
mod team;
mod verdict;

pub use agent::{Agent, Error, ModelAgent, Output};
pub use event::{Audit, Event, Summary, Work};
pub use program::Program;
pub use prompts::Prompts;
pub use team::Team;
