//! Files that release 1490a12 wrote or read. Each must need no request, and give the same result.

use crate::*;

/// A copy of the files, and a server that fails whatever it is asked.
fn stored() -> (Shell, Server) {
    let server = Server::new([]);
    (Shell::openrouter(&server).copy_of("tests/release-1"), server)
}

#[test]
fn a_batch_resumes() {
    let (shell, server) = stored();
    let answers = shell.read("answers.jsonl");
    let ran = shell.run("ask --batch questions.jsonl --out answers.jsonl --schema schema.json", "");
    assert_eq!((ran.code, shell.read("answers.jsonl")), (0, answers), "{}", ran.err);
    assert!(server.requests().is_empty() && !ran.err.contains("warning"), "{}", ran.err);
}

#[test]
fn the_speaker_cache_answers_in_both_modes() {
    for (flags, expected) in
        [("", "book.span.json"), (" --mode passage --vote majority", "book.passage.json")]
    {
        let (shell, server) = stored();
        let command = "abm-refine --tagged book.json --cache speakers.sqlite --model m --strategy model --out-json out.json";
        let ran = shell.run(&format!("{command} --endpoint {}{flags}", server.url), "");
        assert_eq!(ran.code, 0, "{}", ran.err);
        assert_eq!(shell.read("out.json"), shell.read(expected));
        assert!(server.requests().is_empty());
    }
}

#[test]
fn the_settings_keep_their_meaning() {
    let file = stored().0.folder;
    let settings = ladder::Settings::resolve(
        &Default::default(),
        |name| (name == "OPENROUTER_API_KEY").then(|| "sk".into()),
        Some(&file.path().join("ladder.json5")),
    )
    .unwrap();
    let ladder = ladder::Ladder::new(&settings, "draft").unwrap();
    let models = |stage| {
        let stage = ladder.stage(stage).unwrap();
        stage.router().models().iter().map(|model| model.id()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        ["draft", "mine", "repair"].map(models),
        ["vendor/first:free vendor/second:free", "vendor/own:free", ""]
    );
    let policy = ladder.router().policy();
    let times = [policy.timeout, policy.deadline, policy.backoff, policy.max_backoff];
    assert_eq!(times.map(|time| time.as_millis()), [30_000, 120_000, 100, 1000]);
    assert_eq!([policy.max_calls, policy.attempts_per_key], [8, 3]);
    assert_eq!(
        [policy.local_repair, policy.accept_guess, policy.native_format],
        [true, false, false]
    );
    assert_eq!(settings.config().requests_per_minute, Some(0));
}
