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
    pattern::Rule,
    signals::{self, ENGLISH, Signal},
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

/// Reads sentences in order.
#[derive(Default)]
struct Reader {
    findings: Vec<Finding>,
    /// How many more sentences may hold the opening deed.
    opening_left: usize,
    /// Whether words such as "if" or "I will print:" keep what follows from being claimed.
    is_hedged: bool,
    /// Whether the sentences stand under a heading of next steps.
    is_in_next_steps: bool,
}

impl Reader {
    fn add(&mut self, signal: Signal, sentence: &Sentence, is_pointed: bool) {
        self.findings.push(Finding { signal, range: sentence.range.clone(), is_pointed });
    }

    fn sentence(&mut self, vocabulary: &Vocabulary, sentence: &Sentence) {
        let has = |rule: &Rule| sentence.clauses.iter().any(|clause| rule.fits(&clause.words));
        let is_built_in = !vocabulary.is_replaced;
        if is_built_in && sentence.is_question && !sentence.is_item {
            let is_offer = has(&ENGLISH.offer) && !has(&ENGLISH.choice);
            let signal = if is_offer { Signal::Trouble } else { Signal::Setback };
            self.add(signal(Status::Incomplete), sentence, false);
        } else if is_built_in
            && sentence.is_item
            && self.is_in_next_steps
            && has(&ENGLISH.remainder)
        {
            self.add(Signal::Setback(Status::Incomplete), sentence, false);
        } else {
            self.clauses(vocabulary, sentence);
        }
        self.opening_left = self.opening_left.saturating_sub(1);
        self.is_hedged = sentence.is_introduction && has(&ENGLISH.hedge);
        if !sentence.is_item {
            self.is_in_next_steps = sentence.clauses.len() == 1 && has(&ENGLISH.next_steps);
        }
    }

    fn clauses(&mut self, vocabulary: &Vocabulary, sentence: &Sentence) {
        let words = sentence.clauses.iter().flat_map(|clause| &clause.words);
        let is_terse = words.filter(|word| *word != ":").count() <= TERSE;
        let mut is_aside = false;
        let mut follows_claim = false;
        for (index, clause) in sentence.clauses.iter().enumerate() {
            let has_own_word = clause.words.iter().any(|word| word.starts_with('<'));
            let signal =
                signals::of(&clause.words).filter(|_| has_own_word || !vocabulary.is_replaced);
            is_aside = is_aside && !clause.is_contrast || signal == Some(Signal::Aside);
            // A lone word after a label, as in "fetch: done", is said of that label.
            let is_labelled = index > 0 && clause.words.len() == 1;
            let counted = signal.filter(|signal| match signal {
                Signal::Denial(_) => true,
                _ if is_aside => false,
                Signal::Aside | Signal::Harmless => false,
                Signal::Admission(_) => true,
                Signal::Deed => !self.is_hedged && self.opening_left > 0,
                Signal::Claim | Signal::WholeClaim => {
                    !(self.is_hedged || sentence.is_item || is_labelled)
                }
                _ => !sentence.is_item,
            });
            if let Some(signal) = counted {
                self.add(signal, sentence, is_terse || clause.is_contrast || follows_claim);
                follows_claim = matches!(signal, Signal::Claim | Signal::WholeClaim);
                if signal == Signal::Deed {
                    self.opening_left = 0;
                }
            }
            self.is_hedged |= ENGLISH.hedge.fits(&clause.words);
        }
    }
}

/// The signals in `prose` from byte `from` on, in order.
pub fn findings(vocabulary: &Vocabulary, prose: &str, from: usize) -> Vec<Finding> {
    let opening_end = from + head(&prose[from..], REACH).len();
    let close_start = prose.len() - tail(&prose[opening_end..], REACH).len();
    let parts = match opening_end == close_start {
        true => [from..prose.len(), 0..0],
        false => [from..opening_end, close_start..prose.len()],
    };
    let mut reader = Reader { opening_left: OPENING, ..Reader::default() };
    for part in parts {
        for mut sentence in words::sentences(&prose[part.clone()], &vocabulary.phrases) {
            sentence.range = part.start + sentence.range.start..part.start + sentence.range.end;
            reader.sentence(vocabulary, &sentence);
        }
    }
    reader.findings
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
        let at = sentence.clauses.iter().position(|clause| ENGLISH.usage_limit.fits(&clause.words));
        at.is_some_and(|at| at == 0 || ENGLISH.error_label.fits(&sentence.clauses[at - 1].words))
    };
    words::sentences(text, &[]).into_iter().find(is_notice).map(|sentence| sentence.range)
}
