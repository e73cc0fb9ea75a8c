//! `ladder ask --check`.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;

use crate::*;

const ASK: &str = "ask Count. --schema schema.json --model cheap --model strong --check ./check";

fn checking(server: &Server, script: &str) -> Shell {
    let shell = Shell::openrouter(server)
        .env("PATH", "/usr/bin:/bin")
        .file("check", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(shell.folder.path().join("check"), PermissionsExt::from_mode(0o755))
        .unwrap();
    shell
}

#[test]
fn a_complaint_is_passed_on_and_then_the_next_model_is_asked() {
    let server = Server::new(["{n: 1}", "{n: 3}", "{n: 5}", "{n: 2}"].map(Response::chat));
    let script =
        r#"grep -q '^{"n":2}$' || { echo "n must be even$OPENROUTER_API_KEY" >&2; exit 1; }"#;
    let report = checking(&server, script).run(&format!("{ASK} --report"), "").lines(0).remove(0);
    assert_eq!((&report["value"], &report["rung"]), (&json!({"n": 2}), &json!("next_model")));
    assert_eq!(server.models(), ["cheap", "cheap", "cheap", "strong"]);
    assert_eq!(report["attempts"][0]["error"], "n must be even");
    assert!(server.requests()[1].text.contains("n must be even"));
}

#[test]
fn a_value_that_never_passes_is_no_answer() {
    let server = Server::by(|_| Response::chat("{n: 1}"));
    checking(&server, "exit 3").run(ASK, "").fails(1, "it fails a check (exit status: 3)");
}

#[test]
fn a_check_that_cannot_give_a_verdict_costs_no_further_call() {
    let server = Server::by(|_| Response::chat("{n: 1}"));
    Shell::openrouter(&server).run(ASK, "").fails(2, "cannot run the check ./check");
    assert!(server.requests().is_empty());
    checking(&server, "yes").run(ASK, "").fails(1, "gave no verdict");
    assert_eq!(server.requests().len(), 1);
}
