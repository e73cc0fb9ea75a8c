//! What a repair says about itself.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};

use crate::Json;

/// A value, and how it was got from the text.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Repaired<T = Json> {
    /// The value.
    pub value: T,
    /// How far it can be trusted to be what was meant.
    pub certainty: Certainty,
    /// Whether the text reached the value's end.
    pub ending: Ending,
    /// Every change, in order of position.
    pub repairs: Vec<Repair>,
    /// The backslashes that look meant as text, in valid JSON that the caller had read literally.
    /// They have no bearing on `certainty`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Repair>,
    /// Whether the JSON is a number and no more, whose end no text shows.
    #[serde(skip)]
    pub(crate) is_bare_number: bool,
}

impl<T: AsRef<str>> Repaired<T> {
    /// JSON that needed no change.
    pub fn exact(json: T) -> Self {
        Self::of_json(json, Ending::Complete, Vec::new())
    }

    /// JSON got by `repairs`, from which its certainty follows.
    #[inline]
    pub fn of_json(json: T, ending: Ending, repairs: Vec<Repair>) -> Self {
        let first = json.as_ref().bytes().find(|byte| !byte.is_ascii_whitespace());
        let is_bare_number = matches!(first, Some(b'-' | b'0'..=b'9'));
        Self { is_bare_number, ..Self::new(json, ending, repairs) }
    }
}

impl<T> Repaired<T> {
    /// A value got by `repairs`. For JSON text, [`of_json`](Self::of_json) also notes how it ends.
    pub fn new(value: T, ending: Ending, repairs: Vec<Repair>) -> Self {
        let certainty = if repairs.is_empty() {
            Certainty::Exact
        } else if repairs.iter().any(|repair| repair.kind.is_guess()) {
            Certainty::Guess
        } else {
            Certainty::Sure
        };
        Self { value, certainty, ending, repairs, warnings: Vec::new(), is_bare_number: false }
    }

    /// This report, on a converted value.
    pub fn try_map<U, E>(self, convert: impl FnOnce(T) -> Result<U, E>) -> Result<Repaired<U>, E> {
        let Self { value, certainty, ending, repairs, warnings, is_bare_number } = self;
        Ok(Repaired {
            value: convert(value)?,
            certainty,
            ending,
            repairs,
            warnings,
            is_bare_number,
        })
    }
}

/// How far a value can be trusted to be what was meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    /// It was valid as it stood.
    Exact,
    /// It was repaired, there is one reasonable reading, and no data was lost.
    Sure,
    /// Another reading came close, or data was dropped.
    Guess,
}

/// Whether the text reached the value's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It did.
    Complete,
    /// It stops after a whole value, and only closing brackets are missing.
    Unclosed,
    /// It stops inside a string, number, literal or key, or after `,` or `:`.
    Cut,
}

/// One change to the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Repair {
    /// What was changed.
    pub kind: RepairKind,
    /// The byte of the input where it starts.
    pub start: usize,
    /// The byte after its last; the same as `start` for an insertion.
    pub end: usize,
}

impl Repair {
    /// A change to `range` of the input.
    pub fn new(kind: RepairKind, range: Range<usize>) -> Self {
        Self { kind, start: range.start, end: range.end }
    }
}

macro_rules! repair_kinds {
    ($($certainty:ident { $($kind:ident: $did:literal,)* })*) => {
        /// What a repair changed. `Display` gives the name used in reports.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum RepairKind {
            $($(#[doc = concat!(stringify!($certainty), ": ", $did, ".")] $kind,)*)*
        }

        impl RepairKind {
            /// What was done, for a person to read.
            pub fn describe(self) -> &'static str {
                match self {
                    $($(Self::$kind => $did,)*)*
                }
            }

            /// Whether a repair of this kind makes the value a guess.
            #[inline]
            pub fn is_guess(self) -> bool {
                match self {
                    $($(Self::$kind)|* => Certainty::$certainty == Certainty::Guess,)*
                }
            }
        }
    };
}

// New kinds go last, so that the released ones keep their numbers.
repair_kinds! {
    Sure {
        Prose: "removed text around the value",
        Fence: "removed a code fence",
        Reasoning: "removed the model's reasoning",
        SpecialToken: "removed a special token",
        Comment: "removed a comment",
        InvisibleCharacter: "removed a character that is not JSON white space",
        TrailingComma: "removed a trailing comma",
        ExtraComma: "removed an extra comma",
        MissingComma: "added a comma",
        MissingColon: "added a colon",
        Punctuation: "replaced punctuation that JSON lacks",
        UnquotedKey: "put a key in quotes",
        UnquotedString: "put a string in quotes",
        MissingQuote: "added a missing quote",
        QuoteStyle: "changed the quotes to JSON's",
        InnerQuote: "escaped a quote inside a string",
        ControlCharacter: "escaped a raw line break or control character",
        LoneBackslash: "kept a backslash as text",
        Escape: "rewrote an escape that JSON lacks",
        Concatenation: "joined concatenated strings",
        Literal: "respelled true, false or null",
        Number: "respelled a number",
        Wrapper: "removed a wrapper around a value",
        DoubledBrace: "removed a doubled brace",
        WrongCloser: "replaced a mismatched bracket",
        ExtraCloser: "removed an extra closing bracket",
        MissingCloser: "added a closing bracket",
        MissingOpener: "added an opening bracket",
        Sequence: "gathered several values into an array",
        Truncation: "ended a value that was cut off",
        KeyValueLines: "read lines of keys and values as an object",
        Coercion: "converted a value to the schema's type",
        KeySpelling: "respelled a key as in the schema",
        EnumSpelling: "respelled a choice as in the schema",
        NullOmitted: "left out a null that stood for an absent field",
        Restated: "had a model restate the text",
    }
    Guess {
        Ambiguous: "chose between close readings",
        OtherAnswer: "passed over another possible answer",
        DuplicateKey: "found a repeated key, whose last value wins",
        Ellipsis: "removed an ellipsis that stands for missing items",
        NonFinite: "wrote null for a number that JSON cannot hold",
        Expression: "kept an expression as a string",
        MissingValue: "dropped a key that has no value",
        Junk: "dropped text that is not part of a value",
        UnknownKey: "dropped a field that the schema does not have",
        DrawnFromProse: "had a model draw the value from prose",
    }
    Sure {
        BlockQuote: "removed the mark of a block quote",
        StrayQuote: "removed a quote that belongs to no string",
        MergedObjects: "joined the parts of an object",
        NullAdded: "wrote null for an absent field that may be null",
        LatexEscape: "kept the backslash of a LaTeX command as text",
    }
}

impl fmt::Display for RepairKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
