//! The questions that an extraction asks, and what it keeps of the replies.
#![allow(clippy::unwrap_used)]

use grounding::Extractor;
use llm_core::{
    Answer, AskError, Asker, BoxFuture, Category, ChatError, ChatRequest, Check, Complaint, Json,
    ResponseFormat, Scope,
};
use llm_router::{Provider, Router};
use serde_json::{Value, json};
use test_support::{Act, Scripted};

const RECEIPT: &str = "Harbour Bakery\n14.03.2026\nTotal 9,00 €\nCash 10,00 €";

fn extractor(properties: Value) -> Extractor {
    Extractor::new(
        jsonfix::Schema::new(json!({"type": "object", "properties": properties})).unwrap(),
    )
}

fn receipts() -> Extractor {
    let shop = json!({"type": "string", "description": "The name of the shop that sold it"});
    let date = json!({"type": "string", "format": "date"});
    extractor(json!({"shop": shop, "date": date, "total": {"type": "number"}}))
}

fn router(model: &Scripted, names: &[&str]) -> Router {
    Router::new(Provider::new(model.clone()).models(names.iter().copied()), jsonfix::Options::new())
}

async fn ask(extractor: &Extractor, text: &str, router: Router) -> Result<Answer, AskError> {
    let question = extractor.question(text)?;
    let answer = router.ask(&question).await?;
    // A cache takes an answer only if it passes these.
    for check in &question.checks {
        check.check(&answer.value).await.unwrap();
    }
    Ok(answer)
}

fn value(answer: &Answer) -> Value {
    answer.value.decode().unwrap()
}

fn prompt(request: &ChatRequest) -> &str {
    request.messages.last().unwrap().content.as_text().unwrap()
}

fn fields(request: &ChatRequest) -> Value {
    let ResponseFormat::JsonSchema(schema) = &request.format else { return Value::Null };
    schema.decode::<Value>().unwrap()["properties"].take()
}

#[tokio::test]
async fn values_are_asked_for_as_printed_and_converted() {
    for reply in
        [r#"{"date": "14.03.2026", "total": "9,00 €"}"#, r#"{"date": "2026-03-14", "total": 9.0}"#]
    {
        let model = Scripted::saying([reply]);
        let answer = ask(&receipts(), RECEIPT, router(&model, &["a"])).await.unwrap();
        assert_eq!(value(&answer), json!({"date": "2026-03-14", "total": 9.0}));
        assert_eq!(fields(&model.requests()[0])["date"], json!({"type": "string"}));
    }
}

#[tokio::test]
async fn what_is_printed_is_read_as_its_text_means_it() {
    let (number, moment) =
        (json!({"type": "number"}), json!({"type": "string", "format": "date-time"}));
    for (field, text, reply, expected) in [
        (&number, "1.169,00 €", json!("1.169,00 €"), json!(1169.0)),
        (&number, "1.250 €", json!("1.250 €"), json!(1250)),
        (&number, "Rp9.125", json!(9.125), json!(9125)),
        (&number, "$3.459", json!("$3.459"), json!(3.459)),
        (&number, "Tax (12.50)", json!("(12.50)"), json!(-12.5)),
        (&number, "two (2) years", json!("two (2) years"), json!(2)),
        (
            &moment,
            "3 May 2026, 2:15 p.m. EST",
            json!("3 May 2026"),
            json!("2026-05-03T14:15:00-05:00"),
        ),
        (
            &moment,
            "2026-05-03T10:00:00.5+02:00",
            json!("2026-05-03T10:00:00.5+02:00"),
            json!("2026-05-03T10:00:00.5+02:00"),
        ),
    ] {
        let model = Scripted::saying([&*json!({"it": reply}).to_string()]);
        let answer =
            ask(&extractor(json!({"it": field})), text, router(&model, &["a"])).await.unwrap();
        assert_eq!(value(&answer)["it"], expected, "{text}");
    }
}

#[tokio::test]
async fn a_bad_optional_field_costs_only_itself_and_no_call() {
    let reply = r#"{"shop": "The name of the shop that sold it", "date": "soon", "total": 9}"#;
    let answer =
        ask(&receipts(), RECEIPT, router(&Scripted::saying([reply]), &["a"])).await.unwrap();
    assert_eq!((value(&answer), answer.attempts.len()), (json!({"total": 9}), 1));
    assert_eq!(answer.dropped, ["/shop", "/date"]);
}

#[tokio::test]
async fn only_the_field_at_fault_is_asked_for_again_and_the_others_stand() {
    let first = r#"{"shop": "Harbour Bakery", "total": 12}"#;
    for (again, expected, dropped) in [
        ("{}", json!({"shop": "Harbour Bakery"}), &["/total"][..]),
        (r#"{"shop": "Cash", "total": 9}"#, json!({"shop": "Harbour Bakery", "total": 9}), &[]),
    ] {
        let model = Scripted::saying([first, again]);
        let answer = ask(&receipts(), RECEIPT, router(&model, &["a"])).await.unwrap();
        assert_eq!((value(&answer), answer.attempts.len()), (expected, 2));
        assert_eq!(answer.dropped, dropped);
        let again = &model.requests()[1];
        assert_eq!(fields(again).as_object().unwrap().keys().collect::<Vec<_>>(), ["total"]);
        assert!(prompt(again).ends_with("the text has \"Total 9,00 €\"."));
    }
}

#[tokio::test]
async fn a_doubted_value_is_asked_for_again_and_then_climbs() {
    let cash = r#"{"total": 10}"#;
    for (last, total, doubted) in [(r#"{"total": 9}"#, 9, "[]"), (cash, 10, r#"["/total"]"#)] {
        let model = Scripted::saying([cash, cash, last]);
        let answer = ask(&receipts(), RECEIPT, router(&model, &["a", "b"])).await.unwrap();
        assert_eq!(
            (value(&answer), model.models().join(" ")),
            (json!({"total": total}), "a a b".into())
        );
        assert_eq!(answer.details["doubted"].as_str(), doubted);
    }
}

#[tokio::test]
async fn a_later_model_adds_to_what_an_earlier_one_found() {
    let model = Scripted::saying([
        r#"{"shop": "Acme", "total": 9}"#,
        r#"{"shop": "Harbour Bakery", "total": 3}"#,
    ]);
    let answer = ask(&receipts(), RECEIPT, router(&model, &["a", "b"])).await.unwrap();
    assert_eq!(value(&answer), json!({"shop": "Harbour Bakery", "total": 9}));
    assert_eq!((answer.model.as_str(), model.models().join(" ")), ("b", "a b".into()));
}

struct HasDate;

impl Check for HasDate {
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>> {
        let has_date = value.as_str().contains("2026-03-14");
        Box::pin(
            async move { if has_date { Ok(()) } else { Err(Complaint::new("it has no date")) } },
        )
    }
}

#[tokio::test]
async fn a_check_of_the_user_s_sees_converted_values_and_has_the_last_word() {
    let question = receipts().question(RECEIPT).unwrap().with_check(HasDate);
    let model = Scripted::saying([r#"{"total": 9}"#, r#"{"date": "14.03.2026"}"#]);
    let answer = router(&model, &["a"]).ask(&question).await.unwrap();
    assert_eq!((value(&answer), answer.attempts.len()), (json!({"date": "2026-03-14"}), 2));
    assert!(prompt(&model.requests()[1]).contains("it has no date"));

    let stubborn = Scripted::by(|_| Act::say(r#"{"total": 9}"#));
    let error = router(&stubborn, &["a"]).ask(&question).await.unwrap_err();
    assert_eq!(error.attempts.len(), stubborn.requests().len());
}

/// A model of 1,024 tokens, which refuses more and else replies as `read` does.
fn short_sighted(read: fn(&str) -> Value) -> Scripted {
    Scripted::by(move |request| {
        if prompt(request).len() <= 4 * 1024 {
            return Act::say(&read(prompt(request)).to_string());
        }
        let mut error =
            ChatError::new(Category::Permanent, Scope::Request, "the limit is 1024 tokens");
        error.code = Some("context_length_exceeded".into());
        Act::Fail(error)
    })
}

#[tokio::test]
async fn a_long_text_is_read_where_a_field_is_likeliest_and_then_on() {
    let filler = "Each side shall keep all that it learns to itself.\n".repeat(300);
    let text =
        format!("{filler}It is governed by the laws of Oregon.\n{filler}Ask for Ingrid.\n{filler}");
    let model = short_sighted(|shown| {
        let seen = |word: &'static str| Some(word).filter(|word| shown.contains(word));
        json!({"governing_law": seen("Oregon"), "contact": seen("Ingrid")})
    });
    let law = extractor(json!({"governing_law": {"type": "string"}}));
    let answer = ask(&law, &text, router(&model, &["a"])).await.unwrap();
    assert_eq!((value(&answer), answer.attempts.len()), (json!({"governing_law": "Oregon"}), 2));
    assert!(answer.details["read"].decode::<Value>().unwrap()["bytes"].as_u64().unwrap() < 4096);

    let both =
        extractor(json!({"governing_law": {"type": "string"}, "contact": {"type": "string"}}));
    let answer = ask(&both.with_context(1024), &text, router(&model, &["a"])).await.unwrap();
    assert_eq!(value(&answer), json!({"governing_law": "Oregon", "contact": "Ingrid"}));
    assert_eq!(fields(model.requests().last().unwrap()), json!({"contact": {"type": "string"}}));
}

#[tokio::test]
async fn a_long_list_is_read_in_parts_and_keeps_rows_that_are_alike() {
    fn rows(text: &str) -> Value {
        let rows = text.lines().filter_map(|line| line.split_once(" paid "));
        let rows =
            rows.map(|(name, sum)| json!({"name": name, "sum": sum.parse::<u32>().unwrap()}));
        json!({"rows": rows.collect::<Value>()})
    }
    let text: String =
        (0..600).map(|row| format!("{} paid {}\n", ["Ann", "Bob"][row % 2], row % 7)).collect();
    let extractor = extractor(json!({"rows": {"type": "array"}}));
    let answer = ask(&extractor, &text, router(&short_sighted(rows), &["a"])).await.unwrap();
    assert_eq!((value(&answer), answer.dropped), (rows(&text), vec![]));
}
