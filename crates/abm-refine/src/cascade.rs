//! What is left for a model once context has spoken, and how far that model is believed.

use dialogue::Context;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{
    Config,
    book::{self, Chapter, SpanIndex},
    plan::Asked,
};

/// This many probes measure a model's reliability to within about 0.1.
const PROBES: usize = 30;
/// Fewer than this measure nothing, and are not sent.
pub const MIN_PROBES: usize = 10;
/// How sure context must be of a quote for its answer to serve as the truth.
const PROBE_FROM: f64 = 0.95;
/// Counted in with the probes, so that a perfect score is not certainty. Alone, they are what is
/// assumed of a model that cannot be measured.
const PRIOR_RIGHT: f64 = 2.0;
const PRIOR_WRONG: f64 = 1.0;

/// How a model did on quotes that context is sure of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reliability {
    /// The quotes that it answered.
    pub probes: usize,
    /// Those on which it agreed with context.
    pub right: usize,
}

impl Reliability {
    pub(crate) fn measure(context: &Context, probes: &[Asked]) -> Self {
        let mut score = Self::default();
        for probe in probes {
            let Some(answer) = &probe.answer else { continue };
            let truth = context.answer(probe.place);
            score.probes += 1;
            score.right += usize::from(truth.is_some_and(|truth| truth.speaker == answer.speaker));
        }
        score
    }

    /// Whether the model was right less than half the time, and so is asked no more.
    pub fn is_too_low(&self) -> bool {
        self.probes >= MIN_PROBES && 2 * self.right < self.probes
    }

    /// What one of its votes adds to a speaker's score: the log-odds that it is right.
    pub(crate) fn weight(&self) -> f64 {
        let wrong = (self.probes - self.right) as f64;
        ((self.right as f64 + PRIOR_RIGHT) / (wrong + PRIOR_WRONG)).ln().max(0.0)
    }
}

/// The quotes to ask about, each list in the book's order.
pub struct Rounds {
    /// Those that show how reliable the model is.
    pub probes: Vec<SpanIndex>,
    /// Those that context is not sure enough of.
    pub doubts: Vec<SpanIndex>,
}

impl Rounds {
    pub fn new(context: &Context, chapters: &[Chapter], config: &Config) -> Self {
        let askable =
            || book::candidates(chapters).filter(|&place| context.answer(place).is_some());
        let mut doubts: Vec<_> =
            askable().filter(|&place| context.certainty(place) < config.skip_threshold).collect();
        // A quote whose tag names its speaker would flatter the model.
        let is_probe = |place: &SpanIndex| {
            context.is_implicit(*place)
                && context.answer(*place).is_some_and(|answer| answer.confidence >= PROBE_FROM)
        };
        let mut probes: Vec<_> = askable().filter(is_probe).collect();
        // Chosen by their words, so that after a correction most are the same, and are cached.
        probes.sort_by_cached_key(|place| {
            <[u8; 32]>::from(Sha256::digest(chapters[place.chapter].quote(place.span)))
        });
        probes.truncate(if doubts.is_empty() || probes.len() < MIN_PROBES { 0 } else { PROBES });
        probes.sort();
        doubts.retain(|place| !probes.contains(place));
        Self { probes, doubts }
    }
}
