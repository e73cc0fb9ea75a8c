//! What the repairer makes of broken text.

mod backslashes;
mod limits;
mod table;

use jsonfix::{Certainty, Ending, Json, Options, RepairError, RepairKind, Schema};
use serde_json::Value;
use test_support::{
    garble::{Corpus, Set, cases},
    score::{repair_cases, same},
};

#[track_caller]
fn check(table: &[(&str, &str)], report_is_right: impl Fn(Certainty, Ending) -> bool) {
    let wrong = table.iter().filter_map(|(text, json)| {
        let result = jsonfix::repair(text);
        let is_right = result.as_ref().is_ok_and(|fixed| {
            Json::new(&*fixed.value).ok() == Json::new(*json).ok()
                && report_is_right(fixed.certainty, fixed.ending)
        });
        (!is_right).then(|| format!("{text}\n  gave {result:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn sure_repairs() {
    check(table::SURE, |certainty, ending| {
        (certainty, ending) == (Certainty::Sure, Ending::Complete)
    });
}

#[test]
fn guesses_are_called_guesses() {
    check(table::GUESS, |certainty, _| certainty == Certainty::Guess);
}

#[test]
fn unclosed_is_not_cut() {
    check(table::UNCLOSED, |certainty, ending| {
        (certainty, ending) == (Certainty::Sure, Ending::Unclosed)
    });
}

#[test]
fn cut_text_is_kept_as_far_as_it_got() {
    check(table::CUT, |_, ending| ending == Ending::Cut);
}

#[test]
fn prose_is_no_answer() {
    for text in table::NOTHING {
        assert_eq!(jsonfix::repair(text), Err(RepairError::NoAnswer), "{text}");
    }
}

#[test]
fn a_draft_between_any_pair_of_reasoning_tags_is_no_answer() {
    for (open, close) in llm_core::reasoning::REASONING_TAGS {
        let text = format!("{open}\n```json\n{{\"a\": 0}}\n```\n{close}{{\"a\": 1}}");
        let fixed = jsonfix::repair(&text).unwrap();
        assert_eq!((&*fixed.value, fixed.certainty), (r#"{"a": 1}"#, Certainty::Sure), "{open}");
    }
}

#[test]
fn every_labelled_case() {
    for case in repair_cases() {
        let schema = case.get("schema").map(|schema| Schema::new(schema.clone()).unwrap());
        let options =
            schema.as_ref().map_or(Options::new(), |schema| Options::new().with_schema(schema));
        match (options.parse::<Value>(case["input"].as_str().unwrap()), case.get("expect")) {
            (Ok(fixed), Some(expected)) => {
                assert!(same(&fixed.value, expected), "{}: {fixed:?}", case["id"]);
                assert_eq!(
                    fixed.ending == Ending::Cut,
                    case["truncated"] == true,
                    "{}",
                    case["id"]
                );
            }
            (result, expected) => {
                assert!(result.is_err() && expected.is_none(), "{}: {result:?}", case["id"])
            }
        }
    }
}

#[test]
fn generated_documents_are_nearly_all_recovered() {
    for (set, most_wrong) in [(Set::Mixed, 10), (Set::Quotes, 20)] {
        let is_wrong = |case: &test_support::garble::Case| {
            !jsonfix::to_value(&case.text).is_ok_and(|fixed| same(&fixed.value, &case.value))
        };
        let wrong = cases(&Corpus::sample(), set, 7).take(2000).filter(is_wrong).count();
        assert!(wrong <= most_wrong, "{set:?}: {wrong} of 2000 wrong");
    }
}

#[test]
fn each_repair_points_at_what_it_changed() {
    let text = "Here: ```json\n{név: 'é', \"n\": [1,],} ```";
    let repairs = jsonfix::repair(text).unwrap().repairs;
    let found: Vec<_> =
        repairs.iter().map(|repair| (repair.kind, &text[repair.start..repair.end])).collect();
    let expected = [
        (RepairKind::Prose, "Here:"),
        (RepairKind::Fence, "```json"),
        (RepairKind::UnquotedKey, "név"),
        (RepairKind::QuoteStyle, "'é'"),
        (RepairKind::TrailingComma, ","),
        (RepairKind::TrailingComma, ","),
        (RepairKind::Fence, "```"),
    ];
    assert_eq!(found, expected);
}
