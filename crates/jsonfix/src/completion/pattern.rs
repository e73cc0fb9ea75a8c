//! Patterns of words, in which the signals are written.
//!
//! `a|b` is either word, `@name` any word of a class, and `a?` an optional one. `..` is any few words,
//! `#` a number, `_` a quotation, and `*ed` any word with that ending. `^` and `$` are the ends of the clause.

/// The most words that `..` stands for.
const MAX_GAP: usize = 6;

enum Slot {
    Start,
    End,
    Gap,
    Word { choices: Vec<&'static str>, is_optional: bool },
}

/// Patterns of which one must match, and those of which none may.
#[derive(Default)]
pub struct Rule {
    when: Vec<Vec<Slot>>,
    unless: Vec<Vec<Slot>>,
}

/// The lines of `source` that follow the heading `[name]`, without comments.
fn section(source: &'static str, name: &str) -> impl Iterator<Item = &'static str> {
    let body =
        source.split("\n[").find_map(|section| section.strip_prefix(name)?.strip_prefix(']'));
    debug_assert!(body.is_some(), "there is no section {name}");
    body.unwrap_or_default().lines().filter(|line| !line.starts_with("//"))
}

impl Rule {
    /// The rule in the section `name` of `source`, whose other sections hold its classes.
    pub fn new(source: &'static str, name: &str) -> Self {
        let expand = |choice: &'static str| match choice.starts_with('@') {
            true => section(source, choice).flat_map(str::split_whitespace).collect(),
            false => vec![choice],
        };
        let slot = |text: &'static str| match text {
            "^" => Slot::Start,
            "$" => Slot::End,
            ".." => Slot::Gap,
            _ => Slot::Word {
                choices: text.trim_end_matches('?').split('|').flat_map(expand).collect(),
                is_optional: text.ends_with('?'),
            },
        };
        let mut rule = Self::default();
        for line in section(source, name).filter(|line| !line.trim().is_empty()) {
            let (list, patterns) = match line.strip_prefix("unless ") {
                Some(patterns) => (&mut rule.unless, patterns),
                None => (&mut rule.when, line),
            };
            list.extend(
                patterns.split(';').map(|text| text.split_whitespace().map(slot).collect()),
            );
        }
        rule
    }

    pub fn fits(&self, words: &[String]) -> bool {
        let matches = |slots: &Vec<Slot>| {
            let last_start =
                if matches!(slots.first(), Some(Slot::Start)) { 0 } else { words.len() };
            (0..=last_start).any(|at| matches_at(slots, words, at))
        };
        self.when.iter().any(matches) && !self.unless.iter().any(matches)
    }
}

fn is_choice(choice: &str, word: &str) -> bool {
    match choice.strip_prefix('*') {
        Some(ending) => word.len() > ending.len() + 2 && word.ends_with(ending),
        None if choice == "#" => word.starts_with(|c: char| matches!(c, '1'..='9')),
        None => choice == word,
    }
}

fn matches_at(slots: &[Slot], words: &[String], at: usize) -> bool {
    let Some((slot, later)) = slots.split_first() else { return true };
    let rest_matches = |at| matches_at(later, words, at);
    match slot {
        Slot::Start => at == 0 && rest_matches(at),
        Slot::End => words.get(at).is_none_or(|word| word == ":") && rest_matches(at),
        Slot::Gap => (at..=words.len().min(at + MAX_GAP)).any(rest_matches),
        Slot::Word { choices, is_optional } => {
            let is_here = words
                .get(at)
                .is_some_and(|word| choices.iter().any(|choice| is_choice(choice, word)));
            is_here && rest_matches(at + 1) || *is_optional && rest_matches(at)
        }
    }
}
