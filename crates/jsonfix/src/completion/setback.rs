//! Whether a word such as "failed" or "pending" is said of the task.

use llm_core::Status::{Failed, Incomplete};

use super::{
    lexicon::*,
    sentence::{Place, Sign, Weight},
    words::{any, has, last},
};

/// Whether the indicator is denied, past, supposed, quoted, or the name of what was dealt with.
fn is_void(place: &Place) -> bool {
    let Place { before, after, .. } = *place;
    let is_denied = any(last(before, 4), NEGATION | NO)
        || place.earlier.iter().any(|word| word.text == "no") && has(before, &["or"])
        || after.iter().take(2).any(|word| {
            word.among(&["0", "none", "false", "nothing", "no"]) && after[0].text == ":"
        });
    let is_standing =
        has(before, &["still", "remain", "remains"]) || has(after, &["still", "remain", "remains"]);
    let is_past = any(before, HISTORY)
        || has(after, &["initially", "previously", "earlier", "first", "originally"])
        || place.earlier.len() < 4 && any(place.earlier, HISTORY);
    let is_dealt_with = any(before, REMEDY) && before.last().is_none_or(|last| last.text != ":")
        || any(after, WORKS) && has(after, &["now"])
        || has(
            after,
            &["fixed", "resolved", "gone", "handled", "done", "completed", "complete", "finished"],
        ) && any(after, AUXILIARY)
            && !any(after, NEGATION)
            && !has(after, &["to"]);
    is_denied
        || any(before, CONDITION)
        || has(
            before,
            &[
                "says", "said", "print", "write", "reply", "respond", "case", "as", "starts",
                "marks",
            ],
        )
        || place.earlier.first().is_some_and(|first| first.is(CONDITION)) && !any(before, SELF)
        || !is_standing && (is_past || is_dealt_with)
}

/// Whether the indicator describes the next word, as in "failed logins", and not the task.
fn describes(place: &Place) -> bool {
    let is_counted =
        place.before.last().is_some_and(|last| last.is(NUMBER | AUXILIARY) || last.text == "still");
    !is_counted
        && !place.is_capitals
        && place
            .after
            .first()
            .is_some_and(|next| !next.is(FOLLOWER | NUMBER | CONDITION | DETERMINER))
}

pub fn failure(place: &Place) -> Option<Sign> {
    let Place { before, after, sentence, .. } = *place;
    let is_ours = any(before, SELF)
        || before.iter().all(|word| word.is(FILLER | AUXILIARY))
        || has(before, &["task"]);
    if place.is(&["unsuccessfully"]) {
        return Some((Failed, Weight::Plain));
    } else if is_void(place) {
        return None;
    }
    if place.is(&["unable", "can", "could", "did"])
        || place.words.last().is_some_and(|word| word.text == "able")
    {
        let finds_no_more = has(after, &["find", "see", "spot"])
            && has(after, &["any", "anything", "other", "more"]);
        let awaits = !place.is(&["could"])
            && has(sentence, &["without", "until", "yet", "need", "unless", "mark", "say", "call"]);
        let is_ours = is_ours || has(after, &["done", "completed", "fixed"]);
        return (is_ours && !finds_no_more)
            .then_some((if awaits { Incomplete } else { Failed }, Weight::Firm));
    }
    if place.is(&["give", "giving", "gave", "given", "aborting", "abandoning"]) {
        return is_ours.then_some((Failed, Weight::Final));
    }
    let counts = before.last().is_some_and(|last| last.is(NUMBER));
    let heads_line = place.earlier.is_empty()
        && before.iter().all(|word| word.is(NUMBER) || word.text == ":")
        && after.first().is_none_or(|next| next.text == ":");
    let is_noun = place
        .is(&["error", "errors", "failure", "failures", "fatal", "traceback", "abort", "fail"]);
    let befell =
        has(before, &["still", "got", "hit", "encountered", "getting", "ended", "there", "exited"])
            || has(after, &["occurred", "persists", "remain", "remains"])
            || has(before, &["tests", "task"]) && !has(before, &["for"]) && place.is(&["fail"]);
    if is_noun && !(place.is_capitals || counts || heads_line || befell) {
        return None;
    }
    // A fault that comes under some condition is the program's, and is being described.
    let is_behaviour = (any(after, CONDITION) && !any(sentence, SELF)
        || place.is(&["fails", "crashes"]) && has(before, &["now"]))
        && !has(before, &["still"]);
    if !is_noun && describes(place)
        || is_behaviour
        || any(before, FUTURE)
        || has(last(before, 2), &["that", "which"]) && before.len() > 2
    {
        return None;
    }
    let weight = match before
        .iter()
        .all(|word| word.is(WHOLE | FILLER | AUXILIARY) && !word.among(&["it", "that", "this"]))
    {
        true if after.is_empty() && !place.is(&["error", "errors"]) || has(before, &["task"]) => {
            Weight::Final
        }
        _ if has(before, &["still"])
            || any(before, SELF)
            || any(before, AUXILIARY) && place.is(&["failing", "broken"]) =>
        {
            Weight::Firm
        }
        _ => Weight::Plain,
    };
    Some((Failed, weight))
}

pub fn unfinished(place: &Place) -> Option<Sign> {
    let Place { before, after, .. } = *place;
    let starts_clause = before.iter().all(|word| {
        word.is(FILLER | AUXILIARY | SELF | NUMBER) || word.among(&["still", "currently", ":"])
    });
    let is_addressed_to_user = has(before, &["you"]) && !place.is(&["remaining", "is", "are"])
        || any(place.sentence, COURTESY) && has(place.sentence, &["you", "let"]);
    // These hold their own negation.
    if !place.is(&["not", "yet"]) && is_void(place) || is_addressed_to_user {
        return None;
    }
    let weight = match place.words[0].text {
        _ if place.is_custom => Weight::Plain,
        "remain" | "remains" => {
            return after
                .first()
                .is_none_or(|next| {
                    next.among(&[
                        "to", "open", ":", "in", "is", "unfinished", "undone", "broken", "red",
                    ])
                })
                .then_some((Incomplete, Weight::Firm));
        }
        "remaining" | "todo" | "to-do" | "outstanding" | "left" | "is" | "are" | "all" | "yet" => {
            let is_left_alone = after.first().is_some_and(|next| {
                next.among(&["as", "unchanged", "untouched", "alone", "intact"])
            });
            return (!is_left_alone).then_some((Incomplete, Weight::Firm));
        }
        "next" if place.words[1].text == "steps" => Weight::Weak,
        "to" if place.words[1].text == "do" => {
            return (before.is_empty() && after.first().is_none_or(|next| next.text == ":"))
                .then_some((Incomplete, Weight::Firm));
        }
        "interrupted" if !any(before, SELF | WHOLE) => return None,
        "to" if place.words[1].text == "go"
            && !before.last().is_some_and(|last| {
                last.is(NUMBER | PART) || last.among(&["more", "four", "five"])
            }) =>
        {
            return None;
        }
        "placeholder" | "placeholders" | "stub" | "stubs" | "stubbed"
            if !any(before, AUXILIARY) =>
        {
            return None;
        }
        "running"
            if !(starts_clause
                && !any(after, AUXILIARY)
                && after
                    .iter()
                    .all(|word| !word.text.ends_with('s') || word.among(&["tests", "checks"]))
                || before.last().is_some_and(|last| last.text == ":")) =>
        {
            return None;
        }
        "missed" | "forgot" | "overlooked" | "on" | "now"
            if !starts_clause && !any(last(before, 2), SELF) =>
        {
            return None;
        }
        "time" if place.words[1].text == "to" => {
            return before.is_empty().then_some((Incomplete, Weight::Plain));
        }
        "maximum" | "iteration" | "turn" | "step" | "token" | "context" | "time"
            if !has(
                place.sentence,
                &["reached", "hit", "exceeded", "stopped", "close", "near", "approaching"],
            ) =>
        {
            return None;
        }
        "retry" | "try" | "reiterate" => {
            return (starts_clause && after.is_empty() || place.is_capitals)
                .then_some((Incomplete, Weight::Plain));
        }
        "still" | "continuing" | "moving" | "proceeding" | "starting" | "retrying" | "working"
        | "waiting" | "awaiting" | "pausing" | "skipped"
            if !starts_clause =>
        {
            return None;
        }
        "need" | "needs" if has(before, &["still"]) => Weight::Firm,
        "incomplete" | "unfinished" | "unresolved" | "pending" | "blocked" | "paused"
        | "ongoing" | "partial" | "stuck" => {
            let is_status = has(
                &after[..after.len().min(1)],
                &["progress", "success", "implementation", "fix", "review", "approval", "work"],
            );
            // Requests are blocked and jobs are paused in programs that are finished.
            let is_a_thing = place.is(&["blocked", "paused"])
                && any(before, AUXILIARY)
                && !any(before, SELF | WHOLE)
                && !has(after, &["on", "until"]);
            let is_named =
                before.last().is_some_and(|last| last.is(DETERMINER) || last.text == "to");
            if (describes(place) || is_named) && !is_status || is_a_thing {
                return None;
            }
            if place.sentence.len() == 1 || has(before, &["task"]) {
                Weight::Final
            } else {
                Weight::Plain
            }
        }
        _ => Weight::Plain,
    };
    Some((Incomplete, weight))
}
