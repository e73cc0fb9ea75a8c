//! A tools file that may name MCP servers.

use std::{collections::BTreeMap, path::PathBuf};

use futures_util::future::{join_all, try_join_all};
use llm_core::{Json, json::View, text::excerpt};
use serde::Deserialize;
use tool_calls::{McpConnection, McpServer, Program, ToolError, Toolbox};

use crate::{
    Error, Settings,
    tools::{self, SERVERS},
};

/// The fields of a server that are read.
const FIELDS: [&str; 6] = ["command", "args", "env", "cwd", "disabled", "type"];
/// Other clients' fields that are safe to ignore. Any more might limit what a server may do.
const IGNORED_FIELDS: [&str; 4] = ["alwaysAllow", "autoApprove", "description", "timeout"];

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
    /// Reads a list as [`program_tools`](crate::program_tools) does, or `{"mcpServers": …}` with or
    /// without such a list under `tools`. Nothing inherits the variables that hold the keys of `settings`.
    pub async fn start(file: &Json, settings: &Settings) -> Result<Self, Error> {
        let hidden: Vec<_> = settings.key_variables().collect();
        let servers = file.view().get(SERVERS);
        let mut tools = match (file.view().get("tools"), servers) {
            (None, Some(_)) => tools::toolbox(),
            (list, _) => tools::read(list.unwrap_or(file.view()), Some(&hidden))?,
        };
        let servers = servers.map(|servers| read(servers, &hidden)).transpose()?;
        let fault = |error: ToolError| Error::Config(error.to_string());
        let servers = try_join_all(servers.iter().flatten().map(McpServer::start)).await;
        let servers = servers.map_err(fault)?;
        for server in &servers {
            tools.add_mcp(server).map_err(fault)?;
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

fn read(servers: View, hidden: &[&str]) -> Result<Vec<McpServer>, Error> {
    let servers = servers.members().ok_or_else(|| {
        Error::Config(format!("\"{SERVERS}\" is not an object; put each server under its name"))
    })?;
    let is_disabled = |entry: View| entry.get("disabled").is_some_and(|it| it.as_str() == "true");
    let enabled = servers.into_iter().filter(|(_, entry)| !is_disabled(*entry));
    enabled
        .map(|(name, entry)| {
            let name = name.string().unwrap_or_default();
            server(&name, entry, hidden).map_err(|cause| {
                Error::Config(format!("the MCP server {} {cause}", excerpt(&name, 80)))
            })
        })
        .collect()
}

fn server(name: &str, entry: View, hidden: &[&str]) -> Result<McpServer, String> {
    let transport = entry.get("type").and_then(View::string);
    if entry.get("url").is_some() || transport.is_some_and(|transport| transport != "stdio") {
        return Err("is remote, and only stdio is supported; give it a \"command\"".into());
    }
    let mut keys = entry.members().into_iter().flatten().filter_map(|(key, _)| key.string());
    if let Some(key) = keys.find(|key| !FIELDS.iter().chain(&IGNORED_FIELDS).any(|it| it == key)) {
        return Err(format!("has \"{}\", which is not supported; remove it", excerpt(&key, 80)));
    }
    // The parser's own message would quote a value, which may be a key.
    let entry: Entry = Json::from(entry).decode().map_err(|_| {
        r#"is not in the usual form; write {"command": "…", "args": ["…"], "env": {"NAME": "…"}}"#
    })?;
    let inherited = |name: &str| std::env::var(name).ok();
    let env = entry.env.into_iter().map(|(name, value)| Ok((name, expand(&value, inherited)?)));
    let env: BTreeMap<_, _> = env.collect::<Result<_, String>>()?;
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
/// A bare `$` stays, unlike in a shell.
fn expand(mut text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        if inside.contains("${") {
            return Err("has one ${…} inside another; name a single variable".into());
        }
        let (name, default) = inside.split_once(":-").unzip();
        let name = name.unwrap_or(inside).trim_start_matches("env:");
        let value = variable(name).filter(|value| !value.is_empty() || default.is_none());
        let unset = || format!("needs the variable {}; set it", excerpt(name, 80));
        expanded += before;
        expanded += value.as_deref().or(default).ok_or_else(unset)?;
        text = after;
    }
    Ok(expanded + text)
}
