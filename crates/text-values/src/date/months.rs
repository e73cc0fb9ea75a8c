//! The names of the months in some sixty languages.

use std::{collections::HashMap, sync::LazyLock};

use crate::{
    fold::Folded,
    locale::{FOREMOST, Locale, OTHERS},
};

/// None for a name that two languages give to different months, such as listopad.
static MONTHS: LazyLock<HashMap<String, Option<u32>>> = LazyLock::new(|| {
    let mut first = HashMap::new();
    for (name, month) in names(FOREMOST) {
        // Writers cut names short in ways of their own, as in Sept.
        for length in [3, 4] {
            add(&mut first, name.chars().take(length).collect(), month);
        }
        add(&mut first, name, month);
    }
    let mut months = HashMap::new();
    for (name, month) in names(OTHERS).filter(|(name, _)| name.chars().count() >= 3) {
        add(&mut months, name, month);
    }
    months.extend(first);
    months
});

fn names(locales: &[Locale]) -> impl Iterator<Item = (String, u32)> {
    let months = locales
        .iter()
        .flat_map(|locale| locale.months)
        .flatten()
        .flat_map(|names| names.iter().zip(1..));
    // Catalan has "de gener" and "d’abril".
    let last_word = |name: &'static str| name.trim().rsplit([' ', '’']).next().unwrap_or(name);
    months
        .map(move |(name, month)| (Folded::new(last_word(name).trim_end_matches('.')).text, month))
}

fn add(months: &mut HashMap<String, Option<u32>>, name: String, month: u32) {
    let known = months.entry(name).or_insert(Some(month));
    if *known != Some(month) {
        *known = None;
    }
}

/// The month, from 1, that `word` names.
pub fn named(word: &str) -> Option<u32> {
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    // Finnish dates have the name with an ending.
    let inflected = || MONTHS.get(word.strip_suffix("ta").filter(|stem| stem.len() > 6)?);
    *MONTHS.get(word).or_else(inflected)?
}
