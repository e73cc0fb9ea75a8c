//! Schemas that ask for one thing and check another.

use std::sync::Arc;

use llm_core::{ChatRequest, Json, Question, Schema, Violation, Violations, json::View};

use crate::{Assistant, Error, chatter};

/// A reply of fewer characters, such as "OK" or "None.", sums up nothing.
const SHORTEST_SENTENCE: usize = 10;

/// The schema of an object that has all these fields, in this order, which servers make the model follow.
pub fn object(fields: &[(&str, String)]) -> String {
    object_with(fields, &[])
}

/// The schema of an object that has all of `fields`, and then may have those that are `optional`.
pub fn object_with(fields: &[(&str, String)], optional: &[(&str, String)]) -> String {
    let properties: Vec<_> = fields
        .iter()
        .chain(optional)
        .map(|(name, schema)| format!("\"{name}\":{schema}"))
        .collect();
    let names: Vec<_> = fields.iter().map(|(name, _)| format!("\"{name}\"")).collect();
    format!(
        r#"{{"type":"object","properties":{{{}}},"required":[{}],"additionalProperties":false}}"#,
        properties.join(","),
        names.join(",")
    )
}

pub fn string(description: &str) -> String {
    format!(r#"{{"type":"string","description":"{description}"}}"#)
}

pub fn choice(choices: &[&str]) -> String {
    serde_json::json!({"type": "string", "enum": choices}).to_string()
}

pub fn list(item: &str, least: usize, most: usize) -> String {
    format!(r#"{{"type":"array","items":{item},"minItems":{least},"maxItems":{most}}}"#)
}

/// The first of these fields that holds some text, trimmed.
pub fn text(object: View, names: &[&str]) -> Option<String> {
    names
        .iter()
        .filter_map(|name| object.get_any_case(name)?.string())
        .map(|text| text.trim().to_owned())
        .find(|text| !text.is_empty())
}

/// The items of a reply: a bare array, an array under `key`, or one item alone, known by its field `mark`.
pub fn items<'a>(reply: View<'a>, key: &str, mark: &str) -> Option<Vec<View<'a>>> {
    let items = reply
        .get_any_case(key)
        .unwrap_or(reply)
        .items()
        .or_else(|| reply.get_any_case(mark).map(|_| vec![reply]))?;
    (items.is_empty() || items.iter().any(|item| item.as_str().starts_with('{'))).then_some(items)
}

enum Expected {
    /// Any list will do, so that one bad item does not condemn the rest.
    List { key: &'static str, mark: &'static str },
    /// The field must be this short. A server that was told so would cut the text off.
    Brief { key: &'static str, most: usize },
}

struct Shaped {
    shown: Arc<dyn Schema>,
    expected: Expected,
}

impl Schema for Shaped {
    fn source(&self) -> &Json {
        self.shown.source()
    }

    fn shape(&self) -> &str {
        self.shown.shape()
    }

    fn validate(&self, value: &Json) -> Result<(), Violations> {
        let fault = match self.expected {
            Expected::List { key, mark } if items(value.view(), key, mark).is_none() => {
                format!("it is not a list of objects under \"{key}\"")
            }
            Expected::Brief { key, most }
                if text(value.view(), &[key]).is_none_or(|text| text.chars().count() > most) =>
            {
                format!("\"{key}\" must be a string of 1 to {most} characters")
            }
            _ => return Ok(()),
        };
        Err(Violation::new("", fault).into())
    }

    fn reject_echo(&self, value: &Json) -> Result<(), Violations> {
        match self.expected {
            Expected::List { .. } => Ok(()),
            Expected::Brief { .. } => self.shown.reject_echo(value),
        }
    }

    fn read_prose(&self, reply: &str) -> Option<Json> {
        let Expected::Brief { key, .. } = self.expected else { return None };
        Some(serde_json::json!({key: sentence(reply, key)?}).into())
    }

    fn has_key(&self, key: &str) -> bool {
        self.shown.has_key(key)
    }
}

/// What `reply` says for the field `key`, if it does so in plain words and not as JSON.
fn sentence(reply: &str, key: &str) -> Option<String> {
    let text = chatter::unwrap(reply, "").text.trim();
    let is_label = |words: &str| words.trim_matches(['*', '#', ' ']).eq_ignore_ascii_case(key);
    let labelled = text.split_once(':').filter(|(words, _)| is_label(words));
    let text = labelled.map_or(text, |(_, rest)| rest.trim_start_matches("**").trim());
    let text = serde_json::from_str(text).unwrap_or_else(|_| text.to_owned());
    let names_key = text.split_once('{').is_some_and(|(_, rest)| rest.to_lowercase().contains(key));
    let is_json = text.starts_with(['{', '<'])
        || (text.starts_with('[') && !text.contains("]("))
        || text.starts_with(&format!("\"{key}"))
        || text.contains("```")
        || names_key;
    let is_sentence = text.chars().count() >= SHORTEST_SENTENCE && !chatter::is_excuse(&text);
    (is_sentence && !is_json).then_some(text)
}

fn question(request: ChatRequest, schema: Arc<dyn Schema>) -> Question {
    let mut question = Question::from(request);
    question.schema = Some(schema);
    question
}

impl Assistant {
    pub(crate) fn compile(&self, schema: &str) -> Result<Arc<dyn Schema>, Error> {
        let compiled =
            Json::new(schema).map_err(Into::into).and_then(|schema| self.compiler.compile(&schema));
        compiled.map_err(|error| Error::Compiler(error.to_string()))
    }

    pub(crate) fn ask_for(&self, request: ChatRequest, schema: &str) -> Result<Question, Error> {
        Ok(question(request, self.compile(schema)?))
    }

    /// A question that shows `list` under `key`, and takes any list of items.
    pub(crate) fn ask_for_list(
        &self,
        request: ChatRequest,
        key: &'static str,
        mark: &'static str,
        list: String,
    ) -> Result<Question, Error> {
        Ok(question(
            request,
            Arc::new(Shaped {
                shown: self.compile(&object(&[(key, list)]))?,
                expected: Expected::List { key, mark },
            }),
        ))
    }

    /// A question for one string of at most `most` characters, which may come as a plain sentence.
    pub(crate) fn ask_for_brief(
        &self,
        request: ChatRequest,
        key: &'static str,
        most: usize,
    ) -> Result<Question, Error> {
        let shown = self.compile(&object(&[(key, string("one or two short sentences"))]))?;
        Ok(question(request, Arc::new(Shaped { shown, expected: Expected::Brief { key, most } })))
    }
}
