//! `ladder ask --batch`.

use super::*;

const ASK: &str = "ask --batch in.jsonl --model m";

fn questions(prompts: &[&str]) -> String {
    prompts
        .iter()
        .map(|prompt| json!({"id": prompt, "prompt": prompt}).to_string() + "\n")
        .collect()
}

fn prompt_of(request: &test_support::Request) -> String {
    request.body()["messages"][1]["content"].as_str().unwrap().to_owned()
}

/// Answers with the prompt, but hangs on "hang" and refuses "fail".
fn echo(is_healed: bool) -> Server {
    healing_after(if is_healed { 0 } else { usize::MAX })
}

fn healing_after(requests: usize) -> Server {
    let mut count = 0;
    Server::by(move |request| {
        count += 1;
        match prompt_of(request).as_str() {
            "hang" if count <= requests => Response::chat("{}").hung(),
            "fail" if count <= requests => Response::error(400, "no"),
            prompt => Response::chat(&json!([prompt]).to_string()),
        }
    })
}

fn answered(text: &str) -> Vec<Value> {
    parse_lines(text).into_iter().map(|line| line["value"][0].clone()).collect()
}

#[test]
fn each_line_gets_a_report_and_a_summary_follows() {
    let shell =
        Shell::openrouter(&echo(false)).file("in.jsonl", questions(&["a", "fail", "b"]) + "\n[]\n");
    let ran = shell.run(ASK, "");
    let mut lines = ran.lines(1);
    lines.sort_by_key(|line| line["line"].as_u64());
    let brief: Vec<_> = lines
        .iter()
        .map(|line| json!([line["line"], line["id"], line["ok"], line["value"]]))
        .collect();
    assert_eq!(
        json!(brief),
        json!([
            [1, "a", true, ["a"]],
            [2, "fail", false, null],
            [3, "b", true, ["b"]],
            [5, null, false, null]
        ])
    );
    assert!(
        ran.err.contains("2 answered (2 strict_parse), 2 failed") && ran.err.contains("calls: 3"),
        "{}",
        ran.err
    );
}

#[test]
fn a_killed_run_resumes_without_paying_twice() {
    let server = healing_after(4);
    let shell = Shell::openrouter(&server)
        .file("in.jsonl", questions(&["a", "fail", "a", "hang", "b", "a"]));
    let resume = format!("{ASK} --out out.jsonl --concurrency 1");
    let mut child = shell.spawn(&resume);
    server.await_requests(4);
    shell.run(&resume, "").fails(2, "another run is writing");
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(server.requests().len(), 4, "one question at a time");

    let torn = shell.read("out.jsonl") + "{\"id\":\"b\",\"li";
    let shell = shell.file("out.jsonl", torn);
    for _ in 0..2 {
        shell.run(&resume, "").lines(0);
        assert_eq!(
            server.requests()[4..].iter().map(prompt_of).collect::<Vec<_>>(),
            ["fail", "hang", "b", "a"]
        );
        assert_eq!(answered(&shell.read("out.jsonl")), ["a", "a", "fail", "hang", "b", "a"]);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_what_is_finished() {
    let server = echo(false);
    let shell = Shell::openrouter(&server).file("in.jsonl", questions(&["a", "hang", "hang", "b"]));
    let child = shell.spawn(&format!("{ASK} --out out.jsonl --concurrency 2"));
    server.await_requests(3);
    Command::new("sh").args(["-c", "kill -INT $0", &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), answered(&shell.read("out.jsonl")), server.requests().len()),
        (Some(130), vec![json!("a")], 3)
    );
    assert!(String::from_utf8_lossy(&output.stderr).contains("1 answered"));
}

#[test]
fn a_stored_answer_is_recognised_and_a_changed_question_is_not() {
    let stored = r#"{"id":"a","line":1,"ok":true,"value":["old"],"fingerprint":"14c82d3920fb07d48573246b258ddd58"}"#;
    let changed = questions(&["a"]) + r#"{"id": "a", "prompt": "new"}"#;
    let shell = Shell::openrouter(&echo(true)).file("in.jsonl", changed).file("out.jsonl", stored);
    shell.run(&format!("{ASK} --out out.jsonl"), "").lines(0);
    assert_eq!(answered(&shell.read("out.jsonl")), ["old", "new"]);
}

#[test]
fn a_file_that_is_not_ours_is_left_alone() {
    for content in [questions(&["a"]), r#"{"id":1,"prompt":"a"}"#.into(), "my notes".into()] {
        let shell = Shell::openrouter(&echo(true)).file("in.jsonl", &content);
        shell.run(&format!("{ASK} --out in.jsonl"), "").fails(2, "name another file");
        assert_eq!(shell.read("in.jsonl"), content);
    }
}

#[test]
fn a_reformatted_schema_is_the_same_question_and_another_model_or_seed_is_not() {
    let server = Server::by(|_| Response::chat(r#"{"n": 1}"#));
    let command = "ask --batch in.jsonl --out out.jsonl --schema schema.json --model";
    let shell = Shell::openrouter(&server).file("in.jsonl", questions(&["a", "b"]));
    shell.run(&format!("{command} m"), "").lines(0);
    let shell =
        shell.file("schema.json", format!("{:#}", serde_json::from_str::<Value>(SCHEMA).unwrap()));
    for (flags, requests) in
        [("m", 2), ("n", 4), ("n --seed 1", 6), ("n --temperature 1", 8), ("m", 8)]
    {
        shell.run(&format!("{command} {flags}"), "").lines(0);
        assert_eq!(server.requests().len(), requests, "{flags}");
    }
}

#[test]
fn a_run_stops_at_its_cost_and_goes_on_from_there() {
    let reply = json!({"choices": [{"message": {"content": "[1]"}, "finish_reason": "stop"}], "usage": {"cost": 0.25}});
    let server = Server::by(move |_| Response::json(200, &reply));
    let shell =
        Shell::openrouter(&server).file("in.jsonl", questions(&["a", "b", "c", "d", "e", "f"]));
    let command = format!("{ASK} --out out.jsonl --max-cost 0.75");
    let ran = shell.run(&command, "");
    assert_eq!((ran.code, server.requests().len()), (1, 3));
    assert!(ran.err.contains("--max-cost"), "{}", ran.err);
    assert_eq!((shell.run(&command, "").code, server.requests().len()), (0, 6));

    let unpriced = Shell::openrouter(&echo(true)).file("in.jsonl", questions(&["a", "b"]));
    let ran = unpriced.run(&command, "");
    assert!(
        ran.code == 1 && ran.err.contains("1 answered") && ran.err.contains("no cost for m"),
        "{}",
        ran.err
    );
}
