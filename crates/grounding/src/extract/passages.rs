//! Cutting a long text up, and choosing the passages that a field is likeliest to be in.

use std::{collections::HashMap, ops::Range};

use llm_core::text::{head, split_camel_case};
use text_values::Moment;

use super::context::{quarters, tokens};
use crate::{
    document::{Document, within},
    form::{Field, Kind},
    trace::caption::telling_words,
};

/// How many passages fill a model's room, and the most tokens in one.
const PASSAGES_IN_ROOM: usize = 16;
const LONGEST_PASSAGE: usize = 400;
/// Where a text is best cut, the best first.
const BREAKS: [&str; 8] = ["\x0c", "\n\n", "\r\n\r\n", ".\n", "\n", ". ", "。", " "];
/// The bytes before a passage that are shown with it, so that a value at its edge is seen whole.
const LEAD_IN: usize = 60;
const GAP: &str = "\n[…]\n";
/// Words that begin alike, as "governed" and "governing" do, count as one, and so do "law" and "laws".
const STEM: usize = 5;
/// The term of a passage that has a date. No word has a space.
const A_DATE: &str = "a date";
/// The usual constant of BM25. Passages are of one length, so it needs no other.
const SATURATION: f64 = 1.2;

/// All of `text` in parts of at most `room` tokens, each cut at the best break in its second half.
pub fn parts(text: &str, room: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        let rest = Some(&text[start..]).filter(|rest| !rest.is_empty())?;
        let mut used = 0;
        let overflow = rest.char_indices().find(|(at, c)| {
            used += quarters(*c);
            used > 4 * room && *at > 0
        });
        end += overflow.map_or(rest.len(), |(length, _)| {
            let half = rest.floor_char_boundary(length / 2);
            let cut = |mark: &&str| Some(half + rest[half..length].rfind(mark)? + mark.len());
            BREAKS.iter().find_map(cut).unwrap_or(length)
        });
        Some(start..end)
    })
}

/// The terms that a field's passages are known by: those of its name, title and description, and of all in it.
pub fn query(fields: &[(&str, &Field)]) -> Vec<String> {
    let mut terms = Vec::new();
    for (name, field) in fields {
        terms.extend(stems(&format!(
            "{} {} {}",
            split_camel_case(name),
            field.title,
            field.description
        )));
        if matches!(field.kind, Kind::Moment(Moment::Date | Moment::DateTime)) {
            terms.push(A_DATE.to_owned());
        }
    }
    terms
}

fn stems(text: &str) -> impl Iterator<Item = String> + use<> {
    telling_words(text).into_iter().map(|word| head(word.trim_end_matches('s'), STEM).to_owned())
}

/// A text's passages, and which of them have been shown.
pub struct Passages<'a> {
    text: &'a str,
    room: usize,
    places: Vec<Range<usize>>,
    is_read: Vec<bool>,
    /// For each term of a query: the passages that have it, and how often.
    postings: HashMap<String, Vec<(usize, u32)>>,
}

impl<'a> Passages<'a> {
    /// For excerpts of `room` tokens, chosen by queries of these `terms`.
    pub fn new(document: &'a Document, room: usize, terms: impl Iterator<Item = String>) -> Self {
        let text = document.text();
        let places: Vec<_> =
            parts(text, (room / PASSAGES_IN_ROOM).clamp(32, LONGEST_PASSAGE)).collect();
        let mut postings: HashMap<_, Vec<(usize, u32)>> =
            terms.map(|term| (term, Vec::new())).collect();
        let mut dates = Vec::new();
        if postings.contains_key(A_DATE) {
            dates.extend(document.source.moments(Moment::Date));
        }
        for (index, place) in places.iter().enumerate() {
            let dates = within(&dates, place).iter().map(|_| A_DATE.to_owned());
            for term in stems(&text[place.clone()]).chain(dates) {
                let Some(passages) = postings.get_mut(&term) else { continue };
                match passages.last_mut() {
                    Some((last, count)) if *last == index => *count += 1,
                    _ => passages.push((index, 1)),
                }
            }
        }
        Self { text, room, is_read: vec![false; places.len()], places, postings }
    }

    /// How many bytes have been shown.
    pub fn bytes_read(&self) -> usize {
        let read = self.places.iter().zip(&self.is_read).filter(|(_, is_read)| **is_read);
        read.map(|(place, _)| place.len()).sum()
    }

    /// As many unread passages as fit: the text's head and tail, the best for each query in turn, and
    /// then the next in order. None once all have been read.
    pub fn excerpt(&mut self, queries: &[&[String]]) -> Option<String> {
        let count = self.places.len();
        let head = 0..count.min(PASSAGES_IN_ROOM / 4);
        let tail = count.saturating_sub(PASSAGES_IN_ROOM / 8)..count;
        let rankings: Vec<_> = queries.iter().map(|query| self.ranking(query)).collect();
        let depth = rankings.iter().map(Vec::len).max().unwrap_or(0);
        let best = (0..depth)
            .flat_map(|rank| rankings.iter().filter_map(move |all| all.get(rank).copied()));
        let mut chosen = Vec::new();
        let mut used = 0;
        for index in head.chain(tail).chain(best).chain(0..count) {
            if self.is_read[index] {
                continue;
            }
            used += tokens(&self.text[self.with_lead_in(index)]) + tokens(GAP);
            if used > self.room && !chosen.is_empty() {
                break;
            }
            self.is_read[index] = true;
            chosen.push(index);
        }
        chosen.sort_unstable();
        let runs = chosen.chunk_by(|one, next| one + 1 == *next);
        let runs = runs.map(|run| {
            &self.text[self.with_lead_in(run[0]).start..self.places[run[run.len() - 1]].end]
        });
        (!chosen.is_empty()).then(|| runs.collect::<Vec<_>>().join(GAP))
    }

    fn with_lead_in(&self, index: usize) -> Range<usize> {
        let Range { start, end } = self.places[index];
        let earliest = self.text.ceil_char_boundary(start.saturating_sub(LEAD_IN));
        self.text[earliest..start].find(char::is_whitespace).map_or(start, |at| earliest + at)..end
    }

    /// The unread passages that have a term of `query`, the best by BM25 first.
    fn ranking(&self, query: &[String]) -> Vec<usize> {
        let mut scores: HashMap<usize, f64> = HashMap::new();
        for passages in query.iter().filter_map(|term| self.postings.get(term)) {
            let rarity = ((self.places.len() + 1) as f64 / (passages.len() as f64 + 0.5)).ln();
            for (index, count) in passages.iter().filter(|(index, _)| !self.is_read[*index]) {
                let count = f64::from(*count);
                *scores.entry(*index).or_default() += rarity * count / (count + SATURATION);
            }
        }
        let mut ranked: Vec<_> = scores.into_iter().collect();
        ranked.sort_by(|one, other| other.1.total_cmp(&one.1).then(one.0.cmp(&other.0)));
        ranked.into_iter().map(|(index, _)| index).collect()
    }
}
