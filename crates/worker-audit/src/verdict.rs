//! Reading the auditor's reply.

use llm_core::{Completion, CompletionDetector, Evidence, Status, text::after_reasoning};

use crate::Output;

/// The most characters of a reply that are passed on as advice.
const MAX_ADVICE: usize = 4000;

/// The verdict in `reply`. A "done" that was cut short, or that only repeats the prompt, is unclear.
pub fn read(detector: &dyn CompletionDetector, reply: &Output, prompt: &str) -> Completion {
    let mut verdict = detector.detect(&reply.text);
    let is_repeated = || {
        verdict.evidence.as_ref().is_some_and(|evidence| is_repeated(evidence, &reply.text, prompt))
    };
    if verdict.status == Status::Done && (reply.fault.is_some() || is_repeated()) {
        verdict.status = Status::Unknown;
    }
    verdict
}

/// The letters and digits of `text`, so that a copy is known however it is quoted or spaced.
fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether the words that say "done" may be the worker's, which the prompt holds.
fn is_repeated(evidence: &Evidence, reply: &str, prompt: &str) -> bool {
    let (said, answer) = (letters(&evidence.text), after_reasoning(reply));
    let is_one_word =
        evidence.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count()
            == 1;
    if is_one_word {
        // Anybody may say "DONE", so it is a copy only where it follows the same line.
        let lead = reply
            .get(..evidence.start)
            .and_then(|lead| lead.lines().map(letters).rfind(|line| !line.is_empty()));
        return lead.is_some_and(|lead| letters(prompt).contains(&(lead + &said)));
    }
    let sources: Vec<_> = prompt.lines().map(letters).collect();
    let (all, whole) = (sources.concat(), letters(answer));
    // The template's own "verdict: <DONE or REITERATE>" does not count.
    if all.match_indices(&said).all(|(at, _)| all[at + said.len()..].starts_with("or")) {
        return false;
    }
    // The same words are the auditor's own if it opens with them and goes on in its own way.
    let opens = whole.trim_start_matches("json").starts_with(&said);
    !opens
        || all.contains(&whole)
        || sources
            .iter()
            .any(|line| line.len() > said.len() && line.contains(&said) && whole.contains(line))
}

/// What the worker should hear: the auditor's reason and advice, or else all that it said.
pub fn advice(verdict: &Completion, reply: &Output) -> Option<String> {
    let field = |key| {
        verdict.fields.as_ref()?.view().get_any_case(key).filter(|value| value.as_str() != "null")
    };
    let given: Vec<_> = ["reason", "advice", "feedback"]
        .into_iter()
        .filter_map(field)
        .map(|value| value.string().unwrap_or_else(|| value.as_str().into()))
        .collect();
    let text =
        if given.is_empty() { after_reasoning(&reply.text).to_owned() } else { given.join("\n") };
    Some(text.trim().chars().take(MAX_ADVICE).collect()).filter(|text: &String| !text.is_empty())
}
