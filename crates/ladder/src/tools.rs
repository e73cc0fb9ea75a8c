//! Tools that are described in JSON.

use llm_core::{Json, Tool, json::View, text::excerpt};
use tool_calls::{ToolError, Toolbox};

/// The key under which a tools file names MCP servers.
pub const SERVERS: &str = "mcpServers";
/// Where OpenAI, Anthropic and MCP put the schema of a tool's arguments.
const SCHEMA_KEYS: [&str; 3] = ["parameters", "input_schema", "inputSchema"];
/// The fields of a definition that are known to hold something else.
const OTHER_KEYS: &[&str] = &[
    "_meta", "allowed_callers", "annotations", "cache_control", "command", "description",
    "examples", "execution", "function", "icons", "input_examples", "metadata", "output_schema",
    "outputSchema", "response", "responses", "returns", "tags",
];
/// A schema of arguments has at least one of these, if it says anything.
const SCHEMA_KEYWORDS: &[&str] = &[
    "$ref",
    "additionalProperties",
    "allOf",
    "anyOf",
    "oneOf",
    "patternProperties",
    "properties",
    "required",
    "type",
];

/// Why a list or a file of tools cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ToolsError {
    /// The tools are not in a list.
    #[error("the tools are not a JSON array; list them as in OpenAI's `tools`")]
    NotAList,
    /// A definition has no name.
    #[error("a tool has no \"name\"; add one")]
    Unnamed,
    /// This tool is to be run, but names no program.
    #[error(
        r#"the tool {0} has no "command"; give it one as a list, such as ["python3", "tool.py"]"#
    )]
    NoCommand(String),
    /// A schema stands under a key that is not read, so any arguments would pass.
    #[error(r#"the tool {tool} seems to describe its arguments under "{key}"; put their JSON Schema under "parameters" alone"#)]
    MisplacedSchema {
        /// The tool's name.
        tool: String,
        /// That key.
        key: String,
    },
    /// The arguments are described, but not by a JSON Schema.
    #[error(r#"the tool {tool} has {key} where a JSON Schema belongs; write {{"type": "object", "properties": …}}"#)]
    NotASchema {
        /// The tool's name.
        tool: String,
        /// The first key of that description.
        key: String,
    },
    /// The file names MCP servers, where nothing is run.
    #[error(
        "it names MCP servers; give it to `ladder chat`, which starts them, or list the tools themselves"
    )]
    NamesServers,
    /// The MCP servers are not listed by name.
    #[error("\"mcpServers\" is not an object; put each server under its name")]
    ServersNotAnObject,
    /// An MCP server's entry cannot be used.
    #[cfg(feature = "mcp")]
    #[error("the MCP server {0} {1}")]
    Server(String, crate::ServerEntryError),
    /// A tool or a server was read, but cannot be added or started.
    #[error(transparent)]
    Tool(#[from] ToolError),
}

/// An empty toolbox, for Rust functions.
pub fn toolbox() -> Toolbox {
    Toolbox::new(jsonfix::Options::new())
}

/// The tools of a list in OpenAI's form, with or without the `function` wrapper, or in Anthropic's or
/// MCP's. Calls to them are read and validated, and nothing is run.
pub fn declared_tools(list: &Json) -> Result<Toolbox, ToolsError> {
    if list.view().get(SERVERS).is_some() {
        return Err(ToolsError::NamesServers);
    }
    let mut tools = toolbox();
    for entry in
        list.view().get("tools").unwrap_or(list.view()).items().ok_or(ToolsError::NotAList)?
    {
        tools.declare(read_tool(entry)?)?;
    }
    Ok(tools)
}

/// One tool's definition, in any of the forms that [`declared_tools`] takes.
pub fn read_tool(entry: View) -> Result<Tool, ToolsError> {
    let fields = Fields::of(entry);
    let name = fields.get("name").and_then(View::string).ok_or(ToolsError::Unnamed)?;
    let description = fields.get("description").and_then(View::string).unwrap_or_default();
    let mut tool = Tool::new(&name, description, fields.schema(&name)?);
    tool.strict = fields.get("strict").and_then(|strict| strict.as_str().parse().ok());
    Ok(tool)
}

/// The fields of a tool's definition that are not null: those in its `function`, then those beside that.
struct Fields<'a>(Vec<(String, View<'a>)>);

impl<'a> Fields<'a> {
    fn of(entry: View<'a>) -> Self {
        let objects = entry.get("function").into_iter().chain([entry]);
        let members = objects.filter_map(View::members).flatten();
        let given = members.filter(|(_, value)| value.as_str() != "null");
        Self(given.filter_map(|(key, value)| Some((key.string()?, value))).collect())
    }

    fn get(&self, name: &str) -> Option<View<'a>> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| *value)
    }

    /// The schema of its arguments. One that was overlooked would let any arguments through.
    fn schema(&self, name: &str) -> Result<Json, ToolsError> {
        let schema = SCHEMA_KEYS.iter().find_map(|key| self.get(key));
        let has_properties = schema.is_some_and(|schema| schema.get("properties").is_some());
        let may_be_schema = |value: View| {
            if has_properties { value.get("properties").is_some() } else { is_structure(value) }
        };
        let overlooked = self.0.iter().find(|(key, value)| {
            !OTHER_KEYS.contains(&key.as_str())
                && may_be_schema(*value)
                && schema.map(Json::from) != Some(Json::from(*value))
        });
        if let Some((key, _)) = overlooked {
            return Err(ToolsError::MisplacedSchema {
                tool: excerpt(name, 80),
                key: excerpt(key, 80),
            });
        }
        let Some(schema) = schema else {
            return Ok(serde_json::json!({"type": "object", "properties": {}}).into());
        };
        let members = schema.members().unwrap_or_default();
        let is_schema = SCHEMA_KEYWORDS.iter().any(|keyword| schema.get(keyword).is_some());
        match members.iter().find(|(_, value)| is_structure(*value)) {
            Some((key, _)) if !is_schema => Err(ToolsError::NotASchema {
                tool: excerpt(name, 80),
                key: excerpt(key.as_str(), 80),
            }),
            _ => Ok(schema.into()),
        }
    }
}

/// Whether `value` is an object or a list with something in it, or an object in a string.
fn is_structure(value: View) -> bool {
    value.members().is_some_and(|members| !members.is_empty())
        || value.items().is_some_and(|items| !items.is_empty())
        || value.as_str().starts_with("\"{")
}
