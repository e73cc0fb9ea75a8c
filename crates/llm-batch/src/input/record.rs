//! One line of JSON Lines, or one row of a table.

use llm_core::{Json, json::View};
use serde::de::DeserializeOwned;

use crate::Label;

/// One record that is not blank.
#[derive(Clone, Debug)]
pub struct Record {
    /// The line that it starts on, from 1.
    pub number: usize,
    /// Its field `id`.
    pub id: Option<Json>,
    /// Whether it is a row of a table, whose fields are all strings.
    pub is_row: bool,
    object: Result<Json, RecordError>,
}

/// What is wrong with one record. Each variant starts with its line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum RecordError {
    #[error("line {0} is over the limit of {1} bytes; shorten it")]
    TooLong(usize, usize),
    #[error("line {0} is not UTF-8; save the file as UTF-8")]
    NotText(usize),
    #[error("line {0} is not a JSON object; write one object on each line")]
    NotAnObject(usize),
    #[error(
        "line {0} holds several, ended by lone carriage returns; save the file with LF or CRLF"
    )]
    LoneCarriageReturns(usize),
    #[error("line {0} has more cells than the header has names; put its text in quotes")]
    TooManyCells(usize),
    #[error("line {0} has no string \"{1}\"; add one")]
    NoText(usize, String),
    #[error("line {0} has a bad \"{1}\"; give {2}")]
    BadField(usize, String, &'static str),
}

impl From<RecordError> for String {
    fn from(error: RecordError) -> Self {
        error.to_string()
    }
}

impl Record {
    pub(super) fn new(number: usize, object: Result<Json, RecordError>, is_row: bool) -> Self {
        let id = object.as_ref().ok().and_then(|object| object.view().get("id")).map(Json::from);
        Self { number, id, is_row, object }
    }

    /// The label of a job that is made of it.
    pub fn label(&self, source: Option<&str>) -> Label {
        Label { source: source.map(str::to_owned), id: self.id.clone(), line: Some(self.number) }
    }

    /// The names of its fields.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let members = self.object.iter().filter_map(|object| object.view().members());
        members.flatten().filter_map(|(name, _)| name.string())
    }

    /// A field, unless it is absent or null.
    ///
    /// # Errors
    /// If the record could not be read.
    pub fn field(&self, name: &str) -> Result<Option<View<'_>>, RecordError> {
        let object = self.object.as_ref().map_err(Clone::clone)?.view();
        // People type a table's header in any case.
        let field =
            object.get(name).or_else(|| self.is_row.then(|| object.get_any_case(name.trim()))?);
        Ok(field.filter(|value| value.as_str() != "null"))
    }

    /// A field as a `T`, if it is there. `expected` says what a `T` is.
    ///
    /// # Errors
    /// If it is no `T`, or the record could not be read.
    pub fn decoded<T: DeserializeOwned>(
        &self,
        name: &str,
        expected: &'static str,
    ) -> Result<Option<T>, RecordError> {
        // A table's cell is text, even if it holds a number, and an empty one holds nothing.
        let cell = |value: View| value.string().filter(|_| self.is_row);
        let given = self.field(name)?.filter(|&value| cell(value).is_none_or(|it| !it.is_empty()));
        let decoded = given.map(|value| {
            serde_json::from_str(value.as_str())
                .or_else(|error| serde_json::from_str(&cell(value).ok_or(error)?))
        });
        decoded
            .transpose()
            .map_err(|_| RecordError::BadField(self.number, name.to_owned(), expected))
    }

    /// A field that must be a string.
    ///
    /// # Errors
    /// If it is none, or the record could not be read.
    pub fn text(&self, name: &str) -> Result<String, RecordError> {
        self.field(name)?
            .and_then(View::string)
            .ok_or_else(|| RecordError::NoText(self.number, name.to_owned()))
    }
}
