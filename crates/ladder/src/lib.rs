//! Dependable JSON from cheap and local language models.
//!
//! ```no_run
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Contact { name: String, email: Option<String> }
//!
//! # async fn example() -> Result<(), ladder::Error> {
//! let ladder = ladder::Ladder::ollama("llama3.2")?; // or Ladder::from_env() for OpenRouter
//! let contact: Contact = ladder.ask("Extract the contact: Maria Okafor, maria@example.org").await?;
//! # Ok(()) }
//! ```
//!
//! A `Ladder` takes the cheapest step that gives a valid value: parse, repair locally, ask a
//! small model to repair, ask again, change model. It never passes off an invented or cut-off value.
//!
//! This crate is where the parts meet. Each is re-exported, and can also be used alone. All features
//! but `mcp` and `documents` are on by default. With none, [`TypedQuestion`] and [`AskFor`] work on a client of your own.
//!
//! | Feature | Adds |
//! |---|---|
//! | `http` | `Ladder`, its `Settings`, and `openai_compat`, for servers that speak plain HTTP |
//! | `https` | Hosted services too |
//! | `settings-file` | Reading `ladder.json5` |
//! | `tools` | `tool_calls`, `toolbox` and `declared_tools` |
//! | `mcp` | `RunningTools`, which also starts the MCP servers of a tools file |
//! | `command` | `CommandCheck`, a program as the check of a value |
//! | `extract` | `Extractor` and `grounding`, for values that are in a text |
//! | `documents` | `document_text`, for PDF, DOCX, mail and HTML files |
//! | `batch` | `llm_batch`, for many questions that can be resumed |
//! | `cache` | `answer_cache` and `Ladder::cached`, which build SQLite |
//! | `work` | `worker_audit` |
//! | `doc` | `doc_assist` and `assistant` |
//! | `abm` | `abm_refine`, which builds SQLite |
//! | `ollama` | `ollama_service`, to start and stop a server |
//! | `perplexity` | `perplexity` |

#[cfg(feature = "command")]
mod command;
#[cfg(feature = "doc")]
mod doc;
#[cfg(feature = "http")]
pub mod doctor;
mod error;
#[cfg(feature = "http")]
mod ladder;
#[cfg(feature = "http")]
mod listing;
#[cfg(feature = "mcp")]
mod mcp;
#[cfg(feature = "http")]
mod prices;
#[cfg(feature = "http")]
mod settings;
mod settled;
#[cfg(feature = "tools")]
mod tools;
mod typed;
#[cfg(feature = "http")]
mod voting;

#[cfg(feature = "abm")]
pub use abm_refine;
#[cfg(feature = "cache")]
pub use answer_cache;
#[cfg(feature = "command")]
pub use command::CommandCheck;
#[cfg(all(feature = "cache", feature = "doc"))]
pub use doc::DocCache;
#[cfg(feature = "doc")]
pub use doc::assistant;
#[cfg(feature = "doc")]
pub use doc_assist;
#[cfg(feature = "documents")]
pub use document_text;
pub use error::Error;
#[cfg(feature = "extract")]
pub use grounding::{self, Extractor};
pub use jsonfix::{self, Schema};
#[cfg(feature = "batch")]
pub use llm_batch;
pub use llm_core::{self, Answer, AskEvent, Asker, Json, Question};
pub use llm_router;
pub use llm_vote;
#[cfg(feature = "mcp")]
pub use mcp::{RunningTools, ServerEntryError};
#[cfg(feature = "ollama")]
pub use ollama_service;
#[cfg(feature = "http")]
pub use openai_compat;
#[cfg(feature = "perplexity")]
pub use perplexity;
pub use qwen_repair;
pub use schemars;
#[cfg(feature = "http")]
pub use settings::{
    Config, Origin, ProviderConfig, ProviderError, Setting, Settings, SettingsError, Stage,
};
pub use settled::Settled;
#[cfg(feature = "tools")]
pub use tool_calls;
#[cfg(feature = "tools")]
pub use tools::{ToolsError, declared_tools, read_tool, toolbox};
pub use typed::{AskFor, TypedQuestion};
#[cfg(feature = "work")]
pub use worker_audit;

#[cfg(feature = "http")]
pub use self::ladder::Ladder;
