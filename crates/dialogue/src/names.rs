//! Finding names in the text, and deciding whom each means.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use crate::{
    cast::{Cast, Id},
    english::{Class, Gender},
    quotes::Text,
    tokens::{Lexicon, Token, Word},
};

/// The most words in a name.
const MAX_WORDS: usize = 8;
/// What a title such as "Mrs." adds to the log-odds of its gender. Pronouns seldom outweigh it.
const TITLE_LOG_ODDS: f64 = 6.0;

#[derive(Clone, Copy)]
struct Owner {
    id: Id,
    /// Whether a roster gives the spelling, which is otherwise a part of one that it gives.
    is_listed: bool,
    /// Whether it is a noun such as "the waiter", which needs no capital.
    is_common: bool,
}

/// How strong an owner's claim to an ambiguous name is. The fields decide in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    /// The tags with this spelling whose quotes are labelled as theirs.
    tags: usize,
    is_on_roster: bool,
    fits_title: bool,
    is_listed_speaker: bool,
    labels: usize,
    is_listed: bool,
    id: Reverse<Id>,
}

/// How the book uses one spelling.
#[derive(Default)]
struct Usage {
    as_written: String,
    /// The speech tags that it stands in, by the label of their quote.
    tags: BTreeMap<Option<Id>, usize>,
}

pub struct Names<'a> {
    lexicon: &'a Lexicon,
    owners: HashMap<Vec<Word>, Vec<Owner>>,
    usage: HashMap<Vec<Word>, Usage>,
    /// How many quotes are labelled with each member.
    labels: HashMap<Id, usize>,
}

fn words(tokens: &[Token]) -> Vec<Word> {
    tokens.iter().filter_map(Token::word).collect()
}

fn titles(tokens: &[Token]) -> usize {
    tokens.iter().take_while(|token| token.is(Class::Title)).count()
}

/// The gender that the first or the last word of a name gives: "Mrs. Varga", "the old man".
fn gender(name: &[Token]) -> Option<Gender> {
    let title = name.first().filter(|first| first.is(Class::Title));
    let noun = name.last().filter(|last| last.is(Class::Person));
    title.or(noun)?.classes.gender()
}

impl<'a> Names<'a> {
    /// Indexes the cast's spellings and their parts, and notes the genders that their titles give.
    pub fn new(cast: &mut Cast, lexicon: &'a mut Lexicon, texts: &[Text]) -> Self {
        let mut owners = HashMap::<_, Vec<_>>::new();
        for (id, member) in cast.members.iter_mut().enumerate() {
            let mut is_described = false;
            let mut female = 0.0_f64;
            for spelling in [&member.name].into_iter().chain(&member.aliases) {
                let mut tokens = lexicon.tokens(spelling);
                tokens.retain(|token| token.word().is_some());
                let has_article = tokens.first().is_some_and(|first| first.is(Class::Article));
                is_described |= has_article && *spelling == member.name;
                let name = &tokens[usize::from(has_article)..];
                let mut add = |part: &[Token], is_listed, is_common| {
                    let owner = Owner { id, is_listed, is_common };
                    owners.entry(words(part)).or_default().push(owner);
                };
                let is_noun = name.last().is_some_and(|last| last.is(Class::Person));
                add(name, true, has_article || is_described || is_noun);
                let parts = if has_article { &[] } else { name };
                for part in parts.chunks(1) {
                    if !part[0].is(Class::Title) || part[0].is(Class::Rank) {
                        add(part, false, part[0].is(Class::Rank));
                    }
                }
                female += gender(name).map_or(0.0, |gender| gender.sign());
            }
            member.female = TITLE_LOG_ODDS * female.clamp(-1.0, 1.0);
        }
        let mut labels = HashMap::new();
        for label in texts.iter().flat_map(|text| &text.quotes).filter_map(|quote| quote.label) {
            *labels.entry(label.speaker).or_default() += 1;
        }
        Self { lexicon, owners, usage: HashMap::new(), labels }
    }

    /// The length of the name that starts at `at`, with its titles, if one does.
    pub fn find(&self, tokens: &[Token], at: usize) -> Option<usize> {
        let first = &tokens[at];
        let follows_article = tokens[..at].last().is_some_and(|last| last.is(Class::Article));
        let is_proper =
            self.lexicon.is_proper(first) || (first.is_capital && first.is(Class::Title));
        if !is_proper && !follows_article {
            return None;
        }
        let run = tokens[at..].iter().take(MAX_WORDS).take_while(|token| token.word().is_some());
        let run = &tokens[at..at + run.count()];
        // "Tam's Ilse" is two names.
        let run = run.split_inclusive(|token| token.is_possessive).next()?;
        let spelling = words(run);
        let known = (1..=run.len()).rev().find(|&length| {
            let owners = self.owners.get(&spelling[..length]);
            owners.is_some_and(|owners| is_proper || owners.iter().any(|owner| owner.is_common))
        });
        let is_name_word =
            |token: &&Token| is_proper && token.is_capital && !token.is(Class::Function);
        let capitals = run.iter().take_while(is_name_word).count();
        known.max((capitals > titles(run)).then_some(capitals))
    }

    /// Notes the name in the speech tag after each quote: `said Ilse`, `the Dodo replied`.
    pub fn note_tags(&mut self, text: &Text, written: &str) {
        for (at, quote) in text.quotes.iter().enumerate() {
            let gap = &text.tokens[text.gap(at + 1)];
            let is = |at: usize, class| gap.get(at).is_some_and(|token| token.is(class));
            let verbs = usize::from(is(0, Class::Speech));
            let start = verbs + usize::from(is(verbs, Class::Article));
            let Some(length) = gap.get(start).and_then(|_| self.find(gap, start)) else { continue };
            let name = &gap[start..start + length];
            if (verbs > 0 || is(start + length, Class::Speech)) && !name[length - 1].is_possessive {
                let as_written = self.as_written(name, written);
                let usage = self.usage.entry(words(name)).or_default();
                *usage.tags.entry(quote.label.map(|label| label.speaker)).or_default() += 1;
                usage.as_written = as_written;
            }
        }
    }

    /// The name with the capitals that it has in `written`, its chapter's text.
    pub fn as_written(&self, name: &[Token], written: &str) -> String {
        let spell = |token: &Token| {
            let length = token.word().map_or(0, |word| self.lexicon.text(word).chars().count());
            written[token.at..].chars().take(length).collect::<String>()
        };
        name.iter().map(spell).collect::<Vec<_>>().join(" ")
    }

    /// Whom a name means in `chapter`. A speaker whom no roster has is added to the cast.
    pub fn resolve(&self, name: &[Token], chapter: usize, cast: &mut Cast) -> Option<Id> {
        let usage = self.usage.get(&words(name));
        let tags = |id| usage.and_then(|usage| usage.tags.get(&Some(id))).copied().unwrap_or(0);
        // The whole name, else without its titles, else its first word, else its last.
        let bare = &name[titles(name).min(name.len() - 1)..];
        let parts = [name, bare, &bare[..1], &bare[bare.len() - 1..]];
        let sign = gender(name).map_or(0.0, Gender::sign);
        let owner = parts.into_iter().find_map(|part| {
            let owners = self.owners.get(&words(part))?.iter();
            let fit = |owner: &Owner| cast.members[owner.id].female * sign;
            let rank = |owner: &&Owner| Claim {
                tags: tags(owner.id),
                is_on_roster: cast.rosters[chapter].contains(&owner.id),
                fits_title: fit(owner) > 0.0,
                is_listed_speaker: owner.is_listed && self.labels.contains_key(&owner.id),
                labels: self.labels.get(&owner.id).copied().unwrap_or(0),
                is_listed: owner.is_listed,
                id: Reverse(owner.id),
            };
            let is_whole = part.len() == name.len();
            owners.filter(|owner| is_whole || fit(owner) >= 0.0).max_by_key(rank)
        });
        owner.map(|owner| owner.id).or_else(|| {
            let usage = usage?;
            let (label, _) = usage.tags.iter().max_by_key(|(_, count)| **count)?;
            Some(label.unwrap_or_else(|| cast.admit(&usage.as_written)))
        })
    }
}
