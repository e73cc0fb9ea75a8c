//! Conversations with scripted models, on a paused clock.
#![allow(clippy::unwrap_used)]

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use futures_util::StreamExt;
use llm_core::{Category, ChatError, ChatRequest, Feature, Role, Scope};
use llm_router::{Provider, Router};
use test_support::{Act, Scripted};
use tokio::time::{Instant, sleep};
use tool_calls::{Conversation, Event, Piece, Progress, ToolChoice, ToolError, Toolbox};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nap {
    seconds: u64,
}

fn nap(seconds: u64) -> String {
    format!(r#"<tool_call>{{"name": "nap", "arguments": {{"seconds": {seconds}}}}}</tool_call>"#)
}

/// A conversation with the tool `nap`, and the naps that were begun.
fn converse(model: &Scripted) -> (Conversation, Arc<Mutex<Vec<u64>>>) {
    let mut tools = Toolbox::new(jsonfix::Options::new());
    let begun = Arc::<Mutex<Vec<u64>>>::default();
    let log = begun.clone();
    let run = move |Nap { seconds }, progress: Progress| {
        log.lock().unwrap().push(seconds);
        async move {
            progress.report("dozing").await;
            sleep(Duration::from_secs(seconds)).await;
            if seconds == 0 { Err("too short") } else { Ok(format!("slept {seconds}")) }
        }
    };
    tools.add_with_progress("nap", "Sleeps", run).unwrap();
    (
        Conversation::new(
            Router::new(Provider::new(model.clone()).models(["a", "b"]), jsonfix::Options::new()),
            tools,
        ),
        begun,
    )
}

async fn turn(conversation: &mut Conversation) -> Vec<String> {
    let show = |event: Result<Event, llm_core::AskError>| match event.unwrap() {
        Event::Said(Piece::Restart) => Some("restart".to_owned()),
        Event::Call(call) => Some(call.id),
        Event::Progress { text, .. } => Some(text),
        Event::Result { output, .. } => Some(output.unwrap_or_else(|error| error.to_string())),
        Event::Error(error) => Some(format!("{:?}", error.kind)),
        Event::Done(summary) => {
            Some(format!("{} {} {}", summary.text, summary.rounds, summary.is_complete))
        }
        _ => None,
    };
    conversation.send("Rest.").filter_map(|event| std::future::ready(show(event))).collect().await
}

fn said(request: &ChatRequest) -> Vec<(Role, &str)> {
    request
        .messages
        .iter()
        .map(|message| (message.role, message.content.as_text().unwrap()))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn tools_run_together_and_their_results_errors_and_timeouts_are_fed_back() {
    let model = Scripted::saying([&*(nap(50) + &nap(0) + &nap(70)), "Rested."]);
    let started = Instant::now();
    let (mut conversation, _) = converse(&model);
    let mut events = turn(&mut conversation).await;
    assert_eq!(events.extract_if(.., |event| event == "dozing").count(), 3);
    assert_eq!(
        events,
        [
            "call00001",
            "call00002",
            "call00003",
            "too short",
            "slept 50",
            "the tool was stopped after 60s",
            "Rested. 2 true"
        ]
    );
    assert_eq!(started.elapsed().as_secs(), 60);

    let request = model.requests().remove(1);
    let results: Vec<_> = request.messages[2..]
        .iter()
        .map(|message| {
            (message.tool_call_id.as_deref().unwrap(), message.content.as_text().unwrap())
        })
        .collect();
    assert_eq!(results[..2], [("call00001", "slept 50"), ("call00002", "Error: too short")]);
    assert_eq!((request.messages[1].tool_calls.len(), request.tools[0].name.as_str()), (3, "nap"));
}

#[tokio::test(start_paused = true)]
async fn a_retry_never_runs_a_tool_twice() {
    let broke = Act::Break(nap(1), ChatError::new(Category::StreamParse, Scope::Request, "broke"));
    let (mut conversation, begun) = converse(&Scripted::new([
        broke,
        Act::say(&nap(1)),
        Act::fail(Category::Upstream5xx, Scope::Model),
        Act::say("Ok."),
    ]));
    assert_eq!(
        turn(&mut conversation).await,
        ["restart", "call00001", "dozing", "slept 1", "Ok. 2 true"]
    );
    assert_eq!(*begun.lock().unwrap(), [1]);
}

#[tokio::test(start_paused = true)]
async fn the_model_is_told_what_was_wrong_and_rounds_are_limited() {
    let model = Scripted::saying([
        r#"<tool_call>{"name": "nap", "arguments": {"seconds": 1"#,
        &nap(2),
        &nap(3),
    ]);
    let (conversation, begun) = converse(&model);
    let events = turn(&mut conversation.with_max_rounds(2)).await;
    assert_eq!(
        events,
        [
            "CutOff", "restart", "call00001", "dozing", "slept 2", "call00002", "dozing",
            "slept 3", " 2 false"
        ]
    );
    assert!(
        said(&model.requests()[1])[0].1.contains("The call to nap was not run: it was cut off")
    );
    assert_eq!(*begun.lock().unwrap(), [2, 3]);
}

#[tokio::test(start_paused = true)]
async fn a_declined_call_does_not_run() {
    let (conversation, begun) = converse(&Scripted::saying([&*nap(1), "Fine."]));
    let events = turn(&mut conversation.with_approval(|_| async { false })).await;
    assert_eq!(
        (events[1].as_str(), begun.lock().unwrap().len()),
        ("the user declined this call", 0)
    );
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_turn_leaves_a_history_that_can_go_on() {
    let model = Scripted::saying([&*(nap(1) + &nap(30)), "Ok."]);
    let (mut conversation, _) = converse(&model);
    assert!(tokio::time::timeout(Duration::from_secs(5), turn(&mut conversation)).await.is_err());
    turn(&mut conversation).await;
    let request = model.requests().remove(1);
    assert!(
        matches!(said(&request)[2..], [(Role::Tool, "slept 1"), (Role::Tool, second), (Role::User, "Rest.")] if second.contains("cancelled"))
    );
}

#[tokio::test(start_paused = true)]
async fn trimming_never_parts_a_call_from_its_result() {
    for tokens in [0, 25, 40, 80, 160] {
        let mut replies = [nap(1), nap(1) + &nap(2), nap(1), "Ok.".into()].into_iter().cycle();
        let model = Scripted::by(move |_| Act::say(&replies.next().unwrap()));
        let mut conversation = converse(&model).0.with_history_tokens(tokens);
        for _ in 0..6 {
            turn(&mut conversation).await;
        }
        for request in model.requests() {
            let calls: Vec<_> = request
                .messages
                .iter()
                .flat_map(|message| &message.tool_calls)
                .map(|call| &call.id)
                .collect();
            let results: Vec<_> = request
                .messages
                .iter()
                .filter_map(|message| message.tool_call_id.as_ref())
                .collect();
            assert_eq!((calls, said(&request)[0]), (results, (Role::User, "Rest.")));
            assert!(request.messages.len() <= 4 + tokens / 4, "{tokens}: {request:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn tools_that_the_server_refuses_go_in_the_prompt() {
    let refusal = Act::Fail(Act::refusal(Feature::Tools));
    let model = Scripted::new([refusal, Act::say(&nap(1)), Act::say("Ok.")]);
    assert_eq!(turn(&mut converse(&model).0).await.last().unwrap(), "Ok. 2 true");
    let request = model.requests().remove(2);
    let [(Role::System, tools), _, (Role::Assistant, call), (Role::User, result)] =
        said(&request)[..]
    else {
        panic!("{request:?}")
    };
    assert!(
        tools.contains("nap: Sleeps\nArguments: {\"seconds\": <integer>}")
            && call.starts_with("<tool_call>")
            && result.contains("slept 1")
    );
    assert_eq!((request.tools.len(), model.models()), (0, vec!["a".to_owned(); 3]));
}

fn tools() -> Toolbox {
    let mut tools = Toolbox::new(jsonfix::Options::new());
    tools.add("nap", "Sleeps", |nap: Nap| async move { Ok::<_, String>(nap.seconds) }).unwrap();
    tools
}

#[tokio::test(start_paused = true)]
async fn a_model_whose_calls_stay_unsound_is_left_for_the_next() {
    let model = Scripted::by(|request| match request.model.as_deref() {
        _ if request.messages.len() > 2 => Act::say("Rested."),
        Some("bad") => Act::say(r#"<tool_call>{"name": "nap", "arguments": {}}</tool_call>"#),
        _ => Act::say(&nap(1)),
    });
    let router =
        Router::new(Provider::new(model.clone()).models(["bad", "good"]), jsonfix::Options::new());
    assert_eq!(tools().ask(&router, "Rest.").await.unwrap(), "Rested.");
    assert_eq!(model.models(), ["bad", "bad", "bad", "good", "bad"]);
}

#[tokio::test(start_paused = true)]
async fn a_judge_offers_the_model_its_tools_and_its_choice() {
    let model = Scripted::saying([&*nap(1)]);
    let router = Router::new(Provider::new(model.clone()).models(["a"]), jsonfix::Options::new());
    let request = ChatRequest::prompt("Rest.");
    router.climb(&request, &tools().judge(&request, ToolChoice::forcing("nap"))).await.unwrap();
    let sent = model.requests().remove(0);
    assert_eq!((sent.tools[0].name.as_str(), sent.tool_choice.forced()), ("nap", Some("nap")));
}

#[test]
fn a_tool_that_no_call_can_reach_is_refused() {
    let added =
        tools().add("weather", "", |city: String| async move { Ok::<_, String>(city) }).err();
    assert_eq!(added, Some(ToolError::NotAnObject("weather".into())));
}
