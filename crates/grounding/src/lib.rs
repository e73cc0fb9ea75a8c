//! Traces each string, number and date of an answer to a source text.
//!
//! A model that must fill a schema invents what the text does not say, and the result is valid.
//! As a question's [`Check`](llm_core::Check), a [`Grounding`] has such values asked for again. If no model does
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
//! An [`Extractor`] does the whole job on a text of any length: the model copies values as they are
//! printed, and they are converted, traced and kept one by one.

mod check;
mod document;
mod evidence;
mod extract;
mod form;
mod prune;
mod trace;
mod tree;

pub use check::{Grounding, Trace, UnknownField};
pub use evidence::{Citation, Citations};
pub use extract::{Extraction, Extractor};
pub use text_values::DateOrder;
