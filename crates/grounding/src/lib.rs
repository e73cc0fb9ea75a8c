//! Traces each string, number and date of an answer to a source text.
//!
//! A model that must fill a schema invents what the text does not say, and the result is valid.
//! As a question's [`Check`], a [`Grounding`] has such values asked for again. If no model does
//! better, those that the schema can do without are dropped.
//!
//! ```
//! use std::sync::Arc;
//!
//! use grounding::Grounding;
//!
//! let schema = Arc::new("{}".parse::<jsonfix::Schema>()?);
//! let grounding = Grounding::new("Paid $1,169.00 on 3 March 2026.", schema);
//! let trace = grounding.trace(&r#"{"total": 1169, "date": "2026-03-03", "shop": "Acme"}"#.parse()?);
//! assert_eq!(trace.evidence.get("/total"), Some(6..14));
//! assert_eq!(trace.ungrounded, ["/shop"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! It shows that a value is in the text, and not that it is in the right field. An [`Extractor`]
//! makes the whole question from a text.

mod evidence;
mod extractor;
mod prune;
mod walk;

use std::sync::Arc;

pub use evidence::Evidence;
pub use extractor::{Extraction, Extractor};
use llm_core::{
    BoxFuture, Check, Complaint, Fallback, Json, Schema, Subschemas,
    json::{View, pointer_step},
    text::excerpt,
};
use text_values::Source;

use self::walk::children;

/// The most fields that one complaint names.
const MAX_NAMED: usize = 12;

/// A pointer that cannot mark a field as free.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0} is no field of the schema; give a JSON Pointer such as /summary, with * for each item of a list"
)]
pub struct UnknownField(String);

/// One text, and the schema of the answers to trace to it. Enums, booleans and nulls are exempt.
#[derive(Clone, Debug)]
pub struct Grounding {
    source: Arc<Source>,
    schema: Arc<dyn Schema>,
    free: Vec<String>,
}

/// Where an answer's values come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// The place of each value that is in the text.
    pub evidence: Evidence,
    /// JSON Pointers to those that are not.
    pub ungrounded: Vec<String>,
}

impl Grounding {
    /// Traces answers that fit `schema` to `text`.
    pub fn new(text: &str, schema: Arc<dyn Schema>) -> Self {
        Self { source: Arc::new(Source::new(text)), schema, free: Vec::new() }
    }

    /// Exempts a field that the model may word itself, such as a summary, with all that it holds.
    /// In the JSON Pointer, `*` stands for any item or key.
    pub fn with_free(mut self, pointer: &str) -> Result<Self, UnknownField> {
        if !Subschemas::root(self.schema.source().view()).has(pointer) {
            return Err(UnknownField(excerpt(pointer, 120)));
        }
        self.free.push(pointer.to_owned());
        Ok(self)
    }

    /// The same exemptions, for another text.
    #[must_use]
    pub fn for_text(&self, text: &str) -> Self {
        Self { source: Arc::new(Source::new(text)), ..self.clone() }
    }

    /// Looks each value of `answer` up.
    pub fn trace(&self, answer: &Json) -> Trace {
        let mut trace = Trace::default();
        self.visit(answer.view(), &Subschemas::root(self.schema.source().view()), "", &mut trace);
        trace
    }

    fn is_free(&self, path: &str) -> bool {
        self.free.iter().any(|free| {
            free.split('/').count() == path.split('/').count()
                && free
                    .split('/')
                    .zip(path.split('/'))
                    .all(|(free, step)| free == "*" || free == step)
        })
    }

    fn visit(&self, value: View, place: &Subschemas, path: &str, trace: &mut Trace) {
        if self.is_free(path) || place.is_choice(value) {
            return;
        }
        for (step, child) in children(value) {
            self.visit(
                child,
                &place.child(&step),
                &(path.to_owned() + &pointer_step(&step)),
                trace,
            );
        }
        let found = match value.string() {
            Some(text) => self.source.find_string(&text),
            None if value.is_number() => self.source.numbers(value.as_str()).next(),
            None => return,
        };
        match found {
            Some(range) => trace.evidence.push(path, range),
            None => trace.ungrounded.push(path.to_owned()),
        }
    }

    fn complain(&self, answer: &Json) -> Result<(), Complaint> {
        let Trace { ungrounded, .. } = self.trace(answer);
        if ungrounded.is_empty() {
            return Ok(());
        }
        let names = ungrounded
            .iter()
            .take(MAX_NAMED)
            .map(|path| if path.is_empty() { "the answer" } else { path });
        let mut complaint = Complaint::new(format!(
            "the text does not say what is given for {}. Copy each value from the text, and leave out what it does not say",
            excerpt(&names.collect::<Vec<_>>().join(", "), 600)
        ));
        complaint.fallback =
            prune::prune(answer, &ungrounded, &*self.schema).map(|(value, dropped)| {
                let worth = self.trace(&value).evidence.iter().count();
                Fallback::new(value, dropped, worth)
            });
        Err(complaint)
    }
}

impl Check for Grounding {
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>> {
        Box::pin(async move { self.complain(value) })
    }

    fn settings(&self) -> String {
        serde_json::json!({"grounded but for": self.free}).to_string()
    }
}
