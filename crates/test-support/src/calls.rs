//! Tools, cases and invariants for the tool-call parser.

use std::sync::LazyLock;

use llm_core::{ChatEvent, Tool};
use serde_json::{Value, json};
use tool_calls::{Piece, Toolbox};

/// Pieces of the formats that calls come in.
pub const MARKERS: &[&str] = &[
    "<tool_call>",
    "</tool_call>",
    "<function=shell>",
    "</function>",
    "<parameter=command>",
    "</parameter>",
    "[TOOL_CALLS]",
    "[ARGS]",
    "<|python_tag|>",
    "<|channel|>",
    "<|start|>",
    "<|message|>",
    "<|end|>",
    "<|call|>",
    "analysis",
    "assistantfinal",
    "commentary to=",
    "<｜tool▁call▁begin｜>",
    "<｜tool▁sep｜>",
    "<｜tool▁call▁end｜>",
    "<｜DSML｜invoke name=\"shell\">",
    "</｜DSML｜invoke>",
    "</s>",
    "shell",
    "For example:",
    r#"{"name": "shell", "arguments": {"command": "ls"}}"#,
    r#"{"command": "ls"}"#,
    r#"{"name": "clock"}"#,
];

/// `shell(command, retries?)` and `clock()`.
pub static TOOLS: LazyLock<Toolbox> = LazyLock::new(|| {
    let properties = json!({"command": {"type": "string"}, "retries": {"type": "integer"}});
    let mut tools = Toolbox::new(jsonfix::Options::new());
    tools
        .declare(Tool::new(
            "shell",
            "",
            json!({"type": "object", "properties": properties, "required": ["command"]}).into(),
        ))
        .unwrap();
    tools.declare(Tool::new("clock", "", json!({"type": "object"}).into())).unwrap();
    tools
});

/// The model-labelled cases.
pub fn cases() -> Vec<Value> {
    crate::score::parse_lines(include_str!("../../../tests/cases/toolcalls.jsonl"))
}

/// In chunks of `size` characters the text gives the same result, and its pieces add up to it.
pub fn chunked(text: &str, size: usize) {
    let (mut parser, chars) = (TOOLS.parser(), text.chars().collect::<Vec<_>>());
    let mut pieces: Vec<_> = chars
        .chunks(size)
        .flat_map(|chunk| parser.push(ChatEvent::Text(chunk.iter().collect())))
        .collect();
    let (last, parsed) = parser.finish();
    assert_eq!(parsed, TOOLS.parse(text), "{text:?}");

    pieces.extend(last);
    let (mut said, mut thought) = (String::new(), String::new());
    for piece in pieces {
        match piece {
            Piece::Text(text) => said += &text,
            Piece::Reasoning(text) => thought += &text,
            Piece::Reclassified(text) => (said, thought) = (String::new(), thought + &text),
            other => panic!("{other:?}"),
        }
    }
    assert_eq!((said, thought), (parsed.text, parsed.reasoning), "{text:?}");
}
