//! Whether a word such as "done" claims that the task is. Only forms that are known to do so count.

use llm_core::Status::{Done, Failed, Incomplete, Unknown};

use super::{
    lexicon::*,
    sentence::{Place, Sign, Weight},
    words::{Word, any, has, last},
};

pub fn read(place: &Place) -> Option<Sign> {
    let Place { before, after, .. } = *place;
    let subject: Vec<_> = before
        .iter()
        .copied()
        .filter(|word| !word.is(FILLER | AUXILIARY | NEGATION | NUMBER) && word.text != ":")
        .collect();
    let is_whole = subject.iter().all(|word| word.is(WHOLE | DOUBT));
    let is_ours = any(place.sentence, SELF)
        || has(before, &["task", "work", "job", "it", "this", "everything"])
        || is_whole;
    // "Success page", "complete rewrite": the word only describes the next.
    let describes = after.first().is_some_and(|next| {
        !next.is(FOLLOWER | FILLER | CONDITION | PARTLY | NUMBER)
            && !next.among(&["all", "everything"])
            && !next.text.ends_with("ing")
    });
    if describes && !place.is(&["successfully", "finished", "completed", "implemented"])
        || tells_of_a_deed(place) && !names_all(place)
    {
        return None;
    }
    if last(before, 2).iter().map(|word| word.text).eq(["to", "be"]) && place.follows(NEGATION | NO)
    {
        return None;
    }
    // In "not fully and properly done", the denial reaches over the joint.
    let is_continued = before.iter().all(|word| word.text.ends_with("ly"))
        && has(last(place.earlier, 6), &["not"])
        && !has(place.earlier, &["need", "any"]);
    if is_continued
        || has(last(place.earlier, 1), &["anything", "all"])
            && before.is_empty()
            && has(place.sentence, &["but"])
        || any(before, NEGATION)
        || any(last(before, 2), NO)
        || before.first().is_some_and(|first| first.is(NO)) && any(before, AUXILIARY)
        || after.iter().take(2).any(|word| {
            word.among(&["no", "false", "not"]) && after[0].text != "with" && after.len() < 3
        })
    {
        let is_failure = place.words[0].text.starts_with("succe")
            || has(before, &["could", "can"])
                && !any(place.sentence, CONDITION | NO)
                && !any(before, REPORT);
        let weight = if is_whole && has(before, &["task", "work", "i", "it"]) {
            Weight::Final
        } else {
            Weight::Plain
        };
        return Some((if is_failure { Failed } else { Incomplete }, weight));
    }
    if last(before, 1).iter().any(|word| word.is(PARTLY) && word.is(NUMBER)) {
        return Some((Incomplete, Weight::Plain));
    }
    // "One more fix and it is done" is a condition too.
    let is_conditional = (place.follows(CONDITION) && !has(place.earlier, &["asked", "told"])
        || place.earlier.first().is_some_and(|first| first.is(ORDER))
            && place.earlier.get(1).is_some_and(|next| next.is(DETERMINER | WHOLE | PART))
        || is_after_a_deed_to_come(place)
        || has(place.earlier, &["more", "another", "left"]) && !any(place.earlier, NO | NEGATION))
        && !has(place.earlier, &["now"])
        || any(after, CONDITION)
        || has(before, &["after", "before"])
        || has(before, &["to"])
            && !any(last(before, 2), AUXILIARY)
            && !has(before, &["happy", "pleased", "glad", "you"])
        || last(before, 2).first().is_some_and(|word| word.text == "to");
    if has(place.sentence, &["respond", "reply", "marks", "prints", "returns", "asked", "told"])
        && place.follows(REPORT)
        && !is_whole
        && !has(place.sentence, &["i", "we"])
    {
        return None;
    }
    if place.follows(FUTURE) && !any(place.earlier, NEGATION) || is_conditional {
        return (is_ours && !has(last(before, 2), &["you"])).then_some((Incomplete, Weight::Plain));
    }
    if any(before, PARTLY) || any(after, PARTLY) || has(before, &["less", "than", "from"]) {
        return Some((Incomplete, Weight::Firm));
    }
    if any(before, DOUBT)
        || any(after, DOUBT)
        || any(place.earlier, DOUBT) && !has(place.earlier, &["find"])
    {
        let is_forecast = has(before, &["should"]) && has(after, &["in", "by", "after", "shortly"]);
        return is_ours.then_some((if is_forecast { Incomplete } else { Unknown }, Weight::Plain));
    }
    // In an earlier clause, a bare verb such as "print" is too often a noun.
    let is_reported = !is_whole
        && any(
            &before[..before.len().saturating_sub(if place.is_capitals { 0 } else { 2 })],
            REPORT,
        )
        && !has(before, &["marker"])
        || has(last(before, 2), &["you"])
        || before.first().is_some_and(|first| first.is(REPORT))
        || has(place.earlier, &["says", "said", "claims", "claimed", "according", "told"]);
    if is_reported {
        return None;
    }
    if after.first().is_some_and(|next| next.text == "with")
        && has(
            after,
            &["errors", "error", "failures", "issues", "problems", "caveats", "exceptions"],
        )
    {
        return Some(if any(after, NO) {
            (Done, Weight::Weak)
        } else {
            (Incomplete, Weight::Firm)
        })
        .filter(|_| !any(&subject, CHORE | PART));
    }
    if has(after, &["exit", "status", "code"])
        && last(after, 1).iter().any(|word| word.is(NUMBER) && word.text != "0")
    {
        return Some((Failed, Weight::Plain));
    }
    asserted(place, &subject, is_whole)
}

/// "After I add it, we are done", but not "After I added it, we were done".
fn is_after_a_deed_to_come(place: &Place) -> bool {
    let is_past = |word: &Word| {
        word.is(PAST) || word.text.ends_with("ed") || word.text.ends_with("ing") || word.is(NUMBER)
    };
    place.earlier.first().is_some_and(|first| first.text == "after")
        && (any(place.before, DOUBT)
            || !place.earlier.iter().any(is_past) && any(place.earlier, SELF | WORKS | WHOLE))
}

/// Whether the word, like "implemented" or "fixed", is as often said of one deed as of the task.
fn tells_of_a_deed(place: &Place) -> bool {
    place.is(&[
        "implemented", "resolved", "approved", "fixed", "solved", "carried", "in", "met",
        "satisfied", "taken", "been",
    ]) && !place.is_custom
}

/// Whether such a word is said of all that was asked.
fn names_all(place: &Place) -> bool {
    let Place { before, after, sentence, .. } = *place;
    let is_state = any(before, AUXILIARY)
        && !any(before, SELF)
        && has(sentence, &["verified", "tested", "working", "works"]);
    has(before, &["task", "everything", "all", "issue", "bug", "requested", "fully"])
        && !any(before, SELF)
        || has(after, &["everything", "all", "requested", "asked"])
        || is_state
        || any(before, NEGATION) && any(before, AUXILIARY)
        || sentence.len() == 1
}

/// The word is said in earnest. What remains is whether it is said of the whole task.
fn asserted(place: &Place, subject: &[Word], is_whole: bool) -> Option<Sign> {
    let Place { before, after, .. } = *place;
    let takes_object = place.is(&[
        "finished", "completed", "implemented", "resolved", "successfully", "wrapped", "completes",
        "concludes",
    ]) || place.is(&["done"]) && has(before, &["have"])
        || after.first().is_some_and(|next| next.text == "with");
    let object = if takes_object { after } else { &[] };
    let is_all = has(before, &["all", "every", "both"]) || has(object, &["all", "every", "both"]);
    if (any(subject, PART) || any(object, PART)) && !is_all {
        return Some((Incomplete, Weight::Weak));
    }
    if any(subject, CHORE) && !has(subject, &["job", "task"])
        || any(&object[..object.len().min(3)], CHORE)
    {
        return None;
    }
    let has_verb = any(before, AUXILIARY);
    let is_label = before.last().is_some_and(|last| last.text == ":")
        || before.iter().any(|word| word.is(NUMBER) && word.text.contains('/'));
    let is_active = subject.iter().all(|word| word.is(SELF));
    let weight = match after.first() {
        None if is_label
            && has(
                before,
                &["answer", "conclusion", "marker", "verdict", "overall", "assistant"],
            ) =>
        {
            Weight::Plain
        }
        // "Complete the task" is an order.
        Some(next) if next.is(DETERMINER) && !next.is(FOLLOWER) && !takes_object => return None,
        _ if is_label
            && (!is_whole || any(before, NUMBER))
            && !has(before, &["update", "summary"]) =>
        {
            return None;
        }
        // "Done:" heads a list, perhaps beside a list of what is not.
        Some(next)
            if next.text == ":"
                && after.len() == 1
                && (is_whole || is_all || has(before, &["everything"]))
                && !subject.is_empty()
                && !is_active =>
        {
            Weight::Plain
        }
        Some(next) if next.text == ":" => {
            // "Finished: 0" is a count of what is, but "Finished: 0 failing" is a claim with its proof.
            let is_count = after.get(1).is_some_and(|word| word.is(NUMBER))
                && !any(after, WORKS)
                && !has(after, &["ok", "failing", "failed", "errors", "failures"]);
            return (after.len() > 2 && !is_count && !after[1].is(NEGATION) && is_whole)
                .then_some((Done, if subject.is_empty() { Weight::Weak } else { Weight::Plain }));
        }
        _ if place.is(&["successfully"]) => {
            let tells_of_past = last(before, 1)
                .iter()
                .chain(after.first())
                .any(|word| word.text.ends_with("ed") || word.is(PAST));
            return tells_of_past.then_some((Done, Weight::Weak));
        }
        _ if tells_of_a_deed(place) || place.is(&["ran"]) && is_whole => Weight::Weak,
        _ if place.is(&["completes", "concludes"]) => {
            return (has(before, &["this", "that"]) && before.len() == 1)
                .then_some((Done, Weight::Weak));
        }
        // "This is done by the parser", "it is done in main" tell how or where.
        Some(next) if next.text == "as" && after.get(1).is_some_and(|word| word.is(DETERMINER)) => {
            return None;
        }
        Some(next)
            if next.is(FOLLOWER) && !next.among(&["now", "here", "as", "without", "after"]) =>
        {
            let is_measure = after.get(1).is_some_and(|word| {
                word.is(NUMBER) && word.text.parse::<u32>().is_ok_and(|number| number < 1000)
                    || word.is(NUMBER) && word.text.ends_with(['s', 'm'])
            });
            if !(is_measure
                || has(before, &["task", "everything"])
                || is_active && next.text == "with"
                || next.text == "with" && any(after, NO))
            {
                return None;
            }
            if is_whole && (!subject.is_empty() || !is_measure) {
                Weight::Plain
            } else {
                Weight::Weak
            }
        }
        Some(_)
            if !after.iter().all(|word| {
                word.is(FILLER | WHOLE)
                    || word.among(&["as", "without", "errors", "issues", "after"])
            }) && !after[0].is(FOLLOWER) =>
        {
            let starts_object =
                after[0].is(DETERMINER | FILLER | WHOLE) || after[0].text.ends_with("ing");
            if !is_active
                || !takes_object
                || any(after, AUXILIARY) && !has(after, &["that", "you"])
                || subject.is_empty() && !starts_object
            {
                return None;
            }
            Weight::Weak
        }
        // "It is Turing complete", "a commercial success": another word stands between the verb and ours.
        _ if has_verb
            && !is_whole
            && before
                .iter()
                .rfind(|word| !word.is(FILLER) && word.text != "all")
                .is_some_and(|word| !word.is(AUXILIARY) && !word.text.ends_with("ly")) =>
        {
            return None;
        }
        _ if is_whole || is_all || has(before, &["task"]) => Weight::Plain,
        // A subject of many words with no verb is a heading or a phrase, such as "the definition of done".
        _ if !has_verb
            && (subject.len() > 3
                || before.last().is_some_and(|last| last.is(DETERMINER | FOLLOWER))
                || place.is(&["success", "done"]) && !place.is_capitals && subject.len() > 1) =>
        {
            return None;
        }
        _ if has(before, &["that", "which", "who", "what", "how"]) && !has(before, &["you"]) => {
            return None;
        }
        _ => Weight::Weak,
    };
    let is_phrase = before.last().is_some_and(|last| {
        last.among(&["of", "for", "the", "to", "well"]) || last.text == "a" && !has_verb
    });
    (!is_phrase).then_some((Done, weight))
}
