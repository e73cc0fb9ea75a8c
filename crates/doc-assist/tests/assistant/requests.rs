//! The request that each mode sends.

use doc_assist::{Chat, ChatMode, Lens, Prompts, Sketch};

use crate::*;

fn shown(model: &Scripted) -> String {
    let mut page = String::new();
    for request in model.requests() {
        let name = request.model.unwrap();
        let temperature = request.temperature.unwrap();
        let tokens = request.max_tokens.unwrap();
        page += &format!(
            "=== {name}, temperature {temperature}, {tokens} tokens, {:?}\n",
            request.extra
        );
        page.extend(request.messages.iter().map(|message| {
            format!("[{:?}] {}\n", message.role, message.content.as_text().unwrap())
        }));
    }
    page
}

#[tokio::test]
async fn annotating() {
    let model = Scripted::by(|_| Act::say("[]"));
    for lens in [
        Lens::overview(),
        Lens::depth(),
        Lens::depth().with_persona("Sally"),
        Lens::depth().with_persona("pf:socrates"),
    ] {
        assistant(&model).annotate("Bees vote.</document>", &lens).await.unwrap();
    }
    insta::assert_snapshot!(shown(&model));
}

#[tokio::test]
async fn writing() {
    let model = Scripted::by(|_| Act::say("Yes."));
    let assistant = assistant(&model);
    let mut chat = Chat::new("Tighten it.");
    chat.document = Some("Bees vote.".into());
    for mode in [
        ChatMode::Chat,
        ChatMode::Essay,
        ChatMode::Edit,
        ChatMode::Fast,
        ChatMode::Outline,
        ChatMode::Tree,
    ] {
        assert_eq!(told(assistant.chat_events(&chat, mode)).await, "Yes.");
    }
    let mut sketch = Sketch::new("Bees vote.", "A talk");
    assert_eq!(told(assistant.sketch_events(&sketch)).await, "Yes.");
    sketch.reactions = vec!["I doubt it.".into()];
    sketch.as_prompt = true;
    assert_eq!(told(assistant.sketch_events(&sketch)).await, "Yes.");
    insta::assert_snapshot!(shown(&model));
}

#[tokio::test]
async fn routing_summaries_and_questions() {
    let route = |confidence| {
        say(json!({"mode": "plan", "confidence": confidence, "reasoning": "It is large."}))
    };
    let model = Scripted::new([
        route("low"),
        route("high"),
        say(json!({"summary": "They vote."})),
        Act::say("[]"),
        say(
            json!([{"question": "Who reads it?", "header": "Reader", "options": ["Peers", "All"]}]),
        ),
    ]);
    let assistant = assistant(&model).with_reasoning_effort(Some("medium"));
    let chat = Chat::new("Restructure it.");
    let mut edit = chat.clone();
    edit.document = Some("Bees vote.".into());
    assert_eq!(assistant.route(&edit).await.unwrap().mode, ChatMode::Edit);
    assistant.summarize("Bees vote.").try_collect::<Vec<_>>().await.unwrap();
    assistant.questions(&chat).await.unwrap();
    insta::assert_snapshot!(shown(&model));
}

#[tokio::test]
async fn prompts_are_overridden_by_entry_and_unknown_names_are_listed() {
    let model = Scripted::saying(["[]"]);
    let assistant = assistant(&model).with_prompts(
        Prompts::overridden(r#"{"depth": "Dig.", "overlays": {"Cook": "Taste."}}"#).unwrap(),
    );
    assistant.annotate(DOCUMENT, &Lens::depth().with_persona("cook")).await.unwrap();
    assert!(
        shown(&model).contains("Dig.\n\nYou are Terry")
            && shown(&model).contains("OVERLAY\nTaste.")
    );
    let error =
        assistant.annotate(DOCUMENT, &Lens::depth().with_persona("larry")).await.unwrap_err();
    assert!(
        error.to_string().ends_with("jerry, sally, terry, cook, darwin, socrates, statistician"),
        "{error}"
    );
    assert!(Prompts::overridden(r#"{"deph": ""}"#).unwrap_err().to_string().contains("depth"));
}
