//! Step three: what the wording suggests.
//!
//! A report opens with its outcome, goes on to describe the work, and closes with next steps or caveats.
//! So only an opening deed counts, and words of trouble count only where they describe nothing.

use std::ops::Range;

use llm_core::{
    Status,
    text::{head, tail},
};

use super::{
    indicators::Vocabulary,
    pattern::Patterns,
    signals::{self, Signal},
    words::{self, Sentence},
};

/// How many characters are read at each end of a text. What lies between is a log or a listing.
const REACH: usize = 8000;
/// How many sentences, headings included, may come before the outcome.
const OPENING: usize = 8;
/// A sentence of at most this many words has no room to describe anything.
const TERSE: usize = 7;
/// The most bytes of a notice from the agent's service.
const MAX_NOTICE: usize = 1000;

/// A signal, and the sentence that gives it.
#[derive(Clone)]
pub struct Finding {
    pub signal: Signal,
    pub range: Range<usize>,
    /// Whether it is terse, follows "but", or shares a sentence with a claim.
    is_pointed: bool,
}

impl Finding {
    pub fn status(&self) -> Status {
        match self.signal {
            Signal::Aside | Signal::Harmless => Status::Unknown,
            Signal::Deed | Signal::Claim | Signal::WholeClaim => Status::Done,
            Signal::Intent => Status::Incomplete,
            Signal::Trouble(status)
            | Signal::Setback(status)
            | Signal::Admission(status)
            | Signal::Denial(status) => status,
        }
    }

    fn overrules(&self, earlier: &Self) -> bool {
        use Signal::*;
        match (earlier.signal, self.signal) {
            (Deed | Claim | WholeClaim, Trouble(_)) => self.is_pointed,
            (Deed, _) => self.signal != Deed,
            (Claim | WholeClaim, _) => self.status() != Status::Done,
            (Trouble(_), Trouble(_) | Deed | Claim) => !earlier.is_pointed,
            (Intent, Trouble(_)) => false,
            (Trouble(_) | Intent, _) => true,
            (Setback(_), WholeClaim | Admission(_) | Denial(_)) => true,
            // Remarks on a failure do not make it less of one.
            (_, Admission(status) | Denial(status)) => status == Status::Failed,
            _ => false,
        }
    }
}

/// The signals of `sentence`, in order. With `is_hedged`, it follows words such as "I will print:".
fn read_sentence(
    vocabulary: &Vocabulary,
    sentence: &Sentence,
    mut is_hedged: bool,
) -> Vec<Finding> {
    let has =
        |patterns: &Patterns| sentence.clauses.iter().any(|clause| patterns.matches(&clause.words));
    let finding =
        |signal, is_pointed| Finding { signal, range: sentence.range.clone(), is_pointed };
    if sentence.is_question && !sentence.is_item && !vocabulary.is_replaced {
        let is_offer = has(&signals::OFFER) && !has(&signals::CHOICE);
        let signal = if is_offer { Signal::Trouble } else { Signal::Setback };
        return vec![finding(signal(Status::Incomplete), false)];
    }
    let is_terse = sentence
        .clauses
        .iter()
        .map(|clause| clause.words.iter().filter(|word| *word != ":").count())
        .sum::<usize>()
        <= TERSE;
    let mut findings = Vec::new();
    let mut is_aside = false;
    for (index, clause) in sentence.clauses.iter().enumerate() {
        let is_known =
            !vocabulary.is_replaced || clause.words.iter().any(|word| word.starts_with('<'));
        let signal = signals::of(&clause.words).filter(|_| is_known);
        is_aside = is_aside && !clause.is_contrast || signal == Some(Signal::Aside);
        let counts = |signal: &Signal| match signal {
            Signal::Aside | Signal::Harmless => false,
            Signal::Denial(_) => true,
            _ if is_aside => false,
            Signal::Admission(_) => true,
            Signal::Deed => !is_hedged,
            // A lone word after a label, as in "fetch: done", is said of that label.
            Signal::Claim | Signal::WholeClaim => {
                !is_hedged && !sentence.is_item && (index == 0 || clause.words.len() > 1)
            }
            _ => !sentence.is_item,
        };
        let signal = signal.filter(counts);
        let qualifies_claim = findings.last().is_some_and(|last: &Finding| {
            matches!(last.signal, Signal::Claim | Signal::WholeClaim)
        });
        findings.extend(
            signal.map(|signal| finding(signal, is_terse || clause.is_contrast || qualifies_claim)),
        );
        is_hedged |= signals::HEDGE.matches(&clause.words);
    }
    findings
}

/// The signals in `prose` from byte `from` on, in order.
pub fn findings(vocabulary: &Vocabulary, prose: &str, from: usize) -> Vec<Finding> {
    let opening = head(&prose[from..], REACH);
    let close = tail(&prose[from + opening.len()..], REACH);
    let is_contiguous = from + opening.len() + close.len() == prose.len();
    let parts = if is_contiguous {
        vec![(from, &prose[from..])]
    } else {
        vec![(from, opening), (prose.len() - close.len(), close)]
    };
    let mut findings = Vec::new();
    let mut has_deed = false;
    for (start, part) in parts {
        let mut is_hedged = false;
        for (index, mut sentence) in
            words::sentences(part, &vocabulary.phrases).into_iter().enumerate()
        {
            sentence.range = start + sentence.range.start..start + sentence.range.end;
            let is_opening = start == from && index < OPENING;
            for found in read_sentence(vocabulary, &sentence, is_hedged) {
                if found.signal != Signal::Deed || is_opening && !has_deed {
                    has_deed |= found.signal == Signal::Deed;
                    findings.push(found);
                }
            }
            is_hedged = sentence.is_introduction
                && sentence.clauses.iter().any(|clause| signals::HEDGE.matches(&clause.words));
        }
    }
    findings
}

/// The finding that stands at the end.
pub fn outcome(findings: impl IntoIterator<Item = Finding>) -> Option<Finding> {
    findings
        .into_iter()
        .reduce(|standing, next| if next.overrules(&standing) { next } else { standing })
}

/// The same, after a done that stands before all of `findings`, if they take it back.
pub fn retraction(findings: impl IntoIterator<Item = Finding>) -> Option<Finding> {
    let done = Finding { signal: Signal::WholeClaim, range: 0..0, is_pointed: true };
    outcome(std::iter::once(done).chain(findings)).filter(|found| found.status() != Status::Done)
}

/// Where `text` says that the agent's plan, quota or credit is used up, if it is such a notice.
pub fn usage_limit(text: &str) -> Option<Range<usize>> {
    let text = Some(text).filter(|text| text.trim().len() <= MAX_NOTICE)?;
    let is_notice = |sentence: &Sentence| {
        let at =
            sentence.clauses.iter().position(|clause| signals::USAGE_LIMIT.matches(&clause.words));
        at.is_some_and(|at| {
            at == 0 || signals::ERROR_LABEL.matches(&sentence.clauses[at - 1].words)
        })
    };
    words::sentences(text, &[]).into_iter().find(is_notice).map(|sentence| sentence.range)
}
