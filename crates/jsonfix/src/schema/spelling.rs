//! Names that differ only in case and separators.

use std::{
    borrow::Cow,
    collections::HashMap,
    ops::Deref,
    sync::{Arc, OnceLock},
};

use llm_core::Json;

use super::symbols;

/// Up to this many items, looking at each is faster than hashing.
const FEW: usize = 8;

pub trait Named {
    fn name(&self) -> Cow<'_, str>;
}

impl Named for String {
    fn name(&self) -> Cow<'_, str> {
        self.into()
    }
}

/// A choice is named by its text, or if it is no string, by its JSON.
impl Named for Json {
    fn name(&self) -> Cow<'_, str> {
        self.view().string().map_or(self.as_str().into(), Cow::Owned)
    }
}

/// A list that is cheap to clone, and finds its items by name however long it is.
#[derive(Debug)]
pub struct Names<T>(Arc<Indexed<T>>);

/// The items that each spelling stands for.
type Index = HashMap<String, Vec<usize>>;

#[derive(Debug)]
struct Indexed<T> {
    items: Vec<T>,
    /// One for each of [`SPELLINGS`], built when it is first needed.
    indexes: [OnceLock<Index>; 3],
}

/// From the strictest to the loosest.
const SPELLINGS: [fn(&str) -> String; 3] = [str::to_owned, |name| name.trim().to_lowercase(), fold];

impl<T: Named> Names<T> {
    fn spelled(&self, spelling: usize, name: &str) -> &[usize] {
        let index = self.0.indexes[spelling].get_or_init(|| {
            let mut index = Index::new();
            for (at, item) in self.iter().enumerate() {
                index.entry(SPELLINGS[spelling](&item.name())).or_default().push(at);
            }
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }

    /// The items of exactly this name.
    pub fn all_named(&self, name: &str) -> impl Iterator<Item = &T> {
        self.spelled(0, name).iter().map(|&at| &self[at])
    }

    pub fn named(&self, name: &str) -> Option<&T> {
        match self.len() <= FEW {
            true => self.iter().find(|item| item.name() == name),
            false => self.all_named(name).next(),
        }
    }

    /// The one item whose name differs from `name` only in case and separators, and means the same.
    pub fn only_alike(&self, name: &str) -> Option<&T> {
        let alike = (1..SPELLINGS.len()).find_map(|spelling| {
            match self.spelled(spelling, &SPELLINGS[spelling](name)) {
                &[only] => Some(&self[only]),
                _ => None,
            }
        })?;
        (!symbols::case_matters(name, &alike.name())).then_some(alike)
    }

    /// Adds the items of `other` whose names are new, and says how many items that copied.
    pub fn merge(&mut self, other: &Self) -> usize
    where
        T: Clone,
    {
        if self.is_empty() {
            *self = other.clone();
        } else if !other.is_empty() && !Arc::ptr_eq(&self.0, &other.0) {
            let new = other.iter().filter(|item| self.named(&item.name()).is_none());
            *self = self.iter().chain(new).cloned().collect();
            return self.len();
        }
        0
    }
}

impl<T> Clone for Names<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl<T> FromIterator<T> for Names<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Arc::new(Indexed { items: items.into_iter().collect(), indexes: Default::default() }))
    }
}

impl<T> Deref for Names<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0.items
    }
}

impl<'a, T> IntoIterator for &'a Names<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// `name` in lower case, without the separators between its words.
///
/// Signs that carry meaning stay: `A-` is not `A`, nor `1-2` `12`, nor `C++` `C`.
pub fn fold(name: &str) -> String {
    let name = name.trim();
    let is_separator = |c: char| matches!(c, ' ' | '_' | '-');
    let mut folded = String::with_capacity(name.len());
    let mut gap = None;
    for (at, c) in name.char_indices() {
        if is_separator(c) {
            gap = gap.or(Some(at));
            continue;
        }
        if let Some(start) = gap.take() {
            let between_digits = c.is_numeric() && folded.ends_with(char::is_numeric);
            folded.push_str(if start == 0 || between_digits { &name[start..at] } else { "" });
        }
        folded.extend(c.to_lowercase());
    }
    folded + gap.map_or("", |start| &name[start..])
}
