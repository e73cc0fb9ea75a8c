//! All that a chapter's text says of who speaks, before anything is weighed.

use crate::{mentions::Mention, quotes::Text, turns::Utterance};

/// One chapter.
pub struct Reading {
    pub text: Text,
    pub mentions: Vec<Mention>,
    /// One for each quote.
    pub turns: Vec<Utterance>,
}
