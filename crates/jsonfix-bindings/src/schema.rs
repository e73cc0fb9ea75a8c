//! Compiling a schema.

use jsonfix::{Json, Schema, SchemaError, SchemaOptions};

use crate::{Failure, FailureKind};

/// The schema whose JSON is `source`, which checks formats such as `date` if `formats` is set.
pub fn compile_schema(source: &str, formats: bool) -> Result<Schema, Failure> {
    Json::new(source)
        .map_err(|error| SchemaError::Syntax(error.to_string()))
        .and_then(|json| SchemaOptions::new().with_formats(formats).compile(json))
        .map_err(|error| Failure::new(FailureKind::Schema, error.to_string()))
}
