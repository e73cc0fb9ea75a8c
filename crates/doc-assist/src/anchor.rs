//! Finding a model's quote in the document, and naming that place so that it can be found again.

use std::{cmp::Reverse, ops::Range, sync::Arc};

use serde::Serialize;
use unicode_normalization::char::is_combining_mark;

use crate::{
    document::Document,
    fold::Folded,
    markdown::{self, Words},
};

/// So many letters of context agree by chance.
const CHANCE: usize = 2;

/// A W3C `TextQuoteSelector`. Its three parts in a row occur exactly once in the document,
/// unless it has a position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename = "TextQuoteSelector")]
#[non_exhaustive]
pub struct Selector {
    /// The document's own words.
    pub exact: String,
    /// What comes before them.
    pub prefix: String,
    /// What comes after them.
    pub suffix: String,
    /// Which of its repeats is meant, if the text around them is the same too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
}

/// A W3C `TextPositionSelector`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename = "TextPositionSelector")]
pub struct Position {
    /// The code points before the words.
    pub start: usize,
    /// The code points up to their end.
    pub end: usize,
}

/// Where `needle` starts in `text`, overlaps included.
fn occurrences<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
    let step = needle.chars().next().map(char::len_utf8);
    std::iter::successors(step.and(text.find(needle)), move |&at| {
        Some(at + step? + text[at + step?..].find(needle)?)
    })
}

/// A quote as a model gave it.
#[derive(Default)]
pub struct Quote<'a> {
    pub exact: &'a str,
    pub prefix: &'a str,
    pub suffix: &'a str,
}

/// The part of the document that the model saw.
pub struct Finder {
    pub document: Arc<Document>,
    /// The part without its markup, which is how models mostly quote it.
    read: Folded,
    written: Folded,
}

/// One place of a quote.
struct Occurrence<'a> {
    range: Range<usize>,
    /// The folded text on each side.
    before: &'a str,
    after: &'a str,
    /// Whether the quote matches only without the marks at its edges.
    is_bare: bool,
}

/// How many characters two runs of context share, counted outward from the quote.
fn agreement(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.filter(|c| c.is_alphanumeric())
        .zip(other.filter(|c| c.is_alphanumeric()))
        .take_while(|(a, b)| a == b)
        .count()
}

impl Finder {
    /// `words` are what is visible of the whole document, since a link may be defined in another part.
    pub fn new(document: Arc<Document>, words: &[Words], part: Range<usize>) -> Self {
        Self {
            read: Folded::read(&document.text, words, part.clone()),
            written: Folded::written(&document.text, part),
            document,
        }
    }

    /// Every place of `quote`: first in what a reader sees, and then in the source.
    fn places(&self, quote: &str) -> Vec<Occurrence<'_>> {
        let whole = 0..quote.len();
        let literal = [Words { text: quote.to_owned(), source: whole.clone(), is_literal: true }];
        let as_text = Folded::read(quote, &literal, whole.clone());
        let mut places = self.search(&self.read, &as_text);
        places.extend(self.search(&self.written, &Folded::new(quote)));
        // A quote that keeps some markup and drops the rest is in neither.
        if places.is_empty() {
            let as_markdown = Folded::read(quote, &markdown::visible(quote), whole);
            places = self.search(&self.read, &as_markdown);
        }
        places
    }

    fn search<'a>(&self, part: &'a Folded, quote: &Folded) -> Vec<Occurrence<'a>> {
        // Models add quote marks, full stops and ellipses of their own.
        let bare = quote.text.trim_matches(|c: char| "'.,;:!?*_。".contains(c));
        let mut places = Vec::new();
        for (needle, is_bare) in [(quote.text.as_str(), false), (bare, true)] {
            places.extend(occurrences(&part.text, needle).map(|at| Occurrence {
                range: self.with_accents(part.origin(&(at..at + needle.len()))),
                before: &part.text[..at],
                after: &part.text[at + needle.len()..],
                is_bare,
            }));
        }
        places
    }

    /// The likeliest place of `quote` in the document.
    pub fn find(&self, quote: &Quote) -> Option<Range<usize>> {
        let [prefix, suffix] = [quote.prefix, quote.suffix].map(|text| Folded::new(text).text);
        let splits_word = |at: usize| {
            self.document.text[..at].ends_with(char::is_alphanumeric)
                && self.document.text[at..].starts_with(char::is_alphanumeric)
        };
        let rank = |Occurrence { range, before, after, is_bare }: &Occurrence| {
            let context = agreement(before.chars().rev(), prefix.chars().rev())
                + agreement(after.chars(), suffix.chars());
            let is_whole = !splits_word(range.start) && !splits_word(range.end);
            let is_literal = &self.document.text[range.clone()] == quote.exact;
            (if context > CHANCE { context } else { 0 }, is_whole, !is_bare, is_literal, context)
        };
        // Of equals, the first is taken.
        let best = self.places(quote.exact).into_iter().min_by_key(|place| Reverse(rank(place)));
        best.map(|place| place.range)
    }

    /// The places of `first` and `last` that lie closest around `anchor`.
    pub fn around(
        &self,
        anchor: &Range<usize>,
        first: &str,
        last: &str,
    ) -> Option<[Range<usize>; 2]> {
        let start = (self.places(first).into_iter())
            .filter(|place| place.range.start <= anchor.start)
            .max_by_key(|place| (place.range.start, !place.is_bare))?;
        let end = (self.places(last).into_iter())
            .filter(|place| place.range.end >= anchor.end)
            .min_by_key(|place| (place.range.start, place.is_bare))?;
        Some([start.range, end.range])
    }

    fn with_accents(&self, range: Range<usize>) -> Range<usize> {
        let rest = self.document.text[range.end..].trim_start_matches(is_combining_mark);
        range.start..self.document.text.len() - rest.len()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn finder(document: &str) -> Finder {
        Finder::new(Document::new(document).into(), &markdown::visible(document), 0..document.len())
    }

    fn find<'a>(document: &'a str, exact: &str, prefix: &str) -> Option<(usize, &'a str)> {
        let range = finder(document).find(&Quote { exact, prefix, suffix: "" })?;
        Some((range.start, &document[range]))
    }

    #[test]
    fn a_quote_is_snapped_to_the_documents_own_text() {
        for (document, exact, found) in [
            (
                "It’s “fine”—\r\n  really.",
                "it's \"FINE\"-- really",
                Some("It’s “fine”—\r\n  really"),
            ),
            (
                "The ﬁrst cafe\u{301} on the Straße",
                "first CAFÉ on the STRASSE",
                Some("ﬁrst cafe\u{301} on the Straße"),
            ),
            ("Bees vote by dancing", "“…vote by.”", Some("vote by")),
            ("Bees vote by dancing", "Bees never vote by dancing", None),
            (
                "A well-\nknown 「你好世\n界」 — 10 %",
                "well-known ``你好世界''—10%",
                Some("well-\nknown 「你好世\n界」 — 10 %"),
            ),
            ("Bees vote", " ... ", None),
        ] {
            assert_eq!(find(document, exact, "").map(|(_, text)| text), found);
        }
    }

    #[test]
    fn a_quote_is_found_through_markup() {
        for (document, exact, found) in [
            ("Tides are **very** regular.", "Tides are very regular", "Tides are **very** regular"),
            ("Tides are **very** regular.", "are **very**", "are **very**"),
            ("Tides are very regular.", "are *very* regular", "are very regular"),
            ("See [the log](http://a.b/c) now", "the log now", "the log](http://a.b/c) now"),
            ("See [the log][l] now\n\n[l]: /x", "See [the log] now", "See [the log][l] now"),
            ("**A** [log](/x) is `f_g`", "A [log](/x) is f_g", "A** [log](/x) is `f_g"),
            ("> One line,\r\n> and two", "line, and two", "line,\r\n> and two"),
            ("## Use\n\n- one\n- two", "Use one two", "Use\n\n- one\n- two"),
            ("Salt &amp; 2 \\* 3 <b>fat</b>s", "& 2 * 3 fats", "&amp; 2 \\* 3 <b>fat</b>s"),
            ("Moons[^1] pull.\n\n[^1]: Ours.", "Moons pull", "Moons[^1] pull"),
            ("| a | b |\n|-|-|\n| *one* | two |", "one two", "one* | two"),
        ] {
            assert_eq!(find(document, exact, "").map(|(_, text)| text), Some(found));
        }
        assert_eq!(find("Tides are **not** regular.", "Tides are regular", ""), None);
        // The words come before an address that holds them too.
        assert_eq!(find("[Here](/tides) are tides.", "tides", ""), Some((19, "tides")));
    }

    #[test]
    fn context_and_word_bounds_choose_among_repeats() {
        assert_eq!(
            find("Dogs bark. Cats say dogs bark, too.", "dogs bark.", "Cats say"),
            Some((20, "dogs bark"))
        );
        let document = "We start. Art is long. Some call it art.";
        assert_eq!(
            (find(document, "Art", ""), find(document, "Art", "CALL  it")),
            (Some((10, "Art")), Some((36, "art")))
        );
    }

    proptest! {
        #[test]
        fn every_anchor_resolves_to_exactly_one_place(
            unit in "(\\PC|[aAß \n\t“'\u{301}İ*`>&;#-]){1,12}", repeats in 1..40_usize, end in "\\PC{0,8}", skip in 0..200_usize, take in 1..20_usize,
        ) {
            let document = unit.repeat(repeats) + &end;
            let quote: String = document.chars().skip(skip % document.chars().count()).take(take).collect();
            let found = finder(&document).find(&Quote { exact: &quote, ..Quote::default() });
            prop_assert!(found.is_some() || Folded::new(&quote).text.trim().is_empty());
            if let Some(range) = found {
                let Selector { exact, prefix, suffix, position } = Document::new(&document).select(range.clone());
                if let Some(Position { start, end }) = position {
                    let points = [range.start, range.end].map(|at| document[..at].chars().count());
                    prop_assert_eq!([start, end], points);
                    prop_assert!(document.chars().count() > 128);
                    return Ok(());
                }
                let is_place = |&at: &usize| document[..at].ends_with(&prefix) && document[at..].strip_prefix(&exact).is_some_and(|rest| rest.starts_with(&suffix));
                prop_assert_eq!(document.char_indices().map(|(at, _)| at).filter(is_place).collect::<Vec<_>>(), [range.start]);
            }
        }
    }
}
