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
//! | To get | Call | A cut value or a guess is |
//! |---|---|---|
//! | Your own type, with the value fitted to it | `loads` | an error |
//! | Your own type, as the value stands | [`from_str`] | an error |
//! | JSON text, with key order and digits kept | [`repair`] | reported |
//! | A `serde_json::Value` | [`to_value`] | reported |
//! | A value or nothing, with no reason | [`try_repair`], [`parse_or`] | nothing |
//! | Values while the text is arriving | [`PushParser`] | reported |
//!
//! [`Options`] gives them a schema or other limits. Nothing is invented, and valid JSON is changed
//! only where a schema asks for it or the text shows that a backslash was meant, as in `"\frac"`.
//! The crate does no I/O, and its time and memory are linear in the input.
//!
//! | Feature | Adds |
//! |---|---|
//! | `schema` | `loads`, and `Schema`, which validates and fits values |
//! | `completion`, a default | `Detector`, which reads whether a worker says that it is done |

mod choose;
#[cfg(feature = "completion")]
mod completion;
mod error;
mod lex;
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

#[cfg(feature = "completion")]
pub use completion::{Detector, Indicators, Terms};
pub use error::Error;
#[cfg(feature = "completion")]
pub use llm_core::{Basis, Completion, Cost, Method, Obstacle, Status};
pub use llm_core::{
    Certainty, Ending, Item, Json, ParseEvent, Repair, RepairError, RepairKind, Repaired, Stopped,
    Violation, Violations,
};
pub use options::Options;
pub use push::PushParser;
#[cfg(feature = "schema")]
pub use schema::{Schema, SchemaError, SchemaOptions, loads};
use serde::de::DeserializeOwned;

/// The JSON in `text`, with how sure and how whole it is. Text that needs no change is borrowed.
///
/// # Errors
///
/// The text holds no value, or is over a limit.
pub fn repair(text: &str) -> Result<Repaired<Cow<'_, str>>, RepairError> {
    Options::new().repair(text)
}

/// What [`repair`] gives, as a `Value`, which sorts keys and rounds numbers beyond 64 bits.
///
/// # Errors
///
/// The text holds no value, or is over a limit.
pub fn to_value(text: &str) -> Result<Repaired<serde_json::Value>, Error> {
    Options::new().parse(text)
}

/// The `T` in `text` with its report, if it is whole and no guess.
///
/// It needs no schema, and so does not fit the value: `"1250"` is no number here. `loads` does.
///
/// ```
/// assert_eq!(jsonfix::from_str::<Vec<u8>>("[1, 25,]")?.value, [1, 25]);
/// assert!(matches!(jsonfix::from_str::<Vec<u8>>("[1, 25"), Err(jsonfix::Error::Cut)));
/// # Ok::<(), jsonfix::Error>(())
/// ```
///
/// # Errors
///
/// The text holds no `T`, or ends before the value does, or the value is a guess.
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<Repaired<T>, Error> {
    Options::new().parse_whole(text)
}

/// The JSON in `text`, unless there is none, it stops inside a value, or it would be a guess.
///
/// Missing closing brackets are added, so a list that was cut off right after a string, a literal
/// or a bracket passes for a shorter one. [`from_str`] refuses that too. A number at the very end
/// of an unclosed value may have been cut, and gives `None`.
///
/// ```
/// assert_eq!(jsonfix::try_repair("[1, 2,]").as_deref(), Some("[1, 2]"));
/// assert_eq!(jsonfix::try_repair("[1, true").as_deref(), Some("[1, true]"));
/// assert_eq!(jsonfix::try_repair("[1, 2,"), None);
/// assert_eq!(jsonfix::try_repair("[1, 2"), None);
/// ```
pub fn try_repair(text: &str) -> Option<Cow<'_, str>> {
    let fixed = repair(text).ok()?;
    (fixed.ending != Ending::Cut && fixed.guess().is_none()).then_some(fixed.value)
}

/// The `T` that [`try_repair`] finds in `text`, or else `fallback`.
///
/// The value is not fitted to the type, and nothing says why the fallback was taken.
///
/// ```
/// assert_eq!(jsonfix::parse_or("[1, 2,]", vec![0]), [1, 2]);
/// assert_eq!(jsonfix::parse_or("no list here", vec![0]), [0]);
/// ```
pub fn parse_or<T: DeserializeOwned>(text: &str, fallback: T) -> T {
    try_repair(text).and_then(|json| serde_json::from_str(&json).ok()).unwrap_or(fallback)
}
