//! The model-facing half of a reading and writing assistant.
//!
//! An [`Assistant`] annotates a document, sums up its pages or sections, sketches a reader's position, chats in
//! several writing modes, and asks clarifying questions. Every annotation is anchored to words that
//! the document really has.
//!
//! ```
//! use doc_assist::{Assistant, Lens};
//! # use llm_core::{BoxFuture, ChatError, ChatModel, ChatReply, ChatRequest};
//! # struct Model;
//! # impl ChatModel for Model {
//! #     fn chat<'a>(&'a self, _: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
//! #         Box::pin(async { Ok(ChatReply::text("[{anchor: 'BEES  vote', summary: 'The claim.'}]")) })
//! #     }
//! # }
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), doc_assist::Error> {
//! # let router = llm_router::Router::new(llm_router::Provider::new(Model).models(["m"]), jsonfix::Options::new());
//! let assistant = Assistant::new(router, jsonfix::Options::new());
//! let found = assistant.annotate("Bees vote by dancing.", &Lens::overview()).await?;
//! assert_eq!(found.annotations[0].anchor.exact, "Bees vote");
//! # Ok(()) }
//! ```

mod anchor;
mod annotate;
mod annotation;
mod assistant;
mod cache;
mod chat;
mod chatter;
mod collector;
mod document;
mod edit;
mod elision;
mod error;
mod fold;
mod headings;
mod html;
mod items;
mod markdown;
mod notes;
mod pool;
mod prompts;
mod questions;
mod sections;
mod shape;
mod sketch;
mod split;
mod summarize;
mod text;

pub use anchor::{Position, Selector};
pub use annotate::{AnnotateEvent, Annotated, Gap};
use annotation::Mode;
pub use annotation::{Annotation, Chunk, Content, Lens};
pub use assistant::{Assistant, ChatAsker};
pub use cache::Cache;
pub use chat::{Chat, ChatMode, Route};
pub use error::Error;
pub use html::to_html;
pub use items::Dropped;
pub use prompts::Prompts;
pub use questions::{Choice, ClarifyingQuestion, Questions};
pub use sketch::Sketch;
pub use summarize::{PageSummary, PartSummary};
pub use text::TextEvent;
