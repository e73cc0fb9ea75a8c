//! JSON Schemas: validation, fitting, and the shape that a model is shown.

mod coerce;
mod echo;
mod fit;
mod model;
mod shape;
mod spelling;

use std::{fmt, str::FromStr, sync::Arc};

use llm_core::{Ending, Json, RepairKind, Repaired, Violation, Violations, text::excerpt};
use serde_json::Value;

use self::model::Model;

/// The most violations that are listed for one value.
const MAX_VIOLATIONS: usize = 64;

/// Why a schema cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// It is not JSON.
    #[error("the schema is not valid JSON: {0}")]
    Syntax(String),
    /// It is JSON, but breaks the rules of JSON Schema, or refers to another document.
    #[error("the schema is not a usable JSON Schema: {0}")]
    Invalid(String),
}

/// A compiled JSON Schema, cheap to clone. Only `$ref`s within the schema are followed.
///
/// ```
/// let schema: jsonfix::Schema = r#"{"properties": {"guests": {"type": "integer"}}}"#.parse()?;
/// let fixed = jsonfix::Options::new().with_schema(&schema).repair("Booked: {Guests: '4'}")?;
/// assert_eq!(fixed.value, r#"{"guests": 4}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Schema(Arc<Compiled>);

struct Compiled {
    source: Json,
    validator: jsonschema::Validator,
    model: Model,
    shape: String,
}

impl Schema {
    /// Compiles a schema.
    pub fn new(source: impl Into<Json>) -> Result<Self, SchemaError> {
        let source = source.into().compact();
        let value: Value =
            source.decode().map_err(|error| SchemaError::Syntax(error.to_string()))?;
        let validator =
            jsonschema::options().with_retriever(Offline).build(&value).map_err(|error| {
                SchemaError::Invalid(
                    Violation::new(error.instance_path().to_string(), error.to_string())
                        .to_string(),
                )
            })?;
        let model = Model::new(source.view()).map_err(SchemaError::Invalid)?;
        let shape = shape::show(&model);
        Ok(Self(Arc::new(Compiled { source, validator, model, shape })))
    }

    fn check(&self, value: &Value) -> Result<(), Violations> {
        if self.0.validator.is_valid(value) {
            return Ok(());
        }
        let violations = self.0.validator.iter_errors(value).take(MAX_VIOLATIONS).map(|error| {
            let shown = excerpt(&error.instance().to_string(), 60);
            Violation::new(error.instance_path().to_string(), error.masked_with(shown).to_string())
        });
        Err(Violations(violations.collect()))
    }
}

fn decode(value: &Json) -> Result<Value, Violation> {
    value.decode().map_err(|error| Violation::new("", error.to_string()))
}

fn has_whole_float(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_whole_float),
        Value::Object(members) => members.values().any(has_whole_float),
        _ => value.is_f64() && value.as_f64().is_some_and(|number| number.fract() == 0.0),
    }
}

/// Keeps other documents out even when another crate turns on jsonschema's own retrievers.
struct Offline;

impl jsonschema::Retrieve for Offline {
    fn retrieve(
        &self,
        _: &jsonschema::Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        Err("other documents are never fetched; copy the definition into $defs".into())
    }
}

impl llm_core::SchemaCompiler for crate::Options<'_> {
    fn compile(
        &self,
        source: &Json,
    ) -> Result<Arc<dyn llm_core::Schema>, Box<dyn std::error::Error + Send + Sync>> {
        Ok(Arc::new(Schema::new(source.clone())?))
    }
}

impl FromStr for Schema {
    type Err = SchemaError;

    fn from_str(text: &str) -> Result<Self, SchemaError> {
        Self::new(Json::new(text).map_err(|error| SchemaError::Syntax(error.to_string()))?)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(&self.0.source).finish()
    }
}

impl llm_core::Schema for Schema {
    fn source(&self) -> &Json {
        &self.0.source
    }

    fn shape(&self) -> &str {
        &self.0.shape
    }

    fn validate(&self, value: &Json) -> Result<(), Violations> {
        self.check(&decode(value)?)
    }

    fn fit(&self, value: &Json) -> Result<Repaired, Violations> {
        let decoded = decode(value)?;
        let as_it_stands = self.check(&decoded);
        // Then none of the changes that a valid value can get applies.
        if as_it_stands.is_ok() && !self.0.model.has_optional && !has_whole_float(&decoded) {
            return Ok(Repaired::exact(value.clone()));
        }
        let (fitted, repairs) = fit::fit(&self.0.model, value);
        // A valid value changes only where data would otherwise be overlooked, or `3.0` refused.
        let rescues = |kind| {
            matches!(kind, RepairKind::KeySpelling | RepairKind::Wrapper | RepairKind::Number)
        };
        let is_wanted = as_it_stands.is_err() || repairs.iter().any(|repair| rescues(repair.kind));
        match fitted.filter(|_| is_wanted).map(|fitted| (self.validate(&fitted), fitted)) {
            Some((Ok(()), fitted)) => Ok(Repaired::new(fitted, Ending::Complete, repairs)),
            // What is still wrong after fitting is what the model needs to hear.
            Some((Err(violations), _)) if as_it_stands.is_err() => Err(violations),
            _ => as_it_stands.map(|()| Repaired::exact(value.clone())),
        }
    }

    fn reject_echo(&self, value: &Json) -> Result<(), Violations> {
        echo::find(&self.0.model, value).map_or(Ok(()), |violation| Err(violation.into()))
    }

    fn has_key(&self, key: &str) -> bool {
        self.0.model.has_key(key)
    }
}
