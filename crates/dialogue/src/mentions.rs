//! Every place where the text refers to somebody, and the part that they play there.

use std::ops::Range;

use crate::{
    cast::{Cast, Id},
    english::{Class, Gender},
    names::Names,
    quotes::Text,
    tokens::{Kind, Token},
};

/// The most words between a noun and its article or owner: "the poor old woman".
const MAX_ADJECTIVES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Name,
    /// "The waiter", "her father", "sir".
    Noun,
    Pronoun,
    FirstPerson,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// In narration, the first of its sentence that could be a subject.
    Subject,
    /// The subject of a later clause.
    Secondary,
    /// Anybody else in narration who owns nothing.
    Object,
    Possessor,
    /// In a quote, set off by punctuation.
    Addressed,
    /// Elsewhere in a quote.
    SpokenOf,
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub tokens: Range<usize>,
    pub form: Form,
    pub role: Role,
    pub gender: Option<Gender>,
    /// Whom it means. For a pronoun, that is a guess.
    pub who: Option<Id>,
    /// For a pronoun, the token at which that guess was last named.
    pub antecedent: usize,
}

impl Mention {
    /// Who is meant, unless only a pronoun says so.
    pub fn named(&self) -> Option<Id> {
        if self.form == Form::Pronoun { None } else { self.who }
    }

    pub fn is_in_narration(&self) -> bool {
        !matches!(self.role, Role::Addressed | Role::SpokenOf)
    }
}

/// How many of the mentions, which are in order, start before `token`.
pub fn before(mentions: &[Mention], token: usize) -> usize {
    mentions.partition_point(|mention| mention.tokens.start < token)
}

/// Those that start within `tokens`.
pub fn within<'a>(mentions: &'a [Mention], tokens: &Range<usize>) -> &'a [Mention] {
    &mentions[before(mentions, tokens.start)..before(mentions, tokens.end)]
}

/// Finds the mentions of one chapter.
pub struct Finder<'a> {
    pub chapter: usize,
    pub written: &'a str,
    pub text: &'a Text,
    pub names: &'a Names<'a>,
    pub cast: &'a mut Cast,
}

impl Finder<'_> {
    pub fn run(mut self) -> Vec<Mention> {
        let mut mentions = Vec::new();
        for at in 0..=self.text.quotes.len() {
            self.scan(self.text.gap(at), false, &mut mentions);
            if let Some(quote) = self.text.quotes.get(at) {
                self.scan(quote.tokens.clone(), true, &mut mentions);
            }
        }
        mentions
    }

    fn scan(&mut self, stretch: Range<usize>, is_quote: bool, mentions: &mut Vec<Mention>) {
        let tokens = &self.text.tokens[stretch.clone()];
        let mut has_subject = false;
        let mut at = 0;
        while at < tokens.len() {
            has_subject &= !tokens[at].ends_sentence();
            let name = self.names.find(tokens, at);
            let place = at..at + name.unwrap_or(1);
            at = place.end;
            let found = if is_quote {
                self.in_quote(tokens, &place, name.is_some())
            } else {
                self.in_narration(tokens, &place, name.is_some())
            };
            let Some((form, mut role, who)) = found else { continue };
            if role == Role::Subject && std::mem::replace(&mut has_subject, true) {
                let last = &tokens[place.start - 1];
                let opens_clause = matches!(form, Form::Pronoun | Form::FirstPerson)
                    || last.word().is_none()
                    || (form == Form::Name && last.is(Class::Function));
                role = if opens_clause { Role::Secondary } else { Role::Object };
            }
            mentions.push(Mention {
                gender: tokens[place.start].classes.gender(),
                tokens: stretch.start + place.start..stretch.start + place.end,
                form,
                role,
                who,
                antecedent: 0,
            });
        }
    }

    fn in_quote(
        &mut self,
        tokens: &[Token],
        place: &Range<usize>,
        is_name: bool,
    ) -> Option<(Form, Role, Option<Id>)> {
        let words = &tokens[place.clone()];
        if words.len() == 1 && words[0].is(Class::Address) && is_vocative(tokens, place) {
            return Some((Form::Noun, Role::Addressed, None));
        }
        let who = is_name.then(|| self.names.resolve(words, self.chapter, self.cast))?;
        if !is_vocative(tokens, place) {
            return Some((Form::Name, Role::SpokenOf, Some(who?)));
        }
        // "Hello, Tam" addresses nobody called Hello.
        if who.is_none() && words[0].opens_sentence {
            return None;
        }
        let who = who.unwrap_or_else(|| {
            let known = self.cast.members.len();
            let id = self.cast.admit(&self.names.as_written(words, self.written));
            self.cast.members[id].is_only_addressed |= id == known;
            id
        });
        Some((Form::Name, Role::Addressed, Some(who)))
    }

    fn in_narration(
        &mut self,
        tokens: &[Token],
        place: &Range<usize>,
        is_name: bool,
    ) -> Option<(Form, Role, Option<Id>)> {
        let words = &tokens[place.clone()];
        let first = &words[0];
        let who = is_name.then(|| self.names.resolve(words, self.chapter, self.cast)).flatten();
        let is_determiner = |token: &Token| {
            token.is(Class::Article) || token.is(Class::Possessive) || token.is_possessive
        };
        let phrase = tokens[..place.start].iter().rev().take(MAX_ADJECTIVES + 1);
        let determiner = phrase
            .take_while(|token| {
                is_determiner(token) || (token.word().is_some() && !token.is(Class::Function))
            })
            .position(is_determiner);
        let form = match () {
            _ if who.is_some() && first.is_capital => Form::Name,
            _ if who.is_some() || (first.is(Class::Person) && determiner.is_some()) => Form::Noun,
            _ if first.is(Class::SubjectPronoun) || first.is(Class::OtherPronoun) => Form::Pronoun,
            _ if first.is(Class::FirstPerson) || first.is(Class::FirstPersonObject) => {
                Form::FirstPerson
            }
            _ => return None,
        };
        let modifiers = determiner.filter(|&words| form == Form::Noun || words == 0);
        let before = &tokens[..place.start - modifiers.map_or(0, |words| words + 1)];
        let role = match () {
            _ if first.is(Class::SubjectPronoun) || first.is(Class::FirstPerson) => Role::Subject,
            _ if first.is(Class::Possessive) || words[words.len() - 1].is_possessive => {
                Role::Possessor
            }
            _ if matches!(form, Form::Pronoun | Form::FirstPerson) => Role::Object,
            _ if before.last().is_some_and(|last| last.is(Class::Preposition)) => Role::Object,
            _ => Role::Subject,
        };
        Some((form, role, who))
    }
}

/// Whether the words at `place` are set off as those of address are: "Row, my dear Tam!"
fn is_vocative(tokens: &[Token], place: &Range<usize>) -> bool {
    let before = tokens[..place.start].iter().rfind(|token| !token.is(Class::Endearment));
    let sides = [before, tokens.get(place.end)].map(|side| side.map(|token| token.kind));
    !tokens[place.end - 1].is_possessive
        && !sides.iter().any(|side| matches!(side, Some(Kind::Word(_))))
        && sides.iter().any(|side| matches!(side, Some(Kind::Pause(_) | Kind::Stop('!'))))
}
