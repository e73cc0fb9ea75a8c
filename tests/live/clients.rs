//! OpenAI's own Python and Node packages as clients of the proxy.

use std::process::Command;

use test_support::{Proxy, Request, Response, Server};

use crate::setting;

/// An upstream that misbehaves in the way that the model's name says.
fn upstream(request: &Request) -> Response {
    let body = request.body();
    let text = match body["model"].as_str().unwrap_or_default() {
        "sloppy" => "Sure!\n```json\n{Name: 'Maria', age: '41',}\n```",
        "caller" if request.text.contains("tool_call_id") => "It is mild.",
        "caller" => {
            "<tool_call>{'name': 'get_weather', 'arguments': {'city': 'Lisbon'}}</tool_call>"
        }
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
            .status()
            .unwrap()
            .success()
    );
}

#[test]
#[ignore = "needs Ollama and the clients"]
fn the_python_client_works() {
    let mut python = Command::new(format!("{}/venv/bin/python", setting("CLIENTS")));
    python.arg("tests/clients/client.py");
    run(python);
}

#[test]
#[ignore = "needs Ollama and the clients"]
fn the_node_client_works() {
    let mut node = Command::new("node");
    node.arg("client.mjs").current_dir(setting("CLIENTS"));
    run(node);
}
