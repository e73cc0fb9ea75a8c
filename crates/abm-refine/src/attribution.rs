//! A speaker, with a confidence.

use serde::Serialize;

use crate::UNKNOWN;

/// Who says a quote, and how sure that is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Attribution {
    /// A name, or `Unknown`.
    pub speaker: String,
    /// From 0 to 1.
    pub confidence: f64,
}

impl Attribution {
    /// With the confidence to four places.
    pub(crate) fn rounded(speaker: &str, confidence: f64) -> Self {
        Self { speaker: speaker.into(), confidence: (confidence * 1e4).round() / 1e4 }
    }

    pub(crate) fn is_unknown(&self) -> bool {
        self.speaker == UNKNOWN
    }
}
