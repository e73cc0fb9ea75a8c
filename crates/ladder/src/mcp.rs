//! A tools file that may name MCP servers.

use std::{collections::BTreeMap, path::PathBuf};

use futures_util::future::{join_all, try_join_all};
use llm_core::{Json, json::View, text::excerpt};
use serde::Deserialize;
use tool_calls::{McpConnection, McpServer, Program, Toolbox};

use crate::{
    Settings,
    tools::{SERVERS, ToolsError, read_tool, toolbox},
};

/// The fields of a server that are read.
const FIELDS: [&str; 6] = ["command", "args", "env", "cwd", "disabled", "type"];
/// Other clients' fields that are safe to ignore. Any more might limit what a server may do.
const IGNORED_FIELDS: [&str; 4] = ["alwaysAllow", "autoApprove", "description", "timeout"];

/// What is wrong with an MCP server's entry in a tools file. It never quotes a value, which may be a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ServerEntryError {
    /// It is reached over the network.
    #[error("is remote, and only stdio is supported; give it a \"command\"")]
    Remote,
    /// It has this field, which might limit what the server may do.
    #[error("has \"{0}\", which is not supported; remove it")]
    UnknownField(String),
    /// A field is missing, or of the wrong type.
    #[error(r#"is not in the usual form; write {{"command": "…", "args": ["…"], "env": {{"NAME": "…"}}}}"#)]
    Malformed,
    /// The name of one variable holds another.
    #[error("has one ${{…}} inside another; name a single variable")]
    NestedVariable,
    /// This variable is not set.
    #[error("needs the variable {0}; set it")]
    UnsetVariable(String),
}

#[derive(Deserialize)]
struct Entry {
    command: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    cwd: Option<PathBuf>,
    /// Read only so that a value such as `"yes"` is refused.
    #[serde(rename = "disabled")]
    _disabled: Option<bool>,
}

/// The tools of a file, with its MCP servers running. Dropping it kills them.
#[derive(Debug)]
pub struct RunningTools {
    tools: Toolbox,
    servers: Vec<McpConnection>,
}

impl RunningTools {
    /// Reads a list of tools that each have a `command`, or `{"mcpServers": …}` with or without such a
    /// list under `tools`. Nothing inherits the variables that hold the keys of `settings`.
    pub async fn start(file: &Json, settings: &Settings) -> Result<Self, ToolsError> {
        let hidden: Vec<_> = settings.key_variables().collect();
        let servers = file.view().get(SERVERS);
        let mut tools = match (file.view().get("tools"), servers) {
            (None, Some(_)) => toolbox(),
            (list, _) => programs(list.unwrap_or(file.view()), &hidden)?,
        };
        let servers = servers.map(|servers| read(servers, &hidden)).transpose()?;
        let servers = try_join_all(servers.iter().flatten().map(McpServer::start)).await?;
        for server in &servers {
            tools.add_mcp(server)?;
        }
        Ok(Self { tools, servers })
    }

    /// The tools, to which more can be added.
    pub fn toolbox(&self) -> Toolbox {
        self.tools.clone()
    }

    /// Ends the servers, giving each a moment to finish.
    pub async fn stop(self) {
        join_all(self.servers.into_iter().map(McpConnection::stop)).await;
    }
}

fn programs(list: View, hidden: &[&str]) -> Result<Toolbox, ToolsError> {
    let mut tools = toolbox();
    for entry in list.items().ok_or(ToolsError::NotAList)? {
        let tool = read_tool(entry)?;
        let program =
            program(entry).ok_or_else(|| ToolsError::NoCommand(excerpt(&tool.name, 80)))?;
        tools.add_program(tool, hidden.iter().fold(program, Program::without_env))?;
    }
    Ok(tools)
}

fn program(entry: View) -> Option<Program> {
    let command = entry.at("/function/command").or_else(|| entry.get("command"))?;
    let words: Vec<String> = Json::from(command).decode().ok()?;
    let (program, arguments) = words.split_first()?;
    Some(Program::new(program, arguments))
}

fn read(servers: View, hidden: &[&str]) -> Result<Vec<McpServer>, ToolsError> {
    let servers = servers.members().ok_or(ToolsError::ServersNotAnObject)?;
    let is_disabled = |entry: View| entry.get("disabled").is_some_and(|it| it.as_str() == "true");
    let enabled = servers.into_iter().filter(|(_, entry)| !is_disabled(*entry));
    enabled
        .map(|(name, entry)| {
            let name = name.string().unwrap_or_default();
            server(&name, entry, hidden)
                .map_err(|cause| ToolsError::Server(excerpt(&name, 80), cause))
        })
        .collect()
}

fn server(name: &str, entry: View, hidden: &[&str]) -> Result<McpServer, ServerEntryError> {
    let transport = entry.get("type").and_then(View::string);
    if entry.get("url").is_some() || transport.is_some_and(|transport| transport != "stdio") {
        return Err(ServerEntryError::Remote);
    }
    let mut keys = entry.members().into_iter().flatten().filter_map(|(key, _)| key.string());
    if let Some(key) = keys.find(|key| !FIELDS.iter().chain(&IGNORED_FIELDS).any(|it| it == key)) {
        return Err(ServerEntryError::UnknownField(excerpt(&key, 80)));
    }
    let entry: Entry = Json::from(entry).decode().or(Err(ServerEntryError::Malformed))?;
    let inherited = |name: &str| std::env::var(name).ok();
    let env = entry.env.into_iter().map(|(name, value)| Ok((name, expand(&value, inherited)?)));
    let env: BTreeMap<_, _> = env.collect::<Result<_, ServerEntryError>>()?;
    let fill = |text| expand(text, |name| env.get(name).cloned().or_else(|| inherited(name)));
    let arguments: Result<Vec<_>, _> = entry.args.iter().map(|argument| fill(argument)).collect();
    let mut server = McpServer::new(name, fill(&entry.command)?, arguments?);
    let mut program = hidden.iter().fold(server.program, Program::without_env);
    for (name, value) in &env {
        program = program.with_env(name, value);
    }
    server.program = match entry.cwd {
        Some(directory) => program.with_directory(directory),
        None => program,
    };
    Ok(server)
}

/// `text` with each `${NAME}`, `${env:NAME}` and `${NAME:-default}` filled in, as other clients do.
/// A bare `$` stays, unlike in a shell, and `$${` stands for `${`.
fn expand(
    mut text: &str,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<String, ServerEntryError> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        if before.ends_with('$') {
            expanded.extend([before, "{"]);
            text = rest;
            continue;
        }
        if inside.contains("${") {
            return Err(ServerEntryError::NestedVariable);
        }
        let (name, default) = inside.split_once(":-").unzip();
        let name = name.unwrap_or(inside).trim_start_matches("env:");
        let value = variable(name).filter(|value| !value.is_empty() || default.is_none());
        let unset = || ServerEntryError::UnsetVariable(excerpt(name, 80));
        expanded += before;
        expanded += value.as_deref().or(default).ok_or_else(unset)?;
        text = after;
    }
    Ok(expanded + text)
}
