//! Whether a worker's output says that its task is done, in three steps: find the message
//! (`envelope`), take what it states (`statement`), and else infer from its words (`wording`).

mod envelope;
mod indicators;
mod lines;
mod mask;
mod objects;
mod pattern;
mod signals;
mod statement;
mod wording;
mod words;

use std::ops::Range;

use llm_core::{
    Basis, Completion, CompletionDetector, Evidence, Json, Method, Obstacle, Status, json::quote,
};

pub use self::indicators::{Indicators, Terms};
use self::{
    envelope::Envelope,
    indicators::{Vocabulary, fold},
    mask::Masked,
    signals::Signal,
    statement::{Rank, Statement},
    wording::Finding,
};

/// How far text inside JSON inside text is followed.
const MAX_NESTING: usize = 3;
/// Values that tests and tools give too, so that they are firm only as a verdict.
const PASSING: [&str; 4] = ["ok", "okay", "pass", "passed"];

/// Reads a worker's output for its status.
///
/// It takes the final message out of a coding agent's JSON output, and trusts what that states in JSON,
/// under a key or by a marker. Failing that it goes by the wording, which must be English unless words are added.
///
/// ```
/// use jsonfix::{Basis, Detector, Status};
///
/// let detector = Detector::default();
/// let found = detector.detect("Renamed it.\n{status: DONE, files: 2,");
/// assert_eq!((found.status, found.basis), (Status::Done, Basis::Stated));
/// let found = detector.detect(r#"{"type": "result", "subtype": "success", "result": "Two tests still fail."}"#);
/// assert_eq!((found.status, found.basis), (Status::Failed, Basis::Inferred));
/// ```
#[derive(Clone, Debug)]
pub struct Detector {
    vocabulary: Vocabulary,
}

impl Default for Detector {
    fn default() -> Self {
        Self::new(&Indicators::default())
    }
}

fn report(
    text: &str,
    status: Status,
    method: Method,
    basis: Basis,
    evidence: Range<usize>,
) -> Completion {
    let mut found = Completion::default();
    found.status = status;
    found.method = method;
    found.basis = basis;
    found.evidence = Some(Evidence::new(text, evidence));
    found
}

fn stated(text: &str, statement: Statement) -> Completion {
    let Statement { status, method, basis, key, evidence, fields, .. } = statement;
    let said = fold(text.get(evidence.clone()).unwrap_or_default());
    let value = said.split_once(&key).map_or(&*said, |(_, value)| value);
    let is_impossible = value.trim_start().starts_with("impossible");
    let mut found = report(text, status, method, basis, evidence);
    found.obstacle = (is_impossible && status == Status::Failed && basis == Basis::Stated)
        .then_some(Obstacle::Impossible);
    found.fields = fields;
    found
}

fn inferred(text: &str, finding: Finding) -> Completion {
    let mut found =
        report(text, finding.status(), Method::PlainText, Basis::Inferred, finding.range);
    found.is_implied = finding.signal == Signal::Deed;
    found
}

fn usage_limit(text: &str, notice: Range<usize>) -> Completion {
    let mut found = report(text, Status::Incomplete, Method::PlainText, Basis::Stated, notice);
    found.obstacle = Some(Obstacle::UsageLimit);
    found
}

impl Detector {
    /// A detector that knows these indicators.
    pub fn new(indicators: &Indicators) -> Self {
        Self { vocabulary: Vocabulary::new(indicators) }
    }

    /// What `text` claims, in time linear in its length. When in doubt, it is not done.
    pub fn detect(&self, text: &str) -> Completion {
        let Some(envelope) = Envelope::read(text) else { return self.read(text, 0) };
        let mut found = match (envelope.fault_status(), &envelope.run.fault) {
            // A service's error is often JSON, whose quotes would hide its words.
            (_, Some(fault)) if wording::usage_limit(&fault.replace('"', " ")).is_some() => {
                usage_limit(text, 0..0)
            }
            (Some(status), _) => report(text, status, Method::StrictJson, Basis::Stated, 0..0),
            (None, _) => self.read(&envelope.run.message, 0),
        };
        // Evidence is a part of `text`: the words as JSON writes them, or else the last event.
        found.evidence = found.evidence.map(|evidence| {
            let literal = quote(&evidence.text);
            let words = &literal[1..literal.len() - 1];
            let place =
                text.rfind(words).filter(|_| !words.is_empty()).map(|at| at..at + words.len());
            Evidence::new(text, place.unwrap_or(envelope.last_event))
        });
        found.run = Some(envelope.run);
        found
    }

    /// The status of a message, which stands within `nesting` strings of JSON.
    fn read(&self, text: &str, nesting: usize) -> Completion {
        if nesting > MAX_NESTING {
            return Completion::default();
        }
        let vocabulary = &self.vocabulary;
        let objects =
            objects::Reader { vocabulary, read_text: &|text| self.read(text, nesting + 1) };
        if text.trim_start().starts_with(['{', '[', '"'])
            && let Ok(json) = Json::new(text)
        {
            let mut found =
                objects.read(text).map(|statement| stated(text, statement)).unwrap_or_default();
            found.method = Method::StrictJson;
            found.fields = Some(json);
            return found;
        }
        let mut masked = Masked::new(text);
        let markers: Vec<_> = lines::markers(vocabulary, &masked.prose).collect();
        let (in_objects, other_object) = objects.scan(&mut masked);
        let statements =
            markers.into_iter().chain(in_objects).chain(lines::keyed(vocabulary, &masked.data));
        let mut found = match statement::choose(statements) {
            Some(mut statement) => {
                if statement.method == Method::KeyValue {
                    statement.fields = lines::fields(&masked.data, &statement.evidence);
                }
                match self.retraction(text, &masked.prose, &statement) {
                    Some(finding) => {
                        let mut found = inferred(text, finding);
                        found.fields = statement.fields;
                        found
                    }
                    None => stated(text, statement),
                }
            }
            None => self.infer(text, &masked.prose),
        };
        found.fields = found.fields.or(other_object);
        found
    }

    /// The words that take back a stated done. Only a denial takes back a firm one.
    fn retraction(&self, text: &str, prose: &str, statement: &Statement) -> Option<Finding> {
        if statement.status != Status::Done {
            return None;
        }
        let from = if statement.rank == Rank::Nested { 0 } else { statement.evidence.end };
        let findings = wording::findings(&self.vocabulary, prose, from);
        let said = fold(text.get(statement.evidence.clone()).unwrap_or_default());
        let is_passing = said.split(' ').any(|word| PASSING.contains(&word));
        let is_keyed = statement.rank == Rank::Top && statement.method != Method::PlainText;
        let is_firm = statement.rank == Rank::Verdict || is_keyed && !is_passing;
        let counts = |found: &Finding| !is_firm || matches!(found.signal, Signal::Denial(_));
        wording::retraction(findings.into_iter().filter(counts))
    }

    fn infer(&self, text: &str, prose: &str) -> Completion {
        let outcome = wording::outcome(wording::findings(&self.vocabulary, prose, 0));
        match (outcome, wording::usage_limit(prose)) {
            (Some(finding), _) if finding.status() == Status::Done => inferred(text, finding),
            (_, Some(notice)) => usage_limit(text, notice),
            (outcome, None) => outcome.map(|finding| inferred(text, finding)).unwrap_or_default(),
        }
    }
}

impl CompletionDetector for Detector {
    fn detect(&self, text: &str) -> Completion {
        Detector::detect(self, text)
    }

    fn message_in(&self, line: &str) -> String {
        Envelope::read(line).map_or_else(|| format!("{line}\n"), Envelope::into_progress)
    }
}
