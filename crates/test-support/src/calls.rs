//! Tools, cases and invariants for the tool-call parser.

use std::sync::LazyLock;

use llm_core::{ChatEvent, Tool};
use serde_json::{Value, json};
use tool_calls::{Parsed, Piece, Toolbox};

/// One whole call to `shell` in each format. Those that have markers of their own come first.
pub const CALLS: &[&str] = &[
    "<tool_call>\n{\"name\": \"shell\", \"arguments\": {\"command\": \"ls\"}}\n</tool_call>",
    "<tool_call>\n<function=shell>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>",
    r#"<function=shell>{"command": "ls"}</function>"#,
    "<tool_call>shell\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>",
    "<tool_call>shell<arg_key>command</arg_key><arg_value>ls</arg_value></tool_call>",
    "<seed:tool_call>\n<function=shell>\n<parameter=command>ls</parameter>\n</function>\n</seed:tool_call>",
    "<minimax:tool_call>\n<invoke name=\"shell\">\n<parameter name=\"command\">ls</parameter>\n</invoke>\n</minimax:tool_call>",
    r#"<invoke name="shell"><parameter name="command">ls</parameter></invoke>"#,
    r#"<function_calls><invoke name="shell"><parameter name="command">ls</parameter></invoke></function_calls>"#,
    r#"<function_calls>shell(command="ls")</function_calls>"#,
    r#"<|tool_call>call:shell{command:<|"|>ls<|"|>}<tool_call|>"#,
    r#"<|tool_call>call:shell{command: "ls"}<tool_call|><tool_call|><|tool_response>"#,
    "<start_function_call>call:shell{command:<escape>ls<escape>}<end_function_call>",
    r#"<|tool_calls_section_begin|> <|tool_call_begin|> functions.shell:0 <|tool_call_argument_begin|> {"command": "ls"} <|tool_call_end|> <|tool_calls_section_end|>"#,
    "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>shell\n```json\n{\"command\": \"ls\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    r#"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>shell<｜tool▁sep｜>{"command": "ls"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"#,
    "<｜DSML｜function_calls><｜DSML｜invoke name=\"shell\">\n<｜DSML｜parameter name=\"command\" string=\"true\">ls</｜DSML｜parameter>\n</｜DSML｜invoke></｜DSML｜function_calls>",
    r#"<｜DSML｜tool_calls><｜DSML｜invoke name="shell">{"command": "ls"}</｜DSML｜invoke></｜DSML｜tool_calls>"#,
    r#"<|start|>assistant to=functions.shell<|channel|>commentary json<|message|>{"command": "ls"}<|call|>"#,
    r#"[TOOL_CALLS][{"name": "shell", "arguments": {"command": "ls"}}]"#,
    r#"[TOOL_CALLS]shell[CALL_ID]k3J9x0Qp2[ARGS]{"command": "ls"}"#,
    r#"<|python_tag|>{"name": "shell", "parameters": {"command": "ls"}}<|eom_id|>"#,
    r#"<|python_tag|>shell.call(command="ls")<|eom_id|>"#,
    r#"<|python_start|>[shell(command="ls")]<|python_end|>"#,
    r#"<|tool_call_start|>shell(command="ls")<|tool_call_end|>"#,
    r#"<|tool_call_start|>[{"name": "shell", "arguments": {"command": "ls"}}]<|tool_call_end|>"#,
    r#"<|tool_call|>[{"name": "shell", "arguments": {"command": "ls"}}]"#,
    r#"<function_call> {"name": "shell", "arguments": {"command": "ls"}}"#,
    r#"functools[{"name": "shell", "arguments": {"command": "ls"}}]"#,
    r#"<TOOLCALL>[{"name": "shell", "arguments": {"command": "ls"}}]</TOOLCALL>"#,
    r#"<tool_calls>[{"name": "shell", "arguments": {"command": "ls"}}]</tool_calls>"#,
    r#"<longcat_tool_call>{"name": "shell", "arguments": {"command": "ls"}}</longcat_tool_call>"#,
    r#"<|action_start|> <|plugin|>{"name": "shell", "parameters": {"command": "ls"}}<|action_end|>"#,
    r#"<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "shell", "parameters": {"command": "ls"}}]<|END_ACTION|><|END_OF_TURN_TOKEN|>"#,
    "```json\n{\"tool\": \"shell\", \"parameters\": {\"command\": \"ls\"}}\n```",
    r#"{"name": "shell", "arguments": {"command": "ls"}}"#,
    r#"[shell(command="ls")]"#,
    r#"call:shell{command:"ls"}"#,
];

/// Those of [`CALLS`] that have markers of their own.
pub const MARKED_CALLS: &[&str] = CALLS.split_at(CALLS.len() - 4).0;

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
    "<arg_key>command</arg_key><arg_value>",
    "</arg_value>",
    "<invoke name=\"shell\">",
    "<parameter name=\"command\">",
    "</invoke>",
    "<function_calls>",
    "<|tool_call>",
    "<tool_call|>",
    "call:shell{",
    "command:",
    "<|\"|>",
    "<|tool_calls_section_begin|>",
    "<|tool_call_begin|>",
    "<|tool_call_argument_begin|>",
    "<|tool_call_start|>",
    "[shell(",
    "command=",
    ")]",
    "functools",
    " to=functions.shell",
    "<|new_call|>",
    "<new_think>",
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
    crate::score::parse_lines(concat!(
        include_str!("../../../tests/cases/toolcalls.jsonl"),
        include_str!("../../../tests/cases/toolcall-families.jsonl"),
        include_str!("../../../tests/cases/toolcall-corruptions.jsonl"),
    ))
}

/// Each call as its name and arguments, then the kind of each error.
pub fn brief(parsed: &Parsed) -> String {
    let calls =
        parsed.calls.iter().map(|call| format!("{}{}", call.name, call.arguments.compact()));
    let errors = parsed.errors.iter().map(|error| format!("{:?}", error.kind));
    calls.chain(errors).collect::<Vec<_>>().join(" ")
}

/// The [`brief`] of `text`, which is the same when it comes a character at a time.
pub fn read(text: &str) -> String {
    chunked(text, 1);
    brief(&TOOLS.parse(text))
}

/// In chunks of `size` characters the text gives the same result, and its pieces add up to it.
pub fn chunked(text: &str, size: usize) {
    let mut parser = TOOLS.parser();
    let chars = text.chars().collect::<Vec<_>>();
    let mut pieces: Vec<_> = chars
        .chunks(size)
        .flat_map(|chunk| parser.push(ChatEvent::Text(chunk.iter().collect())))
        .collect();
    let (last, parsed) = parser.finish();
    assert_eq!(parsed, TOOLS.parse(text), "{text:?}");

    pieces.extend(last);
    let mut said = String::new();
    let mut thought = String::new();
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
