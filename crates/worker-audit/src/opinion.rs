//! Asking a model about a message whose status the rules leave unknown.

use llm_core::{
    AskError, Asker, Attempt, Basis, Completion, Json, Method, Question, Schema, Status, Violation,
    Violations, reasoning::after_reasoning,
};
use serde::Serialize;
use serde_json::json;

use crate::prompts;

/// What the model may answer.
const CHOICES: [(&str, Status); 4] = [
    ("done", Status::Done),
    ("failed", Status::Failed),
    ("incomplete", Status::Incomplete),
    ("unknown", Status::Unknown),
];

/// A status, with the model that was asked about it, if one was.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Opinion {
    /// The status. Its method is [`Method::Model`] if it is the model's.
    #[serde(flatten)]
    pub completion: Completion,
    /// The model that answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The calls that it took.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
}

impl From<Completion> for Opinion {
    fn from(completion: Completion) -> Self {
        Self { completion, model: None, attempts: Vec::new() }
    }
}

/// Asks about `text` if `found`, which a detector read from it, is unknown. A message that may be
/// cut off stays unknown though the model calls it done.
///
/// # Errors
/// The asker's, if no model gives one of the four statuses.
pub async fn second_opinion(
    asker: &dyn Asker,
    text: &str,
    mut found: Completion,
) -> Result<Opinion, AskError> {
    let message = after_reasoning(found.message(text)).trim();
    if found.status != Status::Unknown || message.is_empty() {
        return Ok(found.into());
    }
    let form = Form::unlike(message);
    let question = Question::new(prompts::for_opinion(message)).with_schema(form.clone());
    let answer = asker.ask(&question).await?;
    let status = form.read(&answer.value).unwrap_or_default();
    if status != Status::Done || !found.may_be_cut {
        found.status = status;
        found.method = Method::Model;
        found.basis = Basis::Inferred;
        found.evidence = None;
    }
    Ok(Opinion { completion: found, model: Some(answer.model), attempts: answer.attempts })
}

/// The form of the answer: an object with one of the choices under `key`.
#[derive(Clone)]
struct Form {
    key: String,
    source: Json,
    shape: String,
}

impl Form {
    /// A form whose key is not in `message`, so that no copy of the message's words is an answer.
    fn unlike(message: &str) -> Self {
        let letters: String = message.chars().filter(char::is_ascii_alphanumeric).collect();
        let letters = letters.to_ascii_lowercase();
        // One more digit than any such key in the message has.
        let digits = |rest: &str| rest.bytes().take_while(|byte| *byte == b'2').count() + 1;
        let key = match letters.split("taskstatus").skip(1).map(digits).max() {
            Some(count) => format!("task_status_{}", "2".repeat(count)),
            None => "task_status".to_owned(),
        };
        let source = json!({
            "type": "object",
            "properties": {&key: {"type": "string", "enum": CHOICES.map(|(name, _)| name)}},
            "required": [&key],
            "additionalProperties": false,
        });
        let shape = format!(r#"{{"{key}": <done, failed, incomplete or unknown>}}"#);
        Self { key, source: source.into(), shape }
    }

    fn read(&self, value: &Json) -> Option<Status> {
        let members = value.view().members()?;
        let mut given = members.iter().filter(|(key, _)| key.string().as_ref() == Some(&self.key));
        let (Some((_, said)), None) = (given.next(), given.next()) else { return None };
        let said = said.string()?;
        let (_, status) = CHOICES.iter().find(|(name, _)| name.eq_ignore_ascii_case(&said))?;
        Some(*status)
    }
}

impl Schema for Form {
    fn source(&self) -> &Json {
        &self.source
    }

    fn shape(&self) -> &str {
        &self.shape
    }

    fn validate(&self, value: &Json) -> Result<(), Violations> {
        match self.read(value) {
            Some(_) => Ok(()),
            None => Err(Violation::new("", format!("the answer must be {}", self.shape)).into()),
        }
    }
}
