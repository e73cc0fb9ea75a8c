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
