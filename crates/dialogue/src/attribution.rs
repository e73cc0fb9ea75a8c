//! A speaker, with a confidence.

use serde::Serialize;

/// The speaker of a quote that nobody is known to have said.
pub const UNKNOWN: &str = "Unknown";

/// Who says a quote, and how sure that is.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Attribution {
    /// A name, or `Unknown`.
    pub speaker: String,
    /// From 0 to 1.
    pub confidence: f64,
}

impl Attribution {
    /// With the confidence to four places.
    pub fn rounded(speaker: &str, confidence: f64) -> Self {
        Self { speaker: speaker.into(), confidence: (confidence * 1e4).round() / 1e4 }
    }

    /// Whether it names nobody.
    pub fn is_unknown(&self) -> bool {
        self.speaker == UNKNOWN
    }
}
