//! What a search gives.

use serde::{Deserialize, Serialize};

/// An answer as Perplexity wrote it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The text, untouched.
    pub text: String,
    /// The pages that it drew on.
    pub sources: Vec<Source>,
    /// The model that answered.
    pub model: Option<String>,
    /// Tokens read.
    pub input_tokens: u64,
    /// Tokens written.
    pub output_tokens: u64,
    /// The cost in US dollars, failed attempts included, if Perplexity said.
    pub cost: Option<f64>,
    /// How many requests it took.
    pub calls: usize,
}

/// A page that an answer drew on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// The number that the text cites it by, if that is not its place in the list, counted from 1.
    pub id: Option<u64>,
    /// Its address.
    pub url: String,
    /// Its title.
    pub title: Option<String>,
    /// The passage that was found.
    pub snippet: Option<String>,
    /// When it was published.
    pub date: Option<String>,
}
