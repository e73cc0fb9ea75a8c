//! A document, indexed so that naming a place in it costs the same however long it is.

use std::ops::Range;

use llm_core::text::{head, tail};

use crate::anchor::{Position, Selector};

/// The characters of context that a selector is tried with, on each side.
const CONTEXTS: [usize; 4] = [16, 32, 64, 128];
/// The text is indexed by blocks of this many bytes.
const BLOCK: usize = 8;
/// A passage that could be at more places than this is taken to be repeated, without a look.
const MAX_CANDIDATES: usize = 2048;
/// Code points are counted up to each multiple of this many bytes.
const STRIDE: usize = 1024;

pub struct Document {
    pub text: String,
    /// Each block that starts at a multiple of [`BLOCK`], with that start, sorted.
    blocks: Vec<(u64, usize)>,
    /// The code points before each multiple of [`STRIDE`].
    code_points: Vec<usize>,
}

/// The whole blocks of `bytes`, each with its start.
fn blocks(bytes: &[u8]) -> impl Iterator<Item = (u64, usize)> {
    let blocks = bytes.as_chunks::<BLOCK>().0.iter().map(|block| u64::from_le_bytes(*block));
    blocks.zip((0..).step_by(BLOCK))
}

fn count_code_points(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !matches!(byte, 0x80..0xc0)).count()
}

impl Document {
    pub fn new(text: &str) -> Self {
        let mut blocks: Vec<_> = blocks(text.as_bytes()).collect();
        blocks.sort_unstable();
        let mut code_points = vec![0];
        let mut count = 0;
        for bytes in text.as_bytes().chunks(STRIDE) {
            count += count_code_points(bytes);
            code_points.push(count);
        }
        Self { text: text.into(), blocks, code_points }
    }

    /// A selector for `range`: with the least context that makes it unique, or else with its position.
    pub fn select(&self, range: Range<usize>) -> Selector {
        let with_context = |context| {
            (tail(&self.text[..range.start], context), head(&self.text[range.end..], context))
        };
        let unique = CONTEXTS.into_iter().map(with_context).find(|(prefix, suffix)| {
            self.is_unique(range.start - prefix.len()..range.end + suffix.len())
        });
        let (prefix, suffix) = unique.unwrap_or_else(|| with_context(CONTEXTS[0]));
        let position = unique.is_none().then(|| Position {
            start: self.code_points_before(range.start),
            end: self.code_points_before(range.end),
        });
        Selector {
            exact: self.text[range].into(),
            prefix: prefix.into(),
            suffix: suffix.into(),
            position,
        }
    }

    fn code_points_before(&self, at: usize) -> usize {
        let rest = &self.text.as_bytes()[at - at % STRIDE..at];
        self.code_points[at / STRIDE] + count_code_points(rest)
    }

    /// Whether the text at `passage` is known to occur nowhere else.
    ///
    /// Any other copy lines up with the indexed blocks at one of [`BLOCK`] shifts. For each shift,
    /// the places of the passage's rarest block are all that need be looked at.
    fn is_unique(&self, passage: Range<usize>) -> bool {
        let text = self.text.as_bytes();
        let needle = &text[passage.clone()];
        if needle.len() == text.len() {
            return true;
        }
        (0..BLOCK).all(|shift| {
            let shifted = blocks(needle.get(shift..).unwrap_or_default());
            let places = shifted.map(|(block, at)| (self.places_of(block), shift + at));
            let Some((places, offset)) = places.min_by_key(|(places, _)| places.len()) else {
                return false;
            };
            let mut starts = places.iter().filter_map(|(_, at)| at.checked_sub(offset));
            places.len() <= MAX_CANDIDATES
                && starts.all(|start| start == passage.start || !text[start..].starts_with(needle))
        })
    }

    fn places_of(&self, block: u64) -> &[(u64, usize)] {
        let rest = &self.blocks[self.blocks.partition_point(|(other, _)| *other < block)..];
        &rest[..rest.partition_point(|(other, _)| *other == block)]
    }
}
