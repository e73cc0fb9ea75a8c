//! What the workspace's tests, benchmarks and evaluations share.

// A broken fixture should stop its test.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

pub mod garble;
pub mod invariants;
pub mod score;
mod scripted;
mod server;

pub use scripted::{Act, Scripted};
pub use server::{Request, Response, Server, dead_url};
pub mod books;
pub mod calls;
pub mod simulation;
