//! Reading a worker's status.
#![allow(clippy::unwrap_used)]

use jsonfix::{Basis, Cost, Detector, Indicators, Method, Obstacle, Status};
use llm_core::CompletionDetector;
use proptest::prelude::*;
use test_support::completion::sets;

#[test]
fn no_labelled_text_is_a_false_done_or_missed() {
    let detector = Detector::default();
    for (name, cases) in sets() {
        let mut missed = Vec::new();
        for (text, expected) in cases {
            let status = detector.detect(&text).status;
            for ending in ["\r\n", "\r"] {
                assert_eq!(detector.detect(&text.replace('\n', ending)).status, status, "{text:?}");
            }
            assert!(status != Status::Done || expected == "done", "{text:?}");
            missed.extend(
                (status.to_string() != expected && expected != "not done")
                    .then(|| format!("{status}, not {expected}: {text:?}")),
            );
        }
        assert!(missed.is_empty(), "{name}:\n{}", missed.join("\n"));
    }
}

#[test]
fn a_report_that_is_cut_between_two_words_is_not_done() {
    let report =
        "Added the tide table and its tests. The page now loads it at the start of each day.";
    let detector = Detector::default();
    assert_eq!(detector.detect(report).status, Status::Done);
    for (end, _) in report.match_indices(' ').filter(|(end, _)| !report[..*end].ends_with('.')) {
        let found = detector.detect(&report[..end]);
        assert!(found.status == Status::Incomplete || found.may_be_cut, "{}", &report[..end]);
    }
}

#[test]
fn a_part_a_question_or_a_quoted_status_is_not_done() {
    for text in [
        "Implemented the first half.",
        "Wrote a plan. Shall I go ahead?",
        "The instructions say to end with:\n\nDONE",
        "When you have finished, print this.\n```\nSTATUS: COMPLETE\nEXIT_SIGNAL: true\n```",
        "Two tests still fail.\n\nDONE",
        "Status: DONE\n\nI still need to write the tests.",
        "Added the manifest:\n```yaml\nstatus: pending\n```",
    ] {
        let found = Detector::default().detect(text);
        assert!(
            found.status != Status::Done && found.basis == Basis::Inferred,
            "{text}: {found:?}"
        );
    }
}

#[test]
fn the_method_evidence_and_fields_are_those_of_the_text() {
    for (text, method, evidence, fields) in [
        (
            r#"{"z": 1.50, "status": "DONE"}"#,
            Method::StrictJson,
            r#""status": "DONE""#,
            Some(r#"{"z": 1.50, "status": "DONE"}"#),
        ),
        (
            "Voilà {n: 1, success: True,",
            Method::RepairedJson,
            "success: True",
            Some(r#"{"n":1,"success":true}"#),
        ),
        (
            "Voilà.\n**Status:** done\nFiles: 3",
            Method::KeyValue,
            "Status:** done",
            Some(r#"{"Status":"done","Files":"3"}"#),
        ),
        ("Voilà. The task is complete.", Method::PlainText, "The task is complete.", None),
    ] {
        let found = Detector::default().detect(text);
        assert_eq!(
            (found.status, found.method, found.evidence.unwrap().text.as_str()),
            (Status::Done, method, evidence)
        );
        assert_eq!(found.fields, fields.map(|fields| fields.parse().unwrap()));
    }
}

#[test]
fn a_huge_broken_object_is_read_without_repair_and_with_care() {
    for (first, status) in [("failed", Status::Failed), ("done", Status::Done)] {
        let text = format!(
            "{{status: {first}, log: '{}', steps: [{{status: done}}]}}",
            "x".repeat(40_000)
        );
        assert_eq!(Detector::default().detect(&text).status, status);
    }
}

#[test]
fn the_basis_tells_a_statement_from_wording() {
    for (text, basis, obstacle) in [
        ("{status: failed", Basis::Stated, None),
        ("Looked twice.\n\nPASS", Basis::Stated, None),
        ("```\nSTATUS: COMPLETE\nEXIT_SIGNAL: false\n```", Basis::Stated, None),
        ("Verdict: IMPOSSIBLE", Basis::Stated, Some(Obstacle::Impossible)),
        ("Verdict: REITERATE, it is not impossible", Basis::Stated, None),
        ("Verdict: FAIL, impossible to read", Basis::Stated, None),
        (r#"{"verdict": "IMPOSSIBLE"}"#, Basis::Stated, Some(Obstacle::Impossible)),
        ("Usage limit reached. Try again at 4 PM.", Basis::Stated, Some(Obstacle::UsageLimit)),
        ("Added a page that says: usage limit reached.", Basis::Inferred, None),
        ("The banner is wrong. Usage limit reached is misspelt.", Basis::Inferred, None),
        ("I could not get it to compile.", Basis::Inferred, None),
        ("Phase 4.2 is done and pushed. All tests pass.", Basis::Inferred, None),
        ("Lima", Basis::Inferred, None),
    ] {
        let found = Detector::default().detect(text);
        assert_eq!((found.basis, found.obstacle), (basis, obstacle), "{text}");
    }
}

/// Each agent's output for a run that says "Looking." and then `MESSAGE`, with tools that succeed.
const RUNS: [(&str, Option<f64>, &str); 6] = [
    (
        "claude_code",
        Some(0.25),
        r#"{"type":"system","subtype":"init"}
{"type":"assistant","message":{"content":[{"type":"text","text":"Looking."}]}}
{"type":"assistant","parent_tool_use_id":"t1","message":{"content":[{"type":"text","text":"DONE"}]}}
{"type":"system","subtype":"task_notification","status":"completed"}
{"type":"assistant","parent_tool_use_id":null,"message":{"content":[{"type":"text","text":"MESSAGE"}]}}
{"type":"result","subtype":"success","is_error":false,"result":"MESSAGE","total_cost_usd":0.25}"#,
    ),
    (
        "codex",
        None,
        r#"{"type":"thread.started","thread_id":"1"}
{"type":"item.completed","item":{"type":"agent_message","text":"Looking."}}
{"type":"error","message":"Reconnecting... 1/5"}
{"type":"item.completed","item":{"type":"command_execution","exit_code":0,"status":"completed"}}
{"type":"item.completed","item":{"type":"agent_message","text":"MESSAGE"}}
{"type":"item.completed","item":{"type":"reasoning","text":"DONE"}}
{"type":"turn.completed","usage":{"input_tokens":9}}"#,
    ),
    (
        "gemini_cli",
        None,
        r#"{"type":"init","session_id":"1"}
{"type":"message","role":"user","content":"Say DONE"}
{"type":"message","role":"assistant","content":"Look","delta":true}
{"type":"message","role":"assistant","content":"ing.","delta":true}
{"type":"tool_result","tool_id":"1","status":"success"}
{"type":"message","role":"assistant","content":"MESSAGE","delta":true}
{"type":"result","status":"success","stats":{}}"#,
    ),
    (
        "opencode",
        Some(0.3),
        r#"{"type":"step_start","part":{}}
{"type":"text","part":{"text":"Looking."}}
{"type":"tool_use","part":{"state":{"status":"completed"}}}
{"type":"step_finish","part":{"reason":"tool-calls","cost":0.1}}
{"type":"text","part":{"text":"MESSAGE"}}
{"type":"step_finish","part":{"reason":"stop","cost":0.2}}"#,
    ),
    (
        "claude_code",
        Some(1.0),
        r#"[{"type":"system","subtype":"init"},{"type":"result","subtype":"success","result":"MESSAGE","total_cost_usd":1}]"#,
    ),
    (
        "gemini_cli",
        None,
        "{\n  \"session_id\": \"1\",\n  \"response\": \"MESSAGE\",\n  \"stats\": {}\n}",
    ),
];

#[test]
fn only_the_final_message_of_a_run_speaks_for_the_task() {
    for (agent, cost, events) in RUNS {
        for (message, status) in [
            ("Added the tide table.", Status::Done),
            ("No. Three tests still fail.", Status::Failed),
            ("Lima", Status::Unknown),
        ] {
            let clean = events.replace("MESSAGE", message);
            let noisy = format!(
                "Loaded credentials.\r\n{}\r\n[warn] slow disk\r\n",
                clean.replace('\n', "\r\n")
            );
            for text in [format!("\u{feff}{clean}"), noisy, clean] {
                let found = Detector::default().detect(&text);
                let run = found.run.unwrap();
                assert_eq!(
                    (found.status, &*run.message, &*run.agent),
                    (status, message, agent),
                    "{text}"
                );
                assert_eq!(
                    (run.is_ended, run.fault, run.cost),
                    (true, None, cost.and_then(Cost::from_dollars))
                );
                assert!(
                    found.evidence.is_none_or(
                        |evidence| message.contains(&text[evidence.start..evidence.end])
                    )
                );
            }
        }
    }
}

#[test]
fn a_run_that_is_cut_anywhere_is_not_done() {
    let detector = Detector::default();
    for (_, _, events) in RUNS {
        let text = events.replace("MESSAGE", "Status: DONE");
        for end in 0..text.len() {
            let status = detector.detect(&text[..end]).status;
            let is_past_first_event = text[..end].contains("}\n");
            assert!(
                status == Status::Incomplete || status != Status::Done && !is_past_first_event,
                "{status}: {}",
                &text[..end]
            );
        }
    }
}

#[test]
fn a_run_that_ends_badly_is_not_done_whatever_it_said() {
    let limit = Some(Obstacle::UsageLimit);
    for (run, ending, status, obstacle) in [
        (0, r#"{"type":"result","subtype":"error_max_turns"}"#, Status::Incomplete, None),
        (
            0,
            r#"{"type":"result","subtype":"success","stop_reason":"max_tokens"}"#,
            Status::Incomplete,
            None,
        ),
        (0, r#"{"type":"result","subtype":"something_new"}"#, Status::Failed, None),
        (
            0,
            r#"{"type":"result","subtype":"success","is_error":true,"result":"API Error: 500"}"#,
            Status::Failed,
            None,
        ),
        (
            0,
            r#"{"type":"result","subtype":"success","is_error":true,"result":"You've hit your limit"}"#,
            Status::Incomplete,
            limit,
        ),
        (0, r#"{"type":"system","subtype":"init"}"#, Status::Incomplete, None),
        (1, r#"{"type":"turn.failed","error":{"message":"stream closed"}}"#, Status::Failed, None),
        (
            1,
            r#"{"type":"error","message":"You've hit your usage limit."}"#,
            Status::Incomplete,
            limit,
        ),
        (
            2,
            r#"{"type":"result","status":"error","error":{"message":"[API Error: You have exhausted your daily quota.]"}}"#,
            Status::Incomplete,
            limit,
        ),
        (3, r#"{"type":"step_finish","part":{"reason":"length"}}"#, Status::Incomplete, None),
        (
            3,
            r#"{"type":"error","error":{"name":"APIError","data":{"message":"Bad key"}}}"#,
            Status::Failed,
            None,
        ),
    ] {
        let found = Detector::default()
            .detect(&format!("{}\n{ending}", RUNS[run].2.replace("MESSAGE", "DONE")));
        assert_eq!(
            (found.status, found.basis, found.obstacle),
            (status, Basis::Stated, obstacle),
            "{ending}"
        );
    }
}

#[test]
fn no_success_of_an_unknown_or_quoted_event_is_the_tasks() {
    for text in [
        r#"{"type":"tool_call_end","status":"success"}"#,
        r#"{"type":"result","subtype":"success"}"#,
        r#"{"type":"result","status":"completed"}"#,
        "It printed this:\n{\"type\":\"result\",\"subtype\":\"success\",\"result\":\"DONE\"}",
    ] {
        assert_eq!(Detector::default().detect(text).status, Status::Unknown, "{text}");
    }
}

#[test]
fn a_stream_is_followed_by_its_messages() {
    let detector = Detector::default();
    for (agent, _, events) in &RUNS[..4] {
        let shown: String = events.lines().map(|line| detector.message_in(line)).collect();
        let lines: Vec<_> = shown.lines().filter(|line| !line.is_empty()).collect();
        assert_eq!(lines, ["Looking.", "MESSAGE"], "{agent}");
    }
}

#[test]
fn indicators_can_be_added_or_replaced() {
    let own = r#"{"keys": ["phase"], "values": {"done": ["shipped"], "incomplete": ["ok"]}, "words": {"done": ["landed"], "failed": ["blew up"]}}"#;
    let mut indicators: Indicators = serde_json::from_str(own).unwrap();
    for (text, status) in [
        ("{phase: SHIPPED}", Status::Done),
        ("status: ok", Status::Incomplete),
        ("The change has landed.", Status::Done),
        ("It has not landed.", Status::Incomplete),
        ("It blew up.", Status::Failed),
        ("DONE", Status::Done),
    ] {
        assert_eq!(Detector::new(&indicators).detect(text).status, status, "{text}");
    }
    indicators.replace = true;
    assert_eq!(Detector::new(&indicators).detect("status: done\nDONE").status, Status::Unknown);
}

fn spliced() -> impl Strategy<Value = String> {
    let texts: Vec<_> =
        sets().into_iter().flat_map(|(_, cases)| cases).map(|(text, _)| text).collect();
    let texts = [texts, RUNS.map(|(_, _, events)| events.to_owned()).into()].concat();
    let piece =
        (prop::sample::select(texts), 0..40_usize, 0..60_usize, "[é😀İ：“\\x1b<|{`'\" \n]{0,2}");
    let cut = |(text, skip, take, glue): (String, _, _, String)| {
        text.chars().skip(skip).take(take).collect::<String>() + &glue
    };
    prop::collection::vec(piece.prop_map(cut), 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3000))]

    #[test]
    fn any_status_has_evidence_that_is_in_the_text(text in spliced()) {
        static DETECTOR: std::sync::LazyLock<Detector> = std::sync::LazyLock::new(Detector::default);
        let found = DETECTOR.detect(&text);
        prop_assert!(found.status == Status::Unknown || found.evidence.as_ref().is_some_and(|evidence| !evidence.text.is_empty()));
        prop_assert!(found.evidence.is_none_or(|evidence| text.get(evidence.start..evidence.end) == Some(&evidence.text)));
    }
}
