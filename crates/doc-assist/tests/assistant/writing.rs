//! Streamed text, routing, summaries and questions.

use doc_assist::{Chat, ChatMode};
use llm_core::FinishReason;

use crate::*;

#[tokio::test(start_paused = true)]
async fn text_that_was_passed_on_is_never_replaced() {
    for (acts, text, is_whole) in [
        (vec![broken("Half"), Act::say("unasked")], "Half", false),
        (vec![broken("<think>Hm"), Act::say("<think>So.</think>\n<b>Yes")], "<b>Yes", true),
        (vec![Act::ending("Half", Some(FinishReason::Length))], "Half", false),
        (vec![Act::say("<think>Only this.</think>")], "", false),
    ] {
        let pieces: Vec<Result<String, Error>> =
            assistant(&Scripted::new(acts)).chat(&Chat::new("Go"), ChatMode::Chat).collect().await;
        assert_eq!(
            (
                pieces.iter().flatten().cloned().collect::<String>().as_str(),
                pieces.iter().all(Result::is_ok)
            ),
            (text, is_whole)
        );
    }
}

#[tokio::test]
async fn a_request_that_cannot_be_sorted_is_fast_and_says_so() {
    let model = Scripted::by(|_| Act::fail(Category::Permanent, Scope::Model));
    let mut chat = Chat::new("Fix it.");
    chat.document = Some("é".repeat(5000));
    let route = assistant(&model).route(&chat).await.unwrap();
    assert!(route.mode == ChatMode::Fast && !route.is_sure && route.reason.is_err());
    assert_eq!(last_turn(&model, 0).matches('é').count(), 4000);
}

#[tokio::test]
async fn every_page_gets_its_own_summary_or_error() {
    let summary = |text: &str| say(json!({"summary": text}));
    let acts = [
        summary(&"x".repeat(601)),
        summary(" One. "),
        Act::fail(Category::Permanent, Scope::Request),
        summary("A."),
        summary("B."),
        summary("Both."),
    ];
    let (model, document) =
        (Scripted::new(acts), format!("First\x0c \n\x0cThird\x0c{}\x0c\n", "Long. ".repeat(200)));
    let pages: Vec<_> =
        assistant(&model).with_part_bytes(1000).summarize(&document).try_collect().await.unwrap();
    let pages: Vec<_> = pages
        .iter()
        .map(|page| (page.page, page.summary.as_ref().ok().map(Option::as_deref)))
        .collect();
    assert_eq!(
        pages,
        [(1, Some(Some("One."))), (2, Some(None)), (3, None), (4, Some(Some("Both.")))]
    );
    assert!(last_turn(&model, 5).contains("A.\n\nB."));
}

#[tokio::test]
async fn stock_questions_stand_in_only_for_what_is_missing_and_are_marked() {
    let question = |text: &str| json!({"question": text, "header": "Tone", "options": ["Warm", "warm", {"label": "Cool", "description": "d".repeat(200)}]});
    let lone = json!({"question": "One?", "header": "Lone", "options": ["Only"]});
    let model = Scripted::new([
        say(json!([question("A?"), lone])),
        say(json!({"questions": [question("A?"), question("B?")]})),
    ]);
    let asked = assistant(&model).questions(&Chat::new("An essay")).await.unwrap();
    let headers: Vec<_> = asked
        .questions
        .iter()
        .map(|question| (question.header.as_str(), question.is_stock))
        .collect();
    assert_eq!(
        headers,
        [("Tone", false), ("Tone", false), ("Goal", true), ("Audience", true), ("Depth", true)]
    );
    assert!(
        asked.shortfall.is_some()
            && matches!(&asked.questions[0].options[..], [_, cool] if cool.description.chars().count() == 120)
    );

    let model =
        Scripted::new([say(Value::from_iter(["A", "B", "C", "D", "E", "F"].map(question)))]);
    let asked = assistant(&model).questions(&Chat::new("An essay")).await.unwrap();
    assert_eq!((asked.questions.len(), asked.shortfall), (5, None));
}
