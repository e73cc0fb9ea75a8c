//! Whether an answer replaces what Stage A wrote.

use crate::{Accept, Attribution, Config, Vote};

const NAME_FLOOR: f64 = 0.7;
const UNKNOWN_FLOOR: f64 = 0.5;
/// Under the usual floor, two votes of three would not carry.
const MAJORITY_FLOOR: f64 = 0.5001;

/// What to write in place of `old`, if anything.
pub fn accept(old: &Attribution, answer: &Attribution, config: &Config) -> Option<Attribution> {
    let floor = match (answer.is_unknown(), config.vote) {
        (true, _) => UNKNOWN_FLOOR,
        (_, Vote::Confidence) => config.floor.unwrap_or(NAME_FLOOR),
        (_, Vote::Majority) => config.floor.unwrap_or(MAJORITY_FLOOR),
    };
    let is_news = answer.speaker != old.speaker || answer.confidence > old.confidence;
    let is_sound = answer.confidence >= floor && (old.is_unknown() || !answer.is_unknown());
    (is_news && (is_sound || config.accept == Accept::Original)).then(|| Attribution {
        speaker: answer.speaker.clone(),
        confidence: answer.confidence.max(floor),
    })
}
