//! What a clause can show of the task. The words themselves are in `english.txt`.

use std::sync::LazyLock;

use llm_core::Status::{self, Failed, Incomplete};

use super::{pattern::Rule, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// A caveat or an offer: neither it nor the rest of its sentence is about the outcome.
    Aside,
    /// It only sounds like an outcome.
    Harmless,
    /// Work was done: "Added a test".
    Deed,
    /// Something is done: "The export is complete".
    Claim,
    /// The whole task is done.
    WholeClaim,
    /// A word of trouble, which may as well describe the work.
    Trouble(Status),
    /// The writer is about to do more.
    Intent,
    /// Something fails, or is left to do.
    Setback(Status),
    /// The writer could not, or did not, do it.
    Admission(Status),
    /// The whole task is not done, or what was said of it is taken back.
    Denial(Status),
}

/// Each signal with its section of `english.txt`. The first that fits a clause is its signal.
const SIGNALS: [(Signal, &str); 19] = [
    (Signal::Admission(Failed), "own failed"),
    (Signal::Admission(Incomplete), "own incomplete"),
    (Signal::Aside, "caveat"),
    (Signal::Harmless, "courtesy"),
    (Signal::Denial(Failed), "task failed"),
    (Signal::Denial(Incomplete), "task not done"),
    (Signal::Setback(Incomplete), "share"),
    (Signal::WholeClaim, "task done"),
    (Signal::Claim, "claim"),
    (Signal::Deed, "deed"),
    (Signal::Aside, "old trouble"),
    (Signal::Harmless, "no trouble"),
    (Signal::Admission(Failed), "could not"),
    (Signal::Admission(Incomplete), "did not"),
    (Signal::Setback(Failed), "still fails"),
    (Signal::Setback(Incomplete), "left to do"),
    (Signal::Intent, "intent"),
    (Signal::Trouble(Failed), "fault word"),
    (Signal::Trouble(Incomplete), "open word"),
];

/// The rules of English, ready to be matched. Each field is the section of its name.
pub struct English {
    signals: [(Signal, Rule); SIGNALS.len()],
    pub hedge: Rule,
    mention: Rule,
    presentation: Rule,
    pub next_steps: Rule,
    pub remainder: Rule,
    pub offer: Rule,
    pub choice: Rule,
    pub usage_limit: Rule,
    pub error_label: Rule,
}

pub static ENGLISH: LazyLock<English> = LazyLock::new(|| {
    let rule = |name| Rule::new(include_str!("english.txt"), name);
    English {
        signals: SIGNALS.map(|(signal, name)| (signal, rule(name))),
        hedge: rule("hedge"),
        mention: rule("mention"),
        presentation: rule("presentation"),
        next_steps: rule("next steps"),
        remainder: rule("remainder"),
        offer: rule("offer"),
        choice: rule("choice"),
        usage_limit: rule("usage limit"),
        error_label: rule("error label"),
    }
});

/// Whether the words count a share of something: "3 of 5", "2/7", "80%".
fn has_share(words: &[String]) -> bool {
    let number = |word: &str| word.parse::<u32>().ok();
    let is_less =
        |part, whole| number(part).zip(number(whole)).is_some_and(|(part, whole)| part < whole);
    let words: Vec<_> =
        words.iter().map(String::as_str).filter(|word| !matches!(*word, "the" | "out")).collect();
    // "404/500" is a share only beside a word of progress.
    let is_progress = words.iter().any(|word| {
        ["done", "complet", "finish", "pass"].iter().any(|stem| word.starts_with(stem))
    });
    (0..words.len()).any(|at| match words[at..] {
        [part, "of", whole, ..] => is_less(part, whole),
        [word, "done" | "complete" | "completed" | "finished", ..] if word.ends_with('%') => {
            word != "100%"
        }
        [word, ..] if is_progress => {
            word.split_once('/').is_some_and(|(part, whole)| is_less(part, whole))
        }
        _ => false,
    })
}

/// The signal of a clause, if it has one.
pub fn of(words: &[String]) -> Option<Signal> {
    if has_share(words) {
        return Some(Signal::Setback(Incomplete));
    }
    ENGLISH.signals.iter().find(|(_, rule)| rule.fits(words)).map(|(signal, _)| *signal)
}

/// Whether a status that follows `lead` is only spoken of.
pub fn is_mention(lead: &str) -> bool {
    let words = words::of(lead.rsplit(". ").find(|part| !part.trim().is_empty()).unwrap_or(lead));
    ENGLISH.mention.fits(&words) && !ENGLISH.presentation.fits(&words)
}
