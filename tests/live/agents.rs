//! Real coding agents, on a scripted model that writes broken calls in its text.
//!
//! Each has an empty home and environment, a made-up key, no telemetry, and no network but loopback.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use test_support::{Proxy, Request, Response, Server};

use crate::setting;

const TASK: &str = "Read note.txt and then write out.txt.";
const NOTE: &str = "The heron stands at dawn.";
const DONE: &str = "All is written.";
/// Set in the copy of this test that runs with no network.
const ISOLATED: &str = "LADDER_LIVE_ISOLATED";

struct Agent {
    program: &'static str,
    /// Sets it up, as `docs/agents.md` does, for a server at this origin, given its home.
    configure: fn(&mut Command, &str, &Path),
    /// The calls that read the note and write the file. `@` is the project's folder.
    calls: [&'static str; 2],
}

const AGENTS: [Agent; 3] = [
    Agent {
        program: "codex",
        configure: codex,
        calls: [
            "<tool_call>{name: 'exec_command', arguments: {cmd: 'cat note.txt',}}</tool_call>",
            "<function=exec_command>\n<parameter=cmd>\necho heron > out.txt\n</cmd>\n</function>",
        ],
    },
    Agent {
        program: "claude",
        configure: claude,
        calls: [
            "<tool_call>{name: 'Read', arguments: {filePath: '@/note.txt',}}</tool_call>",
            "<function=Write>\n<parameter=file_path>\n@/out.txt\n</file_path>\n<parameter=content>\nheron\n</parameter>\n</function>",
        ],
    },
    Agent {
        program: "opencode",
        configure: opencode,
        calls: [
            "<tool_call>{name: 'read', arguments: {file_path: '@/note.txt',}}</tool_call>",
            "<function=write>\n<parameter=filePath>\n@/out.txt\n</filePath>\n<parameter=content>\nheron\n</parameter>\n</function>",
        ],
    },
];

fn codex(command: &mut Command, origin: &str, home: &Path) {
    let settings = format!(
        "model = 'draft'\nmodel_provider = 'ladder'\ncheck_for_update_on_startup = false\n\
         [model_providers.ladder]\nname = 'Ladder'\nbase_url = '{origin}/v1'\nenv_key = 'LADDER_TOKEN'\n\
         [analytics]\nenabled = false\n[feedback]\nenabled = false\n"
    );
    fs::create_dir(home.join(".codex")).unwrap();
    fs::write(home.join(".codex/config.toml"), settings).unwrap();
    command.env("LADDER_TOKEN", "made-up");
    command.args(["exec", "--skip-git-repo-check", "--sandbox", "workspace-write", TASK]);
}

fn claude(command: &mut Command, origin: &str, _: &Path) {
    command.env("ANTHROPIC_BASE_URL", origin).env("ANTHROPIC_API_KEY", "made-up");
    command.env("DISABLE_TELEMETRY", "1").env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    command.args(["--model", "draft", "--permission-mode", "acceptEdits", "--print", TASK]);
}

fn opencode(command: &mut Command, origin: &str, _: &Path) {
    let options = json!({"baseURL": format!("{origin}/v1"), "apiKey": "made-up"});
    let provider =
        json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"draft": {}}});
    let settings = json!({"model": "ladder/draft", "provider": {"ladder": provider}, "share": "disabled", "autoupdate": false});
    command.env("OPENCODE_CONFIG_CONTENT", settings.to_string());
    command.env("OPENCODE_DISABLE_MODELS_FETCH", "1").env("npm_config_offline", "true");
    command.args(["run", TASK]);
}

/// The model's next reply. It writes the file only once it has been shown the note.
fn reply(calls: &[String; 2], request: &Request) -> String {
    if request.body()["tools"].as_array().is_none_or(Vec::is_empty) {
        "A title".into()
    } else if !request.text.contains(NOTE) {
        format!("I will read it.\n{}", calls[0])
    } else if request.text.matches("tool_call_id").count() < 2 {
        calls[1].clone()
    } else {
        DONE.into()
    }
}

/// A server that speaks all three APIs, and leaves the model's text as it is.
fn serve(calls: &[String; 2], request: &Request) -> Response {
    let text = reply(calls, request);
    if request.path.ends_with("/responses") {
        let item = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]});
        return events(&[
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": "r"}}),
        ]);
    }
    if request.path.contains("/messages") {
        let usage = json!({"input_tokens": 1, "output_tokens": 1});
        return events(&[
            json!({"type": "message_start", "message": {"id": "m", "role": "assistant", "model": "draft", "content": [], "usage": usage}}),
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
            json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}),
            json!({"type": "message_stop"}),
        ]);
    }
    let body = request.body();
    if body["messages"]
        .as_array()
        .into_iter()
        .flatten()
        .skip(1)
        .any(|turn| turn["role"] == "system")
    {
        return Response::error(500, "System message must be at the beginning.");
    }
    Response::stream(&[&text], true)
}

fn events(events: &[Value]) -> Response {
    let event =
        |data: &Value| format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap());
    Response::new(200, "text/event-stream", events.iter().map(event).collect::<String>())
}

/// What `agent` printed, and the file that it wrote, if any.
fn run(agent: &Agent, has_ladder: bool) -> (String, Option<String>) {
    let [home, project] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    fs::write(project.path().join("note.txt"), NOTE).unwrap();
    let calls = agent.calls.map(|call| call.replace('@', project.path().to_str().unwrap()));
    let model = Server::by(move |request| serve(&calls, request));
    let proxy = Proxy::start(env!("CARGO_BIN_EXE_ladder"), &model.url, &["--model", "scripted"]);
    let origin = if has_ladder { proxy.url.trim_end_matches("/v1") } else { &model.url };

    let mut command = Command::new("timeout");
    command.arg("120").arg(format!(
        "{}/agents/node_modules/.bin/{}",
        setting("CLIENTS"),
        agent.program
    ));
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", home.path()).env("DO_NOT_TRACK", "1");
    (agent.configure)(&mut command, origin, home.path());
    let ran = command.current_dir(&project).stdin(Stdio::null()).output().unwrap();
    let first = model.requests().into_iter().find(|request| request.text.contains("\"tools\""));
    if has_ladder && let Some(first) = first {
        println!("{} starts with about {} tokens", agent.program, first.text.len() / 4);
    }
    let said = String::from_utf8_lossy(&ran.stdout).into_owned();
    assert!(
        ran.status.success(),
        "{}: {said}{}",
        agent.program,
        String::from_utf8_lossy(&ran.stderr)
    );
    (said, fs::read_to_string(project.path().join("out.txt")).ok())
}

#[test]
#[ignore = "needs the agents, and `unshare` and `ip`"]
fn each_agent_finishes_through_ladder_and_does_nothing_without_it() {
    if std::env::var_os(ISOLATED).is_none() {
        let mut isolated = Command::new("unshare");
        isolated.args([
            "--net",
            "--map-root-user",
            "sh",
            "-c",
            r#"ip link set lo up && exec "$@""#,
            "sh",
        ]);
        isolated
            .arg(std::env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "agents::"]);
        assert!(isolated.env(ISOLATED, "1").status().unwrap().success());
        return;
    }
    for agent in &AGENTS {
        let (said, written) = run(agent, true);
        assert_eq!(written.as_deref().map(str::trim), Some("heron"), "{}: {said}", agent.program);
        assert!(said.contains(DONE), "{}: {said}", agent.program);
        let (said, written) = run(agent, false);
        println!("{} without Ladder exits 0, and prints {:?}", agent.program, said.trim());
        assert!(written.is_none() && said.contains("<tool_call>"), "{}: {said}", agent.program);
    }
}
