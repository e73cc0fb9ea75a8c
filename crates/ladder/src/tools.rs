//! Tools that are described in JSON.

use llm_core::{Json, Tool, json::View, text::excerpt};
use tool_calls::{Program, Toolbox};

use crate::{Error, presets::usual_key_variables};

/// An empty toolbox, for Rust functions.
pub fn toolbox() -> Toolbox {
    Toolbox::new(jsonfix::Options::new())
}

/// The tools of a list in OpenAI's form, with or without the `function` wrapper. Calls to them are
/// read and validated, and nothing is run.
pub fn declared_tools(list: &Json) -> Result<Toolbox, Error> {
    read(list, false)
}

/// The tools of such a list, each of which runs its `command`: a list of a program and its arguments.
///
/// The programs do not get the variables that hold API keys.
pub fn program_tools(list: &Json) -> Result<Toolbox, Error> {
    read(list, true)
}

fn read(list: &Json, must_run: bool) -> Result<Toolbox, Error> {
    let list = list.view().get("tools").unwrap_or(list.view());
    let entries = list.items().ok_or_else(|| {
        Error::Config("the tools are not a JSON array; list them as in OpenAI's `tools`".into())
    })?;
    let mut tools = toolbox();
    for (number, entry) in (1..).zip(entries) {
        let field = |name: &str| {
            entry
                .get("function")
                .and_then(|function| function.get(name))
                .or_else(|| entry.get(name))
                .filter(|value| value.as_str() != "null")
        };
        let name = field("name")
            .and_then(View::string)
            .ok_or_else(|| Error::Config(format!("tool {number} has no \"name\"; add one")))?;
        let no_parameters = || serde_json::json!({"type": "object", "properties": {}}).into();
        let parameters = field("parameters")
            .or_else(|| field("input_schema"))
            .map_or_else(no_parameters, Json::from);
        let tool = Tool::new(
            &name,
            field("description").and_then(View::string).unwrap_or_default(),
            parameters,
        );
        let command: Option<Vec<_>> = field("command")
            .and_then(View::items)
            .and_then(|words| words.into_iter().map(View::string).collect());
        let added = match command.as_deref().filter(|_| must_run) {
            Some([program, arguments @ ..]) => tools.add_program(
                tool,
                usual_key_variables().fold(Program::new(program, arguments), Program::without_env),
            ),
            _ if must_run => {
                let remedy = "give it one as a list, such as [\"python3\", \"tool.py\"]";
                return Err(Error::Config(format!(
                    "the tool {} has no \"command\"; {remedy}",
                    excerpt(&name, 80)
                )));
            }
            _ => tools.declare(tool),
        };
        added.map_err(|error| Error::Config(error.to_string()))?;
    }
    Ok(tools)
}
