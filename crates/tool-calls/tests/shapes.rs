//! The values of each shape of call.
#![allow(clippy::unwrap_used)]

use llm_core::Tool;
use serde_json::{Value, json};
use test_support::calls::{TOOLS, read};
use tool_calls::Toolbox;

/// The arguments of the one call in `text`, to a tool `set` with these properties.
fn arguments(properties: &Value, text: &str) -> Option<Value> {
    let mut tools = Toolbox::new(jsonfix::Options::new());
    tools.declare(Tool::new("set", "", json!({"properties": properties}).into())).unwrap();
    let parsed = tools.parse(text);
    assert_eq!(parsed.calls.len() + parsed.errors.len(), 1, "{text}");
    parsed.calls.first().map(|call| call.arguments.decode().unwrap())
}

fn value(text: &str) -> Option<Value> {
    arguments(&json!({"v": {}}), text).map(|mut arguments| arguments["v"].take())
}

#[test]
fn a_python_literal_means_what_it_does_in_python() {
    for (literal, expected) in [
        (r"'a\'b\n\x41\101\u00e9\U0001F600\ud83d\ude00\d'", json!("a'b\nAAé😀😀\\d")),
        ("\"\"\"a \"b\"\nc\"\"\"", json!("a \"b\"\nc")),
        (r"r'C:\new\'x'", json!(r"C:\new\'x")),
        ("''", json!("")),
        (
            "[True, false, None, +1, -.5, 2., 1_000, 1e3,]",
            json!([true, false, null, 1, -0.5, 2.0, 1000, 1e3]),
        ),
        ("[(1, 2), (3,), (4), ()]", json!([[1, 2], [3], 4, []])),
        ("{ 'a' : {1: []}, }", json!({"a": {"1": []}})),
    ] {
        assert_eq!(value(&format!("[set(v={literal})]")), Some(expected), "{literal}");
    }
}

#[test]
fn python_that_is_not_keywords_and_literals_is_an_error() {
    let deep = format!("v={}", "[".repeat(100_000));
    for written in [
        "1", "v=x", "v=1+2", "v=f(a=1)", "v=f'{x}'", "v=1, v=2", "v=007", r"v='\ud83d'", "v=[,]",
        &deep,
    ] {
        assert_eq!(value(&format!("[set({written})]")), None, "{written}");
    }
}

#[test]
fn gemma_s_strings_have_no_escapes_and_may_lose_their_tokens() {
    for (written, expected) in [
        (r#"<|"|>a\n"}<tool_call|><|"|>"#, Some(json!("a\\n\"}<tool_call|>"))),
        (
            r#"{<|"|>a b<|"|>:[1.5,true,null,{}], c d: 'e'}"#,
            Some(json!({"a b": [1.5, true, null, {}], "c d": "e"})),
        ),
        ("New York ", Some(json!("New York"))),
        ("echo a,b:c", None),
        ("echo ${HOME}", None),
        (&"[".repeat(100_000), None),
    ] {
        assert_eq!(value(&format!("<|tool_call>call:set{{v:{written}}}<tool_call|>")), expected);
    }
}

#[test]
fn the_schema_tells_a_raw_string_from_json() {
    let optional = json!({"anyOf": [{"type": "string"}, {"type": "null"}]});
    let either = json!({"type": ["string", "array", "integer"]});
    for (schema, raw, expected) in [
        (&json!({"type": "string"}), "null", json!("null")),
        (&json!({"type": "string"}), " \"a\" &amp; ", json!(" \"a\" &amp; ")),
        (&optional, "null", json!(null)),
        (&optional, "12", json!("12")),
        (&either, "[1]", json!([1])),
        (&either, "007", json!("007")),
        (&either, "1, \"w\": 2", json!("1, \"w\": 2")),
    ] {
        let text =
            format!("<tool_call>set<arg_key>v</arg_key><arg_value>{raw}</arg_value></tool_call>");
        assert_eq!(arguments(&json!({"v": schema}), &text), Some(json!({"v": expected})));
    }
}

#[test]
fn line_breaks_around_a_raw_value_are_data_unless_the_family_writes_them() {
    let function = |family: &str, raw: &str| {
        value(&format!(
            "<{family}><function=set><parameter=v>{raw}</parameter></function></{family}>"
        ))
    };
    let invoke = |raw: &str| {
        value(&format!("<invoke name='set'><parameter name=v>{raw}</parameter></invoke>"))
    };
    assert_eq!(function("tool_call", "\r\n\na\n\r\n"), Some(json!("\na\n")));
    assert_eq!(function("seed:tool_call", "\na\n"), Some(json!("\na\n")));
    assert_eq!([invoke("\na\n"), invoke("a\n")], [Some(json!("a")), Some(json!("a\n"))]);
}

#[test]
fn each_family_s_other_forms_are_read() {
    const BOTH: &str = r#"clock{} shell{"command":"ls"}"#;
    for (text, expected) in [
        ("<function_calls>clock()\nshell(command='ls')</function_calls>", BOTH),
        ("\n[\n  clock(),\n  shell(command = 'ls')\n]<|eot|>", BOTH),
        ("```python\n[clock(), shell(command='ls')]\n```", BOTH),
        ("call:clock{}call:shell{command:ls}", BOTH),
        ("<|tool_call>call:clock{}<|tool_call>call:shell{command:<|\"|>ls<|\"|>}", BOTH),
        ("<think></think>\nclock\n{}<|assistant|>shell\n{\"command\": \"ls\"}", BOTH),
        ("<｜DSML｜invoke name=\"clock\"/><tool_call>shell(command='ls')</tool_call>", BOTH),
        ("to=functions.clock<|channel|>analysis<|message|>{}", "clock{}"),
        ("<|tool_call_begin|>3<|tool_call_argument_begin|>{}<|tool_call_end|>", "UnknownTool"),
        ("[calendar(day=1)]", "UnknownTool"),
        ("<function_calls>clock()\nshell(command='l", "clock{} CutOff"),
        ("<minimax:tool_call>\n<invo", "CutOff"),
        (
            r#"<tool_call>{"arguments": {"command": "ls", "name": "shell"}}</tool_call>"#,
            "Malformed",
        ),
        ("```python\n[clock()]\n```\nThat lists the time.", "UnreadCall"),
        ("[clock()], [shell(command='ls')]", BOTH),
        ("<|python_tag|>print(1)", "Malformed"),
        ("clock\nis a word, as is functools[0], and call:me{x} is [not(a)] call.", ""),
    ] {
        assert_eq!(read(text), expected, "{text}");
    }
}

#[test]
fn kimi_s_id_is_kept() {
    let text =
        "<|tool_call_begin|>functions.clock:7<|tool_call_argument_begin|>{}<|tool_call_end|>";
    assert_eq!(TOOLS.parse(text).calls[0].id, "functions.clock:7");
}

#[test]
fn a_wrong_closer_is_never_part_of_a_value_and_an_element_of_the_value_stays() {
    for (written, expected) in [
        ("a\n</v>", Some("a")),
        ("a</parameter_v>", Some("a")),
        ("a\n</parameter>\n</parameter>", Some("a")),
        ("<v>a</v>\n</parameter>", Some("<v>a</v>")),
        ("<parameter>a</parameter>\n</parameter>", Some("<parameter>a</parameter>")),
        ("</div>\n</parameter>", Some("</div>")),
        ("<b>a</b>", Some("<b>a</b>")),
        ("C:\\x\temp\new\n</parameter>", Some("C:\\x\temp\new")),
        ("<v>a</v>", None),
        ("a\n</other>", None),
        ("a\n</v>\n</parameter>", None),
    ] {
        let text = format!("<function=set>\n<parameter=v>\n{written}\n</function>");
        assert_eq!(value(&text), expected.map(|text| json!(text)), "{written}");
    }
}

#[test]
fn an_argument_with_no_name_is_dropped_only_if_it_is_empty() {
    assert_eq!(read("<function=clock>\n<parameter=>\n</parameter>\n</function>"), "clock{}");
    assert_eq!(read("<function=clock>\n<parameter=>\nUTC\n</parameter>\n</function>"), "Malformed");
    assert_eq!(
        read(r#"<tool_call>{"name": "clock", "arguments": {"": {}}}</tool_call>"#),
        "clock{}"
    );
}
