//! What a clause says about the task by its grammar, with no indicator in it.

use llm_core::Status::{Done, Failed, Incomplete, Unknown};

use super::{
    lexicon::*,
    sentence::{Sign, Weight},
    words::{Word, any, falls_short, has, last},
};

/// `so_far` is what the sentence has said before it.
pub fn read(sentence: &[Word], clause: &[Word], so_far: Option<Sign>) -> Option<Sign> {
    let pair = |test: &dyn Fn(&Word, &Word) -> bool| {
        clause.windows(2).any(|pair| test(&pair[0], &pair[1]))
    };
    let is_courtesy = any(sentence, COURTESY) && has(sentence, &["you", "help", "me"])
        || has(clause, &["know"])
        || has(sentence, &["if"]) && has(sentence, &["you"]);
    let is_reported = has(sentence, &["says", "said", "told"]);
    let starts = |classes| clause.iter().take(2).any(|word| word.is(classes));

    let is_short_count =
        clause.windows(3).any(|run| run[1].text == "of" && falls_short(run[0].text, run[2].text))
            || clause.windows(4).any(|run| {
                run[1].among(&["out", "of"])
                    && run[2].among(&["of", "the"])
                    && falls_short(run[0].text, run[3].text)
            });
    let is_short_count = is_short_count
        || clause.windows(4).any(|run| {
            run[0].among(&["it", "i", "we"]) && run[2].text == "at" && run[3].is(PARTLY)
        });
    let is_short_count = is_short_count
        || has(clause, &["progress"])
            && clause.iter().any(|word| word.is(NUMBER) && word.is(PARTLY));
    let denies_success = clause
        .iter()
        .position(|word| word.is(NEGATION) && word.text != "nothing")
        .is_some_and(|at| {
            clause[at + 1..]
                .iter()
                .take(2)
                .any(|word| word.is(WORKS) || word.among(&["fixed", "fix", "solved", "help"]))
        });
    if denies_success && (!any(clause, CONDITION | HISTORY | REMEDY) || has(clause, &["fixed"])) {
        return Some((if has(clause, &["yet"]) { Incomplete } else { Failed }, Weight::Firm));
    }
    let ends_denied = clause.len() > 2
        && last(clause, 2).first().is_some_and(|verb| verb.is(AUXILIARY))
        && has(last(clause, 1), &["not"])
        && !any(clause, SELF);
    let is_undone = any(clause, NEGATION)
        && (has(clause, &["yet", "started", "gotten"])
            || pair(&|first, next| first.text == "get" && next.among(&["to", "around"]))
            || has(clause, &["have", "has"])
                && any(clause, SELF)
                && !has(clause, &["to", "changed", "touched", "modified"]));
    let is_still_open = has(clause, &["still"])
        && !any(clause, WORKS)
        && !has(
            clause,
            &["can", "supported", "valid", "available", "same", "compatible", "returns", "accepts"],
        );
    if is_short_count
        || ends_denied
        || is_undone
        || is_still_open && !pair(&|_, next| next.text == "running")
    {
        return Some((
            Incomplete,
            if has(clause, &["still"])
                && has(clause, &["running", "going", "processing", "waiting"])
                || is_short_count
                || has(clause, &["done", "finished"])
            {
                Weight::Plain
            } else {
                Weight::Firm
            },
        ));
    }
    let intends = pair(&|first, next| {
        first.is(SELF) && next.among(&["will", "shall", "plan", "intend", "must", "need"])
            || first.text == "let" && next.is(SELF)
            || first.among(&["going", "about"])
                && next.text == "to"
                && (any(clause, SELF) || clause[0].text == "going")
            || first.text == "will" && clause[0].text == "will"
    }) || clause.windows(3).any(|run| {
        run[0].is(SELF)
            && run[1].text == "have"
            && (run[2].text == "to" || run[2].is(NUMBER | PART) && has(clause, &["more", "left"]))
    });
    let is_under_way = pair(&|first, next| {
        next.text.ends_with("ing")
            && !next.text.ends_with("thing")
            && !next.is(WORKS)
            && first.among(&["now", "currently", "still", "am"])
            && (starts(SELF | FILLER) || clause[0].text == "currently")
            || first.text == "still" && next.text == "running"
    }) || clause.windows(3).any(|run| {
        run[0].is(SELF)
            && run[1].is(AUXILIARY)
            && run[2].text.ends_with("ing")
            && !run[2].text.ends_with("thing")
            && run[2].text != "giving"
    });
    // "After I update it, the tests should pass."
    let awaits =
        sentence.first().is_some_and(|first| first.among(&["after", "once", "as", "about"]))
            && (any(sentence, SELF) && has(clause, &["can", "should"])
                || pair(&|first, next| first.text == "about" && next.text == "to"));
    let asks = has(clause, &["have"])
        && has(clause, &["question", "questions"])
        && !has(clause, &["you", "no"]);
    if asks || (intends || is_under_way || awaits) && !is_courtesy && !is_reported {
        return Some((Incomplete, Weight::Plain));
    }
    // "Done, but I did not …", "done, I think" and "done, if it builds" qualify the claim.
    let qualifies = starts(CONTRAST) && any(clause, NEGATION | PARTLY)
        || starts(CONDITION) && !is_courtesy
        || clause.len() <= 4
            && (any(clause, PARTLY)
                || has(clause, &["not"]) && !has(clause, &["crash", "fail", "break"]));
    match so_far {
        Some((Done, _)) if qualifies || starts(PARTLY) => Some((Incomplete, Weight::Firm)),
        Some((Done, _)) if clause.len() <= 4 && any(clause, DOUBT) => {
            Some((Unknown, Weight::Plain))
        }
        _ if pair(&|first, next| first.text == "no" && next.among(&["further", "more"]))
            && has(clause, &["needed", "required", "necessary"])
            && has(clause, &["work", "changes", "action"]) =>
        {
            Some((Done, Weight::Weak))
        }
        _ if has(clause, &["nothing"])
            && has(clause, &["left", "remains", "more", "else", "further"])
            && has(clause, &["do", "remains", "done"])
            && !has(clause, &["can", "could"]) =>
        {
            Some((Done, Weight::Weak))
        }
        _ => None,
    }
}
