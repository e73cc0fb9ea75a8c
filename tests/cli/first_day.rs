//! A newcomer's mistakes. Each gets the right result, or its cause and its remedy.

use crate::*;

fn answering() -> Server {
    Server::by(|request| match request.body()["stream"] == true {
        true => Response::stream(&["Yes."], true),
        false => Response::chat(r#"{"n": 1, "summary": "One.", "status": "done"}"#),
    })
}

#[test]
fn text_where_a_file_is_expected() {
    let shell = Shell::openrouter(&answering()).file("tools.json", "[]");
    let long = "word".repeat(200);
    for (command, text) in [
        ("fix", "{a:1}"),
        ("fix", r#"{"file": "a.txt"}"#),
        ("status", "All done"),
        ("status", "Done, see report.md"),
        ("tool-calls --tools tools.json", "<tool_call>"),
        ("doc summarize", &long),
        ("extract --schema schema.json", "It costs 5."),
    ] {
        let output = shell.command(command).arg(text).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{said}");
        assert!(
            said.contains("if that is the text itself, pipe it in") && said.len() < 300,
            "{said}"
        );
    }
    assert_eq!(shell.run("fix -", "{a:1}").lines(0), [json!({"a": 1})]);
    assert!(shell.run("fix reply.txt", "").err.ends_with("; check the path\n"));
}

#[test]
fn a_files_name_where_text_is_expected() {
    let shell = Shell::openrouter(&answering()).file("prompt", "Count.");
    for command in [
        "ask prompt",
        "ask prompt --input -",
        "ask Count --system prompt",
        "extract --schema schema.json --prompt prompt",
        "doc chat prompt",
        "doc sketch --purpose prompt",
        "work prompt",
    ] {
        shell.run(command, "1").fails(2, r#"write "$(cat prompt)""#);
    }
    shell.run("ask mistyped.txt", "").fails(2, "is a file's name");
    assert_eq!(shell.run("ask Count", "").err, "");
}

/// The start of a ZIP archive whose first member is `name`.
fn zip(name: &str) -> Vec<u8> {
    [b"PK\x03\x04", &[0; 26][..], name.as_bytes(), &[0xff; 40]].concat()
}

#[test]
fn a_document_that_is_not_text_gets_the_name_of_a_converter() {
    for (bytes, saying) in [
        (
            b"%PDF-1.4\nall in ASCII".to_vec(),
            "a PDF, and not text; convert it first, as with `pdftotext",
        ),
        (
            zip("word/document.xml"),
            "a DOCX document, and not text; convert it first, as with `pandoc",
        ),
        (
            zip("mimetypeapplication/epub+zip"),
            "an EPUB, and not text; convert it first, as with `pandoc",
        ),
        (zip("other"), "a ZIP archive"),
        (br"{\rtf1\ansi Hello}".to_vec(), "an RTF document"),
    ] {
        let shell = Shell::openrouter(&answering()).file("it", bytes);
        for command in ["fix it", "fix --batch it", "status it"] {
            shell.run(command, "").fails(2, saying);
        }
    }
    for (bytes, saying) in [
        (b"%PDF-1.4\nall in ASCII".to_vec(), "a damaged PDF"),
        (zip("word/document.xml"), "a damaged DOCX"),
        (zip("mimetypeapplication/epub+zip"), "an EPUB, and not text; convert it first"),
        (br"{\rtf1\ansi Hello}".to_vec(), "an RTF document"),
    ] {
        let shell = Shell::openrouter(&answering()).file("it", bytes);
        for command in ["doc annotate it", "ask Go --input it"] {
            shell.run(command, "").fails(2, saying);
        }
    }
    // It starts as a bitmap does.
    assert_eq!(Shell::new().run("fix", "BMW: {a: 1}").lines(0), [json!({"a": 1})]);
}

#[test]
fn a_file_that_is_not_utf8_only_in_its_last_byte_is_refused() {
    let shell = Shell::openrouter(&answering());
    for command in ["fix", "ask", "doc summarize"] {
        shell
            .run(command, b"n: 1\nname: caf\xe9")
            .fails(2, "line 2 is not UTF-8; save it as UTF-8");
    }
}

#[test]
fn an_endpoint_with_no_model_lists_its_models() {
    let listing = json!({"data": [{"id": "llama3.2"}, {"id": "qwen3"}]});
    let server = Server::by(move |_| Response::json(200, &listing)).with_listing();
    let shell = Shell::new().file("tools.json", "[]");
    for command in [
        "ask Go",
        "extract --schema schema.json",
        "chat --tools tools.json",
        "work Go",
        "doc annotate",
    ] {
        let ran = shell.run(&format!("{command} --endpoint {}", server.url), "Text");
        ran.fails(2, "give --model");
        ran.fails(2, "it has: llama3.2, qwen3");
    }
    shell.run(&format!("ask Go --endpoint {}", dead_url()), "").fails(2, "could not be listed");
}

#[test]
fn a_missing_key_points_to_ollama() {
    for command in ["ask Go", "extract --schema schema.json", "work Go", "doc summarize"] {
        Shell::new()
            .run(command, "Text")
            .fails(2, "start without one on a model of your own Ollama");
    }
}

#[test]
fn one_idea_has_one_flag_name() {
    let shell = Shell::new();
    let help = |command: &str| shell.run(&format!("{command} --help"), "").out;
    for command in ["ask", "extract", "abm-refine", "serve", "doc annotate", "doc summarize"] {
        assert!(help(command).contains("--concurrency <N>"), "{command}");
    }
    for command in [
        "ask", "extract", "chat", "work", "doc annotate", "doc summarize", "doc sketch",
        "doc chat", "doc questions",
    ] {
        let help = help(command);
        assert!(
            help.contains("--temperature <T>") && help.contains("--max-tokens <N>"),
            "{command}"
        );
    }
    assert_eq!(shell.run("abm-refine --max-concurrency 2 --help", "").code, 0);
}

#[test]
fn the_sampling_flags_reach_the_server() {
    for command in [
        "ask Go",
        "chat --tools tools.json",
        "work Go",
        "doc annotate",
        "doc summarize",
        "doc chat Go",
        "doc questions Go",
    ] {
        let server = answering();
        let shell = Shell::openrouter(&server).file("tools.json", "[]");
        shell.run(&format!("{command} --temperature 1.5 --max-tokens 77"), "Text\n");
        let body = server.requests()[0].body();
        assert_eq!(
            [&body["temperature"], &body["max_tokens"]],
            [&json!(1.5), &json!(77)],
            "{command}"
        );
    }
}

#[test]
fn tables_and_json_lines_as_people_save_them() {
    let extract = "extract --schema schema.json --no-grounding";
    let run = |name, content, flags: &str| {
        let shell = Shell::openrouter(&answering()).file(name, content);
        shell.run(&format!("{extract} {flags} {name}"), "Text")
    };
    let ran = run("a.csv", "Orders in May;\n# Exported today\n\nid;Text\n7;One\n", "--column text");
    let rows = ran.lines(0);
    assert_eq!(json!([rows.len(), rows[0]["id"], rows[0]["line"]]), json!([1, "7", 5]));
    run("a.csv", "Orders\nid,body\n1,x\n", "--column text").fails(2, "one of: id, body");
    run("a.csv", "kind,body\ntext,x\ntext,y\n", "--column text").fails(2, "one of: kind, body");
    run("a.csv", "\r\n", "--column text").fails(2, "a.csv has no rows");

    let rows = run("a.jsonl", "// Exported today\n{\"text\": \"One\"}", "--column text").lines(1);
    assert_eq!(json!([rows[0]["ok"], rows[1]["ok"]]), json!([false, true]));
    run("a.jsonl", "{}\r{}\r", "--examples").fails(2, "lone carriage returns");
    run("a.jsonl", "", "--examples").fails(2, "holds no examples");
}
