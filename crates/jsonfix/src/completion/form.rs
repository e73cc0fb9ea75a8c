//! What a sentence's form says, apart from its indicators.

use std::ops::Range;

use llm_core::Status;

use super::{
    indicators::fold,
    lexicon::*,
    sentence::{Sign, Weight},
    words::{Word, any, has},
};

/// The sentence's text for reading: a lone `TASK_COMPLETE` or `"DONE"` is unwrapped, and tags are dropped.
pub fn plain(text: &str, lower: &str) -> String {
    let mut untagged = String::new();
    for (index, part) in lower.split('<').enumerate() {
        match part.split_once('>').filter(|(tag, _)| {
            index > 0 && !tag.contains(' ') && (tag.starts_with('/') || lower.contains("</"))
        }) {
            Some((_, rest)) => untagged += rest,
            None => untagged += part,
        }
        untagged.push(' ');
    }
    let token = untagged.trim_matches(|c: char| c.is_whitespace() || "\"'`*_#=.!“”[]".contains(c));
    let is_marker = token.chars().all(|c| c.is_alphabetic() || c == '_')
        && !(token.contains('_') && text.contains(char::is_lowercase) && !text.contains("</"));
    if is_marker { fold(token) } else { untagged }
}

/// What the sentence's form alone says: a box on a checklist, or a question.
pub fn sign(lower: &str, words: &[Word]) -> Option<Option<Sign>> {
    let item = lower.trim_start_matches(|c: char| "-*. ".contains(c) || c.is_ascii_digit());
    if item.starts_with("[ ]") || item.starts_with(['☐', '⬜', '⏳']) {
        return Some(Some((Status::Incomplete, Weight::Firm)));
    }
    if item.starts_with("[x]") {
        return Some(None);
    }
    let asks = words.first().is_some_and(|first| first.among(&["how", "which", "what"]))
        && words
            .windows(2)
            .any(|pair| pair[0].among(&["would", "do", "should"]) && pair[1].among(&["you", "i"]));
    let begs = words
        .first()
        .is_some_and(|first| first.among(&["please", "kindly", "tell", "send", "give"]))
        && words.windows(2).any(|pair| {
            pair[0].is(SELF) && pair[1].text == "can"
                || pair[0].text == "before" && pair[1].is(SELF)
        });
    if asks || begs {
        return Some(Some((Status::Incomplete, Weight::Plain)));
    }
    lower.trim_end_matches(['*', ')', '"', '_']).ends_with(['?', '？']).then(|| {
        let is_needed = has(
            words,
            &[
                "or", "which", "continue", "proceed", "remaining", "rest", "next", "finish",
                "start", "ahead", "try",
            ],
        );
        let is_offer = any(words, COURTESY)
            || has(words, &["also", "too"])
            || (has(words, &["want", "like"]) && has(words, &["me", "any"]));
        Some((
            Status::Incomplete,
            if is_offer && !is_needed { Weight::Weak } else { Weight::Plain },
        ))
    })
}

/// Whether the sentence owns up to something, as after "However,", or tells briefly of trouble.
pub fn concedes(words: &[Word]) -> bool {
    let turns = words.first().is_some_and(|first| {
        first.is(CONTRAST) || first.among(&["actually", "wait", "correction", "oops"])
    });
    let is_harmless = any(words, REMEDY | WORKS | CONDITION)
        || has(words, &["now", "can", "longer"])
        || any(words, NO | NEGATION) && !has(words, &["space"]);
    let troubles = words.len() <= 12 && any(words, TROUBLE) && !is_harmless;
    (turns && any(words, NEGATION | PARTLY | SELF) || troubles || has(words, &["spoke"]))
        && !any(words, COURTESY)
}

/// What a claim of done at `range` of `text` comes to, given what stands around it.
pub fn claim(text: &str, range: &Range<usize>, words: &[Word], weight: Weight) -> Option<Sign> {
    let (before, after) =
        (text[..range.start].trim_end_matches(' '), text[range.end..].trim_start());
    let dangles = words
        .last()
        .is_some_and(|last| last.is(CONTRAST) || last.among(&["the", "a", "and", "my", "with"]));
    let is_numbered = before
        .strip_suffix('.')
        .is_some_and(|lead| lead.trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('\n'));
    match words.len() {
        // It breaks off.
        _ if dangles && after.is_empty() => Some((Status::Incomplete, Weight::Plain)),
        // It is a step of a plan.
        1 if is_numbered => None,
        // It may be one heading of several.
        1 if after.starts_with("- ") => Some((Status::Done, Weight::Weak)),
        _ => Some((Status::Done, weight)),
    }
}
