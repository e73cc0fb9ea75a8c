//! Tools from an MCP server, which runs as a child process and talks over stdio.

use std::{ffi::OsString, fmt, sync::Arc, time::Duration};

use child_process::{Group, Program};
use llm_core::{
    BoxFuture, Json, Tool,
    text::{excerpt, tail},
};
use rmcp::{
    Peer, RoleClient, ServiceExt,
    model::{
        CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam,
        ClientConfig, ContentBlock, Implementation, RequestId, ResourceContents, ServerResult,
    },
    service::{PeerRequestOptions, RunningService, ServiceError},
};
use tokio::{process::Child, time::timeout};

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
#[derive(Clone)]
#[non_exhaustive]
pub struct McpServer {
    /// Its name in errors.
    pub name: String,
    /// What it is, with its environment and its folder.
    pub program: Program,
    /// How long it may take to list its tools. Default 60 s, since many install themselves first.
    pub start_timeout: Duration,
}

/// A running MCP server. Dropping it kills the server, with all that it started.
pub struct McpConnection {
    name: String,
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
            let client = ClientConfig::new(Default::default(), us).serve((stdout, stdin)).await;
            let client = client.map_err(|error| error.to_string())?;
            let tools = client.list_all_tools().await.map_err(|error| error.to_string())?;
            Ok((client, tools.into_iter().map(declaration).collect()))
        };
        let no_answer = || Err(format!("no answer in {:?}", self.start_timeout));
        match timeout(self.start_timeout, greeting).await.unwrap_or_else(|_| no_answer()) {
            Ok((client, tools)) => {
                Ok(McpConnection { name: self.name.clone(), tools, client, group, child })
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
                    excerpt(&cause, QUOTED)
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
    /// Adds the tools of `server`, whose calls fail once it is stopped or dropped. A tool whose name
    /// is taken is offered as `server_tool`.
    pub fn add_mcp(&mut self, server: &McpConnection) -> Result<&mut Self, ToolError> {
        for tool in &server.tools {
            let mut offered = tool.clone();
            if self.find(&tool.name).is_some() {
                // Services allow few characters in a tool's name.
                let prefix = server.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                offered.name = format!("{prefix}_{}", tool.name);
            }
            let peer = server.client.peer().clone();
            let name = tool.name.clone();
            let handler = move |arguments, _| -> BoxFuture<'static, _> {
                Box::pin(call(peer.clone(), name.clone(), arguments))
            };
            self.insert(offered, Some(Arc::new(handler))).map_err(|error| ToolError::Server {
                name: excerpt(&server.name, 80),
                cause: format!("cannot be used: {error}"),
            })?;
        }
        Ok(self)
    }
}

fn declaration(tool: rmcp::model::Tool) -> Tool {
    let schema = serde_json::Value::Object(Arc::unwrap_or_clone(tool.input_schema));
    Tool::new(tool.name, tool.description.unwrap_or_default(), schema.into())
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
    match response.map_err(failed)? {
        ServerResult::CallToolResult(result) if result.is_error == Some(true) => Err(text(result)),
        ServerResult::CallToolResult(result) => Ok(text(result)),
        _ => Err(failed(ServiceError::UnexpectedResponse)),
    }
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
fn text(result: CallToolResult) -> String {
    if let Some(value) = result.structured_content.filter(|_| result.content.is_empty()) {
        return value.to_string();
    }
    let parts = result.content.into_iter().map(|block| match block {
        ContentBlock::Text(block) => block.text,
        ContentBlock::ResourceLink(link) => link.uri,
        ContentBlock::Resource(block) => match block.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            _ => "[a file that is not text is left out]".into(),
        },
        _ => "[an image, a sound or other content that is not text is left out]".into(),
    });
    parts.collect::<Vec<_>>().join("\n")
}

// Its variables and arguments often hold keys.
impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpServer").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for McpConnection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpConnection").field("name", &self.name).finish_non_exhaustive()
    }
}
