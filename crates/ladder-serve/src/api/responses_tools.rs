//! The tools of the Responses API. Upstream, each is a plain function: one in a namespace has a flat
//! name, and a custom one has its raw text as its one argument.

use std::collections::HashMap;

use ladder::{
    Json,
    llm_core::{ChatRequest, Tool, ToolChoice},
};
use serde_json::json;

use super::{
    codec,
    object::{Object, object},
};

/// The argument that holds a custom tool's text.
const INPUT: &str = "input";

/// A tool as the client knows it.
pub struct ClientTool {
    pub name: String,
    pub namespace: Option<String>,
    pub is_custom: bool,
}

/// The client's tools, by their names upstream.
#[derive(Default)]
pub struct ToolNames(HashMap<String, ClientTool>);

impl ToolNames {
    pub fn get(&self, upstream_name: &str) -> Option<&ClientTool> {
        self.0.get(upstream_name)
    }

    /// The upstream name of the tool that `item` names, which is a call or a choice.
    pub fn upstream_name(&self, item: &mut Object) -> Result<String, String> {
        let name: String = item.need("name", "a string")?;
        let namespace = item.take_if_text("namespace");
        let known =
            self.0.iter().find(|(_, tool)| tool.name == name && tool.namespace == namespace);
        Ok(known.map_or(name, |(upstream_name, _)| upstream_name.clone()))
    }
}

/// The arguments of a custom tool's call.
pub fn custom_arguments(input: &str) -> Json {
    object! {"input": input}
}

/// The raw text in those arguments.
pub fn custom_input(arguments: &str) -> String {
    let arguments = Json::new(arguments).unwrap_or_default();
    arguments.view().get(INPUT).and_then(|input| input.string()).unwrap_or_default()
}

/// The tools of a request.
#[derive(Default)]
pub struct Tools {
    pub names: ToolNames,
    /// The types of those that only OpenAI can run.
    pub left_out: Vec<String>,
    offered: Vec<(Tool, ClientTool)>,
}

impl Tools {
    /// Moves the tools, if any may be called, and the choice among them from `body` to `chat`.
    pub fn read(body: &mut Object, chat: &mut ChatRequest) -> Result<Self, String> {
        let mut tools = Self::default();
        body.take_each("tools", |tool| tools.add(tool, None))?;
        // Those outside any namespace come first, and so keep their names.
        tools.offered.sort_by_key(|(_, known)| known.namespace.is_some());
        for (mut tool, known) in std::mem::take(&mut tools.offered) {
            if let Some(namespace) = &known.namespace {
                tool.name = Tool::portable_name(namespace, &known.name, |name| {
                    tools.names.get(name).is_some()
                });
            }
            tools.names.0.insert(tool.name.clone(), known);
            chat.tools.push(tool);
        }
        chat.tool_choice = tools.choice(body)?;
        chat.tool_choice.is_single =
            body.take("parallel_tool_calls", "true or false")? == Some(false);
        let has_none = chat.tools.is_empty() || chat.tool_choice.forbids_calls();
        match tools.left_out.first() {
            Some(kind) if has_none && chat.tool_choice.is_required => {
                return Err(codec::cannot_force(kind));
            }
            _ if has_none => chat.tools.clear(),
            _ => {}
        }
        Ok(tools)
    }

    fn add(&mut self, mut fields: Object, namespace: Option<&str>) -> Result<(), String> {
        let kind: String = fields.need("type", "a string")?;
        let tool = match kind.as_str() {
            "function" => codec::tool(&fields)?,
            "custom" => custom(fields)?,
            "namespace" if namespace.is_none() => {
                let name: String = fields.need("name", "a string")?;
                return fields.take_each("tools", |tool| self.add(tool, Some(&name)));
            }
            _ => {
                self.left_out.push(kind);
                return Ok(());
            }
        };
        let known = ClientTool {
            name: tool.name.clone(),
            namespace: namespace.map(str::to_owned),
            is_custom: kind == "custom",
        };
        self.offered.push((tool, known));
        Ok(())
    }

    fn choice(&self, body: &mut Object) -> Result<ToolChoice, String> {
        let word = body.take_if_text("tool_choice");
        let mut choice = body.take_object("tool_choice")?;
        match choice.take::<String>("type", "a string")?.as_deref() {
            None => codec::choice(word.as_deref(), None),
            Some("function" | "custom") => {
                Ok(ToolChoice::forcing(self.names.upstream_name(&mut choice)?))
            }
            Some("allowed_tools") => {
                let mut allowed = Vec::new();
                choice.take_each("tools", |mut tool| {
                    // A hosted tool has no name.
                    allowed.extend(self.names.upstream_name(&mut tool));
                    Ok(())
                })?;
                codec::choice(choice.take_if_text("mode").as_deref(), Some(allowed))
            }
            Some(hosted) => Err(codec::cannot_force(hosted)),
        }
    }
}

/// A tool that takes raw text, as a function. Its grammar is shown to the model, and checked by the client.
fn custom(mut fields: Object) -> Result<Tool, String> {
    let mut description = fields.take_if_text("description").unwrap_or_default();
    description += &format!("\n\nGive the tool's whole text as the argument `{INPUT}`.");
    if let Some(grammar) = fields.take_object("format")?.take_if_text("definition") {
        description += &format!(" It must follow this grammar:\n{grammar}");
    }
    let parameters =
        json!({"type": "object", "properties": {INPUT: {"type": "string"}}, "required": [INPUT]});
    Ok(Tool::new(
        fields.need::<String>("name", "a string")?,
        description.trim_start(),
        parameters.into(),
    ))
}
