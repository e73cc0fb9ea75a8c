//! The major SDKs as clients of the proxy.

use std::process::Command;

use test_support::{Proxy, Request, Response, Server};

use crate::setting;

const NO_TELEMETRY: [(&str, &str); 4] = [
    ("OPENAI_AGENTS_DISABLE_TRACING", "1"),
    ("LANGSMITH_TRACING", "false"),
    ("OTEL_SDK_DISABLED", "true"),
    ("DO_NOT_TRACK", "1"),
];

/// An upstream that misbehaves in the way that the model's name says.
fn upstream(request: &Request) -> Response {
    let body = request.body();
    let person = "Sure!\n```json\n{name: 'Maria', Age: '41',}\n```";
    let tool = body["tools"][0]["function"]["name"].as_str().unwrap_or_default();
    let call = format!(
        "Looking. <tool_call>{{'name': '{tool}', 'arguments': {{'city': 'Lisbon'}}}}</tool_call>"
    );
    let text = match body["model"].as_str().unwrap_or_default() {
        "sloppy" => person,
        "dripper" => {
            return Response::stream(&person.split_inclusive(|_| true).collect::<Vec<_>>(), true);
        }
        "vectors" => {
            return Response::json(200, &serde_json::json!({"data": [{"embedding": [0.5]}]}));
        }
        "caller" if request.text.contains("tool_call_id") => "It is mild.",
        "caller" => &call,
        "talker" => "Hello there.",
        "breaker" => return Response::stream(&["Half"], false),
        "limited" => return Response::error(429, "slow down").header("Retry-After", "3600"),
        _ => return Response::error(404, "model not found"),
    };
    if body["stream"] == true {
        Response::stream(&[&text[..5], &text[5..]], true)
    } else {
        Response::chat(text)
    }
}

fn run(mut client: Command) {
    let ladder = env!("CARGO_BIN_EXE_ladder");
    let scripted = Proxy::start(ladder, &Server::by(upstream).url, &["--model", "talker"]);
    let real = Proxy::start(
        ladder,
        &setting("ENDPOINT"),
        &["--model", &setting("MODEL"), "--timeout-ms", "180000"],
    );
    assert!(
        client
            .args([&scripted.url, &real.url])
            .env("NO_PROXY", "127.0.0.1")
            .envs(NO_TELEMETRY)
            .status()
            .unwrap()
            .success()
    );
}

#[test]
#[ignore = "needs Ollama and the clients"]
fn the_python_sdks_work() {
    for script in ["tests/clients/client.py", "tests/clients/sdks.py"] {
        let mut python = Command::new(format!("{}/venv/bin/python", setting("CLIENTS")));
        python.arg(script);
        run(python);
    }
}

#[test]
#[ignore = "needs Ollama and the clients"]
fn the_node_sdks_work() {
    for script in ["client.mjs", "vercel.mjs"] {
        let mut node = Command::new("node");
        node.arg(script).current_dir(setting("CLIENTS"));
        run(node);
    }
}
