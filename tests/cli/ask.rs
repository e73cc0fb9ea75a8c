//! `ladder ask`.

use super::*;

const DRAFT: &str = "openai/gpt-oss-120b:free";
const REFINE: &str = "deepseek/deepseek-r1-0528:free";
const REPAIR: &str = "qwen/qwen3-4b:free";

fn good() -> Response {
    Response::chat(r#"{"n": 3}"#)
}

#[test]
fn a_draft_falls_back_on_network_and_api_errors() {
    for failures in [
        vec![Response::error(404, "No endpoints found")],
        vec![good().dropped(), Response::error(502, "down")],
    ] {
        let server = Server::new(failures.iter().cloned().chain([good()]));
        assert_eq!(
            Shell::openrouter(&server).run("ask Count --schema schema.json", "").lines(0),
            [json!({"n": 3})]
        );
        assert_eq!(
            server.models(),
            [vec![DRAFT; failures.len()], vec!["google/gemma-3-27b-it:free"]].concat()
        );
    }
}

#[test]
fn malformed_replies_of_either_stage_go_to_qwen_with_a_response_format() {
    for (stage, model) in [("draft", DRAFT), ("refine", REFINE)] {
        let server = Server::new([Response::chat("{n: 3,}"), good()]);
        let ran = Shell::openrouter(&server).run(
            &format!("ask --stage {stage} --schema schema.json --no-local-repair --report"),
            "Count",
        );
        let report = ran.lines(0).remove(0);
        assert_eq!(
            json!([report["ok"], report["value"], report["rung"]]),
            json!([true, {"n": 3}, "repair_model"])
        );
        assert_eq!(server.models(), [model, REPAIR]);
        for body in server.requests().iter().map(|request| request.body()) {
            assert!(
                body["messages"][0]["role"] == "system"
                    && body["messages"][0]["content"].as_str().unwrap().contains("JSON")
            );
            assert_eq!(body["response_format"]["type"], "json_schema");
        }
        assert!(
            server.requests()[1]
                .text
                .contains("Convert this text into valid JSON matching this schema: ")
        );
    }
}

#[test]
fn a_failed_repair_leads_back_to_the_original_query() {
    let server = Server::new([Response::chat("A few."), good(), good()]);
    let report = Shell::openrouter(&server)
        .run("ask Count --schema schema.json --report", "")
        .lines(0)
        .remove(0);
    assert_eq!(
        (server.models(), &report["rung"]),
        ([DRAFT, REPAIR, DRAFT].map(String::from).to_vec(), &json!("ask_again"))
    );
    let repair = &report["attempts"][1];
    assert_eq!(
        json!([repair["key"], repair["outcome"], repair["prompt_tokens"], repair["ms"].is_u64()]),
        json!([1, "invalid", 10, true])
    );
}

#[test]
fn keys_rotate_and_never_show() {
    let server = Server::by(|request| match request.key.as_deref() {
        Some("sk-third") => good(),
        key => Response::error(401, &format!("{} is revoked", key.unwrap())),
    });
    let shell = Shell::openrouter(&server)
        .env("OPENROUTER_API_KEY_BACKUP1", "sk-second")
        .env("OPENROUTER_API_KEY_BACKUP2", "sk-third");
    let ran = shell.run("ask Count --report -vv", "");
    assert_eq!(ran.lines(0)[0]["attempts"][2]["key"], 3);
    assert!(
        ran.err.contains("[key] is revoked") && !(ran.out + &ran.err).contains("sk-"),
        "{}",
        ran.err
    );
}

#[test]
fn another_endpoint_repairs_with_its_own_model_and_gets_no_openrouter_key() {
    let server = Server::by(|request| {
        if request.text.contains("Convert") { good() } else { Response::chat("It is 3.") }
    });
    let arguments =
        format!("ask Count --schema schema.json --endpoint {} --model small", server.url);
    Shell::new().env("OPENROUTER_API_KEY", "sk-first").run(&arguments, "").lines(0);
    Shell::new()
        .env("OPENAI_API_KEY", "sk-own")
        .run(&format!("{arguments} --repair-model other"), "")
        .lines(0);
    assert_eq!(server.models(), ["small", "small", "small", "other"]);
    let keys: Vec<_> = server.requests().into_iter().map(|request| request.key).collect();
    assert_eq!(keys, [None, None, Some("sk-own".into()), Some("sk-own".into())]);
}

#[test]
fn the_daily_cap_fails_at_once_and_says_when_it_resets() {
    let server = Server::by(|_| Response::error(429, "Rate limit exceeded: free-models-per-day"));
    Shell::openrouter(&server).run("ask Count", "").fails(1, "resets at");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_stream_that_just_ends_is_taken_back() {
    let server = Server::new([Response::stream(&["[1,", " 2"], false), Response::chat("[3]")]);
    let lines = Shell::openrouter(&server).run("ask Count --stream", "").lines(0);
    let item = json!({"item": 1, "path": "", "index": 0});
    assert_eq!(
        lines,
        [
            item,
            json!({"partial": [1]}),
            json!({"partial": [1, 2]}),
            json!({"restart": true}),
            json!({"value": [3]})
        ]
    );
    let streamed: Vec<_> =
        server.requests().iter().map(|request| request.body()["stream"] == true).collect();
    assert_eq!(streamed, [true, false]);
}

#[test]
fn bad_input_gives_one_message_that_says_what_to_do() {
    let keyed = || Shell::new().env("OPENROUTER_API_KEY", "sk-first");
    Shell::new().run("ask Count", "").fails(2, "set OPENROUTER_API_KEY");
    keyed().run("ask Count", "").fails(1, "check the URL, and that the server is running");
    keyed().run("ask", " \n").fails(2, "the prompt is empty");
    keyed()
        .file("schema.json", "{type")
        .run("ask Count --schema schema.json", "")
        .fails(2, "not valid JSON");
    keyed().file("ladder.json5", "{max_cals: 3}").run("ask Count", "").fails(2, "max_cals");
    keyed()
        .file("ladder.json5", "{stages: {draft: []}}")
        .run("ask Count", "")
        .fails(2, "name at least one model");
    keyed()
        .env("OPENROUTER_TIMEOUT_MS", "soon")
        .run("ask Count", "")
        .fails(2, "OPENROUTER_TIMEOUT_MS");
    keyed().run("ask Count --stage final", "").fails(2, "use one of: draft, refine, repair");
    keyed().run("ask Count --max-calls 0", "").fails(2, "at least 1");
    keyed()
        .run("ask Count --endpoint localhost:11434 --model m", "")
        .fails(2, "http://127.0.0.1:11434/v1");
    keyed().run(&format!("ask Count --endpoint {}", dead_url()), "").fails(2, "give --model");
}
