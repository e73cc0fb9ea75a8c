//! Everybody who may speak in the book. That is more than may be given as an answer: a quote
//! whose speaker a roster misses should stay Unknown, and not go to the next likeliest.

use std::collections::{BTreeSet, HashMap};

use crate::{Chapter, english::Gender};

/// A member's place in the cast.
pub type Id = usize;

/// Stands for anybody whom the book does not name.
pub const STRANGER: Id = 0;

#[derive(Debug, Default)]
pub struct Member {
    /// Empty for somebody who has none.
    pub name: String,
    pub aliases: BTreeSet<String>,
    /// The log-odds that the member is "she".
    pub female: f64,
    /// How many speech tags name the member.
    pub tags: usize,
    /// A name that is on no roster and in no tag. It may be a nickname or an oath, so it gets no quotes.
    pub is_only_addressed: bool,
}

impl Member {
    /// The probability that the member is not of `gender`.
    pub fn is_not(&self, gender: Gender) -> f64 {
        1.0 / (1.0 + (self.female * gender.sign()).exp())
    }
}

pub struct Cast {
    pub members: Vec<Member>,
    ids: HashMap<String, Id>,
    /// Who is on each chapter's roster.
    pub rosters: Vec<BTreeSet<Id>>,
    /// Whom "I" means, in a book that is told in the first person.
    pub narrator: Option<Id>,
}

impl Cast {
    pub fn new(chapters: &[Chapter]) -> Self {
        let mut cast = Self {
            members: vec![Member::default()],
            ids: HashMap::new(),
            rosters: Vec::new(),
            narrator: None,
        };
        for chapter in chapters {
            let roster = chapter.roster.iter().map(|(name, aliases)| {
                let id = cast.admit(name);
                cast.members[id].aliases.extend(aliases.iter().cloned());
                id
            });
            let roster = roster.collect();
            cast.rosters.push(roster);
        }
        cast
    }

    /// The member of this name, who is added if there is none.
    pub fn admit(&mut self, name: &str) -> Id {
        self.ids.get(name).copied().unwrap_or_else(|| {
            self.members.push(Member { name: name.into(), ..Member::default() });
            self.ids.insert(name.into(), self.members.len() - 1);
            self.members.len() - 1
        })
    }
}
