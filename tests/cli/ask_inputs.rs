//! What `ladder ask` can be given beside its prompt.

use super::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
const IMAGE: &str = "data:image/png;base64,iVBORw0KGgo=";

fn server() -> Server {
    Server::by(|_| Response::chat("{}"))
}

#[test]
fn a_system_prompt_a_text_an_image_and_a_seed_are_sent() {
    let server = server();
    let shell = Shell::openrouter(&server).file("a.jpg", PNG);
    let ran =
        shell.run("ask Describe --system Briefly. --input - --image a.jpg --seed 7", "A wren.");
    assert_eq!((ran.code, ran.err.as_str()), (0, ""));
    let body = server.requests()[0].body();
    assert!(body["messages"][0]["content"].as_str().unwrap().starts_with("Briefly."));
    let parts = json!([{"type": "image_url", "image_url": {"url": IMAGE}}, {"type": "text", "text": "Describe\n\nA wren."}]);
    assert_eq!((&body["messages"][1]["content"], &body["seed"]), (&parts, &json!(7)));
    shell.run("ask Describe --image schema.json", "").fails(2, "not a PNG");
}

#[test]
fn piped_text_is_sent_after_the_prompt() {
    let server = server();
    let shell = Shell::openrouter(&server).file("more", "A rook.");
    assert_eq!(shell.run("ask Describe", "A wren.").lines(0), [json!({})]);
    shell.run("ask Describe --input more", "A wren.");
    let asked: Vec<_> = server
        .requests()
        .iter()
        .map(|request| request.body()["messages"][1]["content"].clone())
        .collect();
    assert_eq!(asked, ["Describe\n\nA wren.", "Describe\n\nA rook.\n\nA wren."]);
}

#[test]
fn a_line_s_fields_outrank_the_flags_and_others_are_refused() {
    let server = server();
    let lines = [
        json!({"prompt": "a", "system": "Mine.", "images": ["a.png"], "temperature": 1, "max_tokens": 9, "metadata": 1}),
        json!({"prompt": "b", "input": "A wren."}),
        json!({"prompt": "c", "temperature": "hot"}),
        json!({"prompt": "d", "context": "A rook."}),
    ];
    let shell = Shell::openrouter(&server).file("a.png", PNG);
    let ran = shell.run(
        "ask --batch --concurrency 1 --system Ours. --max-tokens 5",
        lines.map(|line| format!("{line}\n")).concat(),
    );
    assert!(ran.lines(1)[2]["error"].as_str().unwrap().contains("temperature"));
    assert!(
        ran.lines(1)[3]["error"].as_str().unwrap().contains("\"context\", which would not be sent")
    );
    assert_eq!(server.requests()[1].body()["messages"][1]["content"], "b\n\nA wren.");
    let sent = |request: &test_support::Request| {
        let body = request.body();
        let system = &body["messages"][0]["content"].as_str().unwrap()[..5];
        json!([system, request.text.contains(IMAGE), body["temperature"], body["max_tokens"]])
    };
    assert_eq!(
        json!(server.requests().iter().map(sent).collect::<Vec<_>>()),
        json!([["Mine.", true, 1.0, 9], ["Ours.", false, 0.2, 5]])
    );
}

#[test]
fn a_json_array_gets_one_message() {
    for array in ["[{\"input\": \"a\"}]\n", "\n[\n  {\"input\": \"a\"},\n  {\"input\": \"b\"}\n]"] {
        for command in ["fix --batch", "status --batch", "tool-calls --batch", "ask --batch"] {
            Shell::openrouter(&server()).run(command, array).fails(2, "JSON array");
        }
    }
}

#[test]
fn the_cache_answers_the_same_question_to_the_same_model() {
    let server = server();
    let shell = Shell::openrouter(&server);
    for flags in [
        "a --model m",
        "a --model m",
        "b --model m",
        "a --model n",
        "a --model m --seed 1",
        "a --model m --stream",
    ] {
        shell.run(&format!("ask {flags} --cache answers.sqlite"), "").lines(0);
    }
    assert_eq!(server.requests().len(), 4);
    shell.run("ask a --cache schema.json", "").fails(2, "cannot use the cache");
}

#[test]
fn streamed_text_is_the_value_once_or_else_ends_on_it() {
    let pieces =
        |text: &str| Response::stream(&text.split_inclusive(' ').collect::<Vec<_>>(), true);
    let server = Server::new([
        pieces("{a: 'one two three', n: 1}"),
        pieces("{a: 'one two three'}"),
        pieces("{n: 2}"),
    ]);
    let run = || Shell::openrouter(&server).run("ask Go --stream-text", "").out;
    assert_eq!(run(), "{\"a\":\"one two three\",\"n\":1}\n");
    let shell = Shell::openrouter(&server)
        .file("ladder.json5", "{stages: {repair: []}}")
        .file("schema.json", r#"{"required": ["n"]}"#);
    assert_eq!(
        shell.run("ask Go --stream-text --schema schema.json", "").out,
        "{\"a\":\"one two three\n{\"n\":2}\n"
    );
}
