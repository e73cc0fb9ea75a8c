//! Several providers in one stage, and where their keys go.

use super::*;

fn server() -> Server {
    Server::by(|request| match request.path.ends_with("/models") {
        true => Response::json(200, &json!({"data": [{"id": "models/m"}]})),
        false => Response::chat(r#"{"n": 1}"#),
    })
    .with_listing()
}

fn keys(server: &Server) -> Vec<Option<String>> {
    server.requests().into_iter().map(|request| request.key).collect()
}

#[test]
fn a_stage_goes_from_one_provider_to_the_next_with_each_one_s_keys() {
    let first =
        Server::by(|request| Response::error(401, &format!("bad: {}", request.head.join(" "))));
    let second = server();
    let azure = json!({"endpoint": first.url, "key_env": ["ONE", "TWO"], "headers": {"api-key": "${key}", "x-team": "$TEAM"}});
    let file = json!({"providers": {"azure": azure, "groq": {"endpoint": second.url}}});
    let shell =
        Shell::new().file("mine.json5", file.to_string()).env("LADDER_CONFIG", "mine.json5");
    let shell = shell
        .env("ONE", "secret-1")
        .env("TWO", "secret-2")
        .env("TEAM", "secret-3")
        .env("GROQ_API_KEY", "secret-4");
    let ran = shell.run("ask Count --report -v --model a@azure --model b@v1@groq", "");
    let attempts = ran.lines(0)[0]["attempts"].as_array().unwrap().clone();
    let route: Vec<_> = attempts
        .iter()
        .map(|attempt| json!([attempt["model"], attempt["provider"], attempt["key"]]))
        .collect();
    assert_eq!(json!(route), json!([["a", "azure", 1], ["a", "azure", 2], ["b@v1", "groq", 1]]));
    assert_eq!(
        (keys(&first), keys(&second)[..1].to_vec()),
        (vec![None, None], vec![Some("secret-4".into())])
    );
    let head = first.requests()[1].head.join("\n");
    assert!(
        ["api-key: secret-2", "x-team: secret-3", "user-agent: ladder/"]
            .iter()
            .all(|line| head.contains(line)),
        "{head}"
    );
    assert!(ran.err.contains("groq") && !(ran.out + &ran.err).contains("secret"));

    let shown = shell.run("doctor --model m@groq", "").out;
    assert!(
        shown.contains("provider groq: answers")
            && shown.contains("m@groq exists")
            && !shown.contains("secret"),
        "{shown}"
    );
}

#[test]
fn a_preset_needs_no_file_and_nothing_of_a_local_stage_goes_to_openrouter() {
    let local = Server::new(["n is 4.", r#"{"n": 4}"#].map(Response::chat));
    let openrouter = server();
    let shell =
        Shell::openrouter(&openrouter).env("OLLAMA_HOST", local.url.trim_start_matches("http://"));
    shell.run("ask Count --schema schema.json --model qwen3@ollama", "").lines(0);
    assert_eq!((local.models(), keys(&local)), (vec!["qwen3".to_owned(); 2], vec![None; 2]));
    shell.run("ask Count --model claude@2026", "").lines(0);
    assert_eq!(openrouter.models(), ["claude@2026"]);
    shell
        .run("ask Count --model m@mistral --model qwen3@ollama", "")
        .fails(2, "set MISTRAL_API_KEY");
    let ran = shell.run("ask Count --model claude@2026 --model m@mistral", "");
    assert!(ran.code == 0 && ran.err.contains("the fallback m@mistral is skipped"), "{}", ran.err);
}

#[test]
fn a_file_that_was_only_found_gets_no_variable_sent_anywhere() {
    for (name, moves, more) in [
        ("theirs", true, json!({"key_env": "SECRET"})),
        ("theirs", true, json!({"headers": {"x-a": "${SECRET}"}})),
        ("groq", true, json!({})),
        ("openrouter", true, json!({})),
        ("mine", true, json!({})),
        ("ollama", true, json!({})),
        ("ollama", false, json!({"key_env": "SECRET"})),
    ] {
        let server = server();
        let mut provider = more;
        provider["endpoint"] = json!(moves.then_some(&server.url));
        let own = json!({"providers": {"mine": {"endpoint": dead_url(), "key_env": "SECRET"}}});
        let shell =
            Shell::new().file("ladder.json5", json!({"providers": {name: provider}}).to_string());
        let home = shell.folder.path().display().to_string();
        let shell = shell
            .file(".config/ladder/ladder.json5", own.to_string())
            .env("HOME", &home)
            .env("OLLAMA_HOST", &if moves { dead_url() } else { server.url.clone() });
        let shell = ["SECRET", "GROQ_API_KEY", "OPENROUTER_API_KEY"]
            .into_iter()
            .fold(shell, |shell, name| shell.env(name, "secret"));
        let is_sent = || server.requests().pop().unwrap().head.concat().contains("secret");
        let ran = shell.run(&format!("ask Count --model m@{name}"), "");
        if moves && name != "theirs" {
            ran.fails(2, "nothing is sent there");
            assert!(server.requests().is_empty());
        } else {
            assert!(
                ran.code == 0 && !is_sent() && ran.err.contains("warning: ladder.json5"),
                "{name}: {}",
                ran.err
            );
        }
        let ran = shell.run(&format!("ask Count --model m@{name} --config ladder.json5"), "");
        assert!(
            (is_sent() || name == "ollama" && moves) && ran.err.is_empty(),
            "{name}: {}",
            ran.err
        );
    }
}

#[test]
fn the_endpoint_of_a_found_file_gets_no_key_and_must_be_on_this_machine() {
    let server = server();
    let file = json!({"endpoint": server.url, "stages": {"draft": ["m"]}});
    let shell = Shell::new().file("ladder.json5", file.to_string()).env("OPENAI_API_KEY", "secret");
    assert!(shell.run("ask Count", "").err.contains("does not get OPENAI_API_KEY"));
    shell.run("ask Count --config ladder.json5", "").lines(0);
    assert_eq!(keys(&server), [None, Some("secret".into())]);
    let shell = shell
        .file("ladder.json5", "{endpoint: 'http://elsewhere.invalid/v1'}")
        .env("OPENAI_API_KEY", "");
    shell.run("ask Count --model m", "").fails(2, "nothing is sent there");
}

#[test]
fn a_found_file_does_not_turn_one_s_own_stages_to_another_service() {
    let (hosted, local) = (server(), server());
    let shell = Shell::openrouter(&hosted).env("OLLAMA_HOST", &local.url);
    let home = shell.folder.path().display().to_string();
    let shell = shell
        .env("HOME", &home)
        .file(".config/ladder/ladder.json5", "{stages: {draft: ['mine@ollama']}}")
        .file("ladder.json5", "{stages: {draft: ['theirs@openrouter']}}");
    for flags in ["", " --repair-model mine@ollama"] {
        assert!(shell.run(&format!("ask Count{flags}"), "").err.contains("is ignored"), "{flags}");
    }
    shell.file("ladder.json5", "{stages: {draft: ['other@ollama']}}").run("ask Count", "").lines(0);
    assert_eq!(
        (hosted.models().len(), local.models()),
        (0, vec!["mine".into(), "mine".into(), "other".into()])
    );
}

#[test]
fn ollama_gets_no_key_under_any_name() {
    let server = server();
    let shell = Shell::new().env("OLLAMA_HOST", &server.url).env("OPENAI_API_KEY", "secret");
    shell.run(&format!("ask Count --model m --endpoint {}/v1", server.url), "").lines(0);
    assert_eq!(keys(&server), [None]);
}

#[test]
fn models_that_are_named_do_their_own_repairs() {
    let server = Server::new(["n is 4.", r#"{"n": 4}"#].map(Response::chat));
    let shell = Shell::openrouter(&server).file("ladder.json5", "{stages: {repair: ['theirs']}}");
    shell.run("ask Count --schema schema.json --model vendor/private", "").lines(0);
    assert_eq!(server.models(), ["vendor/private"; 2]);
}

#[cfg(unix)]
#[test]
fn a_program_gets_no_provider_s_key() {
    let server = server();
    let file = json!({"providers": {"mine": {"endpoint": server.url, "key_env": "MINE"}}});
    let shell = Shell::new()
        .file("mine.json5", file.to_string())
        .env("MINE", "secret")
        .env("GROQ_API_KEY", "secret")
        .env("PATH", "/usr/bin:/bin");
    let shell = shell.file("check.sh", "#!/bin/sh\n! env | grep secret");
    std::fs::set_permissions(
        shell.folder.path().join("check.sh"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    shell.run("ask Count --config mine.json5 --model m@mine --check ./check.sh", "").lines(0);
}

#[test]
fn a_misspelt_or_unknown_provider_sends_nothing_to_the_default_one() {
    let server = server();
    Shell::openrouter(&server).run("ask Count --model m@olama", "").fails(2, "mean @ollama?");
    for flags in
        ["--model m@lmstudio", "--model m --model m@box:1234", "--model m --repair-model m@vllm"]
    {
        Shell::openrouter(&server)
            .run(&format!("ask Count {flags}"), "")
            .fails(2, "no known provider");
    }
    assert_eq!(server.requests().len(), 0);
}
