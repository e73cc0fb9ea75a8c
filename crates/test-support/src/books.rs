//! Books as Stage A writes them, and caches as the Python Stage B does.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// A chapter in which Ilse and Tam may speak, with a quote for each of Stage A's speakers and confidences.
pub fn chapter(index: usize, quotes: &[(&str, f64)]) -> Value {
    let mut text = String::new();
    let mut length = 0;
    let mut spans = Vec::new();
    for (id, (speaker, confidence)) in (1..).zip(quotes) {
        let before = "The river 🌊 went on rising, and the café shut its door. ";
        let quote = format!("“Quote {id} of chapter {index}.”");
        let start = length + before.chars().count();
        length = start + quote.chars().count();
        text += &format!("{before}{quote}");
        spans.push(json!({"id": id, "type": "Dialogue", "speaker": speaker, "start": start, "end": length, "text": quote, "method": "rule", "confidence": confidence}));
    }
    json!({"chapter_index": index, "text": text, "roster": {"Ilse": ["Mrs. Varga"], "Tam": []}, "spans": spans})
}

/// A chapter in which Ilse, Tam and Zoë may speak. Each “quote” of `script` is a span, and is Unknown
/// unless a speaker stands before it: `[Tam]` for Stage A's sure label, `[Tam?]` for a doubtful one,
/// and `[Tam!]` for a person's.
pub fn story(index: usize, script: &str) -> Value {
    let mut text = String::new();
    let mut length = 0;
    let mut spans = Vec::new();
    for piece in script.split_inclusive('”') {
        let (before, quote) = piece.split_at(piece.find('“').unwrap_or(piece.len()));
        let labelled = before.strip_suffix(']').and_then(|before| before.rsplit_once('['));
        let (narration, label) = labelled.unwrap_or((before, "Unknown?"));
        let (method, confidence) = match label.chars().last() {
            Some('?') => ("rule", 0.5),
            Some('!') => ("manual", 0.5),
            _ => ("rule", 0.95),
        };
        let start = length + narration.chars().count();
        length = start + quote.chars().count();
        text.extend([narration, quote]);
        if !quote.is_empty() {
            let speaker = label.trim_end_matches(['?', '!']);
            spans.push(json!({"id": spans.len() + 1, "type": "Dialogue", "speaker": speaker, "start": start, "end": length, "text": quote, "method": method, "confidence": confidence}));
        }
    }
    let roster = json!({"Ilse": ["Mrs. Varga"], "Tam": ["Mr. Oake"], "Zoë": ["Miss Brandt"]});
    json!({"chapter_index": index, "text": text, "roster": roster, "spans": spans})
}

/// Writes the cache that the Python tool would leave if `model` had given `value` for every span.
pub fn original_cache(path: &Path, chapters: &[Value], model: &str, value: &str) {
    let mut connection = rusqlite::Connection::open(path).unwrap();
    let writing = connection.transaction().unwrap();
    writing.execute("CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL)", []).unwrap();
    for chapter in chapters {
        let text: Vec<_> = chapter["text"].as_str().unwrap().chars().collect();
        for span in chapter["spans"].as_array().unwrap() {
            let [start, end] = ["start", "end"].map(|key| span[key].as_u64().unwrap() as usize);
            let window =
                String::from_iter(&text[start.saturating_sub(480)..text.len().min(end + 480)]);
            let digest = Sha256::digest(format!(r#"{model}["Ilse", "Tam"]Dialogue{window}"#));
            let key: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
            writing.execute("INSERT OR REPLACE INTO cache VALUES (?1, ?2)", [&key, value]).unwrap();
        }
    }
    writing.commit().unwrap();
}
