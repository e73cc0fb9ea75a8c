//! Which repairs count.
#![allow(clippy::unwrap_used)]

use llm_core::{FinishReason, Json, ModelRepairError, ModelRepairer, ResponseFormat, Schema};
use qwen_repair::QwenRepair;
use test_support::{Act, Scripted};

async fn repair(
    text: &str,
    model: &Scripted,
    schema: Option<&dyn Schema>,
) -> Result<Json, ModelRepairError> {
    QwenRepair::new(jsonfix::Options::new()).repair(model, text, schema).await
}

#[tokio::test]
async fn what_the_text_says_is_accepted() {
    for (text, answer) in [
        ("The total is $1,250.50 for three crates.", r#"{"total": 1250.5, "crates": 3}"#),
        ("name = Ada \"the Countess\"\\nLovelace", r#"{"name": "Ada \"the Countess\"\nLovelace"}"#),
        (
            "It was -4 degrees, with a .5 chance of caf\\u00e9.",
            r#"{"degrees": -4, "chance": 0.5, "w": "café"}"#,
        ),
        ("sizes 1,200,35", r#"{"sizes": [1, 200, 35]}"#),
        ("Stage: In Review. Vegan: no", r#"{"stage": "in_review", "vegan": false, "note": null}"#),
        (
            "About 3 million people, and a budget of $140k.",
            r#"{"people": 3000000, "budget": 140000}"#,
        ),
        ("I saw a wren by the gate. There were 3 of them.", r#"{"bird": "wren", "count": 3}"#),
        (
            "Ada Lovelace is 36 years old and lives in London.",
            r#"{"name": "Ada Lovelace", "age": 36, "city": "London"}"#,
        ),
        ("Her age is 36, and she was born in 1815.", r#"{"age": 36}"#),
        ("We saw wrens, rooks and crows.", r#"["wrens", "rooks", "crows"]"#),
        (
            r#"{"data": {"Time": "15 minutes", "tags": [], "ok": true}}"#,
            r#"{"time": "15 minutes", "ok": true}"#,
        ),
        (
            r#"{"time": "15 minutes", "tags": [], "ok": "yes",}"#,
            r#"{"time": 15, "tags": [], "ok": true}"#,
        ),
        ("城市是苏州", r#"{"city": "苏州"}"#),
        ("{a: [1 2], b: 'x y' 'z'", r#"{"a": [1, 2], "b": "x y z"}"#),
    ] {
        assert_eq!(
            repair(text, &Scripted::saying([answer]), None).await,
            Ok(answer.parse().unwrap()),
            "{text}"
        );
    }
}

#[tokio::test]
async fn what_is_invented_changed_or_left_out_is_not() {
    for (text, answer) in [
        ("Her name is Ada.", r#"{"name": "Ada Lovelace"}"#),
        ("Her name is Adamant.", r#"{"name": "Ada"}"#),
        ("Her name is Ada.", r#"{"name": "Ada", "age": 0}"#),
        ("Her name is Ada.", r#"{"name": "Ada", "city": ""}"#),
        ("Her name is Ada.", r#"{"name": "Ada", "pets": []}"#),
        ("Not a wren; I saw 3 rooks and 7 crows", r#"{"bird": "wren", "count": 7}"#),
        ("Not a wren; I saw 3 rooks and 7 crows", r#"{"bird": "rooks"}"#),
        ("It wasn't a wren.", r#"{"bird": "wren"}"#),
        ("A wren chased a rook.", r#"{"bird": "rook"}"#),
        ("I saw wrens and rooks.", r#"{"bird": "wrens"}"#),
        ("She left Paris for Rome.", r#"{"city": "Paris"}"#),
        ("It was 12 at first, and then 15.", r#"{"price": 12}"#),
        ("It is 3 by 7.", r#"{"width": 7, "height": 3}"#),
        (r#"{"n": 99, "n": 2}"#, r#"{"n": 2}"#),
        ("Born in 1815.", r#"{"age": 18}"#),
        ("It was -4 degrees.", r#"{"t": 4}"#),
        ("id 12345678901234567891", r#"{"id": 12345678901234567890}"#),
        ("{\"seconds\": 15 * 60}", r#"{"seconds": 15}"#),
        ("I cannot help with that.", r#"{"spam": false}"#),
        ("I cannot help with that.", "{}"),
        ("I cannot help with that.", r#"{"name": null}"#),
        ("<think>maybe Ada</think>I do not know.", r#"{"name": "Ada"}"#),
        ("{a: [1, 2, 3]}", r#"{"a": [1, 2]}"#),
        ("{a: [1, 2, 3]}", r#"{"a": 1}"#),
        ("Fruits: apple, pear, plum", r#"["apple"]"#),
        ("This isn't safe.", r#"{"safe": true}"#),
        ("{ok: 'unknown'}", r#"{"ok": true}"#),
        ("{a: true}", r#"{"a": true, "approved": true}"#),
        (r#"{"error": "no"}"#, "[]"),
        ("I was unable to list the errors.", r#"{"errors": []}"#),
        ("I cannot say whether it is positive.", r#"{"s": "positive"}"#),
        ("{name: 'Ann', age: 30}", r#"{"name": "Ann", "age": 30, "salary": 30}"#),
        ("{name: 'Ann'}", r#"{"name": "Ann", "city": "Ann"}"#),
        ("{name: 'Ann', city: null}", r#"{"name": "Ann", "city": "city"}"#),
        ("{name: 'Ann', city: null}", r#"{"name": "Ann", "city": ""}"#),
        ("{price: '3 million'}", r#"{"price": 3}"#),
        ("{from: 'Ann', to: 'Bob'}", r#"{"from": "Bob", "to": "Ann"}"#),
        ("{lang: 'C++'}", r#"{"lang": "C#"}"#),
        ("{a: 'Keep this and use </think> the tag'}", r#"{"a": "the tag"}"#),
        (r#"["first", "the </think> tag", "last",]"#, r#"["tag", "last"]"#),
        (r#"["first", "the </think>[tag]", "last",]"#, r#"["tag"]"#),
        ("{a: 1, b: 2}", r#"{"a": 2, "b": 1}"#),
        ("{a: true, b: false}", r#"{"a": false, "b": false}"#),
        (r#"{"line": "She said "go" and left"}"#, r#"{"line": "She said"}"#),
    ] {
        let result = repair(text, &Scripted::saying([answer]), None).await;
        assert!(
            matches!(result, Err(ModelRepairError::Unfaithful(_))),
            "{text} → {answer}: {result:?}"
        );
    }
}

#[tokio::test]
async fn the_request_wraps_the_text_and_the_answer_is_validated() {
    let schema: jsonfix::Schema =
        r#"{"properties": {"age": {"type": "integer"}}, "required": ["age"]}"#.parse().unwrap();
    let model = Scripted::new([
        Act::say("```json\n{\"age\": 36}\n```"),
        Act::say("{}"),
        Act::ending("{\"age\": 36", Some(FinishReason::Length)),
    ]);
    assert_eq!(
        repair("She is 36.", &model, Some(&schema)).await.unwrap().as_str(),
        r#"{"age": 36}"#
    );
    for _ in 0..2 {
        assert!(matches!(
            repair("She is 36.", &model, Some(&schema)).await,
            Err(ModelRepairError::Unusable(_))
        ));
    }
    let request = model.requests().remove(0);
    let wrapper = "Convert this text into valid JSON matching this schema: {\"age\": <integer>}\n\nShe is 36.";
    assert_eq!(
        (request.messages[1].content.as_text(), request.format),
        (Some(wrapper), ResponseFormat::JsonSchema(schema.source().clone()))
    );
}
