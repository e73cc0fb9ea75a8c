//! Patterns of words, in which `english.txt` is written.
//!
//! `a|b` is either word, `@name` any word of a class, `!a` any other word, and `a?` an optional one. `..` is any few words,
//! `#` a number, `_` a quotation, and `*ed` any word with that ending. `^` and `$` are the ends of the clause.
//! A section fits a clause if one of its patterns does, and none of those after `unless`.

use std::{collections::HashMap, sync::LazyLock};

const ENGLISH: &str = include_str!("english.txt");
/// The most words that `..` stands for.
const MAX_GAP: usize = 6;

enum Slot {
    Start,
    End,
    Gap,
    Word { choices: Vec<&'static str>, is_optional: bool, is_negated: bool },
}

#[derive(Default)]
struct Rule {
    when: Vec<Vec<Slot>>,
    unless: Vec<Vec<Slot>>,
}

fn sections() -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str>)> {
    let is_content = |line: &&str| !line.starts_with("//") && !line.trim().is_empty();
    let named = ENGLISH.split("\n[").filter_map(|section| section.split_once(']'));
    named.map(move |(name, body)| (name, body.lines().filter(is_content)))
}

fn slot(text: &'static str) -> Slot {
    let expand =
        |choice| match sections().find(|(name, _)| name.starts_with('@') && *name == choice) {
            Some((_, lines)) => lines.flat_map(str::split_whitespace).collect(),
            None => vec![choice],
        };
    let choices = text.trim_matches(['!', '?']).split('|').flat_map(expand);
    match text {
        "^" => Slot::Start,
        "$" => Slot::End,
        ".." => Slot::Gap,
        _ => Slot::Word {
            choices: choices.collect(),
            is_optional: text.ends_with('?'),
            is_negated: text.starts_with('!'),
        },
    }
}

static RULES: LazyLock<HashMap<&str, Rule>> = LazyLock::new(|| {
    let mut rules = HashMap::<_, Rule>::new();
    for (name, lines) in sections().filter(|(name, _)| !name.starts_with('@')) {
        let rule = rules.entry(name).or_default();
        for line in lines {
            let list = if line.starts_with("unless ") { &mut rule.unless } else { &mut rule.when };
            let patterns = line.trim_start_matches("unless ").split(';');
            list.extend(patterns.map(|text| text.split_whitespace().map(slot).collect()));
        }
    }
    rules
});

/// Whether the `section` of that name fits the clause `words`.
pub fn fits(section: &str, words: &[String]) -> bool {
    debug_assert!(RULES.contains_key(section), "there is no section {section}");
    let matches = |slots: &Vec<Slot>| (0..=words.len()).any(|at| matches_at(slots, words, at));
    RULES
        .get(section)
        .is_some_and(|rule| rule.when.iter().any(matches) && !rule.unless.iter().any(matches))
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
        Slot::End => at == words.len() && rest_matches(at),
        Slot::Gap => (at..=words.len().min(at + MAX_GAP)).any(rest_matches),
        Slot::Word { choices, is_optional, is_negated } => {
            let is_here = words.get(at).is_some_and(|word| {
                choices.iter().any(|choice| is_choice(choice, word)) != *is_negated
            });
            is_here && rest_matches(at + 1) || *is_optional && rest_matches(at)
        }
    }
}
