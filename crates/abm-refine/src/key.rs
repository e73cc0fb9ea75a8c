//! Cache keys: ours, and the Python tool's.

use llm_core::json::quote;
use sha2::{Digest, Sha256};

use crate::{Config, Mode, Vote, hints::Hints, roster::Roster};

/// A SHA-256 digest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key([u8; 32]);

impl Key {
    pub fn hex(&self) -> String {
        let digits = self.0.iter().flat_map(|byte| [byte >> 4, byte & 15]);
        digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
    }
}

/// Makes the keys of one chapter.
pub struct Keys {
    own: Sha256,
    original: Sha256,
}

/// Each part goes in after its length, so that no two lists of parts give the same bytes.
fn add<'a>(hash: &mut Sha256, parts: impl IntoIterator<Item = &'a str>) {
    for part in parts {
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
}

impl Keys {
    /// The order of the roster is in no key, so that a correction nearby does not void an answer.
    pub fn new(model: &str, roster: &Roster, hints: Option<Hints>, config: &Config) -> Self {
        let mode = match config.mode {
            Mode::Span => "span",
            Mode::Passage => "passage",
        };
        let vote = match config.vote {
            Vote::Confidence => "confidence",
            Vote::Majority => "majority",
        };
        let characters = roster.entries();
        let mut own = Sha256::new();
        if let Some(hints) = hints {
            add(&mut own, ["cascade", hints.context.narrator().unwrap_or_default()]);
        }
        add(&mut own, ["abm-refine 1", model, mode, vote, &characters.len().to_string()]);
        for character in characters {
            add(&mut own, [character.name.as_str(), &character.aliases.len().to_string()]);
            add(&mut own, character.aliases.iter().map(String::as_str));
        }
        let names: Vec<_> = characters.iter().map(|character| quote(&character.name)).collect();
        Self { own, original: Sha256::new_with_prefix(format!("{model}[{}]", names.join(", "))) }
    }

    pub fn own<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> Key {
        let mut hash = self.own.clone();
        add(&mut hash, parts);
        Key(hash.finalize().into())
    }

    /// The Python tool joins its parts with nothing between, so two quotes can share a key.
    pub fn original<'a>(&self, parts: impl IntoIterator<Item = &'a str>) -> Key {
        Key(parts.into_iter().fold(self.original.clone(), Sha256::chain_update).finalize().into())
    }
}
