//! Running a program, and ending it together with all that it started.
//!
//! ```
//! use child_process::{Program, Progress};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> std::io::Result<()> {
//! let finished = Program::new("tr", ["a-z", "A-Z"]).run("wren", Progress::None).await?;
//! assert_eq!((finished.stdout.as_str(), finished.fault.is_none()), ("WREN", true));
//! # Ok(()) }
//! ```

mod finished;
mod group;
mod pipe;
mod program;
mod run;
mod secrets;

pub use finished::{Fault, Finished};
pub use group::Group;
pub use program::Program;
pub use run::Progress;
pub use secrets::Secrets;
