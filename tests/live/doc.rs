//! Each `ladder doc` command. A weak model may fail a task, but only in the ways that are documented.

use std::process::Command;

use serde_json::Value;

use crate::setting;

/// What the command prints; nothing if the model's replies could not be used.
fn doc(arguments: &str) -> Option<String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ladder"));
    command.env_clear().arg("doc").args(arguments.split('|')).args([
        "--endpoint",
        &setting("ENDPOINT"),
        "--model",
        &setting("MODEL"),
    ]);
    let output = command
        .args(["--timeout-ms", "400000", "--deadline-ms", "800000", "--max-calls", "2"])
        .output()
        .unwrap();
    let [out, err] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    println!("doc {arguments}: {}\n{out}{err}", output.status);
    let is_the_models_fault = output.status.code() == Some(1)
        && ["can be used", "cannot be used", "cut off"].iter().any(|sign| err.contains(sign));
    assert!(output.status.success() || is_the_models_fault);
    output.status.success().then_some(out)
}

fn json(arguments: &str) -> Value {
    doc(arguments).map(|out| serde_json::from_str(&out).unwrap()).unwrap_or_default()
}

#[test]
#[ignore = "needs Ollama"]
fn every_anchor_is_in_the_document_once() {
    for path in ["examples/bees.txt", "examples/tides.md"] {
        let document = std::fs::read_to_string(path).unwrap();
        for annotation in
            json(&format!("annotate|--mode|depth|{path}")).as_array().into_iter().flatten()
        {
            let whole = ["prefix", "exact", "suffix"]
                .map(|part| annotation["anchor"][part].as_str().unwrap())
                .concat();
            assert_eq!(document.matches(&whole).count(), 1);
        }
    }
}

#[test]
#[ignore = "needs Ollama"]
fn the_other_commands_give_their_shapes() {
    let summary = json("summarize|examples/bees.txt");
    assert!(
        summary.is_null()
            || summary[0]["summary"]
                .as_str()
                .is_some_and(|text| (1..=600).contains(&text.chars().count()))
    );
    let sections = json("summarize|--by|heading|examples/tides.md");
    assert!(sections.is_null() || sections[1]["heading"] == "Spring tides");
    assert_eq!(json("questions|An essay on bees")["questions"].as_array().unwrap().len(), 5);
    for arguments in [
        "sketch|examples/bees.txt|--purpose|A short talk|--max-tokens|400|--no-stream",
        "chat|Shorten the title.|--mode|auto|--document|examples/bees.txt|--max-tokens|200",
    ] {
        assert!(doc(arguments).is_none_or(|text| !text.trim().is_empty()));
    }
}
