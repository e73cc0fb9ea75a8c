//! What must hold for any input.

use std::borrow::Cow;

use jsonfix::{Certainty, Ending, ParseEvent, PushParser};
use proptest::prelude::*;
use serde_json::Value;
use test_support::{
    garble::{Corpus, Set, cases},
    invariants,
    score::same,
};

fn text() -> impl Strategy<Value = String> {
    prop_oneof![
        // Before letters, these three would be written as a path or LaTeX is, and be read so.
        r"[^\x08\x0c\r]{0,12}",
        r"[\x00\x08\x0c\r ]{0,4}",
        r#"[a-c "'\\{}\[\],:/*#`<>|\n\t“”，]{0,12}"#,
        Just("</think>".to_owned())
    ]
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        (-4000..4000).prop_map(|eighths| Value::from(f64::from(eighths) / 8.0)),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(prop_oneof!["[a-z_$]{1,6}", text()], inner, 0..4)
                .prop_map(Value::from_iter),
        ]
    })
}

fn json() -> impl Strategy<Value = String> {
    (value(), any::<bool>())
        .prop_map(|(value, pretty)| if pretty { format!("{value:#}") } else { value.to_string() })
}

/// `value` in JSON5, with choices of style taken from `style`.
fn json5(value: &Value, style: &mut impl Iterator<Item = u8>) -> String {
    let choice = style.next().unwrap_or(0);
    let gap = ["", " ", "\n", " /* \"x\", */ ", " // it's }\n", "\u{a0}", "\u{feff}", "\u{2028}"]
        [usize::from(choice % 8)];
    let string = |text: &str| {
        let double = Value::from(text).to_string();
        // A bare apostrophe needs `\'`, which is an escape that JSON lacks.
        if choice & 8 == 0 || text.contains('\'') {
            double
        } else {
            format!("'{}'", &double[1..double.len() - 1])
        }
    };
    let comma = |parts: &[String]| if choice & 16 == 0 || parts.is_empty() { "" } else { "," };
    let written = match value {
        Value::String(text) => string(text),
        Value::Number(number) => match (number.as_u64(), choice / 32) {
            (Some(whole), 0) => format!("0x{whole:X}"),
            (Some(whole), 1) => format!("+{whole}"),
            (Some(whole), 2) => format!("{}.", whole % 1000),
            (Some(whole), 3) => format!(".{}", whole % 1000),
            _ => number.to_string(),
        },
        Value::Array(items) => {
            let parts: Vec<_> = items.iter().map(|item| json5(item, style)).collect();
            format!("[{}{}{gap}]", parts.join(","), comma(&parts))
        }
        Value::Object(members) => {
            let is_name = |key: &str| {
                !key.is_empty() && key.chars().all(|c| c.is_ascii_lowercase() || "_$".contains(c))
            };
            let member = |(key, value): (&String, _)| {
                let key = if is_name(key) { key.clone() } else { string(key) };
                format!("{gap}{key}{gap}:{}", json5(value, style))
            };
            let parts: Vec<_> = members.iter().map(member).collect();
            format!("{{{}{}}}", parts.join(","), comma(&parts))
        }
        other => other.to_string(),
    };
    format!("{gap}{written}{gap}")
}

/// Garbled documents, damaged JSON, and a soup of tokens.
fn broken() -> impl Strategy<Value = String> {
    let garbled = any::<u64>().prop_filter_map("endless", |seed| {
        Some(cases(&Corpus::sample(), Set::Mixed, seed).next()?.text)
    });
    let piece = || prop::sample::select(test_support::garble::PIECES);
    let damaged =
        (json(), prop::collection::vec((any::<prop::sample::Index>(), piece(), 0..3_usize), 1..4))
            .prop_map(|(json, edits)| {
                let mut chars: Vec<char> = json.chars().collect();
                for (index, piece, removed) in edits {
                    let at = index.index(chars.len() + 1);
                    chars.splice(at..chars.len().min(at + removed), piece.chars());
                }
                chars.into_iter().collect()
            });
    prop_oneof![
        garbled,
        damaged,
        prop::collection::vec(piece(), 0..24).prop_map(|pieces| pieces.concat())
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(2000),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn valid_json_is_unchanged(json in json()) {
        let fixed = jsonfix::repair(&json)?;
        prop_assert!(matches!(fixed.value, Cow::Borrowed(text) if text == json));
        prop_assert_eq!((fixed.certainty, fixed.ending, fixed.repairs.len()), (Certainty::Exact, Ending::Complete, 0));
    }

    #[test]
    fn valid_json_in_a_fence_is_unchanged(json in json()) {
        let text = format!("```json\n{json}\n```");
        let fixed = jsonfix::repair(&text)?;
        prop_assert_eq!((&*fixed.value, fixed.certainty), (&*json, Certainty::Sure));
    }

    #[test]
    fn json5_agrees_with_the_json5_crate(value in value(), style in prop::collection::vec(any::<u8>(), 32)) {
        let text = json5(&value, &mut style.into_iter());
        let Ok(expected) = json5::from_str::<Value>(&text) else { return Ok(()) };
        let fixed = jsonfix::to_value(&text).map_err(|error| TestCaseError::fail(format!("{text:?}: {error}")))?;
        prop_assert!(same(&fixed.value, &expected), "{:?} gave {:?}", text, fixed);
    }

    #[test]
    fn output_parses_is_final_and_has_sound_ranges(text in broken()) {
        invariants::one_shot(&text);
    }

    #[test]
    fn so_does_fitted_output(text in broken()) {
        invariants::with_schemas(&text);
    }

    #[test]
    fn no_proper_prefix_is_complete(json in json().prop_filter("a container", |json| json.starts_with(['{', '[']))) {
        for (end, _) in json.char_indices() {
            let result = jsonfix::repair(&json[..end]);
            prop_assert!(!result.as_ref().is_ok_and(|fixed| fixed.ending == Ending::Complete), "{:?} gave {:?}", &json[..end], result);
        }
    }

    #[test]
    fn chunking_does_not_matter(text in broken(), size in 1..9_usize) {
        invariants::chunked(&text, size);
    }

    #[test]
    fn valid_json_streams_its_items_without_a_restart(items in prop::collection::vec(value(), 1..5), size in 1..9_usize) {
        let text = format!("{{\"list\": {}}}", Value::from(items.clone()));
        let mut parser = PushParser::new();
        let events: Vec<_> = text.as_bytes().chunks(size).flat_map(|chunk| parser.push(chunk)).collect();
        let (last, _) = parser.finish();
        let streamed: Vec<Option<Value>> = events.iter().chain(&last).map(|event| match event {
            ParseEvent::Item(item) if item.path == "/list" => item.value.decode().ok(),
            _ => None,
        }).collect();
        prop_assert_eq!(streamed, items.into_iter().map(Some).collect::<Vec<_>>());
    }
}
