//! Finds keys that an object repeats.

use std::ops::Range;

/// Room for the keys of a short reply, so that most need one allocation.
const FIRST_ENTRIES: usize = 24;
/// Up to this many keys, comparing each pair is faster than sorting.
const FEW_KEYS: usize = 16;

/// The keys of the open objects.
#[derive(Clone, Default)]
pub struct Keys {
    entries: Vec<Entry>,
    innermost: Object,
}

#[derive(Clone)]
enum Entry {
    Key(Range<usize>),
    /// An object starts, inside this one.
    Outer(Object),
}

#[derive(Clone, Copy, Default)]
struct Object {
    /// Where its keys start among the entries.
    first: usize,
    /// A Bloom filter of them, which clears most objects without comparing any.
    seen: u64,
    may_repeat: bool,
}

impl Keys {
    #[inline(always)]
    pub fn open(&mut self) {
        if self.entries.capacity() == 0 {
            self.entries = Vec::with_capacity(FIRST_ENTRIES);
        }
        self.entries.push(Entry::Outer(self.innermost));
        self.innermost = Object { first: self.entries.len(), ..Object::default() };
    }

    #[inline(always)]
    pub fn push(&mut self, text: &[u8], range: Range<usize>) {
        let sketch = match text[range.clone()] {
            [first, .., last] => u32::from_le_bytes([first, last, range.len() as u8, 0]),
            [only] => only.into(),
            [] => 0,
        };
        let hash = u64::from(sketch).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let bits = 1 << (hash >> 58) | 1 << (hash >> 52 & 63) | 1 << (hash >> 46 & 63);
        self.innermost.may_repeat |= self.innermost.seen & bits == bits;
        self.innermost.seen |= bits;
        self.entries.push(Entry::Key(range));
    }

    /// Forgets the last key, if it starts at `at` or later.
    pub fn forget_from(&mut self, at: usize) {
        self.entries.pop_if(|entry| matches!(entry, Entry::Key(key) if key.start >= at));
    }

    /// Closes the innermost object, reporting each repeat of an earlier key.
    #[inline(always)]
    pub fn close(&mut self, text: &[u8], repeated: impl FnMut(Range<usize>)) {
        let first = self.innermost.first;
        if self.innermost.may_repeat {
            report_repeats(text, &mut self.entries[first..], repeated);
        }
        self.entries.truncate(first);
        if let Some(Entry::Outer(outer)) = self.entries.pop() {
            self.innermost = outer;
        }
    }
}

#[cold]
fn report_repeats(text: &[u8], keys: &mut [Entry], mut repeated: impl FnMut(Range<usize>)) {
    let name = |entry: &Entry| match entry {
        Entry::Key(key) => &text[key.clone()],
        Entry::Outer(_) => &[],
    };
    // Small objects compare each pair; large ones sort, and compare neighbours.
    let mut reach = FEW_KEYS;
    if keys.len() > FEW_KEYS {
        keys.sort_by_key(name);
        reach = 1;
    }
    for (index, entry) in keys.iter().enumerate() {
        let Entry::Key(key) = entry else { continue };
        let is_same = |other: &Entry| {
            matches!(other, Entry::Key(other) if other.end - other.start == key.len())
                && name(other) == name(entry)
        };
        if keys[index.saturating_sub(reach)..index].iter().any(is_same) {
            repeated(key.clone());
        }
    }
}
