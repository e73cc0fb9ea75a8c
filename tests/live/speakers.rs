//! `ladder abm-refine`, with a server of its own.

use std::{
    net::{TcpListener, TcpStream},
    path::Path,
    process::Command,
};

use crate::setting;

#[test]
#[ignore = "needs Ollama"]
fn a_managed_server_is_started_and_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let ollama = setting("OLLAMA");
    let path = std::env::var_os("PATH").unwrap();
    let path = Path::new(&ollama)
        .parent()
        .map(Path::to_owned)
        .into_iter()
        .chain(std::env::split_paths(&path));
    let output = Command::new(env!("CARGO_BIN_EXE_ladder"))
        .args(
            "abm-refine --tagged examples/ferry.json --gold examples/ferry.gold.jsonl --manage-llm"
                .split(' '),
        )
        .args(
            "--strategy model --mode passage --vote majority --votes 1 --max-concurrency 1 --timeout-ms 300000"
                .split(' '),
        )
        .args([
            "--endpoint",
            &format!("http://{address}/v1"),
            "--model",
            &setting("MODEL"),
            "--out-json",
        ])
        .arg(folder.path().join("out.json"))
        .env("PATH", std::env::join_paths(path).unwrap())
        .env_remove("OPENAI_API_KEY")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    println!("{said}{}", String::from_utf8_lossy(&output.stdout));
    assert!(output.status.success() && said.contains("8 candidates, 0 from the cache"));
    assert!(TcpStream::connect(address).is_err(), "the server was left running");
}
