//! Who speaks each quote of an English story, from the text alone.
//!
//! Describe each [`Chapter`], and ask the [`Context`] that is made of them.
//!
//! ```
//! use dialogue::{Chapter, Context, Quote, SpanIndex};
//!
//! let chapter = Chapter {
//!     text: "\"Row, Tam.\"\n\n\"No, Ilse.\"",
//!     roster: vec![("Ilse", &[]), ("Tam", &[])],
//!     quotes: vec![
//!         Quote { span: 0, range: 0..11, label: None },
//!         Quote { span: 1, range: 13..24, label: None },
//!     ],
//! };
//! let context = Context::new(&[chapter], None);
//! let answer = context.answer(SpanIndex { chapter: 0, span: 1 });
//! assert_eq!(answer.map(|answer| answer.speaker).as_deref(), Some("Tam"));
//! ```
//!
//! 1. `read` finds what the text says: names, tags, pronouns and the narrator.
//! 2. `conversation` cuts each chapter up.
//! 3. `cues` lists the evidence at each quote, and `weights` says what that is worth.
//! 4. `chain` decodes each conversation as a whole. Corrections and votes are more evidence.

mod attribution;
mod cast;
mod chain;
mod chapter;
mod concern;
mod context;
mod conversation;
mod cues;
mod english;
mod habits;
mod mentions;
mod names;
mod narrator;
mod pronouns;
mod quotes;
mod read;
mod reading;
mod tokens;
mod turns;
mod weights;

pub use attribution::{Attribution, UNKNOWN};
pub use chapter::{Chapter, Quote, SpanIndex, Trust};
pub use concern::Concern;
pub use context::Context;
