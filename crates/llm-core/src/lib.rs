//! The traits and plain data through which the Ladder crates meet.
//!
//! | Trait | Job |
//! |---|---|
//! | [`ChatModel`] | Answers a conversation, buffered or streamed |
//! | [`Schema`] | Validates a value, fits it, and shows itself to a model |
//! | [`SchemaCompiler`] | Makes one from a JSON Schema |
//! | [`Repairer`] | Turns broken text into JSON, locally |
//! | [`IncrementalParser`] | Does the same while the text is arriving |
//! | [`ModelRepairer`] | Has a model restate broken text as JSON |
//! | [`CompletionDetector`] | Reads whether a worker says that it is done |
//! | [`Asker`] | Turns a question into a value that fits a schema |
//! | [`Procedure`] | Answers one question by asking several |
//! | [`Check`] | Tests a valid value for what a schema cannot say |
//! | [`Judge`] | Says whether a reply is usable, and what may mend it |
//! | [`Climber`] | Asks, and asks again, until a judge accepts a reply |
//! | [`Service`] | Starts and stops a local model server |
//!
//! Every trait works as `dyn`, so futures are boxed: one allocation beside a call that takes
//! seconds. JSON crosses them as text ([`Json`]), because `serde_json::Value` sorts keys and
//! rounds large numbers.
//!
//! ```
//! use llm_core::{BoxFuture, ChatError, ChatModel, ChatReply, ChatRequest};
//!
//! struct Parrot;
//!
//! impl ChatModel for Parrot {
//!     fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
//!         let said = request.messages.last().and_then(|message| message.content.as_text());
//!         Box::pin(async move { Ok(ChatReply::text(said.unwrap_or_default())) })
//!     }
//! }
//!
//! # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
//! assert_eq!(Parrot.chat(&ChatRequest::prompt("hello")).await?.content, "hello");
//! # Ok::<(), ChatError>(()) })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ask;
mod attempt;
mod category;
mod chat;
mod check;
mod completion;
mod demand;
mod emit;
mod failure;
mod identity;
pub mod json;
mod judge;
mod message;
mod poll;
pub mod reasoning;
mod repair;
mod reply;
mod report;
mod schema;
mod service;
mod subschemas;
pub mod text;
mod tool;
mod usage;
mod whole;
mod without_tools;

pub use ask::{Answer, AskError, AskErrorKind, AskEvent, Asker, Procedure, Question};
pub use attempt::{Attempt, Outcome, Rung};
pub use category::{Category, Scope};
pub use chat::{ChatModel, ChatRequest, ResponseFormat};
pub use check::{Check, Complaint, Fallback};
pub use completion::{
    AgentRun, Basis, Completion, CompletionDetector, Cost, Excerpt, Method, Obstacle, Status,
};
pub use emit::{Emitter, event_stream};
pub use failure::{ChatError, Feature};
pub use futures_core::{future::BoxFuture, stream::BoxStream};
pub use json::Json;
pub use judge::{ClimbEvent, Climber, Flaw, Judge, Remedy};
pub use message::{Content, Fields, Message, REASONING_FIELDS, Role, ToolCall};
pub use poll::{Candidate, Poll, PollOutcome};
pub use repair::{
    IncrementalParser, Item, ModelRepairError, ModelRepairer, ParseEvent, RepairError, Repairer,
    Stopped,
};
pub use reply::{ChatEvent, ChatReply, Extra, FinishReason, Level, ToolCallDelta};
pub use report::{Certainty, Ending, Repair, RepairKind, Repaired};
pub use schema::{Schema, SchemaCompiler, Violation, Violations};
pub use service::{Service, ServiceError};
pub use subschemas::Subschemas;
pub use tool::{Tool, ToolChoice};
pub use usage::{CostSource, Expense, Price, Usage};
