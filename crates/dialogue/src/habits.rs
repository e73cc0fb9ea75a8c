//! How each character talks and is tagged, as learnt from a first decoding of the book.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use crate::{
    cast::Id,
    mentions::Form,
    reading::Reading,
    tokens::{Token, Word},
    weights::Habit,
};

impl Habit {
    /// The distinct words by which quote `at` shows this habit.
    fn marks(self, reading: &Reading, at: usize) -> Vec<Word> {
        let tag = reading.turns[at].tag().map(|tag| &reading.mentions[tag]);
        let tokens = match (self, tag) {
            (Self::Words, _) => &reading.text.quotes[at].tokens,
            (Self::TagNoun, Some(tag)) if tag.form == Form::Noun => &tag.tokens,
            (Self::TagNoun, _) => return Vec::new(),
        };
        let mut words: Vec<_> =
            reading.text.tokens[tokens.clone()].iter().filter_map(Token::word).collect();
        words.sort_unstable();
        words.dedup();
        words
    }

    /// Added to the uses seen and to those expected, so that a rare word says little.
    fn smoothing(self) -> f64 {
        match self {
            Self::Words => 3.0,
            Self::TagNoun => 0.5,
        }
    }

    /// What a quote with these marks adds to its speaker's share of the book.
    fn size(self, marks: &[Word]) -> f64 {
        if self == Self::Words { marks.len() as f64 } else { 1.0 }
    }
}

/// An amount, and each speaker's part of it.
#[derive(Default)]
struct Shares {
    total: f64,
    parts: BTreeMap<Id, f64>,
}

impl Shares {
    fn add(&mut self, speaker: Id, amount: f64) {
        self.total += amount;
        *self.parts.entry(speaker).or_default() += amount;
    }

    fn of(&self, speaker: Id) -> f64 {
        self.parts.get(&speaker).copied().unwrap_or(0.0)
    }
}

/// One habit, over some quotes.
#[derive(Default)]
struct Tally {
    size: Shares,
    uses: HashMap<Word, Shares>,
}

impl Tally {
    fn add(
        &mut self,
        habit: Habit,
        reading: &Reading,
        quotes: Range<usize>,
        speakers: &[Option<Id>],
    ) {
        for (at, speaker) in quotes.filter_map(|at| Some((at, speakers[at]?))) {
            let marks = habit.marks(reading, at);
            self.size.add(speaker, habit.size(&marks));
            for mark in marks {
                self.uses.entry(mark).or_default().add(speaker, 1.0);
            }
        }
    }
}

/// By default, none are known.
#[derive(Default)]
pub struct Habits {
    /// For each chapter and quote, the speaker that they were learnt with, if that was sure enough.
    speakers: Vec<Vec<Option<Id>>>,
    tallies: Vec<(Habit, Tally)>,
}

impl Habits {
    pub fn learn(readings: &[Reading], speakers: Vec<Vec<Option<Id>>>) -> Self {
        let tallies = [Habit::Words, Habit::TagNoun].map(|habit| {
            let mut tally = Tally::default();
            for (reading, speakers) in readings.iter().zip(&speakers) {
                tally.add(habit, reading, 0..speakers.len(), speakers);
            }
            (habit, tally)
        });
        Self { speakers, tallies: tallies.into() }
    }

    /// For each habit, quote and candidate: how much oftener than others they show the quote's marks,
    /// as a logarithm. The conversation itself is left out, or a wrong guess would confirm itself.
    pub fn affinities(
        &self,
        chapter: usize,
        reading: &Reading,
        quotes: &Range<usize>,
        candidates: &[Id],
    ) -> Vec<(Habit, Vec<Vec<f64>>)> {
        let of_habit = |&(habit, ref book): &(Habit, Tally)| {
            let mut own = Tally::default();
            own.add(habit, reading, quotes.clone(), &self.speakers[chapter]);
            let size = (book.size.total - own.size.total).max(1.0);
            let shares: Vec<_> =
                candidates.iter().map(|&id| (book.size.of(id) - own.size.of(id)) / size).collect();
            let unused = Shares::default();
            let of_quote = |at| {
                let marks = habit.marks(reading, at);
                // Words are far from independent, so a long speech is not proportionally surer.
                let scale = habit.size(&marks).sqrt();
                let mut affinities = vec![0.0; candidates.len()];
                for mark in &marks {
                    let [all, here] =
                        [book, &own].map(|tally| tally.uses.get(mark).unwrap_or(&unused));
                    for ((affinity, &id), share) in
                        affinities.iter_mut().zip(candidates).zip(&shares)
                    {
                        let seen = all.of(id) - here.of(id) + habit.smoothing();
                        let expected = (all.total - here.total) * share + habit.smoothing();
                        *affinity += (seen / expected).ln() / scale;
                    }
                }
                affinities
            };
            (habit, quotes.clone().map(of_quote).collect())
        };
        self.tallies.iter().map(of_habit).collect()
    }
}
