//! The tools on offer.

use std::{cmp::Reverse, fmt, sync::Arc};

use llm_core::{
    BoxFuture, Json, Repairer, Schema, SchemaCompiler, Tool, json::View, text::excerpt,
};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Program, Progress,
    call::{NAMESPACE, clean_name},
    relax::relax,
};

/// Why a tool cannot be added.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ToolError {
    /// Its name is empty, is another tool's, or holds a marker of calls.
    #[error(
        "the tool name \"{0}\" is empty, taken or not a plain name; give each tool a name of its own"
    )]
    Name(String),
    /// Its arguments are not an object, which those of a call always are.
    #[error(
        "no call can reach the tool {0}, since its arguments are not an object; make them the named fields of a struct"
    )]
    NotAnObject(String),
    /// The schema of its arguments cannot be used.
    #[error("the tool {name} has bad parameters: {cause}")]
    #[non_exhaustive]
    Schema {
        /// The tool's name.
        name: String,
        /// What is wrong with the schema.
        cause: String,
    },
    /// An MCP server did not start, or its tools cannot be used.
    #[error("the MCP server {name} {cause}")]
    #[non_exhaustive]
    Server {
        /// The server's name.
        name: String,
        /// What went wrong, and what to do.
        cause: String,
    },
}

/// Gives what the model is told: the result, or what went wrong.
pub type Handler =
    dyn Fn(Json, Progress) -> BoxFuture<'static, Result<String, String>> + Send + Sync;

#[derive(Clone)]
pub struct Entry {
    pub tool: Tool,
    pub schema: Arc<dyn Schema>,
    pub handler: Option<Arc<Handler>>,
}

/// A tool's name in a text.
pub struct Mention<'a> {
    pub at: usize,
    pub name: &'a str,
}

/// Tools by name, with the means to repair and validate calls to them.
#[derive(Clone, derive_more::Debug)]
#[debug("{:?}", self.declarations().map(|tool| &tool.name).collect::<Vec<_>>())]
pub struct Toolbox {
    entries: Vec<Entry>,
    pub(crate) repairer: Arc<dyn Repairer>,
    compiler: Arc<dyn SchemaCompiler>,
}

impl Toolbox {
    /// An empty toolbox that reads JSON and schemas with `json`, such as `jsonfix::Options::new()`.
    pub fn new(json: impl Repairer + SchemaCompiler + 'static) -> Self {
        let json = Arc::new(json);
        Self { entries: Vec::new(), repairer: json.clone(), compiler: json }
    }

    /// Adds a tool whose calls are read and validated, but that the caller runs.
    pub fn declare(&mut self, tool: Tool) -> Result<&mut Self, ToolError> {
        self.insert(tool, None)
    }

    /// Declares a tool that another program describes. A constraint of its schema that cannot be
    /// compiled is left for that program to check.
    pub fn declare_foreign(&mut self, tool: Tool) -> Result<&mut Self, ToolError> {
        self.insert_foreign(tool, None)
    }

    /// Adds an async function of a struct. A string result goes to the model as it is, and any other as JSON.
    pub fn add<A, R, E, F>(
        &mut self,
        name: &str,
        description: &str,
        run: impl Fn(A) -> F + Send + Sync + 'static,
    ) -> Result<&mut Self, ToolError>
    where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<R, E>> + Send + 'static,
        R: Serialize,
        E: fmt::Display,
    {
        self.add_with_progress(name, description, move |arguments, _| run(arguments))
    }

    /// Adds an async function that reports its progress.
    pub fn add_with_progress<A, R, E, F>(
        &mut self,
        name: &str,
        description: &str,
        run: impl Fn(A, Progress) -> F + Send + Sync + 'static,
    ) -> Result<&mut Self, ToolError>
    where
        A: DeserializeOwned + JsonSchema,
        F: Future<Output = Result<R, E>> + Send + 'static,
        R: Serialize,
        E: fmt::Display,
    {
        let mut schema = schemars::schema_for!(A);
        schema.remove("$schema");
        let handler = move |arguments: Json, progress| -> BoxFuture<'static, _> {
            let work = arguments.decode().map(|arguments| run(arguments, progress));
            Box::pin(async move {
                let result = work
                    .map_err(|error| format!("the arguments do not fit: {error}"))?
                    .await
                    .map_err(|error| error.to_string())?;
                let json = Json::encode(&result)
                    .map_err(|error| format!("the result is not JSON: {error}"))?;
                Ok(json.view().string().unwrap_or_else(|| json.to_string()))
            })
        };
        self.insert(Tool::new(name, description, schema.to_value().into()), Some(Arc::new(handler)))
    }

    /// Adds a tool that is a program.
    pub fn add_program(&mut self, tool: Tool, program: Program) -> Result<&mut Self, ToolError> {
        let handler = move |arguments, progress| -> BoxFuture<'static, _> {
            Box::pin(crate::program::run(program.clone(), arguments, progress))
        };
        self.insert(tool, Some(Arc::new(handler)))
    }

    /// The tools, as a model is shown them.
    pub fn declarations(&self) -> impl Iterator<Item = &Tool> {
        self.entries.iter().map(|entry| &entry.tool)
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Entry> {
        // A call loses the prefix `functions.`, which may be part of the name.
        self.entries.iter().find(|entry| {
            entry.tool.name == name || entry.tool.name.strip_prefix(NAMESPACE) == Some(name)
        })
    }

    /// Where tools' names stand in `text`, other than inside longer words, in order.
    pub(crate) fn mentions(&self, text: &str) -> Vec<Mention<'_>> {
        let is_in_word = |c: char| c.is_ascii_alphanumeric();
        let mut mentions = Vec::new();
        for name in self.declarations().map(|tool| tool.name.as_str()) {
            let places = text.match_indices(name).map(|(at, _)| at).filter(|&at| {
                !text[..at].ends_with(is_in_word)
                    && !text[at + name.len()..].starts_with(is_in_word)
            });
            mentions.extend(places.map(|at| Mention { at, name }));
        }
        mentions.sort_by_key(|mention| (mention.at, Reverse(mention.name.len())));
        mentions
    }

    pub(crate) fn insert_foreign(
        &mut self,
        tool: Tool,
        handler: Option<Arc<Handler>>,
    ) -> Result<&mut Self, ToolError> {
        let compiler = &*self.compiler;
        let schema = compiler
            .compile(&tool.parameters)
            .or_else(|_| compiler.compile(&relax(&tool.parameters, compiler)));
        self.push(tool, schema, handler)
    }

    fn insert(
        &mut self,
        tool: Tool,
        handler: Option<Arc<Handler>>,
    ) -> Result<&mut Self, ToolError> {
        let schema = self.compiler.compile(&tool.parameters);
        self.push(tool, schema, handler)
    }

    fn push(
        &mut self,
        tool: Tool,
        schema: Result<Arc<dyn Schema>, impl fmt::Display>,
        handler: Option<Arc<Handler>>,
    ) -> Result<&mut Self, ToolError> {
        let name = excerpt(&tool.name, 80);
        let plain = tool.name.strip_prefix(NAMESPACE).unwrap_or(&tool.name);
        if plain.is_empty() || clean_name(&tool.name) != plain || self.find(plain).is_some() {
            return Err(ToolError::Name(name));
        }
        let schema = match schema {
            Ok(schema) => schema,
            Err(cause) => return Err(ToolError::Schema { name, cause: cause.to_string() }),
        };
        if !allows_object(schema.source().view()) {
            return Err(ToolError::NotAnObject(name));
        }
        self.entries.push(Entry { tool, schema, handler });
        Ok(self)
    }
}

fn allows_object(schema: View) -> bool {
    if let Some(kinds) = schema.get("type") {
        return kinds.as_str().contains("\"object\"");
    }
    let branches = schema.get("oneOf").or_else(|| schema.get("anyOf")).and_then(View::items);
    branches.is_none_or(|branches| branches.into_iter().any(allows_object))
}
