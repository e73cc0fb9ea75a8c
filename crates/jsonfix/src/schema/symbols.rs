//! Names whose case is part of their meaning: `mW` is not `MW`, nor `Co` `CO`, nor `Gb` `GB`.

/// The words of two letters that are capitalised as words are, and not as symbols.
const SHORT_WORDS: [&str; 14] =
    ["dr", "go", "hi", "id", "in", "ja", "mr", "no", "ok", "on", "or", "si", "to", "up"];

/// The units, in lower case, before which `m` is a thousandth and `M` a million.
const UNITS: [&str; 24] = [
    "a", "ah", "b", "bit", "bps", "bq", "ev", "g", "gy", "hz", "j", "l", "m", "n", "ohm", "pa",
    "s", "sv", "t", "v", "va", "w", "wh", "ω",
];

/// The most letters in a symbol.
const LONGEST: usize = 4;

/// Whether `written` may mean something other than `known`, from which it differs only in case
/// and separators.
pub fn case_matters(written: &str, known: &str) -> bool {
    let words =
        |name| str::split(name, |c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words(written).zip(words(known)).any(|(written, known)| {
        // Lower case throughout says nothing of the case that was meant.
        let shows_case = written.contains(char::is_uppercase);
        written != known
            && written.to_lowercase() == known.to_lowercase()
            && (changes_prefix(written, known)
                || is_symbol(written)
                || (shows_case && is_symbol(known)))
    })
}

fn changes_prefix(written: &str, known: &str) -> bool {
    let unit = written.strip_prefix(['m', 'M']).map(str::to_lowercase);
    unit.is_some_and(|unit| UNITS.contains(&&*unit))
        && written.starts_with('m') != known.starts_with('m')
}

/// Whether `word` is short, and mixes its cases as no word does.
fn is_symbol(word: &str) -> bool {
    if !word.contains(char::is_uppercase) || !word.contains(char::is_lowercase) {
        return false;
    }
    match word.chars().count() {
        ..=2 => !SHORT_WORDS.contains(&&*word.to_lowercase()),
        3..=LONGEST => word.chars().skip(1).any(char::is_uppercase),
        _ => false,
    }
}
