//! Signs that a story or its rosters do not suit attribution from the text.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    cast::{Cast, Id},
    english::Class,
    reading::Reading,
};

/// In English prose about two words in five are on the list of function words; in French or German, under one in ten.
const ENGLISH_FUNCTION_WORDS: f64 = 0.15;
/// Fewer words than this show no language.
const MIN_WORDS: usize = 50;
/// Somebody off the roster is taken to speak a quote from this probability.
const LIKELY: f64 = 0.7;

/// What makes the answers less trustworthy, or fewer, than they could be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Concern {
    /// The story does not seem to be in English.
    NotEnglish,
    /// It is told in the first person by somebody, perhaps of this name, whom a roster misses.
    NarratorOffRoster(Option<String>),
    /// These people seem to speak so many quotes where a roster misses them, the most first.
    SpeakersOffRoster(Vec<(String, usize)>),
}

/// A quote's chapter, and its likeliest speaker with their probability.
type Likeliest = (usize, (Id, f64));

pub fn language(readings: &[Reading]) -> Option<Concern> {
    let tokens = || readings.iter().flat_map(|reading| &reading.text.tokens);
    let words = tokens().filter(|token| token.word().is_some()).count();
    let known = tokens().filter(|token| token.is(Class::Function)).count();
    let is_foreign = words >= MIN_WORDS && (known as f64) < ENGLISH_FUNCTION_WORDS * words as f64;
    is_foreign.then_some(Concern::NotEnglish)
}

pub fn narrator(cast: &Cast, likeliest: &[Likeliest]) -> Option<Concern> {
    let narrator = cast.narrator?;
    if likeliest.iter().all(|(chapter, _)| cast.rosters[*chapter].contains(&narrator)) {
        return None;
    }
    let name = &cast.members[narrator].name;
    Some(Concern::NarratorOffRoster((!name.is_empty()).then(|| name.clone())))
}

pub fn off_roster(cast: &Cast, likeliest: &[Likeliest]) -> Option<Concern> {
    let mut counts = BTreeMap::<_, usize>::new();
    for &(chapter, (id, probability)) in likeliest {
        let name = &cast.members[id].name;
        let is_missing = !cast.rosters[chapter].contains(&id) && cast.narrator != Some(id);
        if is_missing && probability >= LIKELY && !name.is_empty() {
            *counts.entry(name.clone()).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    (!counts.is_empty()).then_some(Concern::SpeakersOffRoster(counts))
}
