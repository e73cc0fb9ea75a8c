//! Who may speak in a chapter.

use std::collections::BTreeMap;

use llm_core::{json::View, text::excerpt};

use crate::UNKNOWN;

/// How alike a misspelled answer and a name must be.
const SIMILARITY: f64 = 0.92;

#[derive(Clone, Debug)]
pub struct Character {
    pub name: String,
    pub aliases: Vec<String>,
}

/// Names with their aliases, sorted by name.
#[derive(Clone, Debug, Default)]
pub struct Roster(Vec<Character>);

/// Each name with its aliases, or with none if it is to be removed.
#[derive(Debug, Default)]
pub struct Entries(Vec<(String, Option<Vec<String>>)>);

impl Entries {
    /// Reads an object from names to aliases, or a list of names.
    pub fn read(roster: View) -> Result<Self, String> {
        let strings =
            |list: View| list.items()?.into_iter().map(View::string).collect::<Option<Vec<_>>>();
        if let Some(names) = strings(roster) {
            return Ok(Self(names.into_iter().map(|name| (name, Some(Vec::new()))).collect()));
        }
        let members = roster
            .members()
            .ok_or("the roster is not an object; write it as {\"Name\": [\"alias\"]}")?;
        let entry = |(name, aliases): (View, View)| {
            let list = strings(aliases).or_else(|| Some(vec![aliases.string()?]));
            match name.string() {
                Some(name) if list.is_some() || aliases.as_str() == "null" => Ok((name, list)),
                _ => Err(format!(
                    "the aliases of {} are not a list of strings; write them as [\"alias\"]",
                    excerpt(name.as_str(), 60)
                )),
            }
        };
        members.into_iter().map(entry).collect::<Result<_, _>>().map(Self)
    }

    /// These entries and `more`. A name that is in both has the aliases of both.
    pub fn with(self, more: &Self) -> Self {
        let mut all = BTreeMap::from_iter(self.0);
        for (name, aliases) in &more.0 {
            let own = all.entry(name.clone()).or_default().get_or_insert_default();
            for alias in aliases.iter().flatten() {
                if !own.contains(alias) {
                    own.push(alias.clone());
                }
            }
        }
        Self(Vec::from_iter(all))
    }
}

fn fold(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether two folded names differ by no more than a slip of the pen.
fn is_misspelling(one: &str, other: &str) -> bool {
    // One letter turns Mr into Mrs, and V into VI.
    let short = |name| str::split(name, ' ').filter(|word| word.chars().count() < 4);
    let a = one.chars().count();
    let b = other.chars().count();
    let allowed = (1.0 - SIMILARITY) * (a + b) as f64;
    // A changed letter counts twice, as one removed and one added.
    a.abs_diff(b) as f64 <= allowed
        && short(one).eq(short(other))
        && (2 * strsim::levenshtein(one, other) - a.abs_diff(b)) as f64 <= allowed
}

impl Roster {
    /// Stage A's roster, under the user's changes.
    pub fn new(found: Entries, changes: &Entries) -> Self {
        let mut characters: BTreeMap<_, _> = found
            .0
            .into_iter()
            .map(|(name, aliases)| (name, aliases.unwrap_or_default()))
            .collect();
        for (name, aliases) in &changes.0 {
            let mut all = characters.remove(name).unwrap_or_default();
            let Some(aliases) = aliases else { continue };
            for alias in aliases {
                // A name that the user gives as an alias was no character of its own.
                characters.remove(alias);
                if !all.contains(alias) {
                    all.push(alias.clone());
                }
            }
            characters.insert(name.clone(), all);
        }
        Self(characters.into_iter().map(|(name, aliases)| Character { name, aliases }).collect())
    }

    /// Adds `name`, unless it is there.
    pub fn add(&mut self, name: &str) {
        if let Err(at) = self.0.binary_search_by(|character| character.name.as_str().cmp(name)) {
            self.0.insert(at, Character { name: name.into(), aliases: Vec::new() });
        }
    }

    /// Whether nobody can be given as an answer.
    pub fn is_empty(&self) -> bool {
        self.characters().next().is_none()
    }

    /// Whom a person may mean by `typed`: the one that it resolves to, or else all whose names have its words.
    pub fn search(&self, typed: &str) -> Vec<&str> {
        let words = format!(" {} ", fold(typed));
        let has_words = |character: &&Character| {
            let mut spellings = [&character.name].into_iter().chain(&character.aliases);
            spellings.any(|name| format!(" {} ", fold(name)).contains(&words))
        };
        match self.resolve(typed) {
            Some(name) => vec![name],
            None => self
                .characters()
                .filter(has_words)
                .map(|character| character.name.as_str())
                .collect(),
        }
    }

    /// Every entry, as the cache keys have them.
    pub fn entries(&self) -> &[Character] {
        &self.0
    }

    /// Those who can be given as an answer.
    pub fn characters(&self) -> impl Iterator<Item = &Character> {
        self.0
            .iter()
            .filter(|character| character.name != UNKNOWN && !character.name.trim().is_empty())
    }

    /// The one character that `answer` means.
    pub fn resolve(&self, answer: &str) -> Option<&str> {
        if let Some(character) = self.characters().find(|character| character.name == answer) {
            return Some(&character.name);
        }
        // The prompt lists aliases in brackets after the name, and models copy that.
        let without_aside = answer.split_once(" (").map(|(name, _)| name);
        [answer].into_iter().chain(without_aside).find_map(|answer| self.closest(&fold(answer)))
    }

    fn closest(&self, answer: &str) -> Option<&str> {
        let spellings = |character: &Character| {
            [&character.name]
                .into_iter()
                .chain(&character.aliases)
                .map(|name| fold(name))
                .collect::<Vec<_>>()
        };
        let tests: [&dyn Fn(&Character) -> bool; 3] = [
            &|character| fold(&character.name) == answer,
            &|character| spellings(character).iter().any(|name| name == answer),
            &|character| spellings(character).iter().any(|name| is_misspelling(name, answer)),
        ];
        let mut matches = tests
            .into_iter()
            .map(|test| self.characters().filter(|character| test(character)).collect::<Vec<_>>());
        match matches.find(|found| !found.is_empty())?[..] {
            [only] if !answer.is_empty() && answer != "unknown" => Some(&only.name),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use llm_core::Json;

    use super::*;

    fn entries(text: &str) -> Entries {
        Entries::read(Json::new(text).unwrap().view()).unwrap()
    }

    #[test]
    fn an_answer_means_one_character_or_none() {
        let found = r#"{"Ilse Varga": ["Ilse", "Varga"], "Mr. Hollowell": [], "Pieter Varga": ["Varga"], "Zoë": []}"#;
        let roster = Roster::new(entries(found), &Entries::default());
        for (answer, name) in [
            ("ILSE", Some("Ilse Varga")),
            (" ilse varga.", Some("Ilse Varga")),
            ("Ilse Varga (also Ilse)", Some("Ilse Varga")),
            ("ZOË", Some("Zoë")),
            ("Mr Holowell", Some("Mr. Hollowell")),
            ("Mrs. Hollowell", None),
            ("Varga", None),
            ("Else", None),
            ("", None),
        ] {
            assert_eq!(roster.resolve(answer), name, "{answer}");
        }
    }

    #[test]
    fn corrections_add_remove_and_merge() {
        let found = entries(r#"{"North": [], "O Tam": ["O"], "Ilse": ["Varga"]}"#);
        let roster = Roster::new(
            found,
            &entries(r#"{"North": null, "Tam": ["O Tam"], "Bo": [], "Ilse": ["Captain"]}"#),
        );
        assert_eq!([roster.resolve("Varga"), roster.resolve("Captain")], [Some("Ilse"); 2]);
        let names: Vec<_> = roster.characters().map(|character| character.name.as_str()).collect();
        assert_eq!((names, roster.resolve("o tam")), (vec!["Bo", "Ilse", "Tam"], Some("Tam")));
    }
}
