//! JSON Schemas: validation, fitting, and the shape that a model is shown.

mod coerce;
mod dialect;
mod echo;
mod envelope;
mod explainer;
mod fit;
mod foreign;
mod formats;
mod members;
mod model;
mod repeats;
mod shape;
mod spelling;
mod symbols;
mod tree;
mod typed;
mod validator;
mod wrapper;

use std::{fmt, str::FromStr, sync::Arc};

use llm_core::{Ending, Json, RepairKind, Repaired, Violation, Violations};

pub use self::typed::loads;
use self::{
    echo::Echoes,
    model::Model,
    tree::{Tree, Value},
    validator::Validator,
};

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
/// It may be given bare, or inside a `response_format` or a tool's definition, and in any of the
/// common dialects. An object that would allow every value only because its keys are unknown is refused.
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
    validator: Validator,
    model: Model,
    echoes: Echoes,
    shape: String,
}

/// How to compile a [`Schema`].
///
/// ```
/// use llm_core::Schema as _;
///
/// let source = serde_json::json!({"type": "string", "format": "date"});
/// let value = serde_json::json!("next Tuesday").into();
/// assert!(jsonfix::Schema::new(source.clone())?.validate(&value).is_err());
/// assert!(jsonfix::SchemaOptions::new().with_formats(false).compile(source)?.validate(&value).is_ok());
/// # Ok::<(), jsonfix::SchemaError>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct SchemaOptions {
    formats: bool,
}

impl Default for SchemaOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl SchemaOptions {
    /// Formats are checked.
    pub const fn new() -> Self {
        Self { formats: true }
    }

    /// Says whether to check the formats `date`, `time`, `date-time`, `email`, `uuid` and `uri`.
    pub fn with_formats(self, formats: bool) -> Self {
        Self { formats }
    }

    /// Compiles a schema.
    pub fn compile(&self, source: impl Into<Json>) -> Result<Schema, SchemaError> {
        let syntax = |error: serde_json::Error| SchemaError::Syntax(error.to_string());
        let too_large = || SchemaError::Invalid(TOO_LARGE.into());
        let given = source.into().compact();
        // This bounds the nesting, for all that recurses below.
        given.decode::<serde_json::Value>().map_err(syntax)?;
        let tree = Tree::new(&given).ok_or_else(too_large)?;
        let schema = envelope::open(tree.root()).map_err(|why| SchemaError::Invalid(why.into()))?;
        let written = Json::new(schema.as_str()).map_err(syntax)?;
        let standard = Json::new(dialect::standardise(schema)).map_err(syntax)?;
        let validator = Validator::new(standard.clone(), self.formats)
            .map_err(|violation| SchemaError::Invalid(violation.to_string()))?;
        let model = Model::new(Tree::new(&standard).ok_or_else(too_large)?.root())?;
        // Servers and stored fingerprints get a valid schema as it was written.
        let is_valid = written == standard || Validator::new(written.clone(), false).is_ok();
        let source = if is_valid { written } else { standard };
        let echoes = Echoes::new(&model);
        let shape = shape::show(&model);
        Ok(Schema(Arc::new(Compiled { source, validator, model, echoes, shape })))
    }
}

const TOO_LARGE: &str = "it is over the limit of 4 GiB; split it";

fn index(value: &Json) -> Result<Tree<'_>, Violations> {
    Tree::new(value).ok_or_else(|| Violation::new("", TOO_LARGE).into())
}

/// The tree of `value`, unless a key in it has two values.
fn index_unique(value: &Json) -> Result<Tree<'_>, Violations> {
    let tree = index(value)?;
    match repeats::find(tree.root()) {
        Some(violation) => Err(violation.into()),
        None => Ok(tree),
    }
}

impl Schema {
    /// Compiles a schema, with the default [`SchemaOptions`].
    pub fn new(source: impl Into<Json>) -> Result<Self, SchemaError> {
        SchemaOptions::new().compile(source)
    }
}

fn is_whole_float(value: Value) -> bool {
    let text = value.as_str();
    text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        && text.contains(['.', 'e', 'E'])
        && text.parse().is_ok_and(|number: f64| number.fract() == 0.0)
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
        index_unique(value)?;
        if self.0.validator.is_valid(value) { Ok(()) } else { Err(self.0.validator.explain(value)) }
    }

    fn fit(&self, value: &Json) -> Result<Repaired, Violations> {
        let is_valid = self.0.validator.is_valid(value);
        let fitted = {
            let tree = index_unique(value)?;
            // A valid value changes only where data would otherwise be overlooked, or `3.0` refused.
            let may_change = !is_valid
                || self.0.model.has_optional
                || tree.root().descendants().any(is_whole_float);
            let rescues = |kind| {
                matches!(kind, RepairKind::KeySpelling | RepairKind::Wrapper | RepairKind::Number)
            };
            let fitted = may_change.then(|| fit::fit(&self.0.model, tree.root())).flatten();
            fitted.filter(|(_, repairs)| {
                !is_valid || repairs.iter().any(|repair| rescues(repair.kind))
            })
        };
        match fitted {
            Some((fitted, repairs)) if self.0.validator.is_valid(&fitted) => {
                // The JSON that a string held may have repeats of its own.
                index_unique(&fitted)?;
                Ok(Repaired::of_json(fitted, Ending::Complete, repairs))
            }
            _ if is_valid => Ok(Repaired::exact(value.clone())),
            // What is still wrong after fitting is what the model needs to hear.
            Some((fitted, _)) => Err(self.0.validator.explain(&fitted)),
            None => Err(self.0.validator.explain(value)),
        }
    }

    fn reject_echo(&self, value: &Json) -> Result<(), Violations> {
        let tree = index(value)?;
        let found =
            self.0.echoes.find(tree.root()).or_else(|| foreign::find(&self.0.model, tree.root()));
        found.map_or(Ok(()), |violation| Err(violation.into()))
    }

    fn has_key(&self, key: &str) -> bool {
        self.0.model.has_key(key)
    }
}
