//! The flags that give a schema.

use std::path::PathBuf;

use ladder::Schema;

use crate::{
    batch::Cached,
    failure::{Failure, Outcome},
    input::Input,
};

#[derive(clap::Args)]
pub struct SchemaArgs {
    /// The JSON Schema that the value must fit
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
}

impl SchemaArgs {
    pub fn load(&self) -> Outcome<Option<Schema>> {
        let Some(path) = &self.schema else { return Ok(None) };
        let text = Input::open(Some(path))?.text()?;
        let schema = text.parse().map_err(|error| {
            Failure::Usage(format!("{}: {error}; correct the file", path.display()))
        })?;
        Ok(Some(schema))
    }

    /// For a batch: each line's own schema, or else the flag's.
    pub fn per_line(&self) -> Outcome<Cached<Schema>> {
        let compile = |source| Schema::new(source).map_err(|error| error.to_string());
        Ok(Cached::new("schema", self.load()?, compile))
    }
}
