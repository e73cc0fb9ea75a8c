//! Gets tool calls out of a model's reply, however they were sent, and runs the sound ones.
//!
//! ```
//! use tool_calls::Toolbox;
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Sum { terms: Vec<i64> }
//!
//! let mut tools = Toolbox::new(jsonfix::Options::new());
//! tools.add("sum", "Adds numbers", |sum: Sum| async move { Ok::<i64, String>(sum.terms.iter().sum()) })?;
//!
//! let parsed = tools.parse("Adding. <tool_call>{name: 'sum', arguments: {Terms: ['1', 2]}}</tool_call>");
//! assert_eq!(parsed.text, "Adding. ");
//! assert_eq!(parsed.calls[0].arguments.as_str(), r#"{"terms": [1, 2]}"#);
//! # Ok::<(), tool_calls::ToolError>(())
//! ```
//!
//! A [`Toolbox`] holds the tools and validates calls to them. A [`Parser`] reads one reply, streamed
//! or whole. A [`TurnJudge`] has a router ask until a turn is sound. A [`Conversation`] runs
//! the loop of asking, calling and answering, and [`Toolbox::ask`] does so for one prompt. With the feature `mcp`, `Toolbox::add_mcp` adds the tools
//! of an MCP server.
//!
//! A call that was cut off, that stands only in reasoning or as an illustration, or whose arguments
//! would be a guess is never a [`Call`]. Nor is one inside another call's arguments. A call in a form
//! that cannot be read is an error. A tool is picked by its exact name only.

mod accumulator;
mod call;
mod conversation;
mod cues;
mod defaults;
mod format;
#[cfg(feature = "mcp")]
mod mcp;
mod nesting;
mod parser;
mod program;
mod progress;
mod prompted;
mod prose;
mod quoting;
mod relax;
mod scanner;
mod toolbox;
mod turn;
mod unread;
mod validate;

pub use call::{Call, CallError, CallErrorKind};
pub use child_process::Program;
pub use conversation::{Conversation, Event, RunError, Summary};
pub use llm_core::ToolChoice;
#[cfg(feature = "mcp")]
pub use mcp::{McpConnection, McpServer};
pub use parser::{Metadata, Parsed, Parser};
pub use progress::Progress;
pub use scanner::Piece;
pub use toolbox::{ToolError, Toolbox};
pub use turn::TurnJudge;
