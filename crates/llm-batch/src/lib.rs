//! Asks many questions, several at once and within a cost, and resumes without paying twice.
//!
//! A [`Batch`] takes [`Job`]s and gives a [`Report`] for each. With a file, it writes each report as it
//! comes, and takes from there what an earlier run was answered. [`input`] reads JSON Lines and CSV.
//!
//! ```
//! use llm_batch::Batch;
//! use llm_core::Question;
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("answers.jsonl");
//! # let provider = llm_router::Provider::new(test_support::Scripted::saying([r#"["Tartu"]"#]));
//! # let router = llm_router::Router::new(provider.models(["m"]), jsonfix::Options::new());
//! for is_kept in [false, true] {
//!     let batch = Batch::new().with_reports(&path)?;
//!     let reports = batch.ask_all(&router, [Question::new("Name a town.")]).await?;
//!     assert_eq!((reports[0].value(), reports[0].is_kept), (Some(r#"["Tartu"]"#.parse()?), is_kept));
//! }
//! # Ok(()) }
//! ```

mod batch;
mod error;
pub mod input;
mod job;
mod journal;
mod report;
mod table;
mod tally;

pub use batch::Batch;
pub use error::Error;
pub use job::{Job, Label};
pub use report::{Report, outcome};
pub use table::Columns;
pub use tally::Tally;
