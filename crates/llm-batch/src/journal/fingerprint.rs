//! What a question is known by in a file of reports, in each format.
//!
//! Files hold these digests, so the ways that they are made must never change.

use llm_core::{Json, Question};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::Label;

/// Format 3: the start of the digest by which a cache knows the question too.
pub fn of(question: &Question, asker: &str) -> u128 {
    start_of(&Sha256::digest(question.identity(asker)))
}

/// What the question is about, whoever is asked it and how: its last turn.
pub fn of_subject(question: &Question) -> u64 {
    let texts = question.request.messages.last().into_iter().flat_map(|turn| turn.content.texts());
    (of_parts(texts) >> 64) as u64
}

/// Format 2: the source, the id, the schema in any layout, the messages and the checks' settings.
pub fn in_format_2(label: &Label, question: &Question) -> u128 {
    let schema = question.schema.as_ref().map(|schema| {
        let mut schema = schema.source().decode::<Value>().unwrap_or_default();
        schema.sort_all_objects();
        schema.to_string()
    });
    let source = label.source.as_deref().unwrap_or_default().trim_start_matches("./");
    let fixed = [source.to_owned(), label.id_text(), schema.unwrap_or_default()];
    let messages = question.request.messages.iter().map(|message| {
        Json::encode(&(message.role, &message.content)).unwrap_or_default().to_string()
    });
    let checks = question.checks.iter().map(|check| check.settings());
    of_parts(fixed.into_iter().chain(messages).chain(checks.filter(|text| !text.is_empty())))
}

/// Format 1: the id, the prompt and the schema as written, when a question was one turn of text.
pub fn in_format_1(label: &Label, question: &Question) -> Option<u128> {
    let ([turn], None) = (&question.request.messages[..], &label.source) else { return None };
    let schema = question.schema.as_ref().map_or("", |schema| schema.source().as_str());
    Some(of_parts([&label.id_text(), turn.content.as_text()?, schema]))
}

pub fn of_parts(parts: impl IntoIterator<Item = impl AsRef<str>>) -> u128 {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_be_bytes());
        hasher.update(part.as_ref());
    }
    start_of(&hasher.finalize())
}

fn start_of(digest: &[u8]) -> u128 {
    digest.first_chunk().copied().map_or(0, u128::from_be_bytes)
}
