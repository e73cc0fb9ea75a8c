//! What both packages rest on.
#![allow(clippy::unwrap_used)]

use jsonfix::{Ending, RepairKind};
use jsonfix_bindings::{FailureKind, Language, Settings, Stream, repair_kinds, status};
use serde_json::{Value, json};

#[test]
fn every_character_is_placed_as_its_language_counts() {
    for text in ["plain".repeat(40), "aé€😀".repeat(64), "x".repeat(126) + "é"] {
        let python = Language::Python.places(&text);
        let javascript = Language::JavaScript.places(&text);
        for byte in (0..=text.len()).filter(|&byte| text.is_char_boundary(byte)) {
            assert_eq!(python.index(byte), text[..byte].chars().count());
            assert_eq!(javascript.index(byte), text[..byte].encode_utf16().count());
        }
    }
}

#[test]
fn kinds_are_listed_by_their_numbers() {
    for kind in [RepairKind::Prose, RepairKind::Junk, RepairKind::LatexEscape] {
        assert_eq!(repair_kinds()[kind as usize], (kind.to_string(), kind.describe()));
    }
}

#[test]
fn only_a_whole_and_sure_value_passes_unasked() {
    use FailureKind::{Cut, Guess};
    let strict = Settings::new(Language::Python);
    let all_settings = [
        strict,
        Settings { stopped: true, ..strict },
        Settings { allow_cut: true, ..strict },
        Settings { allow_guess: true, ..strict },
    ];
    for (text, expected) in [
        ("42", [None; 4]),
        ("[1, 2,]", [None; 4]),
        ("[1, true", [Some(Cut), None, None, Some(Cut)]),
        ("[1, \"tw", [Some(Cut), Some(Cut), None, Some(Cut)]),
        ("[1, NaN]", [Some(Guess), Some(Guess), Some(Guess), None]),
        ("[1, NaN, \"tw", [Some(Cut), Some(Cut), Some(Guess), Some(Cut)]),
    ] {
        let refusals = all_settings.map(|settings| {
            settings.refusal(&settings.repair(text, None).unwrap()).map(|failure| failure.kind)
        });
        assert_eq!(refusals, expected, "{text}");
    }
}

#[test]
fn a_remedy_names_the_option_as_the_caller_writes_it() {
    for (language, name) in [(Language::Python, "max_depth"), (Language::JavaScript, "maxDepth")] {
        let failure = Settings::new(language).repair(&"[".repeat(999), None).unwrap_err();
        assert_eq!(failure.kind, FailureKind::Limit);
        assert!(failure.message.ends_with(name), "{failure}");
    }
}

#[test]
fn a_stream_gives_its_events_and_ends_once() {
    let mut stream = Stream::new(Settings::new(Language::Python)).unwrap();
    let events: Value = serde_json::from_str(&stream.push(b"{a: [1, 2").unwrap().unwrap()).unwrap();
    assert_eq!(events, json!([{"type": "item", "path": "/a", "index": 0, "value": 1}]));
    assert_eq!(stream.finish(None, true).unwrap().report.ending, Ending::Unclosed);
    assert_eq!(stream.push(b"]").unwrap_err().kind, FailureKind::Input);
}

#[test]
fn evidence_is_placed_in_the_callers_string() {
    let report = status("😀\nStatus: done", None, Language::JavaScript).unwrap();
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["evidence"], json!({"text": "Status: done", "start": 3, "end": 15}));
}
