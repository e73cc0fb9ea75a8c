//! Whether an answer replaces what Stage A wrote.

use dialogue::Context;

use crate::{
    Accept, Attribution, Config, Strategy, UNKNOWN, Vote,
    book::{Method, Span, SpanIndex},
};

const NAME_FLOOR: f64 = 0.7;
const UNKNOWN_FLOOR: f64 = 0.5;
/// Under the usual floor, two votes of three would not carry.
const MAJORITY_FLOOR: f64 = 0.5001;

/// Context's answer at `place`, where Stage A wrote `old`: the likeliest on the roster, unless the
/// one whom Stage A named is likelier still.
pub fn best(context: &Context, place: SpanIndex, old: &Attribution) -> Option<Attribution> {
    let answer = context.answer(place)?;
    context
        .speakers(place)
        .find(|guess| guess.speaker == answer.speaker || guess.speaker == old.speaker)
}

/// What to write in place of the span's speaker, if anything.
pub fn replacement(span: &Span, answer: &Attribution, config: &Config) -> Option<Attribution> {
    if span.method != Method::Context || config.strategy == Strategy::Model {
        return accept(&span.said_by, answer, config);
    }
    // What context wrote in an earlier run gives way to what it finds now, even if that is less sure.
    let nobody = Attribution::rounded(UNKNOWN, 0.0);
    Some(accept(&nobody, answer, config).unwrap_or(nobody)).filter(|new| *new != span.said_by)
}

fn accept(old: &Attribution, answer: &Attribution, config: &Config) -> Option<Attribution> {
    let floor = match (answer.is_unknown(), config.vote) {
        (true, _) => UNKNOWN_FLOOR,
        (_, Vote::Majority) if config.strategy == Strategy::Model => {
            config.floor.unwrap_or(MAJORITY_FLOOR)
        }
        _ => config.floor.unwrap_or(NAME_FLOOR),
    };
    let is_news = answer.speaker != old.speaker || answer.confidence > old.confidence;
    let is_sound = answer.confidence >= floor && (old.is_unknown() || !answer.is_unknown());
    (is_news && (is_sound || config.accept == Accept::Original)).then(|| Attribution {
        speaker: answer.speaker.clone(),
        confidence: answer.confidence.max(floor),
    })
}
