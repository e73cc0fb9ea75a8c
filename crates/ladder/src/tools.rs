//! Tools that are described in JSON.

use llm_core::{Json, Tool, json::View, text::excerpt};
use tool_calls::{Program, Toolbox};

use crate::{Error, settings::presets::usual_key_variables};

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

/// An empty toolbox, for Rust functions.
pub fn toolbox() -> Toolbox {
    Toolbox::new(jsonfix::Options::new())
}

/// The tools of a list in OpenAI's form, with or without the `function` wrapper, or in Anthropic's or
/// MCP's. Calls to them are read and validated, and nothing is run.
pub fn declared_tools(list: &Json) -> Result<Toolbox, Error> {
    read(entries(list)?, None)
}

/// The tools of such a list, each of which runs its `command`: a list of a program and its arguments.
///
/// The programs do not get the variables that hold API keys.
pub fn program_tools(list: &Json) -> Result<Toolbox, Error> {
    read(entries(list)?, Some(&usual_key_variables().collect::<Vec<_>>()))
}

fn entries(file: &Json) -> Result<View<'_>, Error> {
    if file.view().get(SERVERS).is_some() {
        let remedy = "give it to `ladder chat`, which starts them, or list the tools themselves";
        return Err(Error::Config(format!("it names MCP servers; {remedy}")));
    }
    Ok(file.view().get("tools").unwrap_or(file.view()))
}

/// The tools of `list`. Given the variables that are `hidden` from programs, each must be a program.
pub fn read(list: View, hidden: Option<&[&str]>) -> Result<Toolbox, Error> {
    let entries = list.items().ok_or_else(|| {
        Error::Config("the tools are not a JSON array; list them as in OpenAI's `tools`".into())
    })?;
    let mut tools = toolbox();
    for (number, entry) in (1..).zip(entries) {
        let fields = Fields::of(entry);
        let name = fields.get("name").and_then(View::string);
        let name =
            name.ok_or_else(|| Error::Config(format!("tool {number} has no \"name\"; add one")))?;
        let fault = |fault: &str| Error::Config(format!("the tool {} {fault}", excerpt(&name, 80)));
        let description = fields.get("description").and_then(View::string).unwrap_or_default();
        let tool = Tool::new(&name, description, fields.schema().map_err(|cause| fault(&cause))?);
        let added = match hidden {
            Some(hidden) => {
                let program = fields.program().ok_or_else(|| {
                    fault(r#"has no "command"; give it one as a list, such as ["python3", "tool.py"]"#)
                })?;
                tools.add_program(tool, hidden.iter().fold(program, Program::without_env))
            }
            None => tools.declare(tool),
        };
        added.map_err(|error| Error::Config(error.to_string()))?;
    }
    Ok(tools)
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

    fn program(&self) -> Option<Program> {
        let words = self.get("command")?.items()?.into_iter().map(View::string);
        let words: Vec<_> = words.collect::<Option<_>>()?;
        let (program, arguments) = words.split_first()?;
        Some(Program::new(program, arguments))
    }

    /// The schema of its arguments. One that was overlooked would let any arguments through.
    fn schema(&self) -> Result<Json, String> {
        let schema = SCHEMA_KEYS.iter().find_map(|key| self.get(key));
        let has_properties = schema.is_some_and(|schema| schema.get("properties").is_some());
        let may_be_schema = |value: View| match has_properties {
            true => value.get("properties").is_some(),
            false => is_structure(value),
        };
        let overlooked = self.0.iter().find(|(key, value)| {
            !OTHER_KEYS.contains(&key.as_str())
                && may_be_schema(*value)
                && schema.map(Json::from) != Some(Json::from(*value))
        });
        if let Some((key, _)) = overlooked {
            let key = excerpt(key, 80);
            return Err(format!(
                "seems to describe its arguments under \"{key}\"; put their JSON Schema under \"parameters\" alone"
            ));
        }
        let Some(schema) = schema else {
            return Ok(serde_json::json!({"type": "object", "properties": {}}).into());
        };
        let members = schema.members().unwrap_or_default();
        let is_schema = SCHEMA_KEYWORDS.iter().any(|keyword| schema.get(keyword).is_some());
        match members.iter().find(|(_, value)| is_structure(*value)) {
            Some((key, _)) if !is_schema => Err(format!(
                "has {} where a JSON Schema belongs; write {{\"type\": \"object\", \"properties\": …}}",
                excerpt(key.as_str(), 80)
            )),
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
