//! What can go wrong in reading a body, whole or streamed.

use std::error::Error;

use llm_core::{Category, ChatError, Scope};

/// The most bytes that are read of one reply.
pub const MAX_BODY: usize = 64 << 20;

pub fn too_large() -> ChatError {
    ChatError::new(
        Category::Permanent,
        Scope::Request,
        "the reply is over 64 MiB; set a token limit",
    )
}

/// The innermost cause, which names no URL.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    let innermost = std::iter::successors(error.source(), |&error| error.source()).last();
    innermost.map_or_else(|| "no cause given".to_owned(), ToString::to_string)
}
