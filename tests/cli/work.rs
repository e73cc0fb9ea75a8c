//! `ladder status` and `ladder work`.

use crate::*;

#[test]
fn status_exits_0_only_for_done() {
    let evidence = json!({"text": "status: done", "start": 9, "end": 21});
    let report = json!({"ok": true, "status": "done", "method": "key_value", "evidence": evidence, "fields": {"files": "é", "status": "done"}});
    assert_eq!(Shell::new().run("status", "files=é\nstatus: done").lines(0), [report]);
    assert_eq!(
        Shell::new().run("status", b"\xff\nI was unsuccessful.").lines(1)[0]["status"],
        "failed"
    );
    let shell = Shell::new().file("own.json", r#"{"words": {"done": ["fertig"]}}"#);
    assert_eq!(
        shell.run("status --indicators own.json", "Fertig!").lines(0)[0]["evidence"],
        json!({"text": "Fertig!", "start": 0, "end": 7})
    );
}

#[test]
fn a_batch_fails_only_for_a_bad_line() {
    let lines =
        Shell::new().run("status --batch", "{\"id\": 1, \"input\": \"not done\"}\n").lines(0);
    assert_eq!(
        (&lines[0]["id"], &lines[0]["ok"], &lines[0]["status"]),
        (&json!(1), &json!(true), &json!("incomplete"))
    );
    assert_eq!(Shell::new().run("status --batch", "{}\n").lines(1)[0]["ok"], false);
}

#[test]
fn work_shows_and_logs_each_round() {
    let server = Server::new(
        ["{verdict: REITERATE, advice: 'Say more'}", "Verdict: DONE"].map(Response::chat),
    );
    let shell = Shell::new().file("worker", "Lima\x1b[2J\nDONE");
    let ran = shell.run(
        &format!(
            "work --worker /bin/cat\tworker --endpoint {} --auditor-model judge --log log.jsonl",
            server.url
        ),
        "Name it.",
    );
    assert_eq!(
        (ran.code, ran.out.as_str(), server.models()),
        (0, "Lima\x1b[2J\nDONE\n", vec!["judge".to_owned(); 2]),
        "{}",
        ran.err
    );
    assert!(
        ran.err.contains("round 1, auditor: incomplete (method: repaired_json) Say more")
            && !ran.err.contains('\x1b'),
        "{}",
        ran.err
    );
    let log = parse_lines(&shell.read("log.jsonl"));
    assert_eq!(
        Value::from_iter(log.iter().map(|line| line["event"].clone())),
        json!(["worked", "audited", "worked", "audited", "ended"])
    );
}

#[test]
fn work_fails_without_the_auditors_done() {
    assert_eq!(Shell::new().run("work Go --worker /bin/echo\tDONE --auditor /bin/cat", "").code, 1);
    Shell::new()
        .run("work Go --worker ./missing --auditor /bin/cat", "")
        .fails(2, "cannot run ./missing");
}
