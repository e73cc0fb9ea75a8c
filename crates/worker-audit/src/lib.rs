//! A worker does a task, checks and an auditor judge it, and the worker tries again with their feedback.
//!
//! No agent has to write valid JSON: each is read by a [`CompletionDetector`](llm_core::CompletionDetector).
//! The worker's word never ends the loop with success, and nor does an unclear verdict.
//! Outside the loop, [`second_opinion`] asks a model about a message that the detector leaves unknown.
//!
//! ```
//! use futures_util::TryStreamExt;
//! use worker_audit::{Event, Program, Stop, Team};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), worker_audit::Error> {
//! let worker = Program::new("echo", ["{status: DONE, result: 'Lima',"]);
//! let auditor = Program::new("echo", ["Verdict: DONE"]);
//! let team = Team::new(worker, auditor, jsonfix::Detector::default());
//! let events: Vec<_> = team.run("Name the capital of Peru.").try_collect().await?;
//! assert!(matches!(events.last(), Some(Event::Ended(summary)) if summary.stop == Stop::Done));
//! # Ok(()) }
//! ```

mod agent;
mod error;
mod event;
mod log;
mod opinion;
mod program;
mod progress;
mod prompts;
mod slot;
mod state;
mod team;
mod verdict;

pub use agent::{Agent, ModelAgent, Output};
pub use child_process::Program;
pub use error::Error;
pub use event::{Audit, CheckResult, Event, Remark, Role, Stop, Summary, Work};
pub use log::Log;
pub use opinion::{Opinion, second_opinion};
pub use prompts::Prompts;
pub use slot::check_prompt_slot;
pub use team::Team;
