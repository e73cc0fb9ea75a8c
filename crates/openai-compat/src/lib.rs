//! One attempt at one chat-completions endpoint: OpenRouter, Ollama, llama.cpp, vLLM and their kin.
//!
//! A [`Client`] never retries and sets no deadline. It says what failed, and what that condemns, so
//! that its caller can choose the remedy. Errors under HTTP 200, in one choice or in mid-stream are
//! errors like any other, and so are an empty reply and a stream that just stops.
//!
//! ```no_run
//! use llm_core::{ChatModel, ChatRequest};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let client = openai_compat::Client::new("http://127.0.0.1:11434/v1")?;
//! let mut request = ChatRequest::prompt("Name a bird.");
//! request.model = Some("llama3.2".into());
//! println!("{}", client.chat(&request).await?.content);
//! # Ok(()) }
//! ```

mod catalogue;
mod classify;
mod client;
mod pattern;
mod pool;
mod request;
mod response;
mod stream;
mod transport;
mod truncation;
mod unparsed;

pub use catalogue::{KeyStatus, ListedModel};
pub use client::{Client, Embeddings, SetupError};
pub use response::read_chunk;
