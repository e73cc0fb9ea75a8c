//! What jsonfix's Python and JavaScript packages share: which values `loads` refuses, what each
//! error says, and where a byte of UTF-8 is in the caller's own string.
//!
//! ```
//! use jsonfix_bindings::{FailureKind, Language, Settings};
//!
//! let settings = Settings::new(Language::Python);
//! let text = "{név: 'Kov";
//! let report = settings.repair(text, None)?;
//! assert_eq!(report.value, r#"{"név": "Kov"}"#);
//! assert_eq!(Language::Python.places(text).pack(&report.repairs)[1..3], [1, 4]);
//!
//! let refusal = settings.refusal(&report).unwrap();
//! assert_eq!(refusal.kind, FailureKind::Cut);
//! assert!(refusal.message.ends_with("allow_cut=True"));
//! # Ok::<(), jsonfix_bindings::Failure>(())
//! ```

mod failure;
mod language;
mod names;
mod places;
#[cfg(feature = "schema")]
mod schema;
mod settings;
mod status;
mod stream;

pub use failure::{Failure, FailureKind};
pub use language::Language;
pub use names::repair_kinds;
pub use places::Places;
#[cfg(feature = "schema")]
pub use schema::compile_schema;
pub use settings::Settings;
pub use status::status;
pub use stream::{Finished, Stream};
