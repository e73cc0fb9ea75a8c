//! `ladder abm-refine`.

use crate::*;

const TAM: &str = r#"{"speaker": "the boy", "confidence": 0.8}"#;

fn story() -> Shell {
    Shell::new()
        .file("in.json", include_str!("../../examples/ferry.json"))
        .file("gold.jsonl", include_str!("../../examples/ferry.gold.jsonl"))
}

/// A run on the model alone, unless `flags` choose a strategy.
fn refine(url: &str, flags: &str) -> String {
    let strategy = if flags.contains("--strategy") { "" } else { " --strategy model" };
    format!("abm-refine --tagged in.json --endpoint {url} --votes 1 --out-json {flags}{strategy}")
}

#[test]
fn every_flag_does_its_job_through_rate_limits() {
    let mut trouble = vec![Response::error(429, "slow down"), Response::error(500, "oops")];
    let server = Server::by(move |_| trouble.pop().unwrap_or_else(|| Response::chat(TAM)));
    let shell = story().env("OPENAI_API_KEY", "sk-local");
    let flags = "out.json --out-md review.md --model tiny --cache-dir kept --metrics-jsonl m.jsonl --eval-after --gold gold.jsonl --status tqdm --verbose";
    let ran = shell.run(&refine(&server.url, flags), "");
    assert_eq!(
        (ran.code, ran.out.lines().next()),
        (0, Some("accuracy: 37.5% (3/8)")),
        "{}",
        ran.err
    );
    assert!(ran.out.contains("speaker: 50.0% (4/8)") && ran.err.contains("8/8, "), "{}", ran.err);
    assert!(server.requests().iter().all(|request| request.key.as_deref() == Some("sk-local")));
    assert_eq!(server.models(), ["tiny"; 10]);
    assert_eq!(
        parse_lines(&shell.read("m.jsonl"))
            .iter()
            .map(|line| line["requests"].as_u64().unwrap())
            .sum::<u64>(),
        10
    );
    assert!(
        shell.read("review.md").contains("spans modified: 8")
            && shell.read("reports/out.eval.md").contains("| Tam | 8 |")
    );

    let cached = shell.run(
        &refine(&dead_url(), "other.json --model tiny --cache kept/llm.cache.sqlite --manage-llm"),
        "",
    );
    assert_eq!((cached.code, shell.read("other.json")), (0, shell.read("out.json")));
}

#[test]
fn a_named_provider_is_asked_and_may_refuse_our_sampling() {
    let server = Server::by(|request| match request.body()["temperature"].is_null() {
        true => Response::chat(TAM),
        false => Response::error(400, "Unsupported parameter: 'temperature'"),
    });
    let providers = format!("{{providers: {{shed: {{endpoint: '{}'}}}}}}", server.url);
    let shell = story().file("own.json5", &providers);
    let command = refine(&dead_url(), "out.json --model tiny@shed --config own.json5");
    let ran = shell.run(&command, "");
    assert!(ran.code == 0 && ran.err.contains("8 changed"), "{}", ran.err);
    assert!(server.models().iter().all(|model| model == "tiny"));
    shell.run(&format!("{command} --manage-llm"), "").fails(2, "without its @provider");
}

#[test]
fn refusals_name_the_remedy() {
    story().run(&refine(&dead_url(), "out.json"), "").fails(1, "--manage-llm");
    story()
        .run("abm-refine --tagged in.json --out-json out.json --dry-run --votes 0", "")
        .fails(2, "votes");
    story()
        .run("abm-refine --tagged schema.json --out-json out.json --dry-run", "")
        .fails(2, "\"chapters\" is missing");
}

#[test]
fn an_empty_reply_is_malformed_and_a_passage_keeps_its_paragraphs() {
    let server = Server::by(|_| Response::chat(""));
    let ran = story().run(&refine(&server.url, "out.json --mode passage"), "");
    assert!(ran.code == 0 && ran.err.contains("0 changed; 8 still Unknown"), "{}", ran.err);
    assert!(
        server.requests().iter().any(|request| request.text.contains("said Ilse.\\nTam looked"))
    );
}

#[test]
fn an_output_that_cannot_be_written_costs_no_request() {
    let server = Server::new([]);
    story().run(&refine(&server.url, "in.json/out.json"), "").fails(1, "cannot write");
    assert_eq!(server.requests().len(), 0);
}

#[test]
fn a_killed_run_resumes_from_its_cache() {
    let shell = story().file("out.json", "the last good book");
    let hung = Response::chat(TAM).hung();
    let server = Server::new([Response::chat(TAM), Response::chat(TAM), Response::chat(TAM), hung]);
    let mut child = shell.spawn(&refine(&server.url, "out.json --max-concurrency 1"));
    server.await_requests(4);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(shell.read("out.json"), "the last good book");

    let server = Server::by(|_| Response::chat(TAM));
    assert_eq!(
        (shell.run(&refine(&server.url, "out.json"), "").code, server.requests().len()),
        (0, 5)
    );
}

#[test]
fn two_runs_share_a_cache() {
    let shell = story();
    let server = Server::by(|_| Response::chat(TAM));
    let runs =
        ["a.json --model a", "b.json --model b"].map(|flags| format!("{flags} --cache one.sqlite"));
    for child in runs.each_ref().map(|flags| shell.spawn(&refine(&server.url, flags))) {
        let output = child.wait_with_output().unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("warning"),
            "{output:?}"
        );
    }
    for flags in runs {
        assert!(
            shell
                .run(&refine(&dead_url(), &format!("{flags} --dry-run")), "")
                .out
                .contains("cache hits: 8\n")
        );
    }
}

#[test]
fn context_needs_no_server_and_a_cascade_shows_its_saving() {
    let shell = story();
    let ran = shell
        .run(&refine(&dead_url(), "out.json --strategy context --floor 0 --gold gold.jsonl"), "");
    assert!(ran.code == 0 && ran.err.contains("8 changed; 0 still Unknown"), "{}", ran.err);
    assert!(ran.out.starts_with("accuracy: 100.0% (8/8)"), "{}", ran.out);

    let dry = shell.run(&refine(&dead_url(), "out.json --strategy cascade --dry-run"), "");
    let server = Server::by(|_| Response::chat(TAM));
    assert_eq!(shell.run(&refine(&server.url, "out.json --strategy cascade"), "").code, 0);
    let saving =
        format!("requests: {}\nrequests of --strategy model: 8; ", server.requests().len());
    assert!(dry.out.contains(&saving) && server.requests().len() < 8, "{}", dry.out);
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    for (flags, remedy) in [
        ("--review", "add --strategy"),
        ("--narrator Tam", "add --strategy"),
        ("--strategy context --accept original", "--floor 0"),
        ("--strategy context --corrections in.json", "two purposes"),
    ] {
        story().run(&refine(&dead_url(), &format!("out.json {flags}")), "").fails(2, remedy);
    }
}

#[test]
fn a_reviews_answers_outlast_it_under_any_strategy() {
    let shell = story();
    let keys = "1\nx\nb\nn\nthe boy\ns\nq\n";
    let ran = shell.run(
        &refine(&dead_url(), "out.json --strategy context --review --corrections mine.jsonl"),
        keys,
    );
    assert!(
        ran.code == 0 && ran.err.contains("[WHO?] “") && ran.err.contains("1 correction kept"),
        "{}",
        ran.err
    );
    let saved = parse_lines(&shell.read("mine.jsonl"));
    assert_eq!((&saved[1]["id"], &saved[1]["speaker"]), (&saved[0]["id"], &json!("Tam")));

    let server = Server::by(|_| Response::chat(r#"{"speaker": "Ilse", "confidence": 1}"#));
    assert_eq!(shell.run(&refine(&server.url, "other.json --corrections mine.jsonl"), "").code, 0);
    assert_eq!(
        (server.requests().len(), shell.read("other.json").matches("\"manual\"").count()),
        (7, 1)
    );
}

#[test]
fn by_default_a_cascade_asks_ollama_and_sends_it_no_key() {
    let server = Server::by(|_| Response::chat(TAM));
    let shell = story().env("OLLAMA_HOST", &server.url).env("OPENAI_API_KEY", "sk-secret");
    let command = "abm-refine --tagged in.json --out-json out.json --model tiny";
    let ran = shell.run(command, "");
    assert!(ran.code == 0 && ran.err.contains("6 settled by context"), "{}", ran.err);
    assert_eq!(server.models(), ["tiny"; 6]);
    assert!(server.requests().iter().all(|request| request.key.is_none()));
    let cached = shell.run(&format!("{command} --endpoint {}", dead_url()), "");
    assert_eq!(cached.code, 0, "{}", cached.err);
}

#[test]
fn the_managed_ollama_is_the_one_at_ollama_host() {
    let server = Server::by(|_| Response::json(200, &json!({"version": "0.24.0"})));
    let shell = story().env("OLLAMA_HOST", &server.url);
    shell.run("abm-refine --tagged in.json --out-json out.json --manage-llm", "");
    assert!(server.requests()[0].path.starts_with("/api/"));
}

#[test]
fn a_name_that_is_not_utf8_is_not_saved() {
    let command = refine(&dead_url(), "out.json --strategy context --review");
    let ran = story().run(&command, b"n\nZo\xeb\nq\n");
    assert!(ran.err.contains("not UTF-8") && !ran.err.contains("saved:"), "{}", ran.err);
}
