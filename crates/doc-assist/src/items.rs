//! From a model's item to an annotation.

use llm_core::{Schema, json::View};
use uuid::Uuid;

use crate::{
    Annotation, Chunk, Content, Mode,
    anchor::{Finder, Quote},
    shape::{choice, object, string, text},
};

/// An item that could not be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// Its anchor, as the model gave it.
    pub quote: String,
    /// Its note, if it had one.
    pub note: Option<String>,
    /// What was wrong.
    pub reason: String,
}

const CRITICAL: [&str; 11] = [
    "caveat", "counterargument", "alternative", "fallacy", "criteria", "perspective",
    "consequence", "decision_making", "insight", "recall", "translation",
];
const LATERAL: [&str; 8] = [
    "juxtaposition",
    "outsider",
    "fixation_breaker",
    "incomplete_move",
    "personal_hook",
    "role_assignment",
    "exaggeration",
    "reverse_brainstorm",
];
/// Types that no built-in persona is offered, but that a prompt of the user's may ask for.
const OTHERS: [&str; 9] = [
    "core_claim", "evidence", "outcome", "background", "transition", "assumption", "open_question",
    "study", "vocabulary",
];

pub fn schema(mode: Mode, persona: &str) -> String {
    let mut fields = vec![
        ("anchor", string("a few words, copied exactly from the document")),
        ("prefix", string("the three words before them")),
        ("suffix", string("the three words after them")),
    ];
    let label = ("label", string("a title of two to four words"));
    let skills = match persona {
        "jerry" => LATERAL.to_vec(),
        "terry" | "sally" => CRITICAL.to_vec(),
        _ => [&CRITICAL[..], &LATERAL, &OTHERS].concat(),
    };
    match mode {
        Mode::Overview => fields.extend([
            label,
            ("summary", string("the point, in one sentence")),
            ("chunk_start", string("the first words of the section")),
            ("chunk_end", string("the last words of the section")),
        ]),
        Mode::Depth => fields.extend([
            ("skill", choice(&skills)),
            label,
            ("provocation", string("your note to the reader")),
        ]),
    }
    object(&fields)
}

/// The type of a skill, however it is spelled. One that is missing or unknown is a caveat.
fn kind(skill: &str) -> &'static str {
    let letters = |name: &str| {
        name.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_lowercase()
    };
    CRITICAL
        .into_iter()
        .chain(LATERAL)
        .chain(OTHERS)
        .find(|kind| letters(kind) == letters(skill))
        .unwrap_or("caveat")
}

/// `schema` is that of one item, and knows its own placeholders.
pub fn read(
    item: View,
    mode: Mode,
    finder: &Finder,
    schema: &dyn Schema,
) -> Result<Annotation, Dropped> {
    let selector = item
        .get_any_case("anchor")
        .filter(|anchor| anchor.as_str().starts_with('{'))
        .unwrap_or(item);
    let [exact, prefix, suffix] = [&["anchor", "exact", "quote"][..], &["prefix"], &["suffix"]]
        .map(|names| text(selector, names).unwrap_or_default());
    let names = if mode == Mode::Overview {
        ["summary", "note", "provocation"]
    } else {
        ["provocation", "note", "summary"]
    };
    let is_real = |text: &String| {
        schema.reject_echo(&serde_json::json!({"anchor": {}, "note": text}).into()).is_ok()
    };
    let field = |names: &[&str]| text(item, names).filter(is_real);
    let dropped =
        |reason: &str| Dropped { quote: exact.clone(), note: field(&names), reason: reason.into() };

    if exact.is_empty() {
        return Err(dropped("it has no \"anchor\""));
    }
    let note = field(&names).ok_or_else(|| dropped(&format!("it has no \"{}\"", names[0])))?;
    let range = finder
        .find(&Quote { exact: &exact, prefix: &prefix, suffix: &suffix })
        .ok_or_else(|| dropped("its anchor is not in the document"))?;
    let edges = text(item, &["chunk_start"]).zip(text(item, &["chunk_end"]));
    let ends = edges.and_then(|(first, last)| finder.around(&range, &first, &last));
    let select = |range| finder.document.select(range);
    let anchor = select(range.clone());
    let name = serde_json::json!([mode, range, anchor, note]).to_string();
    Ok(Annotation {
        id: Uuid::new_v5(&Uuid::NAMESPACE_OID, name.as_bytes()).to_string(),
        mode,
        kind: if mode == Mode::Overview {
            "core_claim"
        } else {
            kind(&text(item, &["skill", "type"]).unwrap_or_default())
        },
        label: field(&["label"]),
        anchor,
        content: Content {
            note,
            why_it_matters: field(&["why_it_matters"]),
            question: field(&["question"]),
        },
        chunk: ends.map(|[start, end]| Chunk { start: select(start), end: select(end) }),
        range,
    })
}
