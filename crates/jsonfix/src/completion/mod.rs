//! Whether a worker's output says that its task is done, in three steps: find the message
//! (`envelope`), take what it states (`statement`), and else infer from its words (`wording`).

mod envelope;
mod indicators;
mod lines;
mod mask;
mod objects;
mod pattern;
mod sentence;
mod statement;
mod wording;

use llm_core::{Completion, CompletionDetector, Excerpt, Json, Method, Status, json::quote};

pub use self::indicators::{Indicators, Terms};
use self::{envelope::Envelope, indicators::Vocabulary, mask::Masked, statement::Statement};

/// How far text inside JSON inside text is followed.
const MAX_NESTING: usize = 3;

/// Reads a worker's output for its status.
///
/// It takes the final message out of a coding agent's JSON output, and trusts what that states in JSON,
/// under a key or by a marker. Failing that, English wording is done only if it claims work, ends
/// properly and leaves nothing open.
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

impl Detector {
    /// A detector that knows these indicators.
    pub fn new(indicators: &Indicators) -> Self {
        Self { vocabulary: Vocabulary::new(indicators) }
    }

    /// What `text` claims, in time linear in its length. When in doubt, it is not done.
    pub fn detect(&self, text: &str) -> Completion {
        let Some(envelope) = Envelope::read(text) else { return self.read(text, 0) };
        let mut found = match envelope.fault_status().zip(envelope.run.fault.as_ref()) {
            Some((status, fault)) => {
                // A service's error is often JSON, whose quotes would hide its words.
                let limit = wording::usage_limit(&fault.replace('"', " "));
                let stated = limit.unwrap_or(Statement::new(status, Method::StrictJson, "", 0..0));
                stated.report("")
            }
            None => self.read(&envelope.run.message, 0),
        };
        // Evidence is a part of `text`: the words as JSON writes them, or else the last event.
        found.evidence = found.evidence.map(|evidence| {
            let literal = quote(&evidence.text);
            let words = &literal[1..literal.len() - 1];
            let place =
                text.rfind(words).filter(|_| !words.is_empty()).map(|at| at..at + words.len());
            Excerpt::new(text, place.unwrap_or(envelope.last_event))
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
            let mut found = objects.read(text).map(|it| it.report(text)).unwrap_or_default();
            found.method = Method::StrictJson;
            found.fields = Some(json);
            return found;
        }
        let mut masked = Masked::new(text);
        let mut statements = lines::markers(vocabulary, &masked.prose);
        let other_object = objects.scan(&mut masked, &mut statements);
        statements.extend(lines::keyed(vocabulary, &masked.data));
        let chosen = statement::decide(vocabulary, &masked, statements);
        let mut found = chosen.map(|it| it.report(text)).unwrap_or_default();
        if let (Method::KeyValue, Some(evidence)) = (found.method, &found.evidence) {
            found.fields = lines::fields(&masked.data, evidence.start);
        }
        found.fields = found.fields.or(other_object);
        found.may_be_cut =
            found.status == Status::Unknown && masked.ending() != mask::Ending::Proper;
        found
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
