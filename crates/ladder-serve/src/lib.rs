//! The ladder behind OpenAI's chat-completions and Responses APIs and Anthropic's Messages API, so that
//! a client gets it by changing one base URL.
//!
//! With `response_format`, the content is valid or the reply is an error. With `tools`, calls left
//! in the text become validated `tool_calls`. Other chat gets retries and fallbacks, and is left alone.
//!
//! ```
//! use ladder::{Config, Settings};
//! use ladder_serve::{Options, Server};
//!
//! # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut config = Config::default();
//! config.endpoint = Some("http://127.0.0.1:11434/v1".into());
//! let settings = Settings::resolve(&config, |_| None, None)?;
//!
//! let server = Server::bind("127.0.0.1:0".parse()?, settings, Options::default())?;
//! assert!(server.address().port() > 0);
//! server.run(async { /* Wait here for the signal to stop. */ }).await?;
//! # Ok(()) }
//! ```

mod admission;
mod api;
mod compiled;
mod complete;
mod eager;
mod embeddings;
mod failure;
mod finished;
mod guard;
mod heavy;
mod metrics;
mod options;
mod origin;
mod prose;
mod routes;
mod server;
mod shared;
mod stream;
mod tools;
mod value;
mod vote;

pub use options::Options;
pub use server::{Error, Server};
