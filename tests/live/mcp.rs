//! `ladder chat` with a server that is written with the official Python SDK of MCP.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use serde_json::json;
use test_support::{Response, Server};

use crate::setting;

#[test]
#[ignore = "needs the clients"]
fn a_python_server_s_tools_are_run_and_it_ends_with_the_chat() {
    let calls = "[divide(dividend='7'), divide(dividend=1, divisor=0), hang(), process_id()]";
    let model = Server::new([calls, "Done."].map(|text| Response::stream(&[text], true)));
    let server = json!({
        "command": format!("{}/venv/bin/python", setting("CLIENTS")),
        "args": ["tests/clients/mcp_server.py"],
        "env": {"OTEL_SDK_DISABLED": "true"},
    });
    let tools = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&tools, json!({"mcpServers": {"arithmetic": server}}).to_string()).unwrap();

    let mut chat = Command::new(env!("CARGO_BIN_EXE_ladder"))
        .args(["chat", "--yes", "--tool-timeout-ms", "5000", "--model", "any"])
        .args(["--endpoint", &model.url, "--tools"])
        .arg(tools.path())
        .env("NO_PROXY", "127.0.0.1")
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    chat.stdin.take().unwrap().write_all(b"Go.\n").unwrap();
    assert!(chat.wait().unwrap().success());

    let request = model.requests()[1].body();
    let [half, by_zero, hung, id] =
        [2, 3, 4, 5].map(|index| request["messages"][index]["content"].as_str().unwrap());
    assert_eq!([half, hung], ["3.5", "Error: the tool was stopped after 5s"]);
    assert!(by_zero.starts_with("Error") && by_zero.contains("divide by zero"), "{by_zero}");
    assert_eq!(request["tools"][0]["function"]["parameters"]["required"], json!(["dividend"]));
    #[cfg(unix)]
    {
        let id = rustix::process::Pid::from_raw(id.parse().unwrap()).unwrap();
        assert_eq!(rustix::process::test_kill_process(id), Err(rustix::io::Errno::SRCH));
    }
}
