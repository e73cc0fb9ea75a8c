//! Files that release f1c3202 wrote or read, used as their README says.
//!
//! Nothing listens where their settings point, so a command that needs a request fails.

use crate::*;

const ENDPOINT: &str = "http://127.0.0.1:18642";
const BATCH: &str = "ask --batch questions.jsonl --schema schema.json";
const EXTRACT: &str = "extract --schema receipt.schema.json --free /note";

fn stored() -> Shell {
    Shell::new().env("NEAR_KEY", "sk-near").copy_of("tests/release-2")
}

/// The files, with their settings pointed at `server`.
fn stored_for(server: &Server) -> Shell {
    let shell = stored();
    let settings = shell.read("ladder.json5").replace(ENDPOINT, &server.url);
    shell.file("ladder.json5", settings)
}

#[track_caller]
fn run(shell: &Shell, command: &str) -> Ran {
    let ran = shell.run(&format!("{command} --config ladder.json5"), "");
    assert_eq!(ran.code, 0, "{command}: {}", ran.err);
    ran
}

fn values(reports: &str) -> Vec<Value> {
    let mut reports = parse_lines(reports);
    reports.sort_by_key(|report| report["line"].as_u64());
    reports.into_iter().map(|report| report["value"].clone()).collect()
}

#[test]
fn reports_and_tables_resume_unchanged() {
    for (command, files) in [
        (format!("{BATCH} --out answers.jsonl"), &["answers.jsonl"][..]),
        (format!("{EXTRACT} receipts --out receipts.jsonl"), &["receipts.jsonl"]),
        (
            format!("{EXTRACT} rows.csv --column text --out table.csv"),
            &["table.csv", "table.csv.jsonl"],
        ),
    ] {
        let shell = stored();
        run(&shell, &command);
        run(&shell, &command);
        for file in files {
            assert_eq!(shell.read(file), stored().read(file), "{command}");
        }
    }
}

#[test]
fn the_answer_cache_answers_questions_and_documents() {
    let shell = stored();
    let cached = run(&shell, &format!("{BATCH} --cache answers.sqlite"));
    assert_eq!(values(&cached.out), values(&shell.read("answers.jsonl")));
    for (command, expected) in [
        ("doc summarize essay.md --by heading", "essay.summary.json"),
        ("doc annotate essay.md --mode depth", "essay.notes.json"),
    ] {
        assert_eq!(
            run(&shell, &format!("{command} --cache answers.sqlite")).out,
            shell.read(expected)
        );
    }
}

#[test]
fn the_speaker_cache_answers_in_both_modes() {
    for (flags, expected) in
        [("", "book.span.json"), (" --mode passage --vote majority", "book.passage.json")]
    {
        let shell = stored();
        let files = "--tagged book.json --out-json out.json --cache speakers.sqlite";
        let model = format!("--model m --endpoint {ENDPOINT}/v1 --strategy model");
        let ran = shell.run(&format!("abm-refine {files} {model}{flags}"), "");
        assert_eq!((ran.code, shell.read("out.json")), (0, shell.read(expected)), "{}", ran.err);
    }
}

#[test]
fn decisions_about_speakers_are_kept() {
    let shell = stored();
    let ran =
        shell.run("abm-refine --tagged book.json --out-json mine.json --strategy context", "");
    assert_eq!((ran.code, shell.read("mine.json")), (0, stored().read("mine.json")), "{}", ran.err);
}

#[test]
fn a_broken_batch_asks_only_its_failed_and_torn_lines() {
    let server = Server::by(|_| Response::chat(r#"{"city": "New"}"#));
    let shell = stored_for(&server);
    run(&shell, &format!("{BATCH} --out answers.broken.jsonl"));
    let mut seeds: Vec<_> =
        server.requests().iter().map(|request| request.body()["seed"].as_i64()).collect();
    seeds.sort();
    assert_eq!(seeds, [None, Some(8)]);
    let cities: Vec<_> = values(&shell.read("answers.broken.jsonl"))
        .iter()
        .map(|value| value["city"].clone())
        .collect();
    assert_eq!(json!(cities), json!(["Tartu", "New", null, "Käsmu", "New"]));
}

#[cfg(unix)]
#[test]
fn work_that_passed_is_only_checked_again() {
    let shell = stored();
    let mut command = shell.command("work --resume --log work.passed.jsonl --config ladder.json5");
    let output = command.args(["--check", "grep -q stop"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn open_work_goes_on_with_its_task_and_advice() {
    let server = Server::new(["status: DONE", "Verdict: DONE"].map(Response::chat));
    let shell = stored_for(&server);
    let log = parse_lines(&shell.read("work.open.jsonl"));
    let ran = run(&shell, "work --resume --log work.open.jsonl");
    assert!(ran.err.contains("round 3, worker"), "{}", ran.err);
    let prompt = server.requests()[0].body()["messages"][0]["content"].to_string();
    let advice = log.iter().rev().find_map(|event| event["advice"].as_str()).unwrap();
    for part in advice.lines().chain(log[0]["task"].as_str()) {
        assert!(prompt.contains(part), "{prompt}");
    }
}

#[test]
fn the_settings_keep_their_meaning() {
    let server = Server::by(|request| match request.path.starts_with("/local") {
        true => Response::chat("[1]"),
        false => Response::error(400, "no"),
    });
    run(&stored_for(&server), "ask Count --stage mine");
    let requests = server.requests();
    assert_eq!(server.models(), ["own", "last"]);
    assert_eq!(
        [requests[0].key.as_deref(), requests[1].key.as_deref()],
        [Some("Token sk-near"), None]
    );
    assert!(requests[0].head.iter().any(|line| line == "x-team: birds"));
    assert_eq!(requests[0].body()["response_format"], Value::Null);
}
