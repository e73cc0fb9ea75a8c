//! A Rust type as a schema.

use std::marker::PhantomData;

use llm_core::{Json, Question, Repaired, Schema, Violation, Violations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::Error;

/// A question whose answer must fit `T`'s schema, and must also deserialize as a `T`.
pub fn question_for<T: DeserializeOwned + JsonSchema + 'static>(
    prompt: &str,
) -> Result<Question, Error> {
    let source = Json::encode(&schemars::schema_for!(T))
        .map_err(|error| jsonfix::SchemaError::Syntax(error.to_string()))?;
    Ok(Question::new(prompt)
        .with_schema(Typed::<T> { schema: jsonfix::Schema::new(source)?, output: PhantomData }))
}

/// A type can demand more than its schema says: that a `u8` is below 256, or a date exists.
struct Typed<T> {
    schema: jsonfix::Schema,
    output: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Typed<T> {
    fn decodes(value: &Json) -> Result<(), Violations> {
        value.decode::<T>().map(drop).map_err(|error| Violation::new("", error.to_string()).into())
    }
}

impl<T: DeserializeOwned> Schema for Typed<T> {
    fn source(&self) -> &Json {
        self.schema.source()
    }

    fn shape(&self) -> &str {
        self.schema.shape()
    }

    fn validate(&self, value: &Json) -> Result<(), Violations> {
        self.schema.validate(value).and_then(|()| Self::decodes(value))
    }

    fn fit(&self, value: &Json) -> Result<Repaired, Violations> {
        let fitted = self.schema.fit(value)?;
        Self::decodes(&fitted.value).map(|()| fitted)
    }

    fn reject_echo(&self, value: &Json) -> Result<(), Violations> {
        self.schema.reject_echo(value)
    }

    fn has_key(&self, key: &str) -> bool {
        self.schema.has_key(key)
    }
}
