//! From bytes of UTF-8 to indices of the caller's string.

use jsonfix::Repair;

use crate::Language;

/// Ranges nest and overlap, so each offset is looked up alone, by counting at most this many bytes.
const BLOCK: usize = 64;

/// The index in the caller's string of each byte of a text.
#[derive(Debug)]
pub struct Places<'a> {
    bytes: &'a [u8],
    language: Language,
    /// The index at which each block starts. It is empty for ASCII, whose bytes are its indices.
    block_starts: Vec<usize>,
}

fn length(bytes: &[u8], language: Language) -> usize {
    let is_leading = |byte: &&u8| **byte & 0xC0 != 0x80;
    let needs_pair = |byte: &&u8| **byte >= 0xF0;
    let characters = bytes.iter().filter(is_leading).count();
    match language {
        Language::Python => characters,
        Language::JavaScript => characters + bytes.iter().filter(needs_pair).count(),
    }
}

impl<'a> Places<'a> {
    pub(crate) fn new(text: &'a str, language: Language) -> Self {
        let bytes = text.as_bytes();
        let mut block_starts = Vec::new();
        if !text.is_ascii() {
            let mut total = 0;
            block_starts.push(total);
            for block in bytes.chunks(BLOCK) {
                total += if block.is_ascii() { block.len() } else { length(block, language) };
                block_starts.push(total);
            }
        }
        Self { bytes, language, block_starts }
    }

    /// The index of the character that starts at `byte`.
    pub fn index(&self, byte: usize) -> usize {
        let byte = byte.min(self.bytes.len());
        let block = byte / BLOCK;
        match self.block_starts.get(block) {
            Some(start) => start + length(&self.bytes[block * BLOCK..byte], self.language),
            None => byte,
        }
    }

    /// Three numbers for each repair: its place in [`repair_kinds`](crate::repair_kinds), its start
    /// and its end. Numbers cross to the caller far faster than objects, which few callers look at.
    pub fn pack(&self, repairs: &[Repair]) -> Vec<usize> {
        let mut numbers = Vec::with_capacity(3 * repairs.len());
        for repair in repairs {
            numbers.extend([
                repair.kind as usize,
                self.index(repair.start),
                self.index(repair.end),
            ]);
        }
        numbers
    }
}
