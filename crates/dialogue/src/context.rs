//! A decoded story, and what can be asked of it.

use std::{collections::BTreeMap, ops::Range};

use crate::{
    Attribution, Chapter, Concern, SpanIndex, Trust,
    cast::{Cast, Id, STRANGER},
    chain::{self, Moves, Parts, Step},
    concern, conversation,
    cues::Scene,
    habits::Habits,
    quotes::Label,
    read,
    reading::Reading,
    weights::{self, Link},
};

/// Habits are learnt from the quotes that the first decoding is this sure of.
const HABITS_FROM: f64 = 0.7;
/// A label is contradicted if, with no label known, somebody else is this likely.
const CONTRADICTS_FROM: f64 = 0.8;

/// The candidates for one quote with their probabilities, the likeliest first.
type Odds = Vec<(Id, f64)>;

struct Conversation {
    chapter: usize,
    quotes: Range<usize>,
}

/// Whether the caller's labels count as evidence.
#[derive(Clone, Copy, PartialEq)]
enum Labels {
    Counted,
    Ignored,
}

/// A decoded book. Of a place that is none of its quotes it knows nothing.
pub struct Context {
    cast: Cast,
    readings: Vec<Reading>,
    conversations: Vec<Conversation>,
    habits: Habits,
    /// Whom a model chose, and the weight of its word.
    votes: BTreeMap<SpanIndex, (Id, f64)>,
    /// For each quote, its conversation and its place among the chapter's quotes.
    whereabouts: BTreeMap<SpanIndex, (usize, usize)>,
    odds: BTreeMap<SpanIndex, Odds>,
}

impl Context {
    /// Reads the book and decodes it twice: the first decoding shows the speakers' habits.
    pub fn new(chapters: &[Chapter], narrator: Option<&str>) -> Self {
        let (cast, readings) = read::book(chapters, narrator);
        let mut conversations = Vec::new();
        let mut whereabouts = BTreeMap::new();
        for (chapter, Reading { text, .. }) in readings.iter().enumerate() {
            for quotes in conversation::split(text) {
                for at in quotes.clone() {
                    let place = SpanIndex { chapter, span: text.quotes[at].span };
                    whereabouts.insert(place, (conversations.len(), at));
                }
                conversations.push(Conversation { chapter, quotes });
            }
        }
        let mut context = Self {
            cast,
            readings,
            conversations,
            habits: Habits::default(),
            votes: BTreeMap::new(),
            whereabouts,
            odds: BTreeMap::new(),
        };
        context.odds = context.decode_all(Labels::Counted).collect();
        context.habits = Habits::learn(&context.readings, context.sure_speakers());
        context.odds = context.decode_all(Labels::Counted).collect();
        context
    }

    /// Takes a person's word for who speaks at `place`, and decodes its conversation again.
    pub fn correct(&mut self, place: SpanIndex, speaker: Option<&str>) {
        let Some(&(conversation, at)) = self.whereabouts.get(&place) else { return };
        self.readings[place.chapter].text.quotes[at].label =
            speaker.map(|name| Label { speaker: self.cast.admit(name), trust: Trust::Person });
        self.odds.extend(self.decode(&self.conversations[conversation], Labels::Counted));
    }

    /// Counts these votes as evidence of this weight, and decodes the book again.
    pub fn add_votes<'a>(
        &mut self,
        votes: impl Iterator<Item = (SpanIndex, &'a str)>,
        weight: f64,
    ) {
        self.votes.extend(votes.map(|(place, name)| (place, (self.cast.admit(name), weight))));
        self.odds = self.decode_all(Labels::Counted).collect();
    }

    /// Those who may speak at `place` and have a name, on the roster or not, the likeliest first.
    pub fn speakers(&self, place: SpanIndex) -> impl Iterator<Item = Attribution> {
        self.odds_at(place).iter().filter_map(|odds| self.attribution(odds))
    }

    /// The likeliest of those on the chapter's roster, unless that is empty.
    pub fn answer(&self, place: SpanIndex) -> Option<Attribution> {
        let roster = self.cast.rosters.get(place.chapter)?;
        self.attribution(self.odds_at(place).iter().find(|(id, _)| roster.contains(id))?)
    }

    /// The probability of the likeliest speaker, whoever that is.
    pub fn certainty(&self, place: SpanIndex) -> f64 {
        self.odds_at(place).first().map_or(0.0, |(_, probability)| *probability)
    }

    /// Whether the quote opens a paragraph in which no tag names the speaker.
    pub fn is_implicit(&self, place: SpanIndex) -> bool {
        let Some(&(_, at)) = self.whereabouts.get(&place) else { return false };
        let turn = &self.readings[place.chapter].turns[at];
        turn.opens_paragraph && !turn.links.contains(&Link::NamedTag)
    }

    /// Whom "I" means, if the book is told in the first person by somebody who is named.
    pub fn narrator(&self) -> Option<&str> {
        Some(self.cast.members[self.cast.narrator?].name.as_str()).filter(|name| !name.is_empty())
    }

    /// The confident labels that the conversation contradicts, each with whom it suggests.
    /// No label counts here, since a program tends to make the same mistake several times in a row.
    pub fn contradictions(&self) -> Vec<(SpanIndex, Attribution)> {
        let contradicted = self.decode_all(Labels::Ignored).filter_map(|(place, odds)| {
            let label =
                self.readings[place.chapter].text.quotes[self.whereabouts[&place].1].label?;
            let (likeliest, probability) = odds[0];
            let differs = label.trust == Trust::Confident && label.speaker != likeliest;
            let other = self.attribution(&odds[0])?;
            (differs && probability >= CONTRADICTS_FROM).then_some((place, other))
        });
        contradicted.collect()
    }

    /// What makes the answers at these places less trustworthy, or fewer, than they could be.
    pub fn concerns(&self, places: impl Iterator<Item = SpanIndex>) -> Vec<Concern> {
        let likeliest: Vec<_> = places
            .filter_map(|place| Some((place.chapter, *self.odds_at(place).first()?)))
            .collect();
        let concerns = [
            concern::language(&self.readings),
            concern::narrator(&self.cast, &likeliest),
            concern::off_roster(&self.cast, &likeliest),
        ];
        concerns.into_iter().flatten().collect()
    }

    fn odds_at(&self, place: SpanIndex) -> &[(Id, f64)] {
        self.odds.get(&place).map_or(&[], Vec::as_slice)
    }

    fn attribution(&self, &(id, probability): &(Id, f64)) -> Option<Attribution> {
        let name = &self.cast.members[id].name;
        (!name.is_empty()).then(|| Attribution::rounded(name, probability))
    }

    /// For each chapter and quote, its speaker, if that is sure enough to learn habits from.
    fn sure_speakers(&self) -> Vec<Vec<Option<Id>>> {
        let of_chapter = |(chapter, reading): (usize, &Reading)| {
            let speakers = reading.text.quotes.iter().map(|quote| {
                let (id, probability) = self.odds[&SpanIndex { chapter, span: quote.span }][0];
                (id != STRANGER && probability >= HABITS_FROM).then_some(id)
            });
            speakers.collect()
        };
        self.readings.iter().enumerate().map(of_chapter).collect()
    }

    fn decode_all(&self, labels: Labels) -> impl Iterator<Item = (SpanIndex, Odds)> {
        self.conversations.iter().flat_map(move |conversation| self.decode(conversation, labels))
    }

    fn decode(&self, conversation: &Conversation, labels: Labels) -> Vec<(SpanIndex, Odds)> {
        let Conversation { chapter, ref quotes } = *conversation;
        let reading = &self.readings[chapter];
        let place = |at: usize| SpanIndex { chapter, span: reading.text.quotes[at].span };
        let evidence = self.evidence(conversation, labels);
        let named = evidence.iter().map(|&(_, speaker, _)| speaker);
        let candidates = conversation::candidates(&self.cast, chapter, reading, quotes, named);
        let scene = Scene {
            cast: &self.cast,
            habits: &self.habits,
            chapter,
            reading,
            quotes: quotes.clone(),
            candidates,
        };
        let mut steps = steps(&scene);
        for (at, speaker, weight) in evidence {
            if let Some(candidate) = scene.candidate(speaker) {
                steps[at - quotes.start].candidates[candidate].speaks += weight;
            }
        }
        let mut decoded = Vec::<(SpanIndex, Odds)>::new();
        for (at, probabilities) in quotes.clone().zip(chain::decode(&steps)) {
            let mut odds = Vec::from_iter(scene.candidates.iter().copied().zip(probabilities));
            odds.sort_by(|(_, one), (_, other)| other.total_cmp(one));
            // The parts of one speech get one voice, even where two speakers are equally likely.
            let follows =
                reading.turns[at].is_split_off() && reading.text.quotes[at].label.is_none();
            if follows && let Some((_, last)) = decoded.last() {
                odds.clone_from(last);
            }
            decoded.push((place(at), odds));
        }
        decoded
    }

    /// What is known beside the text: a quote, a speaker and a weight for each label and vote.
    fn evidence(&self, conversation: &Conversation, labels: Labels) -> Vec<(usize, Id, f64)> {
        let reading = &self.readings[conversation.chapter];
        let mut evidence = Vec::new();
        let mut speech_start = conversation.quotes.start;
        for at in conversation.quotes.clone() {
            let quote = &reading.text.quotes[at];
            if let Some(Label { speaker, trust }) = quote.label {
                let weight = match trust {
                    Trust::Person => weights::CORRECTION,
                    _ if labels == Labels::Ignored => 0.0,
                    Trust::Confident => weights::CONFIDENT_LABEL,
                    Trust::Doubtful => weights::DOUBTFUL_LABEL,
                };
                evidence.push((at, speaker, weight));
            }
            // Votes on the parts of one speech are pooled, so that they cannot pull it apart.
            if !reading.turns[at].is_split_off() {
                speech_start = at;
            }
            let vote =
                self.votes.get(&SpanIndex { chapter: conversation.chapter, span: quote.span });
            evidence.extend(vote.map(|&(speaker, weight)| (speech_start, speaker, weight)));
        }
        evidence
    }
}

/// The scores that the text gives at each quote of a scene.
fn steps(scene: &Scene) -> Vec<Step> {
    let steps = scene.quotes.clone().zip(scene.signs()).map(|(at, signs)| {
        let candidates = vec![Parts::default(); scene.candidates.len()];
        let mut step = Step { moves: Moves::default(), candidates };
        for link in &scene.reading.turns[at].links {
            link.add_to(&mut step.moves);
        }
        for sign in signs {
            sign.cue.add_to(&mut step.candidates[sign.candidate], sign.strength);
        }
        step
    });
    steps.collect()
}
