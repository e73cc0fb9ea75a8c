//! Text without its differences of case and Unicode form, and the way back to the original.

use std::ops::Range;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

#[derive(Debug)]
pub struct Folded {
    pub text: String,
    /// Each offset at which the distance from the original changes, and the original's offset there.
    shifts: Vec<(usize, usize)>,
}

impl Folded {
    pub fn new(original: &str) -> Self {
        let mut folded = Self { text: String::with_capacity(original.len()), shifts: vec![(0, 0)] };
        let mut rest = original;
        while let Some(first) = rest.chars().next() {
            // A letter's marks are taken with it, since their order is part of the form.
            let marks = rest[first.len_utf8()..].chars().take_while(|&c| is_combining_mark(c));
            let (letter, after) =
                rest.split_at(first.len_utf8() + marks.map(char::len_utf8).sum::<usize>());
            let start = folded.text.len();
            folded.push(letter, first, after);
            rest = after;
            if folded.text.len() - start != letter.len() {
                folded.shifts.push((folded.text.len(), original.len() - rest.len()));
            }
        }
        folded
    }

    fn push(&mut self, letter: &str, first: char, after: &str) {
        let follows_digit = self.text.ends_with(|c: char| c.is_ascii_digit());
        let groups_digits =
            || follows_digit && after.bytes().take(4).take_while(u8::is_ascii_digit).count() == 3;
        match first {
            ' ' if follows_digit && after.starts_with(['¼', '½', '¾']) => {}
            _ if letter.len() == 1 => self.text.push(first.to_ascii_lowercase()),
            '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}' => {}
            // Unlike a plain space, these never part two numbers.
            '\u{a0}' | '\u{2009}' | '\u{202f}' if groups_digits() => self.text.push('\''),
            // A long dash is no minus.
            '—' | '―' => self.text.push_str("--"),
            '‐'..='–' | '−' => self.text.push('-'),
            '¼' => self.text.push_str(".25"),
            '½' => self.text.push_str(".5"),
            '¾' => self.text.push_str(".75"),
            // As letters, these would join the name before them.
            '™' | '℠' => self.text.push(first),
            '’' => self.text.push('\''),
            // As plain digits, 1⅓ and 10² would read as 11 and 102.
            _ if first.is_numeric() && !('０'..='９').contains(&first) => {
                self.text.push_str(letter)
            }
            // By way of capitals, so that ß meets SS, and ς meets σ.
            _ => self
                .text
                .extend(letter.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase)),
        }
    }

    /// The original's bytes for `range`, or for the whole characters that it is part of.
    pub fn original(&self, range: Range<usize>, original: &str) -> Range<usize> {
        let at = |offset: usize| {
            let next = self.shifts.partition_point(|(folded, _)| *folded <= offset);
            let (folded, original_offset) = self.shifts[next - 1];
            (original_offset + offset - folded)
                .min(self.shifts.get(next).map_or(original.len(), |shift| shift.1))
        };
        let is_boundary = |offset: &usize| original.is_char_boundary(*offset);
        let start = (0..=at(range.start)).rfind(is_boundary).unwrap_or(0);
        start..(at(range.end)..original.len()).find(is_boundary).unwrap_or(original.len())
    }
}
