//! What is known of English: the classes of the words in `english.txt`.

use std::{collections::HashMap, sync::LazyLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A verb that tags a quote.
    Speech,
    /// In a tag, it says that the same speaker goes on.
    Continuing,
    /// In a tag, it says that the speaker has changed.
    Answering,
    SubjectPronoun,
    OtherPronoun,
    FirstPerson,
    FirstPersonObject,
    Article,
    Possessive,
    /// Whoever follows it is not the subject.
    Preposition,
    /// It may stand before a name.
    Title,
    /// A title that serves alone: "the colonel" is Colonel Brandt, but "the mother" is not Mother Agnes.
    Rank,
    Male,
    Female,
    /// A noun by which narration refers to somebody.
    Person,
    /// A noun by which somebody is addressed.
    Address,
    /// It may stand before the name of whoever is addressed.
    Endearment,
    /// Never a name, whatever a roster says.
    Function,
}

const HEADINGS: [(&str, Class); 18] = [
    ("[speech]", Class::Speech),
    ("[continuing]", Class::Continuing),
    ("[answering]", Class::Answering),
    ("[subject pronoun]", Class::SubjectPronoun),
    ("[other pronoun]", Class::OtherPronoun),
    ("[first person]", Class::FirstPerson),
    ("[first person object]", Class::FirstPersonObject),
    ("[article]", Class::Article),
    ("[possessive]", Class::Possessive),
    ("[preposition]", Class::Preposition),
    ("[title]", Class::Title),
    ("[rank]", Class::Rank),
    ("[male]", Class::Male),
    ("[female]", Class::Female),
    ("[person]", Class::Person),
    ("[address]", Class::Address),
    ("[endearment]", Class::Endearment),
    ("[function]", Class::Function),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gender {
    Male,
    Female,
}

impl Gender {
    /// Its direction on a scale of log-odds.
    pub fn sign(self) -> f64 {
        if self == Self::Female { 1.0 } else { -1.0 }
    }
}

/// The classes of one word.
#[derive(Clone, Copy, Debug, Default)]
pub struct Classes(u32);

static WORDS: LazyLock<HashMap<&str, Classes>> = LazyLock::new(|| {
    let mut words = HashMap::<_, Classes>::new();
    let mut bit = 0;
    for line in include_str!("english.txt").lines().filter(|line| !line.starts_with('#')) {
        match HEADINGS.iter().find(|(heading, _)| *heading == line) {
            Some((_, class)) => bit = 1 << *class as u32,
            None => {
                line.split_whitespace().for_each(|word| words.entry(word).or_default().0 |= bit)
            }
        }
    }
    words
});

impl Classes {
    /// `word` is in lower case.
    pub fn of(word: &str) -> Self {
        WORDS.get(word).copied().unwrap_or_default()
    }

    pub fn has(self, class: Class) -> bool {
        self.0 & (1 << class as u32) != 0
    }

    pub fn gender(self) -> Option<Gender> {
        let male = self.has(Class::Male).then_some(Gender::Male);
        male.or(self.has(Class::Female).then_some(Gender::Female))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_has_these_headings_and_no_word_of_two_genders() {
        let headings = include_str!("english.txt").lines().filter(|line| line.starts_with('['));
        assert!(headings.eq(HEADINGS.map(|(heading, _)| heading)));
        for (word, classes) in &*WORDS {
            assert!(!(classes.has(Class::Male) && classes.has(Class::Female)), "{word}");
        }
    }
}
