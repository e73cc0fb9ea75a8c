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
//! A [`Ladder`] takes the cheapest step that gives a valid value: parse, repair locally, ask a
//! small model to repair, ask again, change model. It never passes off an invented or cut-off value.
//!
//! This crate is where the parts meet. Each is re-exported, and can also be used alone. These
//! features, all but `mcp` on by default, add the parts that a [`Ladder`] does not need:
//!
//! | Feature | Adds |
//! |---|---|
//! | `tools` | `tool_calls`, `toolbox`, `declared_tools` and `program_tools` |
//! | `mcp` | `RunningTools`, which also starts the MCP servers of a tools file |
//! | `command` | `CommandCheck`, a program as the check of a value |
//! | `extract` | `Extractor` and `grounding`, for values that are in a text |
//! | `cache` | `answer_cache` and `Ladder::cached`, which build SQLite |
//! | `work` | `worker_audit` |
//! | `doc` | `doc_assist` and `assistant` |
//! | `abm` | `abm_refine`, which builds SQLite |
//! | `ollama` | `ollama_service`, to start and stop a server |
//! | `perplexity` | `perplexity` |

#[cfg(feature = "command")]
mod command;
mod config;
#[cfg(feature = "doc")]
mod doc;
pub mod doctor;
mod error;
mod ladder;
mod layers;
#[cfg(feature = "mcp")]
mod mcp;
mod presets;
mod providers;
mod settings;
mod settled;
#[cfg(feature = "tools")]
mod tools;
mod typed;
mod upstream;

#[cfg(feature = "abm")]
pub use abm_refine;
#[cfg(feature = "cache")]
pub use answer_cache;
#[cfg(feature = "command")]
pub use command::CommandCheck;
pub use config::{Config, ProviderConfig};
#[cfg(all(feature = "cache", feature = "doc"))]
pub use doc::DocCache;
#[cfg(feature = "doc")]
pub use doc::assistant;
#[cfg(feature = "doc")]
pub use doc_assist;
pub use error::Error;
#[cfg(feature = "extract")]
pub use grounding::{self, Extractor};
pub use jsonfix::{self, Schema};
pub use layers::{Origin, Setting};
pub use llm_core::{self, Answer, AskEvent, Asker, Json, Question};
pub use llm_router;
#[cfg(feature = "mcp")]
pub use mcp::RunningTools;
#[cfg(feature = "ollama")]
pub use ollama_service;
pub use openai_compat;
#[cfg(feature = "perplexity")]
pub use perplexity;
pub use qwen_repair;
pub use schemars;
pub use settings::Settings;
pub use settled::Settled;
#[cfg(feature = "tools")]
pub use tool_calls;
#[cfg(feature = "tools")]
pub use tools::{declared_tools, program_tools, toolbox};
pub use typed::{TypedQuestion, question_for};
#[cfg(feature = "work")]
pub use worker_audit;

pub use self::ladder::Ladder;
