//! Whether a repair says what the broken text said: no more, and no less.

use std::collections::HashSet;

use llm_core::{
    Json, Schema, Violation, Violations,
    json::{View, pointer_step},
};

use crate::source::{Source, words};

/// The share of a field's words that must survive, in tenths. Comments and junk may go.
const KEPT_TENTHS: usize = 9;

/// `outline` is the best local reading of `text`, if it has one.
pub fn check(
    answer: &Json,
    text: &str,
    outline: Option<&Json>,
    schema: Option<&dyn Schema>,
) -> Result<(), Violations> {
    let mut audit = Audit { source: Source::new(text), schema, traced: 0, faults: Vec::new() };
    audit.trace(answer.view(), "", "");
    if audit.traced == 0 && audit.faults.is_empty() && outline.is_none() {
        audit.fault("", "nothing in it comes from the text".to_owned());
    }
    if let Some(outline) = outline {
        let all = words(&leaves(answer.view()).join(" "));
        audit.compare(outline.view(), answer.view(), "", &all.split(' ').collect());
    }
    if audit.faults.is_empty() { Ok(()) } else { Err(Violations(audit.faults)) }
}

struct Audit<'a> {
    source: Source<'a>,
    schema: Option<&'a dyn Schema>,
    /// How many values were found in the text.
    traced: usize,
    faults: Vec<Violation>,
}

impl Audit<'_> {
    fn fault(&mut self, path: &str, message: String) {
        self.faults.push(Violation::new(path, message));
    }

    /// Looks each value up in the text. `key` is the nearest key above it.
    fn trace(&mut self, value: View, path: &str, key: &str) {
        let (members, items) =
            (value.members().unwrap_or_default(), value.items().unwrap_or_default());
        for (name, member) in &members {
            let name = name.string().unwrap_or_default();
            self.trace(*member, &(path.to_owned() + &pointer_step(&name)), &name);
        }
        for (index, item) in items.iter().enumerate() {
            self.trace(*item, &format!("{path}/{index}"), key);
        }
        if !members.is_empty() || !items.is_empty() {
            return;
        }
        let source = &self.source;
        let mentions_key = !key.is_empty() && source.has_phrase(key);
        let says = |any: &[&str]| any.iter().any(|word| source.has_phrase(word));
        let is_traced = match (value.as_str(), value.string()) {
            // It claims nothing.
            ("null", _) => return,
            ("true", _) => {
                says(&["true", "yes"]) || (mentions_key && !says(&["false", "no", "not"]))
            }
            ("false", _) => says(&["false"]) || (mentions_key && says(&["no", "not", "0"])),
            (_, Some(text)) if text.is_empty() => mentions_key && source.text.contains(['"', '\'']),
            (_, Some(text)) => source.has_phrase(&text),
            (number, _) if value.is_number() => source.has_number(number),
            _ => mentions_key,
        };
        match is_traced {
            true => self.traced += 1,
            false if path.is_empty() && value.as_str().starts_with(['{', '[']) => {}
            false => self.fault(path, format!("{} is not in the text", value.as_str())),
        }
    }

    /// Looks for what the text's own structure has, and the answer lacks.
    fn compare(&mut self, outline: View, answer: View, path: &str, all_words: &HashSet<&str>) {
        if let (Some(members), Some(kept)) = (outline.members(), answer.members()) {
            let name = |key: &View| key.string().unwrap_or_default();
            for (key, member) in members {
                let path = path.to_owned() + &pointer_step(&name(&key));
                match kept.iter().find(|(other, _)| words(&name(other)) == words(&name(&key))) {
                    Some((_, kept)) => self.compare(member, *kept, &path, all_words),
                    // A field that the schema has no place for may go.
                    None if self.schema.is_some_and(|schema| !schema.has_key(&name(&key))) => {}
                    None => self.survives(member, &path, all_words),
                }
            }
        } else if let (Some(items), Some(kept)) = (outline.items(), answer.items()) {
            if kept.len() < items.len() {
                return self.fault(
                    path,
                    format!(
                        "the text has {} items here, and the repair {}",
                        items.len(),
                        kept.len()
                    ),
                );
            }
            for (index, (item, kept)) in items.into_iter().zip(kept).enumerate() {
                self.compare(item, kept, &format!("{path}/{index}"), all_words);
            }
        } else if answer.string().is_some() || answer.as_str() == "null" {
            self.survives(outline, path, all_words);
        } else if outline.is_number()
            && answer.is_number()
            && crate::source::canonical(outline.as_str())
                != crate::source::canonical(answer.as_str())
        {
            self.fault(path, format!("the text has {} here", outline.as_str()));
        } else if matches!(
            (outline.as_str(), answer.as_str()),
            ("true", "false") | ("false", "true")
        ) {
            self.fault(path, format!("the text has {} here", outline.as_str()));
        }
    }

    fn survives(&mut self, outline: View, path: &str, all_words: &HashSet<&str>) {
        let written = words(&leaves(outline).join(" "));
        let written: Vec<_> = written.split_whitespace().collect();
        let kept = written.iter().filter(|word| all_words.contains(*word)).count();
        if kept * 10 < written.len() * KEPT_TENTHS {
            self.fault(path, "part of what the text has here is left out".to_owned());
        }
    }
}

/// The text of each key, string and number in `value`.
fn leaves(value: View) -> Vec<String> {
    let (mut found, mut unread) = (Vec::new(), vec![value]);
    while let Some(value) = unread.pop() {
        match (value.members(), value.items()) {
            (Some(members), _) => {
                unread.extend(members.into_iter().flat_map(|(key, member)| [key, member]))
            }
            (_, Some(items)) => unread.extend(items),
            _ if value.as_str() == "null" => {}
            _ => found.push(value.string().unwrap_or_else(|| value.as_str().to_owned())),
        }
    }
    found
}
