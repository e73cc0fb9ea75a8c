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
    assert_eq!(server.models(), ["meta/muse-spark-1.3-contributor"; 2]);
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
    assert!(shell.run("doc chat --help", "").out.contains("PAID"));
}

#[test]
fn a_stream_that_breaks_after_text_is_an_error() {
    let server = Server::new([Response::stream(&["Half"], false)]);
    let ran = Shell::openrouter(&server).run("doc chat Go", "");
    assert_eq!((ran.code, ran.out.as_str(), server.requests().len()), (1, "Half\n", 1));
}

#[test]
fn summaries_and_stock_questions_say_what_they_are() {
    let shell = Shell::openrouter(&Server::new([Response::chat(r#"{"summary": "One."}"#)]));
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
