//! The everyday job: fill one schema from each of many texts.

mod bill;
mod context;
mod draft;
mod merge;
mod passages;
mod printed;
mod procedure;
mod reading;
mod round;

use std::{str::FromStr, sync::Arc};

use llm_core::{
    Answer, AskError, AskErrorKind, Asker, ChatRequest, Json, Message, Question, Schema, Violations,
};

use self::{printed::Schemas, procedure::Job};
use crate::{Citations, DateOrder, Grounding, UnknownField};

const PROMPT: &str = "Extract the details from this text.";
const COPY: &str = "Copy each value from the text. Leave out what the text does not say.";

/// Fills a schema from a text, with values that are in that text.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let model = test_support::Scripted::by(|_| test_support::Act::say(r#"{"total": 5.5, "shop": "Acme"}"#));
/// # let router = llm_router::Router::new(llm_router::Provider::new(model).models(["m"]), jsonfix::Options::new());
/// let schema: jsonfix::Schema = r#"{"properties": {"total": {}, "shop": {}}, "required": ["total"]}"#.parse()?;
/// let found = grounding::Extractor::new(schema).extract(&router, "Summe 5,50").await?;
/// assert_eq!(found.answer.value, r#"{"total": 5.5}"#.parse()?);
/// assert_eq!(found.answer.dropped, ["/shop"]);
/// assert_eq!(found.evidence.get("/total"), Some(6..10));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Extractor {
    grounding: Grounding,
    schemas: Arc<Schemas>,
    is_grounded: bool,
    context: Option<usize>,
    prompt: String,
    template: ChatRequest,
    examples: Vec<(String, Json)>,
}

/// An answer, and where its values are in the text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Extraction {
    /// The value, what was dropped from it, and what it took.
    pub answer: Answer,
    /// The place of each value that was traced.
    pub evidence: Citations,
    /// JSON Pointers to the values that stand under another caption, while their own has another value.
    pub doubted: Vec<String>,
}

impl Extractor {
    /// An extractor of values that fit `schema`. Its type also compiles the schemas that models are shown.
    pub fn new<S: Schema + FromStr + 'static>(schema: S) -> Self {
        let schema: Arc<dyn Schema> = Arc::new(schema);
        let compile = |source: &str| Some(Arc::new(source.parse::<S>().ok()?) as Arc<dyn Schema>);
        Self {
            schemas: Arc::new(Schemas::new(schema.clone(), compile)),
            grounding: Grounding::new("", schema),
            is_grounded: true,
            context: None,
            prompt: PROMPT.to_owned(),
            template: ChatRequest::default(),
            examples: Vec::new(),
        }
    }

    /// Replaces the instruction that stands before each text.
    pub fn with_prompt(self, prompt: impl Into<String>) -> Self {
        Self { prompt: prompt.into(), ..self }
    }

    /// Starts each request from `template`: its system message and its sampling.
    pub fn with_request(self, template: ChatRequest) -> Self {
        Self { template, ..self }
    }

    /// Shows the model a text and its right answer, which must fit the schema.
    pub fn with_example(mut self, text: &str, answer: &Json) -> Result<Self, Violations> {
        self.grounding.schema.validate(answer)?;
        self.examples.push((text.to_owned(), answer.clone()));
        Ok(self)
    }

    /// Exempts a field from grounding: see [`Grounding::with_free`].
    pub fn with_free(self, pointer: &str) -> Result<Self, UnknownField> {
        Ok(Self { grounding: self.grounding.with_free(pointer)?, ..self })
    }

    /// Says how to read `03/04/2026`: see [`Grounding::with_date_order`].
    pub fn with_date_order(self, order: DateOrder) -> Self {
        Self { grounding: self.grounding.with_date_order(order), ..self }
    }

    /// Says how many tokens the model's context holds. By default a text is sent whole, and the size is
    /// learned from the server's refusal.
    pub fn with_context(self, tokens: usize) -> Self {
        Self { context: Some(tokens), ..self }
    }

    /// Accepts values that are not in the text. Those that are still get their evidence.
    pub fn without_grounding(self) -> Self {
        Self { is_grounded: false, ..self }
    }

    /// The question for `text`, to add checks to or to ask in a way of your own.
    pub fn question(&self, text: &str) -> Result<Question, AskError> {
        if text.trim().is_empty() {
            let message = "the text is empty, so there is nothing to extract";
            return Err(AskError::new(AskErrorKind::BadQuestion, message));
        }
        // Files of reports know a question by its messages, so these must not change.
        let turn = |text| turn(&self.prompt, text);
        let mut question = Question::from(self.template.clone());
        let messages = &mut question.request.messages;
        for (text, answer) in &self.examples {
            messages.extend([turn(text), Message::assistant(answer.as_str())]);
        }
        messages.push(turn(text));
        question.schema = Some(self.grounding.schema.clone());
        let grounding = self.grounding.for_text(text);
        if self.is_grounded {
            question.request.instruct(COPY);
            question = question.with_check(grounding.clone());
        }
        question.procedure = Some(Arc::new(Job {
            grounding,
            schemas: self.schemas.clone(),
            prompt: self.prompt.clone(),
            is_grounded: self.is_grounded,
            context: self.context,
        }));
        Ok(question)
    }

    /// The places in `text` of the values of `answer`.
    pub fn evidence(&self, text: &str, answer: &Json) -> Citations {
        self.grounding.for_text(text).trace(answer).evidence
    }

    /// What `asker` finds in `text`.
    pub async fn extract(&self, asker: &dyn Asker, text: &str) -> Result<Extraction, AskError> {
        let answer = asker.ask(&self.question(text)?).await?;
        let trace = self.grounding.for_text(text).trace(&answer.value);
        Ok(Extraction { answer, evidence: trace.evidence, doubted: trace.doubted })
    }
}

fn turn(prompt: &str, text: &str) -> Message {
    Message::user(format!("{prompt}\n\n{}", text.trim()))
}
