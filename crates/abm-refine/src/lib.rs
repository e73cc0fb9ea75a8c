//! Stage B of speaker attribution for audiobooks: it names the speakers of the quotes that Stage A
//! left unknown or doubtful, choosing from each chapter's roster. By the [`Strategy`], that is done
//! by a model, from the conversation alone, or by both. A [`Draft`] lets a person settle the rest.
//!
//! It reads the files and caches of agent-audiobook-maker's `abm.annotate.llm_refine`.
//!
//! ```
//! use abm_refine::{Backend, Config, Files, refine_document};
//! # use llm_core::{BoxFuture, ChatError, ChatModel, ChatReply, ChatRequest};
//! # struct Model;
//! # impl ChatModel for Model {
//! #     fn chat<'a>(&'a self, _: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
//! #         Box::pin(async { Ok(ChatReply::text("{speaker: 'ilse', confidence: 90}")) })
//! #     }
//! # }
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let (tagged, refined) = (folder.path().join("in.json"), folder.path().join("out.json"));
//! std::fs::write(&tagged, r#"{"chapters": [{
//!     "text": "\"Row,\" she said.", "roster": {"Ilse": [], "Tam": []},
//!     "spans": [{"id": 1, "type": "Dialogue", "speaker": "Unknown", "start": 0, "end": 6}]
//! }]}"#)?;
//!
//! let backend = Backend::new("my-model", Model, jsonfix::Options::new());
//! let report = refine_document(&Files::new(tagged, refined), &backend, &Config::default()).await?;
//! assert_eq!(report.changes[0].to.speaker, "Ilse");
//! # Ok(()) }
//! ```

mod accept;
mod ask;
mod backend;
mod book;
mod cache;
mod cascade;
mod config;
mod context;
mod corrections;
mod doubt;
mod draft;
mod edits;
mod error;
mod estimate;
mod gold;
mod hints;
mod input;
mod key;
mod layout;
mod output;
mod passage;
mod plan;
mod poll;
mod prompt;
mod refine;
mod reply;
mod report;
mod review;
mod roster;
mod vote;
mod written;

pub use backend::Backend;
pub use cascade::Reliability;
pub use config::{Accept, Config, Files, Mode, Strategy, Vote};
pub use dialogue::Attribution;
use dialogue::UNKNOWN;
pub use doubt::Doubt;
pub use draft::Draft;
pub use error::Error;
pub use estimate::Estimate;
pub use gold::Accuracy;
pub use refine::{estimate, refine_document};
pub use report::{Change, Event, Report};
