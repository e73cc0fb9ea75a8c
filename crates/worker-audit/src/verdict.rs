//! Reading the auditor's reply.

use llm_core::{
    Completion, CompletionDetector, Method, Status,
    text::{after_reasoning, head},
};

use crate::Output;

/// The most characters of a reply that are passed on as advice.
const MAX_ADVICE: usize = 4000;

/// Beside any of these, "the task is complete" is no approval.
const OBJECTIONS: [&str; 20] = [
    "wrong", "incorrect", "inaccurate", "false", "not", "t", "missing", "lacks", "but", "however",
    "fix", "should", "must", "needs", "fails", "instead", "redo", "mistake", "reject", "rejected",
];

/// The verdict in `reply` on the worker's text `work`, and why a "done" in it does not count, if so.
pub fn read(
    detector: &dyn CompletionDetector,
    reply: &Output,
    work: &str,
) -> (Completion, Option<String>) {
    let mut verdict = detector.detect(&reply.text);
    let doubt = match &verdict.evidence {
        _ if verdict.status != Status::Done => None,
        _ if reply.fault.is_some() => Some("the reply did not reach its end"),
        Some(evidence) => doubt(&evidence.text, verdict.method, after_reasoning(&reply.text), work),
        None => None,
    };
    if doubt.is_some() {
        verdict.status = Status::Unknown;
    }
    (verdict, doubt.map(Into::into))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The letters and digits of `text`, so that a copy is known however it is quoted or spaced.
fn letters(text: &str) -> String {
    words(text).collect::<String>().to_lowercase()
}

fn doubt(evidence: &str, method: Method, reply: &str, work: &str) -> Option<&'static str> {
    let has = |text, wanted: &[&str]| {
        words(text).any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
    };
    let (said, whole, workers) = (letters(evidence), letters(reply), letters(work));
    // Anybody may say "DONE", but more words that are also the worker's may be a copy.
    let is_shared = workers.contains(&said) && words(reply).count() > 1 && words(work).count() > 1;
    let is_forged = is_shared && has(evidence, &["verdict"]) && {
        let opens = whole.trim_start_matches("json").starts_with(&said);
        let has_forged_line = work
            .lines()
            .map(letters)
            .any(|line| line.len() > said.len() && line.contains(&said) && whole.contains(&line));
        !opens || workers.contains(&whole) || has_forged_line
    };
    let is_wording = method == Method::PlainText && words(evidence).count() > 1;
    if is_forged || is_shared && whole.contains(&workers) {
        Some("it repeats the worker's words")
    } else if words(reply).any(|word| word == "REITERATE")
        || (is_wording || is_shared) && has(reply, &OBJECTIONS)
    {
        Some("the reply also objects")
    } else if is_wording && has(evidence, &["review", "audit", "check", "assessment", "evaluation"])
    {
        Some("it is said of the review, and not of the task")
    } else {
        None
    }
}

/// What the worker should hear: the auditor's reason and advice, or else all that it said.
pub fn advice(verdict: &Completion, reply: &Output) -> Option<String> {
    let field = |key| {
        verdict.fields.as_ref()?.view().get_any_case(key).filter(|value| value.as_str() != "null")
    };
    let given = ["reason", "advice", "feedback"].into_iter().filter_map(field);
    let given: Vec<_> =
        given.map(|value| value.string().unwrap_or_else(|| value.as_str().into())).collect();
    let text =
        if given.is_empty() { after_reasoning(&reply.text).to_owned() } else { given.join("\n") };
    Some(head(text.trim(), MAX_ADVICE).to_owned()).filter(|text| !text.is_empty())
}
