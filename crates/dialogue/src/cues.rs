//! Which cues each quote of a conversation shows, and for whom.

use std::ops::Range;

use crate::{
    cast::{Cast, Id, STRANGER},
    habits::Habits,
    mentions::{Form, Mention, Role, within},
    reading::Reading,
    weights::{Cue, Fit, Position, Presence},
};

/// How many tokens around a conversation are searched for who is present.
const SURROUNDINGS: usize = 2500;
/// An antecedent within this many tokens of its pronoun is near.
const NEAR: usize = 60;
/// Presence is ln(1 + this × the faded count), so that the first mention counts for most.
const PRESENCE_GAIN: f64 = 10.0;

/// A cue that holds for one of a conversation's candidates, and how strongly.
pub struct CueMatch {
    pub candidate: usize,
    pub cue: Cue,
    pub strength: f64,
}

/// Some quotes of one chapter, and who might speak them.
pub struct Scene<'a> {
    pub cast: &'a Cast,
    pub habits: &'a Habits,
    pub chapter: usize,
    pub reading: &'a Reading,
    pub quotes: Range<usize>,
    /// In order.
    pub candidates: Vec<Id>,
}

impl Presence {
    const ALL: [Self; 5] =
        [Self::JustNamed, Self::Named, Self::NamedLater, Self::Acted, Self::Addressed];

    /// The tokens over which it fades by a factor of e, before the quote and after it.
    fn reach(self) -> [Option<f64>; 2] {
        match self {
            Self::JustNamed => [Some(60.0), None],
            Self::Named => [Some(700.0), None],
            Self::NamedLater => [None, Some(400.0)],
            Self::Acted => [Some(250.0), None],
            Self::Addressed => [Some(400.0), Some(400.0)],
        }
    }

    fn counts(self, mention: &Mention) -> bool {
        let is_named = mention.form != Form::Pronoun;
        match self {
            Self::JustNamed | Self::Named | Self::NamedLater => {
                is_named && mention.is_in_narration()
            }
            Self::Acted => mention.role == Role::Subject,
            Self::Addressed => mention.role == Role::Addressed,
        }
    }
}

/// The mentions in and around these quotes.
pub fn surroundings<'a>(reading: &'a Reading, quotes: &Range<usize>) -> &'a [Mention] {
    let start = reading.text.quotes[quotes.start].tokens.start.saturating_sub(SURROUNDINGS);
    let end = reading.text.quotes[quotes.end - 1].tokens.end + SURROUNDINGS;
    within(&reading.mentions, &(start..end))
}

impl Scene<'_> {
    pub fn candidate(&self, id: Id) -> Option<usize> {
        self.candidates.binary_search(&id).ok()
    }

    /// The signs of each quote.
    pub fn signs(&self) -> Vec<Vec<CueMatch>> {
        let presences = Presence::ALL.map(|presence| (presence, self.presence(presence)));
        let habits =
            self.habits.affinities(self.chapter, self.reading, &self.quotes, &self.candidates);
        let of_quote = |(place, at): (usize, usize)| {
            let turn = &self.reading.turns[at];
            let spoken = within(&self.reading.mentions, &self.reading.text.quotes[at].tokens);
            let mut signs = Vec::new();
            for (candidate, &id) in self.candidates.iter().enumerate() {
                let mut add = |cue, strength: f64| {
                    if strength != 0.0 {
                        signs.push(CueMatch { candidate, cue, strength });
                    }
                };
                for &(position, mention) in &turn.neighbours {
                    self.beside(position, &self.reading.mentions[mention], id, &mut add);
                }
                self.inside(spoken, id, &mut add);
                for (habit, affinities) in &habits {
                    add(Cue::Habit(*habit), affinities[place][candidate]);
                }
                // A speech in several parts is one choice of speaker, so these count once.
                if turn.opens_paragraph || place == 0 {
                    add(Cue::Stranger, f64::from(id == STRANGER));
                    add(Cue::Narrator, f64::from(self.cast.narrator == Some(id)));
                    add(Cue::Talkative, (self.cast.members[id].tags as f64).ln_1p());
                    for (presence, counts) in &presences {
                        add(
                            Cue::Present(*presence),
                            (PRESENCE_GAIN * counts[place][candidate]).ln_1p(),
                        );
                    }
                }
            }
            signs
        };
        self.quotes.clone().enumerate().map(of_quote).collect()
    }

    /// What somebody in the narration beside a quote says of `id`.
    fn beside(
        &self,
        position: Position,
        mention: &Mention,
        id: Id,
        add: &mut impl FnMut(Cue, f64),
    ) {
        let mut add = |fit, strength| add(Cue::Beside(position, fit), strength);
        let is_narrator = self.cast.narrator == Some(id);
        if mention.who == Some(id) {
            match mention.form {
                Form::Name | Form::FirstPerson => add(Fit::Named, 1.0),
                Form::Noun => add(Fit::Described, 1.0),
                Form::Pronoun => add(
                    Fit::Antecedent,
                    f64::from(mention.tokens.start - mention.antecedent <= NEAR),
                ),
            }
        } else if matches!(mention.form, Form::Pronoun | Form::Noun) {
            let mismatch =
                mention.gender.map_or(0.0, |gender| self.cast.members[id].is_not(gender));
            add(Fit::Excluded, if is_narrator { 1.0 } else { mismatch });
        }
    }

    /// What the people in a quote say of `id`.
    fn inside(&self, spoken: &[Mention], id: Id, add: &mut impl FnMut(Cue, f64)) {
        let is =
            |role| spoken.iter().any(|mention| mention.role == role && mention.who == Some(id));
        add(Cue::Addressed, f64::from(is(Role::Addressed)));
        add(Cue::SpokenOf, f64::from(is(Role::SpokenOf)));
        let mut nouns = spoken.iter().filter(|mention| mention.form == Form::Noun);
        if let Some(gender) = nouns.find_map(|mention| mention.gender) {
            add(Cue::AddressedAsOtherGender, self.cast.members[id].is_not(gender));
        }
    }

    /// For each quote and candidate, the mentions of this kind, each faded by its distance.
    fn presence(&self, presence: Presence) -> Vec<Vec<f64>> {
        let mentions = surroundings(self.reading, &self.quotes).iter();
        let events: Vec<_> = mentions
            .filter(|mention| presence.counts(mention))
            .filter_map(|mention| {
                Some((mention.tokens.start as f64, self.candidate(mention.who?)?))
            })
            .collect();
        let quotes = &self.reading.text.quotes[self.quotes.clone()];
        let mut counts = vec![vec![0.0; self.candidates.len()]; quotes.len()];
        let [before, after] = presence.reach();
        if let Some(reach) = before {
            let starts = quotes.iter().map(|quote| quote.tokens.start as f64);
            fade(events.iter().copied(), starts.zip(&mut counts), reach);
        }
        if let Some(reach) = after {
            // The same sweep, through the text's mirror image.
            let ends = quotes.iter().map(|quote| -(quote.tokens.end as f64));
            let events = events.iter().rev().map(|&(at, candidate)| (-at, candidate));
            fade(events, ends.zip(&mut counts).rev(), reach);
        }
        counts
    }
}

/// Adds to the counts at each point the events before it, faded by distance. Both come in order.
fn fade<'a>(
    events: impl Iterator<Item = (f64, usize)>,
    points: impl Iterator<Item = (f64, &'a mut Vec<f64>)>,
    reach: f64,
) {
    let mut events = events.peekable();
    let mut sums = Vec::new();
    let mut last = f64::NEG_INFINITY;
    for (point, counts) in points {
        sums.resize(counts.len(), 0.0);
        let faded = ((last - point) / reach).exp();
        sums.iter_mut().for_each(|sum| *sum *= faded);
        while let Some((at, candidate)) = events.next_if(|(at, _)| *at < point) {
            sums[candidate] += ((at - point) / reach).exp();
        }
        counts.iter_mut().zip(&sums).for_each(|(count, sum)| *count += sum);
        last = point;
    }
}
