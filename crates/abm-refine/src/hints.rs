//! What context tells the model: who is likeliest, and who narrates.

use std::collections::HashMap;

use dialogue::Context;

use crate::{
    book::SpanIndex,
    roster::{Character, Roster},
};

/// A probe's true speaker is shown in one of this many first places.
const PROBE_PLACES: usize = 3;

#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub context: &'a Context,
    /// Whether the quotes are asked in order to measure the model.
    pub are_probes: bool,
}

impl Hints<'_> {
    /// The whole roster, with the likeliest speakers of these quotes first.
    pub fn rank<'a>(&self, roster: &'a Roster, quotes: &[SpanIndex]) -> Vec<&'a Character> {
        let mut likelihoods = HashMap::<_, f64>::new();
        for speaker in quotes.iter().flat_map(|&place| self.context.speakers(place)) {
            *likelihoods.entry(speaker.speaker).or_default() += speaker.confidence;
        }
        let likelihood =
            |character: &Character| likelihoods.get(&character.name).copied().unwrap_or(-1.0);
        let mut ranked: Vec<_> = roster.characters().collect();
        ranked.sort_by(|one, other| likelihood(other).total_cmp(&likelihood(one)));
        // Otherwise a model that always takes the first name would seem never to be wrong.
        if let (true, [first, ..]) = (self.are_probes, quotes) {
            let places = PROBE_PLACES.min(ranked.len());
            ranked[..places].rotate_right((first.chapter + first.span) % places);
        }
        ranked
    }
}
