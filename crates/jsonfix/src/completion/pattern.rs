//! Patterns of words, in which the signals are written.
//!
//! `a|b` is either word, `@name` any word of a class, and `a?` an optional one. `..` is any few words,
//! `#` a number, and `*ed` any word with that ending. `^` and `$` are the ends of the clause.

/// The most words that `..` stands for.
const MAX_GAP: usize = 6;

enum Slot {
    Start,
    End,
    Gap,
    Word { choices: Vec<&'static str>, is_optional: bool },
}

/// Several patterns, of which any may match.
pub struct Patterns(Vec<Vec<Slot>>);

impl Patterns {
    /// The patterns in `source`, which semicolons part, with `classes` of words by name.
    pub fn new(source: &'static str, classes: &[(&str, &'static str)]) -> Self {
        let expand = |choice: &'static str| {
            let class = classes.iter().find(|(name, _)| *name == choice);
            class.map_or(choice, |(_, words)| words).split_whitespace()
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
        let patterns = source.split(';').filter(|pattern| !pattern.trim().is_empty());
        Self(patterns.map(|pattern| pattern.split_whitespace().map(slot).collect()).collect())
    }

    pub fn matches(&self, words: &[String]) -> bool {
        self.0.iter().any(|slots| {
            let last_start =
                if matches!(slots.first(), Some(Slot::Start)) { 0 } else { words.len() };
            (0..=last_start).any(|at| matches_at(slots, words, at))
        })
    }
}

fn fits(choice: &str, word: &str) -> bool {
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
            let is_here =
                words.get(at).is_some_and(|word| choices.iter().any(|choice| fits(choice, word)));
            is_here && rest_matches(at + 1) || *is_optional && rest_matches(at)
        }
    }
}
