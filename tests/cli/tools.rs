//! `ladder tool-calls` and `ladder chat`.

use test_support::{Proxy, calls::cases, score::same};

use super::*;

fn tools(command: &[&str]) -> String {
    let parameters =
        json!({"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]});
    json!([{"type": "function", "function": {"name": "note", "parameters": parameters}, "command": command}]).to_string()
}

const CALL: &str =
    r#"<tool_call>{"name": "note", "arguments": {"text": "$(touch x); y"}}</tool_call>"#;

#[test]
fn every_labelled_case() {
    let input: String = cases().iter().map(|case| format!("{case}\n")).collect();
    let reports =
        Shell::new().file("in.jsonl", input).run("tool-calls --batch in.jsonl", "").lines(0);
    assert_eq!(reports.len(), cases().len());
    for (case, report) in cases().iter().zip(reports) {
        let calls = report["calls"]
            .as_array()
            .unwrap()
            .iter()
            .map(|call| json!({"name": call["name"], "arguments": call["arguments"]}));
        assert!(report["id"] == case["id"] && same(&calls.collect(), &case["expect"]), "{report}");
    }
}

#[test]
fn one_reply_gives_its_calls_text_and_errors() {
    let shell = Shell::new().file("tools.json", tools(&[]));
    let report = shell
        .run(
            "tool-calls --tools tools.json",
            format!("Noting.{CALL}<tool_call>{{\"name\": \"note\", \"argu"),
        )
        .lines(0)
        .remove(0);
    assert_eq!(
        json!([report["calls"][0]["id"], report["text"], report["errors"][0]["kind"]]),
        json!(["call00001", "Noting.", "cut_off"])
    );
    shell.run("chat --tools tools.json", "").fails(2, "has no \"command\"");
    shell.run("tool-calls --tools schema.json", "").fails(2, "not a JSON array");
}

#[test]
fn a_schema_is_read_under_each_known_key_and_refused_under_any_other() {
    let schema = json!({"type": "object", "required": ["path"], "properties": {"path": {}}});
    let run = |mut tool: Value| {
        tool["name"] = json!("note");
        let file = json!({"tools": [tool]}).to_string();
        Shell::new().file("tools.json", file).run("tool-calls --tools tools.json", CALL)
    };
    for key in ["parameters", "input_schema", "inputSchema"] {
        let report = run(json!({key: schema, "outputSchema": {"properties": {}}})).lines(0);
        assert_eq!(report[0]["errors"][0]["kind"], "invalid_arguments", "{key}");
    }
    for (tool, key) in [
        (json!({"args_schema": schema}), "args_schema"),
        (json!({"function": {"schema": schema.to_string()}}), "schema"),
        (json!({"parameters": {}, "inputSchema": schema}), "inputSchema"),
        (json!({"arguments": [{"name": "path"}]}), "arguments"),
        (json!({"inputSchema": {"json": schema}}), "json"),
        (json!({"parameters": {"path": {"type": "string"}}}), "path"),
    ] {
        run(tool).fails(2, &format!("\"{key}\""));
    }
    let plain = run(json!({"strict": true, "annotations": {"readOnlyHint": true}})).lines(0);
    assert_eq!(plain[0]["calls"][0]["name"], "note");
}

const UNREAD: &str = "<|new_call|>note<|text|>hello";

#[test]
fn chat_asks_again_for_a_call_that_it_cannot_read() {
    let server = Server::new([UNREAD, "Done."].map(|text| Response::stream(&[text], true)));
    let shell = Shell::openrouter(&server).file("tools.json", tools(&["cat"]));
    let ran = shell.run("chat --tools tools.json", "Note it.\n");
    assert!(ran.code == 0 && ran.err.contains("[not run] The call to note"), "{}", ran.err);
    assert!(server.requests()[1].text.contains("in a form that cannot be read"));
}

#[tokio::test]
async fn the_proxy_asks_again_for_a_call_that_it_cannot_read() {
    for streams in [false, true] {
        let reply =
            |text| if streams { Response::stream(&[text], true) } else { Response::chat(text) };
        let server = Server::new([UNREAD, CALL].map(reply));
        let proxy = Proxy::start(env!("CARGO_BIN_EXE_ladder"), &server.url, &["--model", "any"]);
        let body = json!({
            "model": "any",
            "messages": [{"role": "user", "content": "Note it."}],
            "tools": serde_json::from_str::<Value>(&tools(&[])).unwrap(),
            "stream": streams,
        });
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = client.post(format!("{}/chat/completions", proxy.url));
        let request = request.header("content-type", "application/json").body(body.to_string());
        let reply = request.send().await.unwrap().text().await.unwrap();
        assert!(reply.contains(r#""name":"note""#) && !reply.contains("error"), "{reply}");
        assert!(server.requests()[1].text.contains("in a form that cannot be read"));
    }
}

/// What the model is told when it calls `command`, and what the user sees.
#[cfg(unix)]
fn chat(command: &[&str], flags: &str, typed: &str) -> (String, Ran) {
    let server =
        Server::new([Response::stream(&[CALL], true), Response::stream(&["Do", "ne."], true)]);
    let shell = Shell::openrouter(&server)
        .env("PATH", &std::env::var("PATH").unwrap())
        .file("tools.json", tools(command));
    let ran = shell.run(&format!("chat --tools tools.json{flags}"), typed);
    assert_eq!((ran.code, ran.out.as_str()), (0, "Done.\n"), "{}", ran.err);
    (server.requests()[1].body()["messages"][2]["content"].as_str().unwrap().to_owned(), ran)
}

#[cfg(unix)]
#[test]
fn a_program_gets_its_arguments_on_stdin_and_only_with_consent() {
    let arguments = "{\"text\":\"$(touch x); y\"}\n";
    assert_eq!(chat(&["cat"], " --yes", "Note it.\n").0, arguments);
    let (told, ran) = chat(&["cat"], "", "Note it.\ny\n");
    assert!(
        told == arguments
            && ran.err.contains("[call] note {\"text\":\"$(touch x); y\"}\nRun it? [y/N]"),
        "{}",
        ran.err
    );
    for typed in ["Note it.\nn\n", "Note it.\n"] {
        assert_eq!(chat(&["cat"], "", typed).0, "Error: the user declined this call");
    }
}

#[cfg(unix)]
#[test]
fn a_program_s_failures_go_to_the_model_and_it_gets_no_keys() {
    let (told, ran) =
        chat(&["sh", "-c", "echo key=$OPENROUTER_API_KEY >&2; exit 3"], " --yes", "Go.\n");
    assert!(told == "Error: exit status: 3: key=" && ran.err.contains("[progress] key="), "{told}");
    assert!(chat(&["yes"], " --yes", "Go.\n").0.contains("over 1048576 bytes"));
    assert!(chat(&["no-such-program"], " --yes", "Go.\n").0.contains("cannot run no-such-program"));
    assert_eq!(chat(&["sh", "-c", "sleep 1000 & echo left"], " --yes", "Go.\n").0, "left\n");
    // A child that has left the group holds the pipes open until they are closed on it.
    let detach = "mkfifo ready; setsid sh -c 'echo >ready; while echo >&2; do sleep 1; done' & read line <ready; echo left";
    assert_eq!(chat(&["sh", "-c", detach], " --yes", "Go.\n").0, "left\n");
}

#[test]
fn a_message_that_is_not_utf_8_is_refused_and_not_sent() {
    let server = Server::new([]);
    Shell::openrouter(&server).run("chat", b"It isn\x92t.\n").fails(2, "not UTF-8");
    assert_eq!(server.requests().len(), 0);
}
