//! Streamed answers and streamed chat.

use std::time::Duration;

use futures_util::StreamExt;
use llm_core::{AskEvent, Category, ChatError, ChatEvent, ChatModel, ChatReply, Scope, Usage};
use test_support::Act;

use super::*;

fn broken(text: &str) -> Act {
    Act::Break(text.to_owned(), ChatError::new(Category::StreamParse, Scope::Request, "broke"))
}

async fn watch(router: &Router) -> Vec<String> {
    let show = |event: Result<AskEvent, AskError>| match event {
        Ok(AskEvent::Partial(value)) => value.to_string(),
        Ok(AskEvent::Item(item)) => format!("item {}", item.value),
        Ok(AskEvent::Answer(answer)) => format!("answer {}", answer.value),
        Ok(_) => "restart".to_owned(),
        Err(_) => "error".to_owned(),
    };
    router.ask_stream(&Question::new("List them.")).map(show).collect().await
}

#[tokio::test(start_paused = true)]
async fn partial_values_and_items_come_before_the_answer() {
    let events = watch(&router(&Scripted::saying([r#"["ab"]"#]))).await;
    assert_eq!(events, [r#"[""]"#, r#"["a"]"#, r#"["ab"]"#, r#"item "ab""#, r#"answer ["ab"]"#]);
}

#[tokio::test(start_paused = true)]
async fn a_broken_stream_is_taken_back_and_replaced_by_one_buffered_request() {
    let model = Scripted::new([
        Act::fail(Category::Network, Scope::Request),
        broken("[1"),
        Act::say("[2]"),
    ]);
    let router = router(&model);
    assert_eq!(watch(&router).await, ["[1]", "restart", "answer [2]"]);
    assert_eq!(
        (model.streamed(), model.models()),
        (vec![true, true, false], vec!["a".to_owned(); 3])
    );
    assert_eq!(
        (router.counters().stream_parse_failures, router.counters().buffered_fallbacks),
        (1, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn an_unusable_reply_is_taken_back_too() {
    let events = watch(&router(&Scripted::saying(["[\"a", "[2]"]))).await;
    assert_eq!(events[events.len() - 5..], [r#"["a"]"#, "restart", "[2]", "item 2", "answer [2]"]);
}

#[tokio::test(start_paused = true)]
async fn the_timeout_counts_silence_and_not_length() {
    let drip = |seconds| Act::Drip("[1,2]".into(), Duration::from_secs(seconds));
    let model = Scripted::new([drip(40), drip(46), Act::say("[3]")]);
    assert_eq!(watch(&router(&model)).await.last().unwrap(), "answer [1,2]");
    assert_eq!(watch(&router(&model)).await.last().unwrap(), "answer [3]");
}

#[tokio::test(start_paused = true)]
async fn white_space_is_not_progress() {
    let model = Scripted::new([
        Act::Drip(format!("[1{}]", " ".repeat(50)), Duration::from_secs(1)),
        Act::say("[2]"),
    ]);
    assert_eq!(watch(&router(&model)).await.last().unwrap(), "answer [2]");
}

#[tokio::test(start_paused = true)]
async fn chat_is_left_alone_and_restarts_whole() {
    let model = Scripted::new([broken("Hel"), Act::say("{not: json")]);
    let request = ChatRequest::prompt("Hi");
    let router = router(&model);
    let mut reply = ChatReply::default();
    for event in router.stream(&request).collect::<Vec<_>>().await {
        reply.push(event.unwrap());
    }
    assert_eq!(
        (reply.content.as_str(), reply.attempts.len(), reply.usage),
        ("{not: json", 2, Usage::new(10, 5, Some(0.25)))
    );
    assert_eq!(model.requests()[1].messages, request.messages);
}

#[tokio::test(start_paused = true)]
async fn leaving_at_a_restart_costs_no_further_call() {
    let model = Scripted::new([broken("Hel")]);
    let request = ChatRequest::prompt("Hi");
    let router = router(&model);
    let shown = router
        .stream(&request)
        .take_while(|event| std::future::ready(!matches!(event, Ok(ChatEvent::Restart(_)))));
    assert_eq!((shown.count().await, model.requests().len()), (4, 1));
}

#[tokio::test(start_paused = true)]
async fn the_partial_values_of_a_long_reply_add_up_to_a_few_times_its_size() {
    let text = format!("{{\"text\": \"{}\"}}", "word ".repeat(60_000));
    let router = router(&Scripted::saying([text.as_str()]));
    let question = Question::new("Write.");
    let mut events = router.ask_stream(&question);
    let mut bytes = 0;
    while let Some(event) = events.next().await {
        if let AskEvent::Partial(partial) = event.unwrap() {
            bytes += partial.as_str().len();
        }
    }
    assert!((text.len()..text.len() * 10).contains(&bytes), "{bytes}");
}
