//! A compact index from keys to positions.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// Eight bytes an entry. Only a key's hash is kept, so what is found must be read again from the text.
#[derive(Debug, Default)]
pub struct Postings(Vec<(u32, u32)>);

impl Postings {
    /// A position past 4 GiB is not kept.
    pub fn add(&mut self, key: impl Hash, position: usize) {
        if let Ok(position) = u32::try_from(position) {
            self.0.push((hash(key), position));
        }
    }

    /// Makes it ready for look-ups.
    pub fn sorted(mut self) -> Self {
        self.0.sort_unstable();
        self.0.dedup();
        self.0.shrink_to_fit();
        self
    }

    /// The positions that may hold `key`, in order.
    pub fn get<K: Hash>(&self, key: K) -> impl ExactSizeIterator<Item = usize> + use<'_, K> {
        let key = hash(key);
        let start = self.0.partition_point(|(other, _)| *other < key);
        let end = self.0.partition_point(|(other, _)| *other <= key);
        self.0[start..end].iter().map(|(_, position)| *position as usize)
    }
}

fn hash(key: impl Hash) -> u32 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(key) as u32
}
