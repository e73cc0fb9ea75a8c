//! Signs that the book or its rosters do not suit attribution from context.

use std::{cmp::Reverse, collections::BTreeMap};

use llm_core::text::excerpt;

use super::{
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
/// The most names in a warning, and the most characters of each.
const MAX_NAMES: usize = 5;
const NAME_LENGTH: usize = 40;

/// A candidate's chapter, and its likeliest speaker with their probability.
type Likeliest = (usize, (Id, f64));

pub fn language(readings: &[Reading]) -> Option<String> {
    let tokens = || readings.iter().flat_map(|reading| &reading.text.tokens);
    let words = tokens().filter(|token| token.word().is_some()).count();
    let known = tokens().filter(|token| token.is(Class::Function)).count();
    (words >= MIN_WORDS && (known as f64) < ENGLISH_FUNCTION_WORDS * words as f64).then(|| {
        "the book does not seem to be in English, the only language that context reads, so its answers and their probabilities are unsound; use --strategy model".into()
    })
}

pub fn narrator(cast: &Cast, likeliest: &[Likeliest]) -> Option<String> {
    let narrator = cast.narrator?;
    let who = match cast.members[narrator].name.as_str() {
        "" => "somebody".to_owned(),
        name => format!("somebody, perhaps {},", excerpt(name, NAME_LENGTH)),
    };
    likeliest.iter().any(|(chapter, _)| !cast.rosters[*chapter].contains(&narrator)).then(|| {
        format!("the book seems to be told in the first person by {who} who is not on every chapter's roster, and can be given no quotes there; name them with --narrator")
    })
}

/// A few chapters can show the wrong one, who would get every "I said".
pub fn guessed_narrator(name: &str) -> Option<String> {
    (!name.eq_ignore_ascii_case("narrator")).then(|| {
        format!(
            "{} is taken to tell the book in the first person; confirm or correct that with --narrator",
            excerpt(name, NAME_LENGTH)
        )
    })
}

pub fn off_roster(cast: &Cast, likeliest: &[Likeliest]) -> Option<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for &(chapter, (id, probability)) in likeliest {
        let name = &cast.members[id].name;
        let is_missing = !cast.rosters[chapter].contains(&id) && cast.narrator != Some(id);
        if is_missing && probability >= LIKELY && !name.is_empty() {
            *counts.entry(name).or_default() += 1;
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let listed = counts.iter().take(MAX_NAMES);
    let mut names: Vec<_> =
        listed.map(|(name, count)| format!("{} ({count})", excerpt(name, NAME_LENGTH))).collect();
    names.extend((counts.len() > MAX_NAMES).then(|| "and others".to_owned()));
    (!names.is_empty()).then(|| {
        format!(
            "some quotes seem to be by people who are not on their chapter's roster: {}; add them with --book-roster or --roster",
            names.join(", ")
        )
    })
}
