//! Tests against a real Ollama, run by `cargo xtask live`. They assert what must hold whatever the model says.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::print_stdout)]

#[cfg(target_os = "linux")]
mod agents;
mod clients;
mod doc;
mod mcp;
mod speakers;
mod work;

use std::{net::TcpListener, process::Command};

use futures_util::StreamExt;
use ladder::tool_calls::{Conversation, Event};
use ladder::{AskEvent, Asker, Config, Ladder, Question, Schema, Settings};
use llm_core::{
    Answer, AskError, AskErrorKind, Category, ChatModel, ChatRequest, Outcome, Schema as _, Scope,
    Service,
};
use ollama_service::Ollama;
use openai_compat::Client;
use serde_json::{Value, json};

fn setting(name: &str) -> String {
    std::env::var(format!("LADDER_LIVE_{name}")).expect("run these with `cargo xtask live`")
}

fn ladder(models: &[&str], max_calls: usize) -> Ladder {
    let mut config = Config::default();
    config.stages.insert("draft".into(), models.iter().map(ToString::to_string).collect());
    config.endpoint = Some(setting("ENDPOINT"));
    config.timeout_ms = Some(180_000);
    config.max_calls = Some(max_calls);
    Ladder::new(&Settings::resolve(&config, |_| None, None).unwrap(), "draft").unwrap()
}

/// A schema that Ollama enforces wholly, so that any model must meet it.
fn choice() -> Value {
    json!({"type": "object", "properties": {"mood": {"enum": ["glad", "sad"]}}, "required": ["mood"], "additionalProperties": false})
}

fn question(schema: Value, max_tokens: u32) -> Question {
    let mut question = Question::new("What is the mood of: I won the raffle!")
        .with_schema(Schema::new(schema).unwrap());
    question.request.max_tokens = Some(max_tokens);
    question.request.seed = Some(1);
    question
}

async fn ask(ladder: &Ladder, question: &Question) -> Result<Answer, AskError> {
    let result = Asker::ask(ladder, question).await;
    result.inspect(|answer| question.schema.as_ref().unwrap().validate(&answer.value).unwrap())
}

#[test]
#[ignore = "needs Ollama"]
fn the_binary_answers_and_doctor_finds_the_model() {
    let schema = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&schema, choice().to_string()).unwrap();
    let run = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ladder"));
        command.env_clear().args(arguments).args([
            "--endpoint",
            &setting("ENDPOINT"),
            "--model",
            &setting("MODEL"),
            "--timeout-ms",
            "180000",
        ]);
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let answer = run(&[
        "ask",
        "What is the mood of: I won!",
        "--max-tokens",
        "60",
        "--schema",
        schema.path().to_str().unwrap(),
    ]);
    Schema::new(choice()).unwrap().validate(&answer.parse().unwrap()).unwrap();
    assert!(run(&["doctor"]).contains("exists"));
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_missing_model_is_left_for_the_next() {
    let answer = ask(&ladder(&["no-such-model", &setting("MODEL")], 8), &question(choice(), 60))
        .await
        .unwrap();
    assert_eq!(
        (answer.attempts[0].category, answer.attempts[0].scope),
        (Some(Category::Permanent), Some(Scope::Model))
    );
    assert_eq!(answer.attempts[1].model, setting("MODEL"));
    assert!(answer.usage().completion_tokens > 0);
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_reply_that_is_cut_off_is_never_an_answer() {
    let error = ask(&ladder(&[&setting("MODEL")], 2), &question(choice(), 1)).await.unwrap_err();
    let record: Vec<_> = error
        .attempts
        .iter()
        .map(|attempt| (attempt.outcome, attempt.usage.completion_tokens))
        .collect();
    assert_eq!(
        (error.kind, record),
        (AskErrorKind::NoValidAnswer, vec![(Outcome::Cut, 1), (Outcome::Cut, 2)])
    );
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_schema_that_ollama_refuses_is_sent_once() {
    let unanchored = json!({"type": "object", "properties": {"mood": {"type": "string", "pattern": "[a-z]"}}, "required": ["mood"]});
    let attempts = ask(&ladder(&[&setting("MODEL")], 3), &question(unanchored, 40))
        .await
        .map_or_else(|error| error.attempts, |answer| answer.attempts);
    // Newer versions take this schema.
    assert!(
        attempts.iter().skip(1).all(|attempt| attempt.outcome != Outcome::Failed),
        "{attempts:?}"
    );
    assert!(
        attempts.last().is_some_and(|attempt| attempt.usage.completion_tokens > 0),
        "{attempts:?}"
    );
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_stream_gives_partial_values_and_then_the_answer() {
    let events: Vec<_> =
        ladder(&[&setting("MODEL")], 8).ask_stream(&question(choice(), 60)).collect().await;
    assert!(
        matches!(events[..], [Ok(AskEvent::Partial(_)), .., Ok(AskEvent::Answer(_))]),
        "{events:?}"
    );
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_server_is_stopped_only_by_who_started_it() {
    let theirs = Ollama::new(&setting("ENDPOINT")).unwrap().with_program("never-run");
    theirs.ready(&setting("MODEL")).await.unwrap();
    theirs.stop().await;
    assert!(theirs.is_up().await);

    let endpoint =
        format!("http://{}/v1", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let ours = Ollama::new(&endpoint).unwrap().with_program(setting("OLLAMA"));
    ours.start().await.unwrap();
    let mut request = ChatRequest::prompt("Hello");
    request.model = Some(setting("MODEL"));
    request.max_tokens = Some(2);
    Client::new(&endpoint).unwrap().chat(&request).await.unwrap();
    ours.stop().await;
    assert!(!ours.is_up().await);
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Place {
    city: String,
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_conversation_ends_and_each_call_has_one_result() {
    let mut tools = ladder::toolbox();
    let weather = |place: Place| async move {
        Ok::<_, String>(format!("It is 19 degrees in {}.", place.city))
    };
    tools.add("get_weather", "Gives the current weather in a city", weather).unwrap();
    let mut template = ChatRequest::default();
    template.max_tokens = Some(80);
    template.temperature = Some(0.0);
    template.seed = Some(1);
    let router = ladder(&[&setting("MODEL")], 4).router().clone();
    let mut conversation =
        Conversation::new(router, tools).with_request(template).with_max_rounds(3);

    let events: Vec<_> = conversation
        .send("Use get_weather to find the weather in Lisbon.")
        .map(Result::unwrap)
        .collect()
        .await;
    let events: Vec<_> =
        events.into_iter().filter(|event| !matches!(event, Event::Said(_))).collect();
    println!("What the model did: {events:#?}");
    let count = |test: fn(&Event) -> bool| events.iter().filter(|event| test(event)).count();
    assert_eq!(
        count(|event| matches!(event, Event::Call(_))),
        count(|event| matches!(event, Event::Result { output: Ok(_), .. }))
    );
    assert!(
        matches!(events.last(), Some(Event::Done(summary)) if summary.rounds <= 3 && summary.usage.completion_tokens > 0)
    );
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_dead_provider_is_left_for_the_next() {
    let mut config = Config::default();
    config.timeout_ms = Some(180_000);
    config.providers.entry("dead".into()).or_default().endpoint = Some(test_support::dead_url());
    let settings = Settings::resolve(
        &config,
        |name| (name == "OLLAMA_HOST").then(|| setting("ENDPOINT")),
        None,
    )
    .unwrap();
    let ladder =
        Ladder::for_models(&settings, &["m@dead", &format!("{}@ollama", setting("MODEL"))])
            .unwrap();
    let answer = ask(&ladder, &question(choice(), 60)).await.unwrap();
    let providers: Vec<_> =
        answer.attempts.iter().filter_map(|attempt| attempt.provider.as_deref()).collect();
    assert_eq!(providers, ["dead", "dead", "ollama"]);
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn a_pattern_with_shorthands_is_enforced() {
    let code = json!({"type": "string", "pattern": r"^\d{3}\-[\w-.]{2}\s\d\.$"});
    let schema = json!({"type": "object", "properties": {"code": code}, "required": ["code"]});
    let answer = ask(&ladder(&[&setting("MODEL")], 3), &question(schema, 60)).await.unwrap();
    assert_eq!(answer.attempts.len(), 1, "{:?}", answer.attempts);
}

#[tokio::test]
#[ignore = "needs Ollama"]
async fn what_is_extracted_is_in_the_text() {
    let text = "Harbour Bakery\nTotal 12.10";
    let schema = json!({"type": "object", "properties": {"shop": {"type": "string"}, "phone": {"type": "string"}}});
    let extractor =
        ladder::Extractor::new(Schema::new(schema).unwrap()).with_request(question_template());
    let found = extractor.extract(&ladder(&[&setting("MODEL")], 3), text).await.unwrap();
    let fields = found.answer.value.view().members().unwrap();
    assert_eq!(found.evidence.iter().count(), fields.len(), "{found:?}");
}

fn question_template() -> ChatRequest {
    let mut template = ChatRequest::default();
    template.max_tokens = Some(60);
    template.seed = Some(1);
    template
}
