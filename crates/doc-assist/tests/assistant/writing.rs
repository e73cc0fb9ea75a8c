//! Streamed text, routing, summaries and questions.

use doc_assist::{Chat, ChatMode, Sketch};
use llm_core::FinishReason;

use crate::*;

#[tokio::test(start_paused = true)]
async fn reasoning_is_left_out_or_taken_back_and_a_cut_is_an_error() {
    for (acts, text) in [
        (vec![broken("<think>Hm"), Act::say("<think>So.</think>\n<b>Yes")], "<b>Yes"),
        (vec![Act::say("Hm.</think>\nYes")], "Hm.[restart]Yes"),
        (vec![Act::ending("Half", Some(FinishReason::Length))], "Half[OutOfTokens]"),
        (vec![Act::say("<think>Only this.</think>")], "[NoText]"),
    ] {
        let assistant = assistant(&Scripted::new(acts));
        assert_eq!(told(assistant.chat_events(&Chat::new("Go"), ChatMode::Chat)).await, text);
    }
    let whole = assistant(&Scripted::saying(["Hm.</think>\nYes"])).with_streaming(false);
    assert_eq!(told(whole.chat_events(&Chat::new("Go"), ChatMode::Chat)).await, "Yes");
}

#[tokio::test(start_paused = true)]
async fn an_edit_comes_whole_or_not_at_all() {
    let tagged = "Models write\n<think>\nHm.\n</think>\nfirst.";
    for (document, acts, text) in [
        (DOCUMENT, vec![broken("Bees\nda"), Act::say("Bees dance.")], "Bees dance."),
        (DOCUMENT, vec![Act::say("Hm.\nSo.</think>\nBees dance.")], "Bees dance."),
        (DOCUMENT, vec![Act::ending("Bees\nda", Some(FinishReason::Length))], "[OutOfTokens]"),
        (DOCUMENT, vec![Act::say("Bees dance.\n\n[…]")], "[Elided(\"[…]\")]"),
        (tagged, vec![Act::say(&format!("<think>So.</think>\n{tagged}"))], tagged),
        (
            "Bees vote by dancing.",
            vec![Act::say("```\nBees choose by dancing.\n```\n(Rest unchanged.)")],
            "Bees choose by dancing.\n[```][```\n(Rest unchanged.)]",
        ),
        (" ", vec![], "[NoDocument]"),
    ] {
        let mut chat = Chat::new("Tidy it.");
        chat.document = Some(document.into());
        let assistant = assistant(&Scripted::new(acts));
        assert_eq!(told(assistant.chat_events(&chat, ChatMode::Edit)).await, text);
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
    let model = Scripted::new(acts);
    let document = format!("First\x0c \n\x0cThird\x0c{}\x0c\n", "Long. ".repeat(200));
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

#[tokio::test]
async fn questions_need_a_model_that_replies() {
    let chat = Chat::new("An essay");
    let refused = Scripted::by(|_| Act::fail(Category::Permanent, Scope::Key));
    assert!(matches!(assistant(&refused).questions(&chat).await, Err(Error::Ask(_))));
    let weak = Scripted::by(|_| Act::say("I like bees."));
    let asked = assistant(&weak).questions(&chat).await.unwrap();
    assert!(asked.questions.iter().all(|question| question.is_stock));
}

#[tokio::test(start_paused = true)]
async fn a_broken_stream_starts_over_with_a_buffered_request() {
    let model = Scripted::new([broken("Half"), Act::say("Whole."), Act::say("At once.")]);
    let sketch = Sketch::new(DOCUMENT, "A talk");
    assert_eq!(told(assistant(&model).sketch_events(&sketch)).await, "Half[restart]Whole.");
    assert_eq!(
        told(assistant(&model).with_streaming(false).sketch_events(&sketch)).await,
        "At once."
    );
    assert_eq!(model.streamed(), [true, false, false]);
}

#[tokio::test]
async fn an_edit_comes_without_chatter_and_an_answer_as_it_is() {
    let reply = "Sure! Here is the text:\n```\nBees dance.\n```\nEnjoy!";
    let model = Scripted::by(|_| Act::say(reply));
    let mut chat = Chat::new("Shorten it.");
    chat.document = Some(DOCUMENT.into());
    assert_eq!(
        told(assistant(&model).chat_events(&chat, ChatMode::Edit)).await,
        "Bees dance.\n[Sure! Here is the text:\n```][```\nEnjoy!]"
    );
    assert_eq!(told(assistant(&model).chat_events(&chat, ChatMode::Chat)).await, reply);
}

async fn summary(model: &Scripted) -> Option<String> {
    assistant(model).summarize(DOCUMENT).next().await.unwrap().unwrap().summary.ok().flatten()
}

#[tokio::test]
async fn a_summary_may_come_as_a_plain_sentence() {
    const SUMMARY: &str = "Bees choose a site [1] by dancing: the best one wins.";
    for reply in [
        SUMMARY.to_owned(),
        format!("<think>Hm.</think>\n**Summary:** {SUMMARY}"),
        format!("Here is a summary of the page:\n\n{SUMMARY}"),
        format!("Here's a short summary: {SUMMARY}"),
        format!("\"{SUMMARY}\""),
        format!("Sure: {{summary: '{SUMMARY}'}}"),
        format!("```json\n{{\"summary\": \"{SUMMARY}\"}}\n```"),
    ] {
        assert_eq!(
            summary(&Scripted::new([Act::say(&reply)])).await.as_deref(),
            Some(SUMMARY),
            "{reply}"
        );
    }
}

#[tokio::test]
async fn a_sentence_may_end_as_its_language_does() {
    for text in ["Die Bienen nennen es „Tanz.“", "Մեղուները պարում են միասին։"]
    {
        let model = Scripted::new([Act::ending(text, None)]);
        assert_eq!(summary(&model).await.as_deref(), Some(text));
    }
}

#[tokio::test]
async fn a_refusal_or_a_fragment_is_no_summary() {
    for act in [
        Act::say("I'm sorry, but I can't help with that."),
        Act::say("Which page do you mean?"),
        Act::say("Here is a summary of the page:"),
        Act::say("OK"),
        Act::say(&"Bees dance. ".repeat(60)),
        Act::ending("Bees choose a site.", Some(FinishReason::Length)),
        Act::ending("Bees choose a site by", None),
        Act::ending("Bees choose a site, and then,", None),
        Act::ending("Bees choose a site by a well-", None),
        Act::ending("Bees choose a site (", None),
    ] {
        assert_eq!(summary(&Scripted::by(move |_| act.clone())).await, None);
    }
}
