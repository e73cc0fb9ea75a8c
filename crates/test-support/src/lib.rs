//! What the workspace's tests, benchmarks and evaluations share.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

pub mod books;
pub mod calls;
pub mod completion;
pub mod garble;
pub mod invariants;
mod proxy;
pub mod score;
mod scripted;
mod server;
pub mod simulation;

pub use proxy::Proxy;
pub use scripted::{Act, Scripted};
pub use server::{Request, Response, Server, dead_url};
