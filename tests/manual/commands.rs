//! The manual's commands, against a loopback model.
#![cfg(unix)]

use std::{
    path::Path,
    process::{Command, Stdio},
};

use serde_json::{Value, json};
use test_support::{Response, Server, dead_url};

use crate::{blocks, pages, root};

/// A block with one of these installs something, serves for ever, or needs a program that is not ours.
const OUT_OF_REACH: [&str; 8] =
    ["cargo ", "pip ", "npm ", "ladder serve", "claude", "codex", "opencode", "jq "];

/// The least value that fits `schema`.
fn instance(schema: &Value) -> Value {
    match schema["type"].as_str() {
        Some("string") => schema["enum"].get(0).cloned().unwrap_or(json!("Lima")),
        Some("integer" | "number") => json!(1),
        Some("array") => json!([]),
        _ => {
            let required =
                schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            required.map(|name| (name.to_owned(), instance(&schema["properties"][name]))).collect()
        }
    }
}

#[test]
fn no_command_is_refused() {
    let model = Server::by(|request| {
        let format = &request.body()["response_format"];
        Response::chat(&match format["type"].as_str() {
            Some(_) => instance(&format["json_schema"]["schema"]).to_string(),
            None => "It is so.".to_owned(),
        })
    });
    let binaries = Path::new(env!("CARGO_BIN_EXE_ladder")).parent().unwrap();
    let mut ran = 0;
    for (path, page) in pages() {
        let folder = tempfile::tempdir().unwrap();
        assert!(
            Command::new("cp")
                .arg("-R")
                .arg(root().join("examples"))
                .arg(folder.path())
                .status()
                .unwrap()
                .success()
        );
        let sessions = blocks(&page, "console").map(|session| {
            session
                .lines()
                .filter_map(|line| line.strip_prefix("$ "))
                .collect::<Vec<_>>()
                .join("\n")
        });
        // A page's blocks run in one shell, since a later one may use an earlier one's variables and files.
        let scripts: Vec<_> = blocks(&page, "sh").map(str::to_owned).chain(sessions).collect();
        let scripts = scripts
            .into_iter()
            .filter(|script| !OUT_OF_REACH.iter().any(|word| script.contains(word)));
        let script =
            scripts.collect::<Vec<_>>().join("\n").replace("http://127.0.0.1:11434", &model.url);
        // Our model is no good, so exit 1 is in order. Exit 2 means that the command itself is wrong.
        let watched = format!(
            "ladder() {{ command ladder \"$@\"; echo \"exit $?\" >>exits; }}\n: >exits\n{script}"
        );
        let mut shell = Command::new("sh");
        shell.args(["-c", &watched]).current_dir(&folder).stdin(Stdio::null()).env_clear();
        shell
            .env("PATH", format!("{}:/usr/bin:/bin", binaries.display()))
            .env("OLLAMA_HOST", &model.url);
        shell.env("OPENROUTER_BASE_URL", dead_url()).env("OPENROUTER_RETRY_BASE_DELAY_MS", "0");
        shell.env("PERPLEXITY_BASE_URL", &model.url).env("PERPLEXITY_API_KEY", "made-up");
        let output = shell.output().unwrap();
        let exits = std::fs::read_to_string(folder.path().join("exits")).unwrap();
        let is_sound = exits.lines().all(|exit| matches!(exit, "exit 0" | "exit 1"));
        assert!(
            is_sound,
            "{}:\n{exits}{}",
            path.display(),
            String::from_utf8_lossy(&output.stderr)
        );
        ran += exits.lines().count();
    }
    assert!(ran > 20, "only {ran} commands were found");
}
