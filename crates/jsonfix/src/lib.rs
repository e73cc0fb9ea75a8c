//! Repairs the JSON that language models write, and says when it guessed.
//!
//! ```
//! use jsonfix::{Certainty, Ending};
//!
//! let reply = "Sure!\n```json\n{city: 'Tartu', \"motto\": \"the \"good\" thoughts\",}\n```";
//! let fixed = jsonfix::repair(reply)?;
//! assert_eq!(fixed.value, r#"{"city": "Tartu", "motto": "the \"good\" thoughts"}"#);
//! assert_eq!((fixed.certainty, fixed.ending), (Certainty::Sure, Ending::Complete));
//!
//! // Text that was cut off is kept as far as it got, and is never called complete.
//! assert_eq!(jsonfix::repair(r#"{"city": "Tar"#)?.ending, Ending::Cut);
//! assert!(jsonfix::repair("I cannot help with that [1].").is_err());
//! # Ok::<(), jsonfix::RepairError>(())
//! ```
//!
//! | To get | Call |
//! |---|---|
//! | JSON text, with key order and digits kept | [`repair`] |
//! | A `serde_json::Value` | [`to_value`] |
//! | Your own type | [`from_str`] |
//! | Only a value that is whole and no guess | [`parse_or`], [`try_repair`] |
//! | Any of these with a schema or other limits | [`Options`] |
//! | Values while the text is arriving | [`PushParser`] |
//! | Whether a worker says that it is done | [`Detector`] |
//!
//! Valid JSON is never changed unless a schema asks for it, and nothing is invented. The crate
//! does no I/O, and its time and memory are linear in the input.
//!
//! The `schema` feature adds `Schema`, which validates and fits values.

mod choose;
mod completion;
mod locate;
mod marks;
mod options;
mod push;
mod read;
mod scan;
#[cfg(feature = "schema")]
mod schema;
mod stack;
mod strict;
mod template;

use std::borrow::Cow;

pub use completion::{Detector, Indicators, Terms};
use llm_core::FinishReason;
pub use llm_core::{
    AgentRun, Basis, Certainty, Completion, Cost, Ending, Evidence, Item, Json, Method, Obstacle,
    ParseEvent, Repair, RepairError, RepairKind, Repaired, Status, Stopped, Violation, Violations,
};
pub use options::{Error, Options};
pub use push::PushParser;
#[cfg(feature = "schema")]
pub use schema::{Schema, SchemaError, SchemaOptions};
use serde::de::DeserializeOwned;

/// The JSON in `text`. Valid JSON is borrowed.
pub fn repair(text: &str) -> Result<Repaired<Cow<'_, str>>, RepairError> {
    Options::new().repair(text)
}

/// The JSON in `text` as a `Value`, which sorts keys and rounds large numbers.
pub fn to_value(text: &str) -> Result<Repaired<serde_json::Value>, Error> {
    from_str(text)
}

/// The JSON in `text` as a `T`.
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<Repaired<T>, Error> {
    Options::new().parse(text)
}

/// The JSON in `text`, unless there is none, it was cut off, or it would be a guess.
///
/// It takes the text to be finished, so a value that lacks only its closing brackets is accepted.
/// Where the text may have been cut off, use [`repair`] and [`Repaired::is_whole`].
///
/// ```
/// assert_eq!(jsonfix::try_repair("[1, 2,]").as_deref(), Some("[1, 2]"));
/// assert_eq!(jsonfix::try_repair("[1, true").as_deref(), Some("[1, true]"));
/// assert_eq!(jsonfix::try_repair("[1, 2,"), None);
/// ```
pub fn try_repair(text: &str) -> Option<Cow<'_, str>> {
    let fixed = repair(text).ok()?;
    (fixed.is_whole(Some(&FinishReason::Stop)) && fixed.guess().is_none()).then_some(fixed.value)
}

/// The `T` that [`try_repair`] finds in `text`, or else `fallback`.
///
/// ```
/// assert_eq!(jsonfix::parse_or("[1, 2,]", vec![0]), [1, 2]);
/// assert_eq!(jsonfix::parse_or("no list here", vec![0]), [0]);
/// ```
pub fn parse_or<T: DeserializeOwned>(text: &str, fallback: T) -> T {
    try_repair(text).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or(fallback)
}
