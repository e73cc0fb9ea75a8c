//! Whether a worker says that it is done.

use std::sync::LazyLock;

use jsonfix::{Detector, Indicators, Options};

use crate::{Failure, FailureKind, Language};

static BUILT_IN: LazyLock<Detector> = LazyLock::new(Detector::default);

fn detector(indicators: &str) -> Result<Detector, Failure> {
    let indicators: Indicators = serde_json::from_str(indicators).map_err(|error| {
        let example = r#"{"keys": [], "values": {"done": []}, "words": {"failed": []}}"#;
        let message = format!("the indicators are not valid: {error}; write them as {example}");
        Failure::new(FailureKind::Input, message)
    })?;
    Ok(Detector::new(&indicators))
}

/// The report of `ladder status` on `text` as JSON, with the evidence placed in the caller's string.
/// `indicators` is the JSON of the caller's own [`Indicators`].
pub fn status(text: &str, indicators: Option<&str>, language: Language) -> Result<String, Failure> {
    if text.len() > Options::MAX_BYTES {
        let limit = Options::MAX_BYTES;
        let message = format!("the text is over the limit of {limit} bytes; pass only its end");
        return Err(Failure::new(FailureKind::Limit, message));
    }
    let mut found = match indicators {
        Some(indicators) => detector(indicators)?.detect(text),
        None => BUILT_IN.detect(text),
    };
    if let Some(evidence) = &mut found.evidence {
        let places = language.places(text);
        evidence.start = places.index(evidence.start);
        evidence.end = places.index(evidence.end);
    }
    // It has string keys and finite numbers, so it always serializes.
    Ok(serde_json::to_string(&found).unwrap_or_default())
}
