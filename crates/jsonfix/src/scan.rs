//! Passing over bytes, sixteen at a time where the runs are long.

use std::ops::BitOr;

use memchr::memchr2;
use wide::u8x16;

/// As many bytes as one vector instruction compares on any processor.
const BLOCK: usize = 16;

/// Bytes that are tested at once, or the outcome of such a test.
#[derive(Clone, Copy)]
pub struct Block(u8x16);

impl Block {
    #[inline(always)]
    pub fn is(self, byte: u8) -> Self {
        Self(self.0.simd_eq(u8x16::splat(byte)))
    }

    /// Which bytes JSON escapes in a string: `"`, the backslash and the control characters.
    #[inline(always)]
    pub fn is_special(self) -> Self {
        let is_control = Self(self.0.min(u8x16::splat(b' ' - 1)).simd_eq(self.0));
        self.is(b'"') | self.is(b'\\') | is_control
    }

    /// Which are `bracket` or its curly form, from which it differs in one bit.
    #[inline(always)]
    pub fn is_square_or_curly(self, bracket: u8) -> Self {
        const CURLY: u8 = b'[' ^ b'{';
        Self(self.0 | u8x16::splat(CURLY)).is(bracket | CURLY)
    }

    #[inline(always)]
    pub fn is_bracket(self) -> Self {
        self.is_square_or_curly(b'[') | self.is_square_or_curly(b']')
    }
}

impl BitOr for Block {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A bit for each byte of `block` that `is_hit`.
#[inline(always)]
fn hits(block: &[u8; BLOCK], is_hit: impl Fn(Block) -> Block) -> u32 {
    is_hit(Block(u8x16::from_array(*block))).0.to_bitmask()
}

/// A bit for each byte from `at` that `is_hit`, where less than a block is left.
#[inline(always)]
fn last_hits(bytes: &[u8], at: usize, is_hit: impl Fn(Block) -> Block) -> u32 {
    let left = bytes.len() - at;
    let last = bytes.last_chunk().copied().unwrap_or_else(|| padded(bytes));
    hits(&last, is_hit) >> (BLOCK - left)
}

/// A block that ends in `bytes`, which are fewer.
#[inline(never)]
fn padded(bytes: &[u8]) -> [u8; BLOCK] {
    let mut block = [0; BLOCK];
    block[BLOCK - bytes.len()..].copy_from_slice(bytes);
    block
}

/// The first position from `at` whose byte `is_hit`, for more kinds of byte than memchr takes, or
/// for runs that mostly end before memchr would get going.
#[inline(always)]
pub fn find(bytes: &[u8], mut at: usize, is_hit: impl Fn(Block) -> Block) -> Option<usize> {
    let (blocks, _) = bytes.get(at..)?.as_chunks();
    for block in blocks {
        match hits(block, &is_hit) {
            0 => at += BLOCK,
            found => return Some(at + found.trailing_zeros() as usize),
        }
    }
    let found = last_hits(bytes, at, is_hit);
    (found != 0).then(|| at + found.trailing_zeros() as usize)
}

/// Where the bytes are that `is_hit`.
#[inline(always)]
pub fn positions(bytes: &[u8], is_hit: impl Fn(Block) -> Block) -> impl Iterator<Item = usize> {
    let mut read = 0;
    let mut found = 0;
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while found == 0 {
                found = match bytes.get(read..)?.first_chunk() {
                    Some(block) => hits(block, &is_hit),
                    None => last_hits(bytes, read, &is_hit),
                };
                read += BLOCK;
            }
            let offset = found.trailing_zeros() as usize;
            found &= found - 1;
            Some(read - BLOCK + offset)
        },
    )
}

#[inline(always)]
pub fn is_space(byte: u8) -> bool {
    const SPACES: u64 = 1 << b' ' | 1 << b'\n' | 1 << b'\t' | 1 << b'\r';
    byte <= b' ' && SPACES >> byte & 1 == 1
}

/// The first position from `at` whose byte `skips` does not hold for.
#[inline(always)]
pub fn skip(bytes: &[u8], mut at: usize, skips: impl Fn(u8) -> bool) -> usize {
    while bytes.get(at).is_some_and(|&byte| skips(byte)) {
        at += 1;
    }
    at
}

/// The position after the last byte before `at`, back to `floor`, that `skips` does not hold for.
#[inline]
pub fn skip_back(bytes: &[u8], floor: usize, mut at: usize, skips: impl Fn(u8) -> bool) -> usize {
    while at > floor && skips(bytes[at - 1]) {
        at -= 1;
    }
    at
}

/// Skips JSON's white space.
#[inline(always)]
pub fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while let Some(&byte) = bytes.get(at)
        && is_space(byte)
    {
        at += 1;
        // Indentation follows.
        if let Some(block) = bytes[at..].first_chunk()
            && byte == b'\n'
        {
            at += hits(block, |block| block.is(b' ')).trailing_ones() as usize;
        }
    }
    at
}

/// Skips white space within the line.
#[inline(always)]
pub fn skip_blanks(bytes: &[u8], at: usize) -> usize {
    skip(bytes, at, |byte| byte == b' ' || byte == b'\t')
}

/// The indentation of the line, if only that stands between its start and `at`.
pub fn indent_before(bytes: &[u8], at: usize) -> Option<usize> {
    let start = skip_back(bytes, 0, at, |byte| byte == b' ' || byte == b'\t');
    (start == 0 || bytes[start - 1] == b'\n').then_some(at - start)
}

/// Whether only indentation and block quote marks stand before `at`, back to its line's start or `floor`.
pub fn in_margin(bytes: &[u8], floor: usize, at: usize) -> bool {
    let start = skip_back(bytes, floor, at, |byte| matches!(byte, b' ' | b'\t' | b'>'));
    start <= floor || matches!(bytes[start - 1], b'\n' | b'\r')
}

/// Where the line that holds `at` ends.
pub fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |length| at + length)
}

/// A letter, a digit, an underscore, or any part of a character beyond ASCII.
#[inline(always)]
pub fn is_wordy(byte: u8) -> bool {
    const WORDY: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0_u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    WORDY[usize::from(byte)]
}
