//! Dividing a document into its pages, or into what stands under each heading.

use std::ops::Range;

use pulldown_cmark::{Event, Tag};

use crate::{markdown, split};

/// The words with which plain text names its divisions.
const DIVISIONS: [&str; 7] = ["chapter", "part", "book", "volume", "section", "act", "scene"];
/// The most bytes in such a heading with its title. A longer paragraph is prose.
const LONGEST_HEADING: usize = 160;

pub struct Section {
    pub heading: Option<String>,
    /// Its bytes, with its heading.
    pub range: Range<usize>,
    /// Whether it has no text but its heading.
    pub is_blank: bool,
}

struct Heading {
    text: String,
    range: Range<usize>,
}

/// Form feeds separate pages.
pub fn pages(document: &str) -> Vec<Section> {
    let mut start = 0;
    let page = |text: &str| {
        let range = start..start + text.len();
        start = range.end + 1;
        Section { heading: None, range, is_blank: text.trim().is_empty() }
    };
    // pdftotext ends the last page with a form feed too.
    document.trim_end_matches(['\r', '\n', ' ']).split_terminator('\x0c').map(page).collect()
}

/// From each heading to the next of any level, after any text before the first. With no heading, nothing.
pub fn by_heading(document: &str) -> Vec<Section> {
    let headings = headings(document);
    let is_blank = |range: Range<usize>| document[range].trim().is_empty();
    let opening = headings.first().map(|first| 0..first.range.start);
    let opening = opening.filter(|range| !is_blank(range.clone()));
    let ends = headings.iter().skip(1).map(|next| next.range.start).chain([document.len()]);
    let section = |(heading, end): (&Heading, usize)| Section {
        heading: Some(heading.text.split_whitespace().collect::<Vec<_>>().join(" ")),
        range: heading.range.start..end,
        is_blank: is_blank(heading.range.end.min(end)..end),
    };
    let opening = opening.map(|range| Section { heading: None, range, is_blank: false });
    opening.into_iter().chain(headings.iter().zip(ends).map(section)).collect()
}

/// Markdown's headings, and paragraphs such as "CHAPTER IV." Those in a list or a quotation do not count.
fn headings(document: &str) -> Vec<Heading> {
    let mut headings = Vec::<Heading>::new();
    let mut depth = 0;
    let mut is_in_heading = false;
    for (event, range) in markdown::parse(document) {
        match (event, headings.last_mut().filter(|_| is_in_heading)) {
            (Event::Start(tag), _) => {
                if depth == 0 {
                    is_in_heading = match tag {
                        Tag::Heading { .. } => true,
                        Tag::Paragraph => names_a_division(&document[range.clone()]),
                        _ => false,
                    };
                    headings.extend(is_in_heading.then(|| Heading { text: String::new(), range }));
                }
                depth += 1;
            }
            (Event::End(_), _) => depth -= 1,
            (Event::Text(text) | Event::Code(text), Some(heading)) => heading.text += &text,
            (Event::SoftBreak | Event::HardBreak, Some(heading)) => heading.text.push(' '),
            _ => {}
        }
    }
    headings
}

/// Whether `paragraph` is like "Chapter 4", "BOOK THE FIRST: SOWING" or "XII".
fn names_a_division(paragraph: &str) -> bool {
    let first_line = paragraph.lines().next().unwrap_or_default();
    let words: Vec<_> = first_line.split_whitespace().take(3).collect();
    let is_lower = |word: &str| word.starts_with(char::is_lowercase);
    let is_heading = match words[..] {
        [numeral] if numeral == paragraph.trim() => {
            numeral.trim_end_matches('.').chars().all(|c| "IVXL".contains(c))
                && !numeral.starts_with('.')
        }
        [division, number, ref title @ ..] => {
            // "Part 2 was worse" is a sentence.
            let runs_on = number.ends_with(|c: char| c.is_alphanumeric() || c == ',')
                && title.iter().any(|word| is_lower(word));
            DIVISIONS.contains(&division.to_lowercase().as_str())
                && !is_lower(division)
                && (!is_lower(number) || title.is_empty() && !number.ends_with('.'))
                && !runs_on
        }
        _ => false,
    };
    is_heading && paragraph.len() <= LONGEST_HEADING
}

impl Section {
    /// Its parts of at most `limit` bytes, as places in `document`.
    pub fn parts(&self, document: &str, limit: usize) -> Vec<Range<usize>> {
        let text = if self.is_blank { "" } else { &document[self.range.clone()] };
        let start = self.range.start;
        split::parts(text, limit)
            .into_iter()
            .map(|part| start + part.start..start + part.end)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn headings_are_markdowns_or_a_books() {
        for (document, headings) in [
            ("Intro\n\n# A *b* `c`\n```\n# no\n```\n> # no\n\nD\n---\ntext", "|A b c|D"),
            ("---\ntitle: x\n---\n# A\r\n\r\n## B\r\ntext", "|A|B"),
            ("     CHAPTER I.\n   The Hole\n\nText.\n\nII\n\nI\nran.", "CHAPTER I. The Hole|II"),
            (
                "Chapter one\n\nPart 2 was worse.\n\nBook it.\n\nPart 3: the end",
                "Chapter one|Part 3: the end",
            ),
            ("No heading.\n\n...", ""),
        ] {
            let sections = super::by_heading(document);
            let found: Vec<_> =
                sections.into_iter().map(|one| one.heading.unwrap_or_default()).collect();
            assert_eq!(found.join("|"), headings);
        }
    }
}
