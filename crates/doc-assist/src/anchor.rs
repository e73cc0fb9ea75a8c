//! Finding a model's quote in the document, and naming that place so that it can be found again.

use std::{ops::Range, sync::Arc};

use llm_core::text::{head, tail};
use serde::Serialize;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// The least context, in characters, that a selector gets on each side.
const CONTEXT: usize = 16;

/// A W3C `TextQuoteSelector`. Its three parts in a row occur exactly once in the document.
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
}

/// Where `needle` starts in `text`, overlaps included.
fn occurrences<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = usize> + 'a {
    let step = needle.chars().next().map(char::len_utf8);
    std::iter::successors(step.and(text.find(needle)), move |&at| {
        Some(at + step? + text[at + step?..].find(needle)?)
    })
}

impl Selector {
    pub(crate) fn new(document: &str, range: Range<usize>) -> Self {
        let mut context = CONTEXT;
        loop {
            let (prefix, suffix) =
                (tail(&document[..range.start], context), head(&document[range.end..], context));
            // At the latest, this holds when it is the whole document.
            if occurrences(
                document,
                &document[range.start - prefix.len()..range.end + suffix.len()],
            )
            .nth(1)
            .is_none()
            {
                return Self {
                    exact: document[range].into(),
                    prefix: prefix.into(),
                    suffix: suffix.into(),
                };
            }
            context *= 2;
        }
    }
}

/// Text without its differences of white space, quote style, dashes, case and Unicode form.
struct Folded {
    text: String,
    /// For each byte of it, where its character starts in the original.
    origins: Vec<usize>,
}

impl Folded {
    fn new(original: &str) -> Self {
        let (mut text, mut origins) = (String::new(), Vec::new());
        for (at, c) in original.char_indices() {
            let mut push = |c: char| match c {
                '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' => {}
                '"' | '\'' | '`' | '‘'..='‟' | '«' | '»' | '‹' | '›' | '「'..='』' | '′' | 'ʼ' => {
                    text.extend((!text.ends_with('\'')).then_some('\''))
                }
                '‐'..='―' | '−' | '-' => text.extend((!text.ends_with('-')).then_some('-')),
                _ if c.is_whitespace() => {}
                // By way of capitals, so that ß meets SS, and ς meets σ.
                _ => text.extend(c.to_uppercase().flat_map(char::to_lowercase)),
            };
            decompose_compatible(c, &mut push);
            origins.resize(text.len(), at);
        }
        Self { text, origins }
    }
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
    pub document: Arc<str>,
    part: Range<usize>,
    folded: Folded,
}

/// How many characters two runs of context share, counted outward from the quote.
fn agreement(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
    one.filter(|c| c.is_alphanumeric())
        .zip(other.filter(|c| c.is_alphanumeric()))
        .take_while(|(a, b)| a == b)
        .count()
}

impl Finder {
    pub fn new(document: impl Into<Arc<str>>, part: Range<usize>) -> Self {
        let document = document.into();
        Self { folded: Folded::new(&document[part.clone()]), document, part }
    }

    /// Every place of `quote`, in order, and whether it matches only without the marks at its edges.
    fn places(&self, quote: &str) -> Vec<(Range<usize>, bool)> {
        let exact = Folded::new(quote).text;
        // Models add quote marks, full stops and ellipses of their own.
        let bare = exact.trim_matches(|c: char| "'.,;:!?*_。".contains(c));
        let needles = [(exact.as_str(), false), (bare, true)].into_iter();
        needles
            .flat_map(|(needle, is_bare)| {
                occurrences(&self.folded.text, needle)
                    .map(move |at| (at..at + needle.len(), is_bare))
            })
            .collect()
    }

    /// The likeliest place of `quote` in the document.
    pub fn find(&self, quote: &Quote) -> Option<Range<usize>> {
        let [prefix, suffix] = [quote.prefix, quote.suffix].map(|text| Folded::new(text).text);
        let ranked = self.places(quote.exact).into_iter().map(|(place, is_bare)| {
            let (range, before, after) = (
                self.original(&place),
                &self.folded.text[..place.start],
                &self.folded.text[place.end..],
            );
            let context = agreement(before.chars().rev(), prefix.chars().rev())
                + agreement(after.chars(), suffix.chars());
            let splits_word = |at: usize| {
                self.document[..at].ends_with(char::is_alphanumeric)
                    && self.document[at..].starts_with(char::is_alphanumeric)
            };
            let is_whole = !splits_word(range.start) && !splits_word(range.end);
            // A letter or two agree by chance.
            (
                (
                    if context > 2 { context } else { 0 },
                    is_whole,
                    !is_bare,
                    &self.document[range.clone()] == quote.exact,
                    context,
                ),
                range,
            )
        });
        ranked
            .reduce(|best, next| if next.0 > best.0 { next } else { best })
            .map(|(_, range)| range)
    }

    /// The places of `first` and `last` that lie closest around `anchor`.
    pub fn around(
        &self,
        anchor: &Range<usize>,
        first: &str,
        last: &str,
    ) -> Option<[Range<usize>; 2]> {
        let ranges = |quote| {
            self.places(quote).into_iter().map(|(place, is_bare)| (self.original(&place), is_bare))
        };
        let start = ranges(first)
            .filter(|(range, _)| range.start <= anchor.start)
            .max_by_key(|(range, is_bare)| (range.start, !is_bare))?;
        let end = ranges(last)
            .filter(|(range, _)| range.end >= anchor.end)
            .min_by_key(|(range, is_bare)| (range.start, *is_bare))?;
        Some([start.0, end.0])
    }

    /// The whole characters, with their accents, that `place` of the folded text came from.
    fn original(&self, place: &Range<usize>) -> Range<usize> {
        let [start, last] =
            [place.start, place.end - 1].map(|at| self.part.start + self.folded.origins[at]);
        let rest = &self.document[last..];
        let length = rest
            .char_indices()
            .skip(1)
            .find(|(_, c)| !is_combining_mark(*c))
            .map_or(rest.len(), |(at, _)| at);
        start..last + length
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn find<'a>(document: &'a str, exact: &str, prefix: &str) -> Option<(usize, &'a str)> {
        let range =
            Finder::new(document, 0..document.len()).find(&Quote { exact, prefix, suffix: "" })?;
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
            unit in "(\\PC|[aAß \n“'\u{301}İ]){1,12}", repeats in 1..40_usize, end in "\\PC{0,8}", skip in 0..200_usize, take in 1..20_usize,
        ) {
            let document = unit.repeat(repeats) + &end;
            let quote: String = document.chars().skip(skip % document.chars().count()).take(take).collect();
            let found = Finder::new(document.as_str(), 0..document.len()).find(&Quote { exact: &quote, ..Quote::default() });
            prop_assert!(found.is_some() || Folded::new(&quote).text.trim().is_empty());
            if let Some(range) = found {
                let Selector { exact, prefix, suffix } = Selector::new(&document, range.clone());
                let is_place = |&at: &usize| document[..at].ends_with(&prefix) && document[at..].strip_prefix(&exact).is_some_and(|rest| rest.starts_with(&suffix));
                prop_assert_eq!(document.char_indices().map(|(at, _)| at).filter(is_place).collect::<Vec<_>>(), [range.start]);
            }
        }
    }
}
