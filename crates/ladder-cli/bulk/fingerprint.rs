//! What a question is known by in an `--out` file, so that input can be edited or reordered between runs.
//!
//! Files hold these digests, so the ways that they are made must never change.

use std::{fmt, str::FromStr};

use ladder::{Json, Question};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::job::Label;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

impl Fingerprint {
    /// From the source, the id, the messages, the checks' settings, and the schema in any layout.
    pub fn of(label: &Label, question: &Question) -> Self {
        let schema = question.schema.as_ref().map(|schema| {
            let mut schema = schema.source().decode::<Value>().unwrap_or_default();
            schema.sort_all_objects();
            schema.to_string()
        });
        let id = label.id.as_ref().map(|id| id.compact().to_string());
        // Shells complete the same folder as `docs`, `docs/` and `./docs`.
        let source =
            label.source.as_deref().map(|source| source.trim_start_matches("./").to_owned());
        let fixed = [source, id, schema].map(Option::unwrap_or_default);
        let messages = question.request.messages.iter().map(|message| {
            Json::encode(&(message.role, &message.content)).unwrap_or_default().to_string()
        });
        let checks = question.checks.iter().map(|check| check.settings());
        Self::digest(
            fixed.into_iter().chain(messages).chain(checks.filter(|text| !text.is_empty())),
        )
    }

    /// The digest in files whose lines have no `version`, when a question was one turn of text.
    pub fn unversioned(label: &Label, question: &Question) -> Option<Self> {
        let [turn] = &question.request.messages[..] else { return None };
        let prompt = turn.content.as_text().filter(|_| label.source.is_none())?;
        let id = label.id.as_ref().map(Json::compact);
        let schema = question.schema.as_ref().map(|schema| schema.source().as_str());
        let parts = [id.as_ref().map(Json::as_str), Some(prompt), schema];
        Some(Self::digest(parts.map(Option::unwrap_or_default)))
    }

    fn digest(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut hasher = Sha256::new();
        for part in parts {
            hasher.update((part.as_ref().len() as u64).to_be_bytes());
            hasher.update(part.as_ref());
        }
        Self(hasher.finalize().iter().take(16).fold(0, |sum, &byte| sum << 8 | u128::from(byte)))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl FromStr for Fingerprint {
    type Err = std::num::ParseIntError;

    fn from_str(hex: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(hex, 16).map(Self)
    }
}
