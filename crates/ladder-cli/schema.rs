//! The flags that give a schema.

use std::path::{Path, PathBuf};

use ladder::{
    Json, Schema,
    jsonfix::{SchemaError, SchemaOptions},
};

use crate::{
    batch::Cached,
    failure::{Failure, Outcome},
    input::{Input, without_comments},
};

#[derive(clap::Args)]
pub struct SchemaArgs {
    /// The JSON Schema that the value must fit, or a response_format or tool that holds one: a file, or the JSON itself
    #[arg(long, value_name = "FILE|JSON")]
    schema: Option<PathBuf>,
    /// Do not check the schema's formats, such as date and email
    #[arg(long)]
    no_formats: bool,
}

impl SchemaArgs {
    pub fn load(&self) -> Outcome<Option<Schema>> {
        let Some(argument) = &self.schema else { return Ok(None) };
        let (name, text) = match inline(argument) {
            Some(json) => ("--schema".to_owned(), json.to_owned()),
            None => (argument.display().to_string(), Input::open(Some(argument))?.text()?),
        };
        let options = SchemaOptions::new().with_formats(!self.no_formats);
        let source =
            without_comments(&text).map_err(|error| SchemaError::Syntax(error.to_string()));
        let schema = source.and_then(|source| options.compile(source));
        schema.map(Some).map_err(|error| {
            let remedy = if error.to_string().contains("; ") { "" } else { "; correct it" };
            Failure::Usage(format!("{name}: {error}{remedy}"))
        })
    }

    /// For a batch: each line's own schema, or else the flag's.
    pub fn per_line(&self) -> Outcome<Cached<Schema>> {
        let compile = if self.no_formats { compile::<false> } else { compile::<true> };
        Ok(Cached::new("schema", self.load()?, compile))
    }
}

fn compile<const FORMATS: bool>(source: Json) -> Result<Schema, String> {
    SchemaOptions::new().with_formats(FORMATS).compile(source).map_err(|error| error.to_string())
}

/// The argument, if it is JSON and not the name of a file.
fn inline(argument: &Path) -> Option<&str> {
    argument.to_str().filter(|text| text.trim_start().starts_with(['{', '[']) && !argument.exists())
}
