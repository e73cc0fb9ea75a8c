//! A seeded generator of broken JSON whose right value is known.
//!
//! It builds a document from excerpts of real text, then writes it out with one to four of a
//! model's bad habits. The only outputs left out are those that happen to be valid JSON.

mod document;
mod growing;
mod habits;

pub use document::Corpus;
use fastrand::Rng;
pub use growing::{PIECES, Pattern, Recursion};
pub use habits::Habit;
use serde_json::Value;

/// Which habits a set of cases has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    /// A quarter of the cases have unescaped quotes, bare apostrophes or lone backslashes.
    Mixed,
    /// Every case has unescaped quotes.
    Quotes,
}

/// A broken text, and the value that it was written from.
#[derive(Clone, Debug)]
pub struct Case {
    /// The broken text.
    pub text: String,
    /// The right value.
    pub value: Value,
    /// The habits that it was written with.
    pub habits: Vec<Habit>,
}

/// An endless run of cases; the same for the same arguments.
pub fn cases(corpus: &Corpus, set: Set, seed: u64) -> impl Iterator<Item = Case> {
    let mut rng = Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let hard = match set {
            Set::Quotes => Some(Habit::UnescapedQuotes),
            Set::Mixed if rng.u8(..4) == 0 => rng.choice(Habit::HARD),
            Set::Mixed => None,
        };
        // The hard habit is kept across retries, so that discards do not thin out its share.
        loop {
            let habits = habits::pick(&mut rng, hard);
            let document = corpus.document(&mut rng, hard.map(Habit::needs));
            let text = habits::write(&document, &habits, &mut rng);
            if serde_json::from_str::<Value>(&text).is_err() {
                return Case { text, value: document.value(), habits };
            }
        }
    })
}
