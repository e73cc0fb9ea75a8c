//! Dividing a document into its pages, or into what stands under each heading.

use std::ops::Range;

use crate::{
    headings::{self, Heading},
    split,
};

pub struct Section {
    pub heading: Option<String>,
    /// Its bytes, with its heading.
    pub range: Range<usize>,
    /// Whether it has no text but its heading.
    pub is_blank: bool,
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
    let headings = headings::find(document);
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
            (
                "BOOK THE FIRST\n\nChapter Twenty-One. A Visit\n\nPart B",
                "BOOK THE FIRST|Chapter Twenty-One. A Visit|Part B",
            ),
            ("Sizes:\n\nXL\n\nI\n\nILL\n\nBook Early\n\nACT NOW!\n\nPart time", ""),
            ("Section 5: the rent is due monthly.\n\nChapter 4\nwas hard to write", ""),
            ("Chapter 1\nChapter 2\n\nIt ended there.\n---\nTwo lines\nof prose\n---", ""),
        ] {
            let sections = super::by_heading(document);
            let found: Vec<_> =
                sections.into_iter().map(|one| one.heading.unwrap_or_default()).collect();
            assert_eq!(found.join("|"), headings);
        }
    }
}
