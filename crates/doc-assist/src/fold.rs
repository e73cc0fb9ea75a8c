//! Text without the differences that a model makes when it quotes.

use std::ops::Range;

use unicode_normalization::char::decompose_compatible;

use crate::markdown::Words;

/// Marks of Markdown that are left over when a quote starts or ends inside some markup.
const MARKS: [char; 7] = ['*', '_', '`', '~', '[', ']', '|'];

/// Text without its differences of white space, quote style, dashes, case and Unicode form.
#[derive(Default)]
pub struct Folded {
    pub text: String,
    /// For each byte of it, the bytes of the original that it comes from.
    origins: Vec<Range<usize>>,
}

impl Folded {
    /// `text` as it is written.
    pub fn new(text: &str) -> Self {
        Self::written(text, 0..text.len())
    }

    /// A `part` of `source` as it is written.
    pub fn written(source: &str, part: Range<usize>) -> Self {
        let mut folded = Self::default();
        characters(source, part).for_each(|(c, origin)| folded.push(c, origin));
        folded
    }

    /// A `part` of `source` as it is read, given all its visible `words` in order.
    pub fn read(source: &str, words: &[Words], part: Range<usize>) -> Self {
        let mut folded = Self::default();
        let mut push = |(c, origin): (char, Range<usize>)| {
            if !MARKS.contains(&c) {
                folded.push(c, origin);
            }
        };
        let first = words.partition_point(|words| words.source.end <= part.start);
        let within = words[first..].iter().take_while(|words| words.source.start < part.end);
        for Words { text, source: range, is_literal } in within {
            let range = range.clone();
            if *is_literal {
                let shared = range.start.max(part.start)..range.end.min(part.end);
                characters(source, shared).for_each(&mut push);
            } else if !range.is_empty() {
                text.chars().for_each(|c| push((c, range.clone())));
            }
        }
        folded
    }

    fn push(&mut self, c: char, origin: Range<usize>) {
        let text = &mut self.text;
        decompose_compatible(c, |c| match c {
            '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' => {}
            '"' | '\'' | '`' | '‘'..='‟' | '«' | '»' | '‹' | '›' | '「'..='』' | '′' | 'ʼ' => {
                push_once(text, '\'')
            }
            '‐'..='―' | '−' | '-' => push_once(text, '-'),
            _ if c.is_whitespace() => {}
            // By way of capitals, so that ß meets SS, and ς meets σ.
            _ => text.extend(c.to_uppercase().flat_map(char::to_lowercase)),
        });
        self.origins.resize(self.text.len(), origin);
    }

    /// The bytes of the original that `place`, which is not empty, comes from.
    pub fn origin(&self, place: &Range<usize>) -> Range<usize> {
        self.origins[place.start].start..self.origins[place.end - 1].end
    }
}

fn push_once(text: &mut String, mark: char) {
    if !text.ends_with(mark) {
        text.push(mark);
    }
}

fn characters(source: &str, part: Range<usize>) -> impl Iterator<Item = (char, Range<usize>)> {
    let start = part.start;
    source[part].char_indices().map(move |(at, c)| (c, start + at..start + at + c.len_utf8()))
}
