//! Tools from an MCP server, which runs as a child process and talks over stdio.

use std::{ffi::OsString, sync::Arc, time::Duration};

use child_process::{Group, Program, Secrets};
use llm_core::{
    BoxFuture, Json, Tool,
    text::{excerpt, tail},
};
use rmcp::{
    ClientLifecycleMode, ClientServiceExt, Peer, RoleClient,
    model::{
        CallToolRequest, CallToolRequestParams, CancelledNotificationParam, ClientConfig,
        Implementation, ProtocolVersion, RequestId,
    },
    service::{PeerRequestOptions, RunningService, ServiceError},
};
use serde_json::Value;
use tokio::{
    process::Child,
    time::{Instant, timeout},
};

use crate::{ToolError, Toolbox};

/// How long a server gets to end once its stdin is closed, and again once it is asked to.
const GRACE: Duration = Duration::from_secs(2);
/// How many characters of a server's last output go into an error.
const QUOTED: usize = 300;

/// How to start an MCP server.
///
/// ```no_run
/// # async fn example(mut tools: tool_calls::Toolbox) -> Result<(), tool_calls::ToolError> {
/// let server = tool_calls::McpServer::new("notes", "python3", ["notes.py"]).start().await?;
/// tools.add_mcp(&server)?;
/// // Use the tools, and then:
/// server.stop().await;
/// # Ok(()) }
/// ```
#[derive(Clone, derive_more::Debug)]
// Its variables and arguments often hold keys.
#[debug("McpServer({name:?})")]
#[non_exhaustive]
pub struct McpServer {
    /// Its name in errors.
    name: String,
    /// What it is, with its environment and its folder.
    pub program: Program,
    /// How long it may take to list its tools. Default 60 s, since many install themselves first.
    pub start_timeout: Duration,
}

/// A running MCP server. Dropping it kills the server, with all that it started.
#[derive(derive_more::Debug)]
#[debug("McpConnection({name:?})")]
pub struct McpConnection {
    name: String,
    secrets: Arc<Secrets>,
    tools: Vec<Tool>,
    client: RunningService<RoleClient, ClientConfig>,
    group: Group,
    child: Child,
}

impl McpServer {
    /// The server that `program` is, with these arguments. It never runs through a shell.
    pub fn new(
        name: impl Into<String>,
        program: impl Into<OsString>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self {
            name: name.into(),
            program: Program::new(program, arguments),
            start_timeout: Duration::from_secs(60),
        }
    }

    /// Starts it, and learns its tools.
    pub async fn start(&self) -> Result<McpConnection, ToolError> {
        let since = Instant::now();
        let either_era = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let started = self.connect(either_era, self.start_timeout).await;
        let time_left = self.start_timeout.saturating_sub(since.elapsed());
        match started {
            // Some older servers end at any first request but `initialize`.
            Err(error) if !time_left.is_zero() => {
                self.connect(ClientLifecycleMode::Initialize, time_left).await.or(Err(error))
            }
            started => started,
        }
    }

    async fn connect(
        &self,
        mode: ClientLifecycleMode,
        limit: Duration,
    ) -> Result<McpConnection, ToolError> {
        let secrets = Arc::new(self.program.secrets());
        let fault = |cause: String| ToolError::Server { name: excerpt(&self.name, 80), cause };
        let (mut child, group) = self.program.spawn().map_err(|error| {
            let program = self.program.name().display();
            fault(format!("cannot be run as {program}: {error}; check its command and directory"))
        })?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(fault("has no pipes".into()));
        };
        // A server whose log is not read would stall.
        let log = tokio::spawn(self.program.clone().stderr_tail(stderr));
        let greeting = async {
            let us = Implementation::new("ladder", env!("CARGO_PKG_VERSION"));
            let client = ClientConfig::new(Default::default(), us)
                .serve_with_lifecycle((stdout, stdin), mode)
                .await;
            let client = client.map_err(|error| error.to_string())?;
            if client.peer_info().is_some_and(|server| server.capabilities.tools.is_none()) {
                // Only a server that declares tools has to list them, though some list them all the same.
                let tools = timeout(GRACE, client.list_all_tools()).await;
                return Ok((client, tools.ok().and_then(Result::ok).unwrap_or_default()));
            }
            let tools = client.list_all_tools().await.map_err(|error| error.to_string())?;
            Ok((client, tools))
        };
        let no_answer = || Err(format!("no answer in {:?}", self.start_timeout));
        match timeout(limit, greeting).await.unwrap_or_else(|_| no_answer()) {
            Ok((client, tools)) => {
                let tools = tools.into_iter().map(|tool| declaration(tool, &secrets)).collect();
                Ok(McpConnection { name: self.name.clone(), secrets, tools, client, group, child })
            }
            Err(cause) => {
                drop((group, child));
                let log = timeout(GRACE, log).await.ok().and_then(Result::ok).unwrap_or_default();
                let remedy = match excerpt(tail(log.trim(), QUOTED), QUOTED) {
                    log if log.is_empty() => "check that it speaks MCP over stdio".into(),
                    log => format!("it wrote: {log}"),
                };
                Err(fault(format!(
                    "did not list its tools ({}); {remedy}",
                    excerpt(&secrets.redact(&cause), QUOTED)
                )))
            }
        }
    }
}

impl McpConnection {
    /// Ends the server as the protocol asks: its stdin is closed, then it is asked to end, then killed.
    pub async fn stop(self) {
        let Self { client, group, mut child, .. } = self;
        let closed = async {
            // Whatever came of that, what counts is whether the process ends.
            let _ = client.cancel().await;
            child.wait().await
        };
        if timeout(GRACE, closed).await.is_err() {
            group.terminate();
            let _ = timeout(GRACE, child.wait()).await;
        }
    }
}

impl Toolbox {
    /// Adds the tools of `server`, whose calls fail once it is stopped or dropped. A name is respelled
    /// if providers would refuse it, and one that is taken is offered as `server_tool`. A tool whose
    /// schema cannot be used at all is left out, with a warning.
    pub fn add_mcp(&mut self, server: &McpConnection) -> Result<&mut Self, ToolError> {
        for tool in &server.tools {
            let mut offered = tool.clone();
            offered.name =
                Tool::portable_name(&server.name, &tool.name, |name| self.find(name).is_some());
            let peer = server.client.peer().clone();
            let name = tool.name.clone();
            let secrets = server.secrets.clone();
            let handler = move |arguments, _| -> BoxFuture<'static, _> {
                let result = call(peer.clone(), name.clone(), arguments);
                let secrets = secrets.clone();
                let redact = move |text: String| secrets.redact(&text).into_owned();
                Box::pin(async move { result.await.map(&redact).map_err(&redact) })
            };
            if let Err(error) = self.insert_foreign(offered, Some(Arc::new(handler))) {
                tracing::warn!(
                    "a tool of the MCP server {} is left out: {error}",
                    excerpt(&server.name, 80)
                );
            }
        }
        Ok(self)
    }
}

fn declaration(tool: rmcp::model::Tool, secrets: &Secrets) -> Tool {
    let schema = Value::Object(Arc::unwrap_or_clone(tool.input_schema)).to_string();
    let schema = Json::new(secrets.redact(&schema)).unwrap_or_default();
    Tool::new(tool.name, secrets.redact(&tool.description.unwrap_or_default()), schema)
}

async fn call(peer: Peer<RoleClient>, name: String, arguments: Json) -> Result<String, String> {
    let failed = |error| match error {
        ServiceError::McpError(error) => error.message.into_owned(),
        ServiceError::TransportClosed | ServiceError::TransportSend(_) => {
            "the tool's server has ended".into()
        }
        error => format!("the tool's server failed: {error}"),
    };
    let mut parameters = CallToolRequestParams::new(name);
    parameters.arguments = Some(arguments.decode().map_err(|error| error.to_string())?);
    let request = CallToolRequest::new(parameters).into();
    let sent = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
    let sent = sent.map_err(failed)?;
    let mut pending = Pending { peer, id: Some(sent.id.clone()) };
    let response = sent.await_response().await;
    pending.id = None;
    // As plain JSON, a result keeps its known parts beside one of a kind that is new.
    let result = serde_json::to_value(response.map_err(failed)?).unwrap_or_default();
    let text = text(&result).ok_or_else(|| failed(ServiceError::UnexpectedResponse))?;
    if result["isError"] == true { Err(text) } else { Ok(text) }
}

/// Tells the server when a call is given up, as on a timeout, so that its work stops too.
struct Pending {
    peer: Peer<RoleClient>,
    id: Option<RequestId>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.id.take(), tokio::runtime::Handle::try_current()) {
            let peer = self.peer.clone();
            let notice = CancelledNotificationParam::new(Some(id), None);
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}

/// What the model is told of a result. It is also told what was left out.
fn text(result: &Value) -> Option<String> {
    let structured = result.get("structuredContent").filter(|value| !value.is_null());
    if structured.is_none() && !result["content"].is_array() {
        return None;
    }
    let mut parts: Vec<_> = result["content"].as_array().into_iter().flatten().map(part).collect();
    if let Some(value) = structured {
        // Most servers repeat it as text. Python's SDK puts a plain value under `result`.
        let plain =
            value.get("result").filter(|plain| *value == serde_json::json!({"result": plain}));
        let repeats = |part: &String| {
            let read = serde_json::from_str(part).unwrap_or_else(|_| Value::from(part.as_str()));
            read == *value || plain.is_some_and(|plain| *plain == read || plain == part)
        };
        if !parts.iter().any(repeats) {
            parts.push(value.to_string());
        }
    }
    Some(parts.join("\n"))
}

fn part(block: &Value) -> String {
    let text = match block["type"].as_str() {
        Some("text") => block["text"].as_str(),
        Some("resource_link") => block["uri"].as_str(),
        Some("resource") => block["resource"]["text"].as_str(),
        _ => None,
    };
    text.unwrap_or("[an image, a file or other content that is not text is left out]").to_owned()
}
