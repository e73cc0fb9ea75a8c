//! Whether a repair says what the broken text said: no more, and no less.
//!
//! A field that the text's own JSON has must keep its value. Any other value must be found in the
//! text, with no rival there. The checks err towards refusal, which only costs asking again.

use std::collections::{HashMap, HashSet};

use llm_core::{
    Certainty, Json, Repaired, Schema, Violation, Violations,
    json::{View, pointer_step},
    text::head,
};

use crate::{
    rivals::{Drawn, first_in_doubt},
    source::{BrokenText, words},
};

/// Prose that starts like this declines to answer, whatever words it shares with the schema.
const REFUSALS: [&str; 9] = [
    "i cannot", "i can t", "i can not", "unable to", "i m sorry", "i am sorry", "i do not know",
    "i don t know", "i could not",
];

/// How many characters after a key its yes or no may stand.
const VERDICT_REACH: usize = 80;

/// `outline` is the best local reading of `text`, if it has one.
pub fn check(
    answer: &Json,
    text: &str,
    outline: Option<&Repaired>,
    schema: Option<&dyn Schema>,
) -> Result<(), Violations> {
    let is_sure = outline.is_some_and(|outline| outline.certainty != Certainty::Guess);
    let outline = outline.map(|outline| outline.value.view());
    let all = words_in(answer.view());
    let mut audit = Audit {
        source: BrokenText::new(text),
        schema,
        is_sure,
        all,
        traced: 0,
        drawn: Vec::new(),
        verdicts: HashMap::new(),
        faults: Vec::new(),
    };
    // The text's keys are not values.
    for key in outline.into_iter().flat_map(keys) {
        audit.source.take_phrase(&key);
    }
    audit.visit(answer.view(), outline, "", "");
    if audit.faults.is_empty() && !audit.drawn.is_empty() {
        let held = BrokenText::new(&scalars(answer.view()).join(" ; ")).count_numbers();
        if let Some(value) = first_in_doubt(&audit.drawn, &audit.source, &audit.all, held) {
            audit.fault(
                &value.path.clone(),
                "the text denies this, or has another value that could belong here",
            );
        }
    }
    let declines = match outline {
        Some(outline) => outline.get("error").is_some() && answer.view().get("error").is_none(),
        None => REFUSALS.iter().any(|refusal| audit.source.after(refusal).next().is_some()),
    };
    if audit.faults.is_empty() && (audit.traced == 0 || declines) {
        audit.fault("", "the text gives no such answer");
    }
    if audit.faults.is_empty() { Ok(()) } else { Err(Violations(audit.faults)) }
}

struct Audit<'a> {
    source: BrokenText,
    schema: Option<&'a dyn Schema>,
    /// Whether the outline can be trusted to have put each value in its place.
    is_sure: bool,
    /// Every word of the answer.
    all: HashSet<String>,
    /// How many values were found in the text.
    traced: usize,
    /// The values that the text's own JSON has no place for.
    drawn: Vec<Drawn>,
    /// Whether the text says a verdict of a key, for each pair that has been looked up.
    verdicts: HashMap<(String, &'static str), bool>,
    faults: Vec<Violation>,
}

impl Audit<'_> {
    fn fault(&mut self, path: &str, message: impl Into<String>) {
        self.faults.push(Violation::new(path, message));
    }

    /// `original` is what the outline has at this place, and `key` the nearest key above it.
    fn visit(&mut self, value: View, original: Option<View>, path: &str, key: &str) {
        if original
            .is_some_and(|original| is_empty(value) && Json::from(original) == Json::from(value))
        {
            self.traced += 1;
        } else if let Some(members) = value.members().filter(|members| !members.is_empty()) {
            self.object(&members, original, path);
        } else if let Some(items) = value.items().filter(|items| !items.is_empty()) {
            self.array(&items, original, path, key);
        } else {
            self.leaf(value, original, path, key);
        }
    }

    fn object(&mut self, members: &[(View, View)], original: Option<View>, path: &str) {
        let name = |key: &View| key.string().unwrap_or_default();
        let originals = original.and_then(View::members).unwrap_or_default();
        if originals.is_empty() {
            self.require_kept(original, path);
        }
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        for (place, (key, _)) in originals.iter().enumerate() {
            places.entry(words(&name(key))).or_default().push(place);
        }
        let mut originals: Vec<_> = originals.into_iter().map(Some).collect();
        for (key, member) in members {
            let place = places.get_mut(&words(&name(key))).and_then(Vec::pop);
            let original =
                place.and_then(|place| originals[place].take()).map(|(_, original)| original);
            self.visit(
                *member,
                original,
                &(path.to_owned() + &pointer_step(&name(key))),
                &name(key),
            );
        }
        for (key, member) in originals.into_iter().flatten() {
            // A plain field that the schema has no place for may go; a wrapper's content may not.
            let is_surplus = self.schema.is_some_and(|schema| !schema.has_key(&name(&key)))
                && !member.as_str().starts_with(['{', '[']);
            self.require_kept(
                Some(member).filter(|_| !is_surplus),
                &(path.to_owned() + &pointer_step(&name(&key))),
            );
        }
    }

    fn array(&mut self, items: &[View], original: Option<View>, path: &str, key: &str) {
        let originals =
            original.and_then(View::items).filter(|originals| originals.len() == items.len());
        if originals.is_none() {
            self.require_kept(original, path);
        }
        let is_shorter =
            original.and_then(View::items).is_some_and(|originals| originals.len() > items.len());
        if is_shorter || (original.is_none() && self.list_goes_on(items)) {
            self.fault(path, "the text has more items here");
        }
        for (index, item) in items.iter().enumerate() {
            self.visit(
                *item,
                originals.as_ref().map(|originals| originals[index]),
                &format!("{path}/{index}"),
                key,
            );
        }
    }

    /// Whether the text goes on after the last item with a comma, and a word that the answer lacks.
    fn list_goes_on(&self, items: &[View]) -> bool {
        let next_word = || {
            let (_, rest) = self.source.text.rsplit_once(&items.last()?.string()?)?;
            words(rest.strip_prefix(", ")?.lines().next()?).into_iter().next()
        };
        next_word().is_some_and(|word| !self.all.contains(&word))
    }

    fn leaf(&mut self, value: View, original: Option<View>, path: &str, key: &str) {
        let written = value.as_str();
        let text = value.string();
        let is_in_text = match (written, &text) {
            ("null", _) => return self.require_kept(original, path),
            (_, Some(text)) if !text.is_empty() => self.source.take_phrase(text),
            _ if value.is_number() => self.source.take_number(written),
            ("true", _) => self.says_of(key, &["true", "yes"]),
            ("false", _) => self.says_of(key, &["false", "no"]),
            _ => !key.is_empty() && self.says_of(key, &["none", "empty"]),
        };
        let is_true_to_text = match original {
            Some(original) if self.is_sure => agree(original, value),
            _ => is_in_text,
        };
        if is_true_to_text {
            self.traced += 1;
        } else {
            self.fault(path, format!("the text does not say {written} here"));
        }
        let has_words = text.as_ref().is_some_and(|text| text.contains(char::is_alphanumeric));
        if original.is_none() && (has_words || value.is_number()) {
            let text = text.clone().unwrap_or_else(|| written.to_owned());
            self.drawn.push(Drawn {
                path: path.into(),
                key: key.into(),
                text,
                is_number: value.is_number(),
            });
        }
        self.require_kept(
            original
                .filter(|original| !self.is_sure && (text.is_some() || original.items().is_some())),
            path,
        );
    }

    /// Whether one of `verdicts` follows `key` in the text; with no key, whether one starts it.
    fn says_of(&mut self, key: &str, verdicts: &[&'static str; 2]) -> bool {
        let is_verdict = |rest: &str| {
            let mut words = words(head(rest, VERDICT_REACH)).into_iter();
            words
                .find(|word| !matches!(word.as_str(), "is" | "are" | "was"))
                .is_some_and(|word| verdicts.contains(&word.as_str()))
        };
        if key.is_empty() {
            return is_verdict(&self.source.text);
        }
        let known = self.verdicts.entry((key.to_owned(), verdicts[0]));
        *known.or_insert_with(|| self.source.after(key).any(is_verdict))
    }

    /// Requires the words of `original` to be somewhere in the answer.
    fn require_kept(&mut self, original: Option<View>, path: &str) {
        let written =
            original.map(|original| words(&scalars(original).join(" "))).unwrap_or_default();
        if written.iter().any(|word| !self.all.contains(word)) {
            self.fault(path, "part of what the text has here is left out");
        }
    }
}

fn is_empty(value: View) -> bool {
    matches!(Json::from(value).compact().as_str(), "null" | "\"\"" | "[]" | "{}")
}

/// Whether a value of the text and one of the answer differ only in type or spelling.
fn agree(original: View, value: View) -> bool {
    let said = scalars(original).join(" ");
    match (value.as_str(), value.string()) {
        (_, Some(text)) => !said.is_empty() && words(&text) == words(&said),
        ("true", _) => matches!(words(&said).concat().as_str(), "true" | "yes" | "1"),
        ("false", _) => matches!(words(&said).concat().as_str(), "false" | "no" | "0"),
        (number, _) => value.is_number() && BrokenText::new(&said).is_only_number(number),
    }
}

/// `value` and everything inside it, in order, each with its key.
fn walk(value: View<'_>) -> Vec<(Option<View<'_>>, View<'_>)> {
    let mut found = Vec::new();
    let mut unread = vec![(None, value)];
    while let Some((key, value)) = unread.pop() {
        found.push((key, value));
        unread.extend(
            value.members().into_iter().flatten().map(|(key, member)| (Some(key), member)).rev(),
        );
        unread.extend(value.items().into_iter().flatten().map(|item| (None, item)).rev());
    }
    found
}

fn keys(value: View) -> Vec<String> {
    walk(value).into_iter().filter_map(|(key, _)| key?.string()).collect()
}

/// The text of each string, number and boolean.
fn scalars(value: View) -> Vec<String> {
    let scalars = walk(value)
        .into_iter()
        .map(|(_, value)| value)
        .filter(|value| !value.as_str().starts_with(['{', '[', 'n']));
    scalars.map(|value| value.string().unwrap_or_else(|| value.as_str().to_owned())).collect()
}

fn words_in(value: View) -> HashSet<String> {
    words(&[keys(value), scalars(value)].concat().join(" ")).into_iter().collect()
}
