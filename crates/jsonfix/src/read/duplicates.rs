//! Finds keys that an object repeats.

use std::ops::Range;

#[derive(Clone, Copy)]
struct Key {
    /// Its length and outer bytes, which differ between most keys.
    sketch: usize,
    start: usize,
    end: usize,
}

/// The keys of the open objects, each object's behind a divider.
#[derive(Clone, Default)]
pub struct Keys(Vec<Key>);

/// Room for the keys of a short reply, so that most need one allocation.
const FIRST_KEYS: usize = 24;
/// Up to this many keys, comparing each pair is faster than sorting.
const FEW_KEYS: usize = 16;
const DIVIDER: Key = Key { sketch: usize::MAX, start: 0, end: 0 };

impl Keys {
    #[inline]
    pub fn open(&mut self) {
        if self.0.capacity() == 0 {
            self.0 = Vec::with_capacity(FIRST_KEYS);
        }
        self.0.push(DIVIDER);
    }

    #[inline(always)]
    pub fn push(&mut self, text: &[u8], range: Range<usize>) {
        let name = &text[range.clone()];
        let outer = |byte: Option<&u8>| usize::from(byte.copied().unwrap_or(0));
        let sketch = (name.len() & 0x7FFF) << 16 | outer(name.first()) << 8 | outer(name.last());
        self.0.push(Key { sketch, start: range.start, end: range.end });
    }

    /// Forgets the last key, if it starts at `at` or later.
    pub fn forget_from(&mut self, at: usize) {
        self.0.pop_if(|key| key.sketch != DIVIDER.sketch && key.start >= at);
    }

    /// Closes the innermost object, reporting each repeat of an earlier key.
    #[inline]
    pub fn close(&mut self, text: &[u8], mut repeated: impl FnMut(Range<usize>)) {
        // One bit for each sketch clears most objects without comparing any keys.
        let mut divider = self.0.len();
        let mut seen = 0_u128;
        let mut may_repeat = false;
        for key in self.0.iter().rev() {
            divider -= 1;
            if key.sketch == DIVIDER.sketch {
                break;
            }
            let bit = 1 << ((key.sketch as u32).wrapping_mul(0x9E37_79B9) >> 25);
            may_repeat |= seen & bit != 0;
            seen |= bit;
        }
        let keys = self.0.get_mut(divider + 1..).filter(|_| may_repeat).unwrap_or_default();
        let name = |key: &Key| (key.sketch, &text[key.start..key.end]);
        // Small objects compare each pair; large ones sort, and compare neighbours.
        let reach = if keys.len() > FEW_KEYS { 1 } else { FEW_KEYS };
        if reach == 1 {
            keys.sort_by_key(name);
        }
        for (index, key) in keys.iter().enumerate() {
            let earlier = &keys[index.saturating_sub(reach)..index];
            if earlier.iter().any(|other| other.sketch == key.sketch && name(other) == name(key)) {
                repeated(key.start..key.end);
            }
        }
        self.0.truncate(divider);
    }
}
