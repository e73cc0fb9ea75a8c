//! Reading the auditor's reply.

use llm_core::{
    Completion, CompletionDetector, Method, Obstacle, Status, reasoning::after_reasoning,
    text::head,
};

use crate::Output;

/// The most characters of a reply that are passed on as advice.
const MAX_ADVICE: usize = 4000;

const COPY: &str = "it repeats the worker's words";

/// Fields that object if they hold anything, and words of those that do so by being false.
const FAULT_FIELDS: [&str; 4] = ["issues", "blockers", "problems", "errors"];
const PASS_WORDS: [&str; 6] = ["pass", "passed", "passing", "correct", "approved", "valid"];

/// Why the `verdict` of a reply does not end the loop, though it reads as if it did. `work` is the worker's message.
pub fn doubt(
    detector: &dyn CompletionDetector,
    verdict: &Completion,
    reply: &Output,
    work: &str,
) -> Option<&'static str> {
    let is_impossible = verdict.obstacle == Some(Obstacle::Impossible);
    if verdict.status != Status::Done && !is_impossible {
        return None;
    }
    let message = verdict.message(&reply.text);
    let said = after_reasoning(message);
    // Out of an envelope, the evidence would be in JSON's spelling.
    let evidence =
        detector.detect(message).evidence.map(|evidence| evidence.text).unwrap_or_default();
    if reply.fault.is_some() {
        Some("the reply did not reach its end")
    } else if is_impossible {
        (words(work).count() > 1 && letters(said).contains(&letters(work))).then_some(COPY)
    } else if verdict.is_implied {
        Some("it gives no plain verdict")
    } else {
        doubt_of_done(&evidence, verdict, said, work)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The letters and digits of `text`, so that a copy is known however it is quoted or spaced.
fn letters(text: &str) -> String {
    words(text).collect::<String>().to_lowercase()
}

fn doubt_of_done(
    evidence: &str,
    verdict: &Completion,
    reply: &str,
    work: &str,
) -> Option<&'static str> {
    let said = letters(evidence);
    let is_verdict = said.starts_with("verdict");
    let whole = letters(reply);
    let workers = letters(work);
    // Anybody may say "DONE", but more words that are also the worker's may be a copy.
    let is_shared = workers.contains(&said) && words(reply).count() > 1 && words(work).count() > 1;
    let is_forged = is_shared && is_verdict && {
        let opens = whole.trim_start_matches("json").starts_with(&said);
        let has_forged_line = work
            .lines()
            .map(letters)
            .any(|line| line.len() > said.len() && line.contains(&said) && whole.contains(&line));
        !opens || workers.contains(&whole) || has_forged_line
    };
    if is_forged || is_shared && whole.contains(&workers) {
        Some(COPY)
    } else if words(reply).any(|word| word == "REITERATE")
        || !is_verdict && has_objecting_field(verdict)
    {
        Some("the reply also objects")
    } else {
        None
    }
}

fn has_objecting_field(verdict: &Completion) -> bool {
    let members = verdict.fields.as_ref().and_then(|fields| fields.view().members());
    members.into_iter().flatten().any(|(key, value)| {
        let key = key.string().unwrap_or_default().to_lowercase();
        let is_of_passing = words(&key).any(|word| PASS_WORDS.contains(&word));
        let is_filled = value.items().is_some_and(|items| !items.is_empty());
        (is_filled && FAULT_FIELDS.contains(&key.as_str()))
            || (value.as_str() == "false" && is_of_passing)
    })
}

/// What the worker should hear: the auditor's reason and advice, or else all that it said.
pub fn advice(verdict: &Completion, reply: &Output) -> Option<String> {
    let field = |key| {
        verdict.fields.as_ref()?.view().get_any_case(key).filter(|value| value.as_str() != "null")
    };
    // The lines around `Verdict: …` are fields too, but the advice in them may run on for paragraphs.
    let given = ["reason", "advice", "feedback"]
        .into_iter()
        .filter_map(field)
        .filter(|_| verdict.method != Method::KeyValue);
    let given: Vec<_> =
        given.map(|value| value.string().unwrap_or_else(|| value.as_str().into())).collect();
    let text = if given.is_empty() {
        after_reasoning(verdict.message(&reply.text)).to_owned()
    } else {
        given.join("\n")
    };
    Some(head(text.trim(), MAX_ADVICE).to_owned()).filter(|text| !text.is_empty())
}
