//! Finding calls in text and in fragments. The labelled cases run through the binary.
#![allow(clippy::unwrap_used)]

use llm_core::{ChatEvent, Tool, ToolCallDelta};
use proptest::prelude::*;
use serde_json::json;
use test_support::{
    calls::{CALLS, MARKERS, TOOLS, brief, chunked, read},
    garble::PIECES,
};
use tool_calls::{Piece, Toolbox};

const LS: &str = r#"shell{"command":"ls"}"#;
const BARE: &str = r#"{"name": "shell", "arguments": {"command": "ls"}}"#;
const FENCED: &str = "```json\n{\"tool\": \"shell\", \"parameters\": {\"command\": \"ls\"}}\n```";

#[test]
fn every_format_gives_its_call_and_leaves_the_text_around_it() {
    for call in CALLS {
        let text = format!("Listing <b>now</b>.\n{call}\nDone [1].");
        let parsed = TOOLS.parse(&text);
        assert_eq!(
            (brief(&parsed).as_str(), parsed.text.as_str()),
            (LS, "Listing <b>now</b>.\n\nDone [1]."),
            "{call}"
        );
        chunked(&text, 1);
    }
}

#[test]
fn no_format_runs_when_cut_off_in_reasoning_or_as_an_example() {
    for call in CALLS {
        let key = call.find("ommand").unwrap();
        let arguments_end = key + call[key..].find("ls").unwrap() + "ls\"".len();
        for end in (0..=arguments_end).filter(|&end| call.is_char_boundary(end)) {
            assert_eq!(TOOLS.parse(&call[..end]).calls, [], "{}", &call[..end]);
        }
        for text in [
            format!("<think>{call}</think>No."),
            format!("{call}\n</think>No."),
            format!("For example:\n{call}"),
            format!("Like so: `{call}`"),
        ] {
            assert_eq!(TOOLS.parse(&text).calls, [], "{text}");
        }
    }
}

#[test]
fn each_text_gives_its_calls_and_errors() {
    let hermes = |body: &str| format!("<tool_call>{body}</tool_call>");
    let shell =
        |arguments: &str| hermes(&format!(r#"{{"name": "shell", "arguments": {arguments}}}"#));
    for (text, expected) in [
        ("analysisList it.assistantcommentary to=functions.shell json{\"command\": \"ls\"}".into(), LS),
        ("<|python_tag|>{\"name\": \"clock\", \"parameters\": {}}; {\"name\": \"shell\", \"parameters\": {\"command\": \"ls\"}}".into(), &*format!("clock{{}} {LS}")),
        (shell(r#"{"command": "echo </tool_call> `a`"}"#), r#"shell{"command":"echo </tool_call> `a`"}"#),
        (shell(r#"{"command": "cut a 5" pipe"}"#), r#"shell{"command":"cut a 5\" pipe"}"#),
        (format!("<tool_call>{{\"name\": \"shell\", \"arguments\": {{\"command\": \"echo </tool_call>\n{}", hermes("{'name': 'clock'}")), "CutOff"),
        (hermes(r#"{"name": "Shell", "arguments": {"command": "ls"}}"#), "UnknownTool"),
        (shell("{}"), "InvalidArguments"),
        (shell(r#"{"command": "ls", "retries": 2 * 3}"#), "Guess"),
        (shell(r#"{"command": "ls", "command": "rm",}"#), "Guess"),
        (hermes(r#"{"arguments": {}}"#), "Malformed"),
        (hermes("shell ls"), "UnreadCall"),
        (hermes("list the files"), "Malformed"),
        (hermes(r#"{"name": "functions.shell<|channel|>commentary", "arguments": "{'Command': 'ls'}"}"#), LS),
        (hermes("[]"), "Malformed"),
        (shell(r#"{"command": "ls", "command": "rm"}"#), "Guess"),
        (hermes(&format!("{{'name': 'clock'}}, {BARE}")), &*format!("clock{{}} {LS}")),
        (format!("It looks like the build failed, so let me check the format:\n{}", CALLS[0]), LS),
        (format!("Running it now. {BARE}"), LS),
        (format!("```xml\n{}\n```", CALLS[0]), LS),
        (format!("```xml\n{}\n```\nThat is how it is done.", CALLS[0]), "Illustration"),
        (format!("**Example**\n{FENCED}\nor\n{FENCED}"), "Illustration Illustration"),
        (format!("I will not run this:\n{BARE}"), "Illustration"),
        (format!("The docs say:\n> {}", CALLS[2]), "Illustration"),
        ("Use the <function=clock></function> syntax.".into(), "Illustration"),
        (format!("See:\n````md\n```\n{}\n```\n````\n~~~\n{}\n~~~", CALLS[0], CALLS[0]), ""),
        (format!("{} then `x</think>Hi", CALLS[0]), ""),
        (r#"{"name": "clock", "parameters": {"type": "object", "properties": {}}}"#.into(), ""),
        ("{\"name\": \"clock\"}\nThat is my band.".into(), ""),
        ("<function=shell>\n<parameter=command>\necho </function>".into(), "Guess"),
        ("<function=shell><parameter=command>ls<parameter=retries>3</parameter></function>".into(), "Guess"),
        (format!("<think>{}</think>", CALLS[0]), "OnlyInReasoning"),
        (format!("A call looks like this:\n{FENCED}"), "Illustration"),
        (format!("{{\"log\":\n{BARE}\n}}"), "UnreadCall"),
        (format!("{BARE} is what I sent."), "UnreadCall"),
        (format!("I sent {BARE}"), "Illustration"),
        (format!("Use:\n```python\nprint('''\n{}\n''')\n```", CALLS[0]), "Illustration"),
    ] {
        assert_eq!(read(&text), expected, "{text}");
    }
}

#[test]
fn a_marker_that_is_only_mentioned_stays_in_the_text() {
    for text in [
        "It uses <|channel|> to pick a channel, and <|message|> to begin.",
        "Put <function=foo> in your template.",
        "It ends at `</think>`.",
    ] {
        assert_eq!(TOOLS.parse(text).text, text);
    }
}

#[test]
fn text_is_held_back_only_while_it_may_be_a_marker() {
    let mut parser = TOOLS.parser();
    let mut push = |text: &str| parser.push(ChatEvent::Text(text.into()));
    assert_eq!(push("So 2 <"), [Piece::Text("So 2 ".into())]);
    assert_eq!(push(" 3.\n{\"size\": 1"), [Piece::Text("< 3.\n{\"size\": 1".into())]);
    assert_eq!(push("}</thi"), [Piece::Text("}".into())]);
    assert_eq!(
        push("nk>Yes"),
        [Piece::Reclassified("So 2 < 3.\n{\"size\": 1}".into()), Piece::Text("Yes".into())]
    );
}

type Fragment = (Option<u32>, Option<&'static str>, Option<&'static str>, &'static str);

fn deltas(fragments: &[Fragment]) -> impl Iterator<Item = ChatEvent> {
    fragments.iter().map(|&(index, id, name, arguments)| {
        let mut delta = ToolCallDelta::default();
        delta.index = index;
        delta.id = id.map(Into::into);
        delta.name = name.map(Into::into);
        delta.arguments = arguments.into();
        ChatEvent::ToolCall(delta)
    })
}

#[test]
fn fragments_make_each_call_once() {
    let first = Some(0);
    let shell = Some("shell");
    let whole = r#"{"command": "ls"}"#;
    let start = r#"{"command": "l"#;
    let end = r#"s"}"#;
    let id = Some("a");
    let table: [(&[Fragment], &str); 14] = [
        (&[(first, id, shell, r#"{"command": <|"|>ls<|"|>}"#)], LS),
        (&[(first, id, shell, r#"{"command": "\u003c|\"|>ls\u003c|\"|>"}"#)], LS),
        (&[(first, id, shell, r#"{"command": "<|\"|>ls"}"#)], "Guess"),
        (&[(first, id, shell, r#"{"command": "ls\n</parameter>"}"#)], "Guess"),
        (&[(first, id, shell, start), (first, Some("b"), None, end)], LS),
        (&[(first, None, shell, start), (first, id, None, end)], LS),
        (&[(first, id, None, ""), (first, None, shell, whole)], LS),
        (&[(first, id, Some("sh"), ""), (first, None, Some("ell"), whole)], LS),
        (&[(first, id, shell, "{"), (first, None, None, start), (first, None, None, whole)], LS),
        (&[(first, id, shell, start), (first, None, None, end), (first, id, shell, whole)], LS),
        (&[(first, id, shell, start), (first, None, None, r#"l"}"#)], r#"shell{"command":"ll"}"#),
        (
            &[(first, id, Some("clock"), "{}"), (first, id, shell, whole)],
            r#"clock{} shell{"command":"ls"}"#,
        ),
        (
            &[(first, id, shell, whole), (first, None, None, r#"{"command": "w"}"#)],
            r#"shell{"command":"ls"} shell{"command":"w"}"#,
        ),
        (&[(first, id, shell, r#"{"command": "ls""#)], "CutOff"),
    ];
    for (fragments, expected) in table {
        let parsed = TOOLS.parse_events(deltas(fragments));
        assert_eq!(brief(&parsed), expected, "{fragments:?}");
        let ids: Vec<_> = parsed.calls.iter().map(|call| call.id.as_str()).collect();
        assert_eq!(ids, ["a", "call00001"][..ids.len()], "{fragments:?}");
    }
}

#[test]
fn a_call_that_ran_out_of_tokens_before_its_arguments_is_cut_and_a_twin_in_the_text_counts_once() {
    let cut =
        deltas(&[(Some(0), None, Some("clock"), "")]).chain([ChatEvent::Finish("length".into())]);
    assert_eq!(brief(&TOOLS.parse_events(cut)), "CutOff");
    let twice = deltas(&[(Some(0), None, Some("shell"), r#"{"command":"ls"}"#)])
        .chain([ChatEvent::Text(CALLS[0].into())]);
    assert_eq!(brief(&TOOLS.parse_events(twice)), LS);
}

#[test]
fn the_validator_reports_each_change_and_default() {
    let schema = json!({
        "properties": {"rows": {"type": "array", "items": {"$ref": "#/$defs/Row"}}, "note": {"type": "string", "default": null}},
        "$defs": {"Row": {"properties": {"item_no": {"type": "integer"}, "unit": {"default": "kg"}}, "required": ["item_no"]}},
    });
    let mut tools = Toolbox::new(jsonfix::Options::new());
    let call = tools
        .declare(Tool::new("add", "", schema.into()))
        .unwrap()
        .validate("add", r#"{"rows": [{"itemNo": "7"}]}"#)
        .unwrap();
    assert_eq!(
        json!([call.arguments, call.repairs, call.defaults]),
        json!([{"rows": [{"item_no": 7, "unit": "kg"}]}, ["key_spelling", "coercion"], ["/rows/0/unit"]])
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_chunking_gives_the_same_result(pieces in prop::collection::vec(prop::sample::select([MARKERS, MARKERS, PIECES, CALLS].concat()), 0..12), size in 1..7_usize) {
        chunked(&pieces.concat(), size);
    }

    #[test]
    fn no_byte_of_text_is_lost(before in "[x-z <{}\\[\\]|/é\n]{0,30}", after in "[ -~é\n]{0,30}", call in prop::sample::select(&CALLS[..2])) {
        prop_assert_eq!(TOOLS.parse(&after).text, after.clone());
        let before = before + ".\n";
let parsed = TOOLS.parse(&format!("{before}{call}{after}"));
        prop_assert_eq!((brief(&parsed), parsed.text), (LS.to_owned(), before + &after));
    }
}
