//! `ladder doc`.

use crate::*;

const TEXT: &str = "\u{feff}Bees vote\r\nby dancing.";

#[test]
fn annotations_are_printed_streamed_and_drawn() {
    let notes = r#"[{"anchor": "vote by", "summary": "They vote."}, {"anchor": "wasps", "summary": "No."}]"#;
    let server = Server::by(move |request| {
        if request.body()["stream"] == true {
            Response::stream(&[notes], true)
        } else {
            Response::chat(notes)
        }
    });
    let shell = Shell::openrouter(&server);
    let ran = shell.run("doc annotate --html page.html", TEXT);
    let printed: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!((ran.code, &printed[0]["anchor"]["exact"]), (0, &json!("vote\r\nby")));
    assert!(
        ran.err.contains("dropped the note on \"wasps\"")
            && shell.read("page.html").contains("They vote.")
    );
    assert_eq!(server.requests().len(), 2);
    assert_eq!(
        shell.run("doc annotate --stream", TEXT).lines(0),
        [json!({"annotation": printed[0]}), json!({"value": printed})]
    );
    shell.run("doc annotate --mode depth --persona larry", TEXT).fails(2, "jerry, sally, terry");
}

#[test]
fn each_role_has_its_variable_and_a_flag_outranks_them() {
    let route = r#"{"mode": "PLAN", "confidence": "high", "reasoning": "Large."}"#;
    let server = Server::by(move |request| {
        if request.body()["stream"] == true {
            Response::stream(&["Here", "."], true)
        } else {
            Response::chat(route)
        }
    });
    let shell = Shell::openrouter(&server)
        .env("OPENROUTER_MODEL", "plain")
        .env("OPENROUTER_REASONING_MODEL", "deep")
        .env("OPENROUTER_ROUTER_MODEL", "light");
    for flags in [
        "chat Go",
        "chat Go --mode auto",
        "chat Go --mode essay --model own",
        "sketch --purpose Talk --stage refine",
    ] {
        assert_eq!(shell.run(&format!("doc {flags}"), TEXT).out, "Here.\n");
    }
    assert_eq!(
        server.models(),
        ["plain", "light", "deep", "own", "deepseek/deepseek-r1-0528:free"]
    );
    assert!(shell.run("doc chat --help", "").out.contains("default models are free"));
}

/// Breaks every stream, and answers a buffered request.
fn breaking() -> Server {
    Server::by(|request| match request.body()["stream"] == true {
        true => Response::stream(&["Half"], false),
        false => Response::chat("Whole."),
    })
}

#[test]
fn a_stream_that_breaks_into_a_pipe_is_an_error_that_no_stream_avoids() {
    let server = breaking();
    let shell = Shell::openrouter(&server);
    let ran = shell.run("doc chat Go", "");
    assert_eq!((ran.code, ran.out.as_str(), server.requests().len()), (1, "Half\n", 1));
    assert!(ran.err.contains("--no-stream"), "{}", ran.err);
    for command in ["chat Go", "sketch --purpose Talk"] {
        let ran = shell.run(&format!("doc {command} --no-stream"), TEXT);
        assert_eq!((ran.code, ran.out.as_str(), ran.err.as_str()), (0, "Whole.\n", ""));
    }
    let cut = json!({"choices": [{"message": {"content": "Half"}, "finish_reason": "length"}]});
    let shell = Shell::openrouter(&Server::new([Response::json(200, &cut)]));
    shell.run("doc chat Go --no-stream", "").fails(1, "cut off");
}

#[cfg(unix)]
#[test]
fn a_stream_that_breaks_at_a_terminal_starts_over() {
    use std::{fs::File, io::Read};

    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

    let far = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&far).and_then(|()| unlockpt(&far)).unwrap();
    let path = ptsname(&far, []).unwrap().into_string().unwrap();
    let near = || File::options().write(true).open(&path).unwrap();
    let shell = Shell::openrouter(&breaking());
    let mut child = shell
        .command("doc chat Go")
        .stdin(std::process::Stdio::null())
        .stdout(near())
        .stderr(near())
        .spawn()
        .unwrap();
    let mut screen = Vec::new();
    // On Linux, reading ends with an error when the other side closes.
    let _ = File::from(far).read_to_end(&mut screen);
    let screen = String::from_utf8(screen).unwrap();
    assert!(child.wait().unwrap().success(), "{screen}");
    assert!(
        screen.starts_with("Half\r\n") && screen.ends_with("starts over]\r\n\r\nWhole.\r\n"),
        "{screen:?}"
    );
}

#[test]
fn an_edit_is_the_document_alone() {
    let reply = ["Sure! Here is the new version:\n\n```mark", "down\nBees dance.\n`", "``"];
    let server = Server::by(move |_| Response::stream(&reply, true));
    let ran = Shell::openrouter(&server).run("doc chat Shorten --mode edit --document -", TEXT);
    assert_eq!((ran.code, ran.out.as_str()), (0, "Bees dance.\n"));
    assert!(ran.err.contains("Sure! Here is"), "{}", ran.err);
}

#[test]
fn a_pipe_is_the_document_and_an_edit_needs_one() {
    let server = Server::by(|_| Response::stream(&["Bees dance."], true));
    let shell = Shell::openrouter(&server).file("a.md", "Wasps sting.");
    for mode in ["edit", "fast", "auto"] {
        shell.run(&format!("doc chat Shorten --mode {mode}"), "").fails(2, "no document to edit");
    }
    assert_eq!(shell.run("doc chat Shorten --mode edit", "Bees vote.").out, "Bees dance.\n");
    shell.run("doc chat Use --document a.md", "these notes");
    let asked = |at: usize| server.requests()[at].body()["messages"][1]["content"].to_string();
    assert!(asked(0).contains(r"Bees vote.\n</document>"), "{}", asked(0));
    assert!(asked(1).contains("Wasps") && asked(1).contains("these notes"), "{}", asked(1));
}

#[test]
fn an_edit_that_leaves_text_out_prints_nothing() {
    let reply = ["# Bees\n\n", "[... rest of the document unchanged ...]"];
    let shell = Shell::openrouter(&Server::by(move |_| Response::stream(&reply, true)));
    let ran = shell.run("doc chat Retitle --mode edit", TEXT);
    assert_eq!((ran.code, ran.out.as_str()), (1, ""));
    assert!(ran.err.contains("in place of a part of the document"), "{}", ran.err);
}

#[test]
fn a_file_gets_the_whole_text_though_its_stream_breaks() {
    let server = breaking();
    let shell = Shell::openrouter(&server);
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = shell.command("doc chat Go");
    command.stdin(std::process::Stdio::null()).stdout(file.reopen().unwrap());
    assert!(command.status().unwrap().success());
    assert_eq!(std::fs::read_to_string(file.path()).unwrap(), "Whole.\n");
}

#[test]
fn a_document_that_is_too_long_is_named_as_the_cause() {
    let server = Server::by(|_| Response::error(400, "The maximum context length is 4096 tokens"));
    let shell = Shell::openrouter(&server).file("book.txt", "word ".repeat(8000));
    for (command, saying) in [
        ("sketch book.txt --purpose Talk", "of about 10000 tokens, is too long for this model"),
        ("chat Go --document book.txt", "doc summarize --by heading"),
        (
            "chat Go --document book.txt --mode edit",
            "too long to come back whole in a reply of 8192",
        ),
        ("questions Go --document book.txt", "is too long for this model"),
        ("summarize book.txt", "lower --part-bytes"),
        ("annotate book.txt", "lower --part-bytes"),
    ] {
        let ran = shell.run(&format!("doc {command}"), "");
        assert!(
            ran.code == 1 && ran.out.is_empty() && ran.err.contains(saying),
            "{command}: {}",
            ran.err
        );
    }
}

#[test]
fn a_document_that_ollama_cuts_is_too_long() {
    let reply = json!({
        "system_fingerprint": "fp_ollama",
        "choices": [{"message": {"content": "It ends well."}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 4096, "completion_tokens": 4},
    });
    let shell = Shell::openrouter(&Server::new([Response::json(200, &reply)]));
    let ran = shell.run("doc sketch --purpose Talk --no-stream --model m", "word ".repeat(8000));
    assert_eq!((ran.code, ran.out.as_str()), (1, ""));
    assert!(ran.err.contains("too long for this model: Ollama cut"), "{}", ran.err);
}

#[test]
fn a_rerun_with_the_cache_asks_only_for_what_failed() {
    let document =
        ["One", "Two", "Three"].map(|name| format!("# {name}\n\n{}\n\n", "word ".repeat(150)));
    for (command, requests) in [("annotate", 4), ("summarize --by heading", 4), ("summarize", 5)] {
        let mut has_failed = false;
        let server = Server::by(move |request| {
            match request.text.contains("# Two") && !std::mem::replace(&mut has_failed, true) {
                true => Response::error(400, "No"),
                false => Response::chat(r#"{"anchor": "word", "summary": "It has words."}"#),
            }
        });
        let shell = Shell::openrouter(&server).file("a.md", document.concat());
        let command = format!(
            "doc {command} a.md --part-bytes 1000 --concurrency 3 --cache c.sqlite --model m"
        );
        let first = shell.run(&command, "");
        assert_eq!(
            (first.code, first.out.matches("It has words.").count()),
            (1, 2),
            "{}",
            first.err
        );
        let second = shell.run(&command, "");
        assert_eq!((second.code, server.requests().len()), (0, requests), "{}", second.err);
        assert_eq!(shell.run(&command, "").out, second.out);
        assert_eq!(server.requests().len(), requests);
        shell.run(&format!("{command} --model other"), "");
        assert_eq!(server.requests().len(), 2 * requests - 1);
    }
}

#[test]
fn sections_are_printed_with_their_headings_and_lines() {
    let shell = Shell::openrouter(&Server::by(|_| Response::chat("The bees vote.")));
    let ran = shell.run("doc summarize --by heading", "# Bees\r\n\r\n## Votes\r\nThey vote.\r\n");
    assert_eq!(
        serde_json::from_str::<Value>(&ran.out).unwrap(),
        json!([
            {"heading": "Bees", "lines": [1, 1], "summary": null},
            {"heading": "Votes", "lines": [3, 4], "summary": "The bees vote."},
        ])
    );
    assert_eq!(
        shell.run("doc summarize --by heading", "# Bees\r\r## Votes\rThey vote.\r").out,
        ran.out
    );
    shell.run("doc summarize --by heading", TEXT).fails(2, "no headings");
}

#[test]
fn questions_fail_on_a_bad_key_or_a_dead_endpoint() {
    let server = Server::by(|_| Response::error(401, "No such user"));
    Shell::openrouter(&server).run("doc questions Essay", "").fails(1, "API key");
    let dead = format!("doc questions Essay --model m --endpoint {}", dead_url());
    Shell::new().run(&dead, "").fails(1, "no answer");
}

#[test]
fn summaries_and_stock_questions_say_what_they_are() {
    let shell = Shell::openrouter(&Server::by(|_| Response::chat(r#"{"summary": "One."}"#)));
    let printed =
        |arguments, stdin| serde_json::from_str::<Value>(&shell.run(arguments, stdin).out).unwrap();
    assert_eq!(
        printed("doc summarize", "a\x0c\x0c"),
        json!([{"page": 1, "summary": "One."}, {"page": 2, "summary": null}])
    );
    let asked = printed("doc questions", "An essay");
    assert_eq!(
        (&asked["stock"], &asked["questions"][4]["header"]),
        (&json!(true), &json!("Takeaway"))
    );
}
