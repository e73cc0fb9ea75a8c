//! `ladder fix`.

use super::*;

#[test]
fn prints_the_json_with_its_order_and_digits() {
    let ran = Shell::new().run("fix", "Here: {z: 1.50, a: 12345678901234567890123,}");
    assert_eq!(
        (ran.code, ran.out.as_str(), ran.err.as_str()),
        (0, "{\"z\": 1.50, \"a\": 12345678901234567890123}\n", "")
    );
}

#[test]
fn a_cut_value_or_a_guess_is_printed_only_if_allowed() {
    for (text, value, flag) in [
        (r#"{"city": "Tar"#, json!({"city": "Tar"}), "--allow-cut"),
        ("[1, 25", json!([1, 25]), "--allow-cut"),
        (r#"{"price": 3,50}"#, json!({"price": 3}), "--allow-guess"),
        ("[1, ...]", json!([1]), "--allow-guess"),
    ] {
        let shell = Shell::new();
        let refused = shell.run("fix", text);
        assert_eq!(refused.out, "");
        refused.fails(1, flag);
        let allowed = shell.run(&format!("fix {flag}"), text);
        assert_eq!(allowed.lines(0), std::slice::from_ref(&value));
        assert!(allowed.err.starts_with("warning:"), "{}", allowed.err);
        assert_eq!(shell.run("fix --report", text).lines(0)[0]["value"], value);
    }
    Shell::new().run("fix --allow-cut", "[NaN, \"a").fails(1, "--allow-guess");
}

#[test]
fn missing_closers_alone_are_added() {
    let ran = Shell::new().run("fix -", "[true");
    assert_eq!(ran.lines(0), [json!([true])]);
    assert!(ran.err.contains("unclosed"), "{}", ran.err);
}

#[test]
fn the_report_has_the_value_certainty_ending_and_repairs() {
    let repairs = json!([{"kind": "unquoted_key", "start": 1, "end": 2}, {"kind": "coercion", "start": 4, "end": 7}]);
    let report = json!({"ok": true, "value": {"n": 3}, "certainty": "sure", "ending": "complete", "repairs": repairs});
    assert_eq!(
        Shell::new().run("fix --report --schema schema.json", "{n: \"3\"}").lines(0),
        [report]
    );
    assert_eq!(
        Shell::new().run("fix --report --schema schema.json", "{n: []}").lines(1)[0]["violations"]
            [0]["path"],
        "/n"
    );
}

#[test]
fn explain_shows_each_repair_in_place() {
    let ran = Shell::new()
        .run("fix --explain --allow-guess", "\u{1b}[2J\n{\n\t\"名前\": 'x',\n  \"n\": NaN\n}");
    insta::assert_snapshot!(ran.err);
}

#[test]
fn files_are_read_as_people_save_them() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let text = "{\"n\": 1,\r\n\"é\": 2}\r\n";
    for saved in [
        format!("\u{feff}{text}").into_bytes(),
        utf16(text, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
    ] {
        let shell =
            Shell::new().file("reply", saved).file("wide.json", utf16(SCHEMA, u16::to_le_bytes));
        let report = shell.run("fix reply --schema wide.json --report", "").lines(0).remove(0);
        assert_eq!(
            (&report["value"], &report["certainty"]),
            (&json!({"n": 1, "é": 2}), &json!("exact"))
        );
    }
}

#[test]
fn each_refusal_says_what_to_do() {
    let shell = Shell::new().file("bad.json", r#"{"type": "text"}"#);
    shell.run("fix", "I cannot help.").fails(1, "holds no JSON");
    shell.run("fix missing.txt", "").fails(2, "cannot read missing.txt");
    shell
        .run("fix --schema bad.json", "{}")
        .fails(2, "bad.json: the schema is not a usable JSON Schema");
    shell.run("fix", b"[\"caf\xe9\"]").fails(2, "save it as UTF-8");
    shell.run("fix", "[".repeat(100_000)).fails(2, "--max-depth");
    shell.run("fix --max-parts 3", "[a, b, c, d]").fails(2, "--max-parts");
    shell.run(r#"fix --schema {"name":"string"}"#, "{}").fails(2, "names with their types");
    shell.run("fix --schema {type:object}", "{}").fails(2, "not valid JSON");
    shell.run("fix --max-bytes 3", "[1, 2]").fails(2, "--max-bytes");
}

#[test]
fn a_batch_goes_on_after_bad_lines_and_keeps_its_order() {
    let input = [
        &b"\xEF\xBB\xBF{\"id\": 7, \"input\": \"[1,\\n]\", \"other\": 0}\r\n\r\n"[..],
        b"not json\n{\"id\": \"b\"}\n\xff\n{\"input\": \"1\", \"schema\": 5}\n",
        br#"{"input": "[\"2\"]", "schema": {"items": {"type": "integer"}}}"#,
    ];
    let lines = Shell::new().run("fix --batch", input.concat()).lines(1);
    let brief: Vec<_> = lines
        .iter()
        .map(|line| json!([line["id"], line["ok"], line["value"], line["error"].is_string()]))
        .collect();
    let bad = |id: Value| json!([id, false, null, true]);
    assert_eq!(
        brief,
        [
            json!([7, true, [1], false]),
            bad(json!(null)),
            bad(json!("b")),
            bad(json!(null)),
            bad(json!(null)),
            json!([null, true, [2], false])
        ]
    );
}

#[test]
fn a_schema_may_have_comments_and_its_formats_may_be_turned_off() {
    let schema = "// A day.\n{\"type\": \"string\", /* ISO */ \"format\": \"date\",}";
    let shell = Shell::new().file("day.jsonc", schema);
    assert_eq!(shell.run("fix --schema day.jsonc", "'2031-02-28'").lines(0), [json!("2031-02-28")]);
    let broken = Shell::new().file("s.jsonc", "// Né\n{\"enum\":\n[\"a\" 1]}");
    broken.run("fix --schema s.jsonc", "1").fails(2, "line 3");
    shell.run("fix --schema day.jsonc", "'soon'").fails(1, "is not a \"date\"");
    assert_eq!(
        shell.run("fix --schema day.jsonc --no-formats", "'soon'").lines(0),
        [json!("soon")]
    );
    let line = r#"{"input": "'soon'", "schema": {"type": "string", "format": "date"}}"#;
    assert_eq!(shell.run("fix --batch", line).lines(1)[0]["ok"], false);
    assert_eq!(shell.run("fix --batch --no-formats", line).lines(0)[0]["value"], "soon");
}

#[test]
fn a_meant_backslash_is_kept_unless_escapes_are_literal() {
    let text = r#"["\frac{1}{2}"]"#;
    for command in ["fix", "fix --latex"] {
        let ran = Shell::new().run(command, text);
        assert_eq!((ran.lines(0), ran.err.as_str()), (vec![json!([r"\frac{1}{2}"])], ""));
    }
    let places = json!([{"kind": "latex_escape", "start": 2, "end": 7}]);
    assert_eq!(Shell::new().run("fix --report", text).lines(0)[0]["repairs"], places);
    let report = Shell::new().run("fix --report --literal-escapes", text).lines(0).remove(0);
    assert_eq!((&report["certainty"], &report["warnings"]), (&json!("exact"), &places));
}
