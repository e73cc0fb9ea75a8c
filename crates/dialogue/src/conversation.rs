//! Cutting a chapter into conversations, and choosing who might take part in each.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use crate::{
    cast::{Cast, Id, STRANGER},
    cues,
    mentions::Role,
    quotes::Text,
    reading::Reading,
};

/// This many tokens of narration end a conversation.
const MAX_GAP: usize = 600;
/// The most quotes in a conversation, so that one set of candidates serves all of it.
const MAX_QUOTES: usize = 150;
/// How many are candidates for being mentioned. The work grows with the square of this.
const MAX_MENTIONED: usize = 14;
/// The tokens outside a conversation over which a mention's worth fades by a factor of e.
const REACH: f64 = 600.0;
/// What it is worth to be spoken of, and to have a speech tag anywhere in the book, beside a mention.
const SPOKEN_OF: f64 = 0.1;
const TALKATIVE: f64 = 0.02;

/// The quotes of each conversation.
pub fn split(text: &Text) -> Vec<Range<usize>> {
    let mut conversations = Vec::new();
    let mut start = 0;
    while start < text.quotes.len() {
        let limit = start + MAX_QUOTES;
        let gap = |at: &usize| text.gap(*at).len();
        let natural = (start + 1..=limit).find(|at| *at == text.quotes.len() || gap(at) > MAX_GAP);
        let end =
            natural.or_else(|| (start + MAX_QUOTES / 2..=limit).max_by_key(gap)).unwrap_or(limit);
        conversations.push(start..end);
        start = end;
    }
    conversations
}

/// In order: those most mentioned, the narrator, a stranger, somebody on the roster, and all of `named`.
pub fn candidates(
    cast: &Cast,
    chapter: usize,
    reading: &Reading,
    quotes: &Range<usize>,
    named: impl Iterator<Item = Id>,
) -> Vec<Id> {
    let roster = &cast.rosters[chapter];
    let start = reading.text.quotes[quotes.start].tokens.start;
    let end = reading.text.quotes[quotes.end - 1].tokens.end;
    let talk = |id: Id| TALKATIVE * (cast.members[id].tags as f64).ln_1p();
    let mut worth: BTreeMap<_, _> = roster.iter().map(|&id| (id, talk(id))).collect();
    for mention in cues::surroundings(reading, quotes) {
        let Some(id) = mention.named() else { continue };
        let distance = mention.tokens.start.abs_diff(mention.tokens.start.clamp(start, end));
        let share = if mention.role == Role::SpokenOf { SPOKEN_OF } else { 1.0 };
        *worth.entry(id).or_default() += share * (-(distance as f64) / REACH).exp();
    }
    let mut ranked = Vec::from_iter(worth);
    ranked.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    let ranked = ranked.iter().map(|(id, _)| *id).filter(|&id| !cast.members[id].is_only_addressed);
    let mut chosen: BTreeSet<_> = ranked.clone().take(MAX_MENTIONED).chain(named).collect();
    chosen.extend(ranked.into_iter().find(|id| roster.contains(id)));
    chosen.extend(cast.narrator);
    chosen.insert(STRANGER);
    Vec::from_iter(chosen)
}
