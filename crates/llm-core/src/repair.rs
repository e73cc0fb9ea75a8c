//! Getting JSON out of broken text: locally, as it arrives, or through a model.

use crate::{BoxFuture, ChatError, ChatModel, FinishReason, Json, Repaired, Schema, Violations};

/// What the caller knows of how a text ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stopped {
    /// It may have been cut off.
    #[default]
    Unknown,
    /// The model said that it had finished, so a number at the very end is whole.
    ByItself,
}

impl From<Option<&FinishReason>> for Stopped {
    fn from(finish: Option<&FinishReason>) -> Self {
        match finish {
            Some(FinishReason::Stop | FinishReason::ToolCalls) => Self::ByItself,
            _ => Self::Unknown,
        }
    }
}

/// Turns broken text into JSON without calling anything.
pub trait Repairer: Send + Sync {
    /// The value in `text`, fitted to `schema` if there is one.
    fn repair(
        &self,
        text: &str,
        schema: Option<&dyn Schema>,
        stopped: Stopped,
    ) -> Result<Repaired, RepairError>;

    /// Whether it was set up with a schema, in whose place [`repair`](Self::repair) takes its argument.
    fn has_own_schema(&self) -> bool {
        false
    }

    /// A parser for text that is still arriving, if this repairer has one.
    fn incremental(&self) -> Option<Box<dyn IncrementalParser>> {
        None
    }
}

/// Why text gave no value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RepairError {
    /// The text is empty, or only prose or reasoning.
    #[error("the text holds no JSON value")]
    NoAnswer,
    /// There is a value, but it cannot be made to fit.
    #[error("the value does not fit the schema: {0}")]
    Mismatch(Violations),
    /// The text breaks off, and what there is of the value does not fit.
    #[error("the text is cut off, and what there is does not fit the schema: {0}")]
    CutShort(Violations),
    /// The text is longer than this many bytes.
    #[error("the text is over the limit of {0} bytes; split it or raise the limit")]
    TooLarge(usize),
    /// The value is nested deeper than this many levels.
    #[error("the value is nested over the limit of {0} levels; flatten it or raise the limit")]
    TooDeep(usize),
    /// The text takes more than this many values and repairs to hold.
    #[error("the text is over the limit of {0} values and repairs; split it or raise the limit")]
    TooManyParts(usize),
    /// The bytes given to an incremental parser stop being UTF-8 after this many.
    #[error("the text is not UTF-8 at byte {0}; decode it first")]
    NotUtf8(usize),
}

/// Reads a value while its text is arriving. All that it offers is provisional and unvalidated.
pub trait IncrementalParser: Send {
    /// Takes more text, and returns what that completed or overturned.
    fn push(&mut self, chunk: &str) -> Vec<ParseEvent>;

    /// The value so far, closed off. It takes time in proportion to the value's size.
    fn partial(&mut self) -> Option<Json>;
}

/// What a chunk of text completed or overturned.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParseEvent {
    /// An array item is complete.
    Item(Item),
    /// Discard every earlier item and partial value.
    Restart,
}

/// A complete item of an array that is not itself inside an array.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    /// A JSON Pointer to the array; empty when the array is the whole value.
    pub path: String,
    /// The item's place in it.
    pub index: usize,
    /// The item.
    pub value: Json,
}

impl Item {
    /// Item `index` of the array at `path`.
    pub fn new(path: impl Into<String>, index: usize, value: Json) -> Self {
        Self { path: path.into(), index, value }
    }
}

/// Has a model restate broken text as JSON.
pub trait ModelRepairer: Send + Sync {
    /// The value in `text`, valid for `schema` and true to the text.
    ///
    /// The caller lends the model, so that its calls count against the caller's budget.
    fn repair<'a>(
        &'a self,
        model: &'a dyn ChatModel,
        text: &'a str,
        schema: Option<&'a dyn Schema>,
    ) -> BoxFuture<'a, Result<Json, ModelRepairError>>;
}

/// Why a model's repair gave no value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelRepairError {
    /// The repair model could not be asked.
    #[error(transparent)]
    Unavailable(#[from] ChatError),
    /// Its answer was cut off, not JSON, or not valid.
    #[error("the repair cannot be used: {0}")]
    Unusable(String),
    /// Its answer says what the text does not, or leaves out what it does.
    #[error("the repair is not true to the text: {0}")]
    Unfaithful(Violations),
}
