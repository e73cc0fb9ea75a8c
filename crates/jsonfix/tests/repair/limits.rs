//! Input that is too large, too deep, or made to be slow.

use jsonfix::{Options, RepairError};

#[test]
fn deep_nesting_is_refused() {
    for opener in ["[", "{", "[{\"a\":", "[ ", "{a:", "[1,"] {
        let text = opener.repeat(100_000);
        assert_eq!(jsonfix::repair(&text), Err(RepairError::TooDeep(128)), "{opener}");
    }
}

#[test]
fn the_depth_limit_is_exact_and_adjustable() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(jsonfix::repair(&nested(128)).is_ok());
    assert_eq!(jsonfix::repair(&nested(129)), Err(RepairError::TooDeep(128)));
    let unclosed = "[".repeat(5000) + "true";
    let fixed = Options::new().with_max_depth(5000).repair(&unclosed).unwrap();
    assert_eq!(fixed.value, unclosed.clone() + &"]".repeat(5000));
}

#[test]
fn large_input_is_refused() {
    assert_eq!(Options::new().with_max_bytes(4).repair("[1, 2]"), Err(RepairError::TooLarge(4)));
    assert!(Options::new().with_max_bytes(6).repair("[1, 2]").is_ok());
}

#[test]
fn a_long_document_with_hard_quotes_is_still_searched() {
    let item = r#"{"part": "3/4" elbow", "say": "a "b", "c" d"},"#;
    let value = jsonfix::to_value(&format!("[{}]", item.repeat(5000))).unwrap().value;
    let expected = serde_json::json!({"part": "3/4\" elbow", "say": "a \"b\", \"c\" d"});
    assert_eq!(value, serde_json::Value::from(vec![expected; 5000]));
}

#[test]
fn too_many_values_or_repairs_are_refused() {
    let schema = "{}".parse::<jsonfix::Schema>().unwrap();
    let options = Options::new().with_max_parts(100);
    let refusal = Err(RepairError::TooManyParts(100));
    for (start, piece) in
        [("", "{} "), ("", "1 "), ("", "```\n"), ("[\"", "\n"), ("{", "\"k\": 1, ")]
    {
        assert_eq!(options.repair(&(start.to_owned() + &piece.repeat(500))), refusal, "{piece}");
    }
    let valid = format!("[{}1]", "1,".repeat(500));
    assert!(options.repair(&valid).is_ok());
    assert_eq!(options.with_schema(&schema).repair(&valid), refusal);
}

#[test]
fn one_late_fault_in_a_long_document_is_sure() {
    let item = "  {\"name\": \"oak\", \"tags\": [\"a\", \"b\"]},\n";
    let text = format!("[\n{}  {{\"name\": \"ash, \"tags\": []}}\n]", item.repeat(50_000));
    let fixed = jsonfix::to_value(&text).unwrap();
    assert_eq!(fixed.value[50_000], serde_json::json!({"name": "ash", "tags": []}));
    assert_eq!(fixed.certainty, jsonfix::Certainty::Sure);
}

#[test]
fn an_answer_after_a_long_log_is_found() {
    let text = "worker {id=3} ok\n".repeat(20_000) + "{done: true}";
    assert_eq!(jsonfix::repair(&text).unwrap().value, r#"{"done": true}"#);
}
