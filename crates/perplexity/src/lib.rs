//! Search-grounded answers from Perplexity, and the verification of a draft.
//!
//! This crate stands outside the ladder. It asks for no JSON and repairs nothing: the text comes
//! back untouched, with its sources and cost. It has its own retries and fallback key.
//!
//! ```no_run
//! use perplexity::{Client, Draft};
//!
//! # async fn example() -> Result<(), perplexity::Error> {
//! let client = Client::new("pplx-…")?;
//! let finding = client.verify(&Draft::new("Wrens migrate to Africa.")).await?;
//! println!("{} ({} sources)", finding.text, finding.sources.len());
//! # Ok(()) }
//! ```

mod client;
mod draft;
mod error;
mod finding;
mod wire;

pub use client::Client;
pub use draft::Draft;
pub use error::Error;
pub use finding::{Finding, Source};
pub use wire::Api;
