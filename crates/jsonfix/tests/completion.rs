//! Reading a worker's status.
#![allow(clippy::unwrap_used)]

use jsonfix::{Detector, Indicators, Method, Status};
use proptest::prelude::*;
use test_support::completion::sets;

#[test]
fn no_labelled_text_is_a_false_done_and_few_are_missed() {
    let detector = Detector::default();
    for ((name, cases), most_missed) in sets().into_iter().zip([0, 9]) {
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
        assert!(missed.len() <= most_missed, "{name}:\n{}", missed.join("\n"));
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
