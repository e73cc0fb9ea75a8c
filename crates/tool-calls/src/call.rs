//! A call, before and after it has been checked.

use llm_core::{Fields, Json, RepairKind};
use serde::Serialize;

/// A whole call to a known tool, with valid arguments.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Call {
    /// The id that its result is sent back under; made up if the model gave none, or reused one.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments.
    pub arguments: Json,
    /// Each kind of change that was made to them.
    pub repairs: Vec<RepairKind>,
    /// JSON Pointers to the arguments that were filled in from the schema's defaults.
    pub defaults: Vec<String>,
    /// The server's other fields, such as Gemini's `extra_content`, which must be sent back.
    #[serde(skip)]
    pub extra: Fields,
}

/// Why a call is not to be run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallErrorKind {
    /// It breaks off.
    CutOff,
    /// It cannot be read, or names no tool.
    Malformed,
    /// No tool has its name.
    UnknownTool,
    /// Its arguments cannot be made to fit the tool's schema.
    InvalidArguments,
    /// Its arguments can be read in more than one way, or only by dropping some.
    Guess,
    /// It stands in the reasoning, and the reply has nothing else.
    OnlyInReasoning,
    /// It is shown as an example. It stays in the text.
    Illustration,
    /// The text seems to hold a call, in a form that cannot be read. No call after it is run.
    UnreadCall,
}

/// A call that is not to be run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, derive_more::Display)]
#[display("{message}")]
#[non_exhaustive]
pub struct CallError {
    /// Why.
    pub kind: CallErrorKind,
    /// The tool that it names, if any.
    pub name: Option<String>,
    /// What is wrong and what to do, in words meant for the model.
    pub message: String,
    /// The call as it was written.
    pub source: String,
}

impl std::error::Error for CallError {}

/// A call as it was found.
#[derive(Clone, Debug)]
pub struct RawCall {
    pub id: Option<String>,
    pub name: Option<String>,
    pub arguments: Arguments,
    /// What reading the JSON around the arguments took.
    pub repairs: Vec<RepairKind>,
    pub extra: Fields,
}

#[derive(Clone, Debug)]
pub enum Arguments {
    /// JSON that may be broken. It `is_closed` if a marker shows that nothing more was coming.
    Text {
        text: String,
        is_closed: bool,
    },
    /// JSON that we wrote from raw text, whose every escape means what JSON says.
    Literal(String),
    Unusable(CallErrorKind),
}

impl RawCall {
    pub fn new(name: &str, text: impl Into<String>, is_closed: bool) -> Self {
        Self::with(Some(name), Arguments::Text { text: text.into(), is_closed })
    }

    pub fn literal(name: &str, text: String) -> Self {
        Self::with(Some(name), Arguments::Literal(text))
    }

    pub fn unusable(name: Option<&str>, kind: CallErrorKind) -> Self {
        Self::with(name, Arguments::Unusable(kind))
    }

    fn with(name: Option<&str>, arguments: Arguments) -> Self {
        let name = name.map(clean_name).filter(|name| !name.is_empty()).map(str::to_owned);
        Self { id: None, name, arguments, repairs: Vec::new(), extra: Fields::new() }
    }
}

/// Where gpt-oss and Kimi keep their tools.
pub const NAMESPACE: &str = "functions.";

/// gpt-oss leaks its namespace and its control tokens into names, and GLM its closing tags.
pub fn clean_name(name: &str) -> &str {
    let end = ["<|", "</"].iter().filter_map(|marker| name.find(marker)).min();
    let name = name[..end.unwrap_or(name.len())].trim();
    name.strip_prefix(NAMESPACE).unwrap_or(name)
}
