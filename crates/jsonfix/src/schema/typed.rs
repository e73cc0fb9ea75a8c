//! Reading a reply as a Rust type, by that type's schema.

use std::{
    any::TypeId,
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Schema, SchemaError};
use crate::{Error, Options};

/// The `T` in `text`, fitted to the type, if it is whole and no guess.
///
/// ```
/// #[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
/// struct Price {
///     cents: u32,
/// }
///
/// assert_eq!(jsonfix::loads::<Price>("It is {Cents: '1250'}.")?.cents, 1250);
/// assert!(matches!(jsonfix::loads::<Price>(r#"{"cents": 12"#), Err(jsonfix::Error::Cut)));
/// # Ok::<(), jsonfix::Error>(())
/// ```
///
/// # Errors
///
/// The text holds no value that fits, or ends before the value does, or the value is a guess.
pub fn loads<T: DeserializeOwned + JsonSchema + 'static>(text: &str) -> Result<T, Error> {
    Options::new().loads(text)
}

impl Options<'_> {
    /// [`loads`] under these options. The schema of `T` takes the place of their own.
    pub fn loads<T: DeserializeOwned + JsonSchema + 'static>(
        &self,
        text: &str,
    ) -> Result<T, Error> {
        Ok(self.with_schema(&schema_of::<T>()?).parse_whole(text)?.value)
    }
}

/// Compiling takes far longer than a repair, so it is done once for each type.
fn schema_of<T: JsonSchema + 'static>() -> Result<Schema, SchemaError> {
    static COMPILED: Mutex<BTreeMap<TypeId, Schema>> = Mutex::new(BTreeMap::new());
    let compiled = || COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(schema) = compiled().get(&TypeId::of::<T>()) {
        return Ok(schema.clone());
    }
    let source = llm_core::Json::encode(&schemars::schema_for!(T));
    let schema = Schema::new(source.map_err(|error| SchemaError::Syntax(error.to_string()))?)?;
    compiled().insert(TypeId::of::<T>(), schema.clone());
    Ok(schema)
}
