//! Currencies, by their ISO 4217 codes and their symbols.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::LazyLock,
};

use crate::{
    fold::Folded,
    locale::{FOREMOST, OTHERS},
    word::{is_digit, leading_letters, trailing_letters},
};

/// Symbols that many currencies share, and the one that each stands for when nothing else is said.
const SHARED: [(&str, &str); 2] = [("$", "usd"), ("£", "gbp")];

/// The symbol for each code, both in lower case.
#[cfg(feature = "currencies")]
static SYMBOLS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    use iso_currency::{Currency, IntoEnumIterator};
    let symbol =
        |currency: Currency| Folded::new(currency.symbol().symbol.trim_end_matches('.')).text;
    Currency::iter()
        .map(|currency| (currency.code().to_ascii_lowercase(), symbol(currency)))
        .collect()
});
#[cfg(not(feature = "currencies"))]
static SYMBOLS: LazyLock<HashMap<String, String>> = LazyLock::new(HashMap::new);

static MARKS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| SYMBOLS.keys().chain(SYMBOLS.values()).map(String::as_str).collect());

/// For each currency that some locale writes with a decimal comma: whether all that have it do.
static COMMAS: LazyLock<HashMap<String, bool>> = LazyLock::new(|| {
    let mut ways: HashMap<String, Vec<bool>> = HashMap::new();
    for locale in FOREMOST.iter().chain(OTHERS) {
        for mark in locale.currency {
            let mark = Folded::new(mark.trim_end_matches([' ', '.'])).text;
            ways.entry(mark).or_default().push(locale.decimal_mark == ",");
        }
    }
    ways.retain(|_, ways| ways.contains(&true));
    ways.into_iter().map(|(mark, ways)| (mark, !ways.contains(&false))).collect()
});

/// Whether amounts in `currency` always have a decimal comma, as in Rp, or only in some countries, as
/// in €. None if they never do.
pub fn has_decimal_comma(currency: &str) -> Option<bool> {
    COMMAS.get(currency).copied()
}

pub fn is_sign(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20c0}')
}

/// Whether `word` is the code or the symbol of a currency.
pub fn is_mark(word: &str) -> bool {
    !word.is_empty() && MARKS.contains(word)
}

/// The place of the currency that stands just before `at`, such as `€`, `US$` or `RM`.
pub fn before(text: &str, at: usize) -> Option<Range<usize>> {
    let head = text[..at].strip_suffix(' ').unwrap_or(&text[..at]);
    if let Some(rest) = head.strip_suffix(is_sign) {
        let country = Some(trailing_letters(rest).len()).filter(|length| *length <= 3);
        return Some(rest.len() - country.unwrap_or(0)..head.len());
    }
    let head = head.strip_suffix('.').unwrap_or(head);
    let word = trailing_letters(head);
    // A letter that stands apart is more often a word.
    let is_apart = word.len() == 1 && head.len() < at;
    (is_mark(word) && !is_apart).then_some(head.len() - word.len()..head.len())
}

/// The place of the currency that stands just after `at`.
pub fn after(text: &str, at: usize) -> Option<Range<usize>> {
    let rest = text[at..].strip_prefix(' ').unwrap_or(&text[at..]);
    let start = text.len() - rest.len();
    if let Some(sign) = rest.chars().next().filter(|c| is_sign(*c)) {
        return Some(start..start + sign.len_utf8());
    }
    let word = leading_letters(rest);
    (word.len() > 1 && is_mark(word)).then_some(start..start + word.len())
}

/// The place of the currency of the amount at `place`. That of `-$5` is inside it.
pub fn beside(text: &str, place: &Range<usize>) -> Option<Range<usize>> {
    let digits = place.start + text[place.clone()].find(is_digit).unwrap_or(0);
    before(text, digits).or_else(|| before(text, place.start)).or_else(|| after(text, place.end))
}

/// `place` with its currency, if it has one.
pub fn widen(text: &str, place: Range<usize>) -> Range<usize> {
    match beside(text, &place) {
        Some(mark) => mark.start.min(place.start)..mark.end.max(place.end),
        None => place,
    }
}

/// Each currency of `text` that is `wanted`, a code or a symbol.
/// `is_named` says whether the text has a word.
pub fn find(
    text: &str,
    amounts: impl Iterator<Item = Range<usize>>,
    wanted: &str,
    is_named: impl Fn(&str) -> bool,
) -> Vec<Range<usize>> {
    let code = wanted.to_ascii_lowercase();
    let symbol = SYMBOLS.get(&code).map(String::as_str);
    let own_symbol = symbol.filter(|symbol| is_meant_by_symbol(&code, symbol, is_named));
    let is_wanted = |mark: &str| {
        // The A of A$ and the HK of HK$ begin the code.
        let country = mark.strip_suffix('$').filter(|country| !country.is_empty());
        let is_dollar = symbol.is_some_and(|symbol| symbol.ends_with('$'));
        mark == wanted
            || own_symbol == Some(mark)
            || (is_dollar && country.is_some_and(|country| wanted.starts_with(country)))
    };
    // A sign is a currency wherever it stands, and letters only beside an amount.
    let signs = text.match_indices(is_sign).filter_map(|(at, sign)| before(text, at + sign.len()));
    let marks = amounts.filter_map(|amount| beside(text, &amount)).chain(signs);
    marks.filter(|mark| is_wanted(&text[mark.clone()])).collect()
}

fn is_meant_by_symbol(code: &str, own: &str, is_named: impl Fn(&str) -> bool) -> bool {
    let is_foremost = SHARED.iter().all(|(shared, foremost)| *shared != own || *foremost == code);
    let mut others = SYMBOLS.iter().filter(|(other, symbol)| *other != code && *symbol == own);
    is_foremost && !others.any(|(other, _)| is_named(&other.to_ascii_uppercase()))
}
