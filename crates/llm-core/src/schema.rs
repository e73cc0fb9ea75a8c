//! What a value must look like.

use std::{error::Error, fmt, sync::Arc};

use serde::Serialize;

use crate::{Json, Repaired, text::excerpt};

/// A compiled schema.
pub trait Schema: Send + Sync {
    /// The JSON Schema, for servers that can enforce one.
    fn source(&self) -> &Json;

    /// The schema as a small model can follow it, such as `{"city": <string>}`; empty to show nothing.
    fn shape(&self) -> &str;

    /// Checks `value` as it stands. A key that is repeated with another value is a violation.
    fn validate(&self, value: &Json) -> Result<(), Violations>;

    /// Makes `value` valid without inventing anything. The repairs' ranges are in `value`'s text.
    ///
    /// By default nothing is changed.
    fn fit(&self, value: &Json) -> Result<Repaired, Violations> {
        self.validate(value).map(|()| Repaired::exact(value.clone()))
    }

    /// Checks that a valid `value` is an answer, and not the schema or its placeholders said back,
    /// nor an object that has none of the schema's keys.
    fn reject_echo(&self, _value: &Json) -> Result<(), Violations> {
        Ok(())
    }

    /// The value that a reply in plain words stands for, if this schema takes such a reply. By
    /// default none does. The value must still be valid.
    fn read_prose(&self, _reply: &str) -> Option<Json> {
        None
    }

    /// Whether an object of the schema names `key`. A repairer uses it to tell keys from text.
    fn has_key(&self, _key: &str) -> bool {
        false
    }
}

/// Compiles JSON Schemas.
pub trait SchemaCompiler: Send + Sync {
    /// The compiled form of `source`, or why it has none.
    fn compile(&self, source: &Json) -> Result<Arc<dyn Schema>, Box<dyn Error + Send + Sync>>;
}

impl fmt::Debug for dyn Schema + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source().fmt(f)
    }
}

/// One way in which a value breaks a schema.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Violation {
    /// A JSON Pointer to the place; empty for the whole value.
    pub path: String,
    /// What is wrong there.
    pub message: String,
    /// Whether it is about a type or a key, so that the same data in another form could be valid.
    /// A bound, an enum, a pattern or a format needs other data.
    #[serde(skip)]
    pub is_of_form: bool,
}

impl Violation {
    /// Something wrong at `path`.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        Self { path: path.into(), message: message.into(), is_of_form: false }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "at {}: ", excerpt(&self.path, 120))?;
        }
        f.write_str(&excerpt(&self.message, 300))
    }
}

/// The ways in which a value breaks a schema. `Display` shows the first few.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Violations(pub Vec<Violation>);

impl From<Violation> for Violations {
    fn from(violation: Violation) -> Self {
        Self(vec![violation])
    }
}

impl fmt::Display for Violations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        for (index, violation) in self.0.iter().take(SHOWN).enumerate() {
            write!(f, "{}{violation}", if index == 0 { "" } else { "; " })?;
        }
        match self.0.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

impl Error for Violations {}
