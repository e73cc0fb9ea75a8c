//! The client against a loopback server.
//!
//! `ollama/` holds replies recorded from Ollama 0.24.0. `failures.jsonl` follows the hosted
//! services' documentation and their users' reports.
#![allow(clippy::unwrap_used)]

use futures_util::StreamExt;
use llm_core::{
    Category, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest, Feature, FinishReason, Json,
    Message, ResponseFormat, Scope, Tool, ToolCall, Usage,
};
use openai_compat::Client;
use serde_json::{Value, json};
use test_support::{Response, Server, dead_url};

const KEY: &str = "sk-secret-1";

fn client(server: &Server) -> Client {
    Client::new(&format!("{}/v1/", server.url)).unwrap().with_key(KEY).unwrap()
}

fn recorded(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/ollama/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

async fn chat(response: Response) -> Result<ChatReply, ChatError> {
    client(&Server::new([response])).chat(&ChatRequest::prompt("hi")).await
}

async fn events(response: Response) -> Vec<Result<ChatEvent, ChatError>> {
    client(&Server::new([response])).stream(&ChatRequest::prompt("hi")).collect().await
}

async fn streamed(response: Response) -> Result<ChatReply, ChatError> {
    let mut reply = ChatReply::default();
    for event in events(response).await {
        reply.push(event?);
    }
    Ok(reply)
}

fn sse(body: &str) -> Response {
    Response::new(200, "text/event-stream", body)
}

#[tokio::test]
async fn each_failure_has_its_category_scope_and_remedy() {
    for line in include_str!("failures.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let body = case["body"].as_str().map_or_else(|| case["body"].to_string(), str::to_owned);
        let mut response = Response::new(
            case["status"].as_u64().unwrap().try_into().unwrap(),
            "application/json",
            body,
        );
        for (name, value) in case["headers"].as_object().into_iter().flatten() {
            response = response.header(name, value.as_str().unwrap());
        }
        for result in [chat(response.clone()).await, streamed(response).await] {
            let error = result.expect_err(line);
            let wait = error.retry_after.map(|wait| {
                if case["wait"] == "some" { json!("some") } else { json!(wait.as_secs()) }
            });
            let found = json!([
                error.category,
                error.scope,
                error.refused.map(|feature| format!("{feature:?}")),
                wait
            ]);
            assert_eq!(
                found,
                json!([case["category"], case["scope"], case["refused"], case["wait"]]),
                "{}",
                case["name"]
            );
            assert!(
                error.message.contains(case["says"].as_str().unwrap_or("; ")),
                "{}: {error}",
                case["name"]
            );
            assert!(!error.message.contains(KEY) && !error.message.contains("PRIVATE"), "{error}");
        }
    }
}

#[tokio::test]
async fn ollama_replies_are_read() {
    let body = |status, name| Response::new(status, "application/json", recorded(name));
    let plain = chat(body(200, "plain.body")).await.unwrap();
    assert!(plain.content.contains("Ada Lovelace"));
    assert_eq!((plain.finish, plain.usage), (Some(FinishReason::Stop), Usage::new(28, 27, None)));
    assert!(chat(body(200, "length.body")).await.unwrap().is_cut());

    let stream = streamed(sse(&recorded("stream.body"))).await.unwrap();
    assert!(stream.content.starts_with("Hi,") && stream.content.ends_with(" Alex"));
    assert_eq!(
        (stream.finish, stream.usage),
        (Some(FinishReason::Length), Usage::new(12, 5, None))
    );

    let schema = chat(body(500, "json_schema_bad_ref.body")).await.unwrap_err();
    assert_eq!((schema.category, schema.refused), (Category::Permanent, Some(Feature::ThisSchema)));
    assert_eq!(
        chat(body(400, "tools_refused.body")).await.unwrap_err().refused,
        Some(Feature::Tools)
    );
    assert_eq!(chat(body(404, "unknown_model.body")).await.unwrap_err().scope, Scope::Model);
    assert_eq!(
        client(&Server::new([body(200, "v1_models.body")]).with_listing()).models().await.unwrap()
            [2]
        .id,
        "smol360:q8"
    );
}

#[tokio::test]
async fn a_prompt_that_ollama_cut_silently_is_an_error() {
    let sent: Value = serde_json::from_str(&recorded("ctx256_overflow.request.json")).unwrap();
    let response = Response::new(200, "application/json", recorded("ctx256_overflow.body"));
    let request = ChatRequest::prompt(sent["messages"][0]["content"].as_str().unwrap());
    let error = client(&Server::new([response.clone()])).chat(&request).await.unwrap_err();
    assert!(error.message.contains("OLLAMA_CONTEXT_LENGTH"), "{error}");
    assert!(chat(response).await.is_ok(), "a short prompt may count 256 tokens by chance");
}

#[tokio::test]
async fn reasoning_stays_out_of_the_content() {
    for field in ["reasoning", "reasoning_content"] {
        let body = json!({"choices": [{"message": {"content": "4", field: "2 + 2"}, "finish_reason": "stop"}], "usage": {"cost": 0.5}});
        let reply =
            chat(Response::new(200, "application/json", format!("\n \n{body}"))).await.unwrap();
        assert_eq!(
            (reply.content.as_str(), reply.reasoning.as_str(), reply.usage.cost),
            ("4", "2 + 2", Some(0.5))
        );
    }
    let spent = json!({"choices": [{"message": {"content": null, "reasoning": "hmm"}, "finish_reason": "length"}]});
    assert!(chat(Response::json(200, &spent)).await.unwrap().is_cut());
}

#[tokio::test]
async fn keep_alives_and_empty_deltas_are_not_events_and_usage_may_come_late() {
    let body = concat!(
        ": OPENROUTER PROCESSING\n\n:\n\ndata: {\"choices\": [{\"delta\": {\"role\": \"assistant\", \"content\": \"\"}}]}\r\n\r\n",
        "data: {\"choices\": [{\"delta\": {\"content\": \"a\"}, \"finish_reason\": \"stop\"}]}\n\n",
        "data: {\"choices\": [], \"usage\": {\"prompt_tokens\": 1, \"completion_tokens\": 2}}\n\n",
    );
    let expected = [
        ChatEvent::Text("a".into()),
        ChatEvent::Finish(FinishReason::Stop),
        ChatEvent::Usage(Usage::new(1, 2, None)),
    ];
    assert_eq!(events(sse(body)).await, expected.map(Ok));
}

#[tokio::test]
async fn a_stream_never_ends_badly_in_silence() {
    let start = "data: {\"choices\": [{\"delta\": {\"content\": \"a\"}}]}\n\n";
    for (response, category) in [
        (sse(start), Category::StreamParse),
        (sse(start).dropped(), Category::StreamParse),
        (sse(&format!("{start}data: {{\"choi\n\n")), Category::StreamParse),
        (
            sse(&format!(
                "{start}data: {{\"error\": {{\"code\": 502, \"message\": \"died\"}}}}\n\ndata: [DONE]\n\n"
            )),
            Category::Upstream5xx,
        ),
        (sse("data: [DONE]\n\n"), Category::Upstream5xx),
    ] {
        assert_eq!(streamed(response).await.unwrap_err().category, category);
    }
    assert_eq!(streamed(sse(&format!("{start}data: [DONE]\n\n"))).await.unwrap().content, "a");
    assert_eq!(streamed(Response::chat("whole")).await.unwrap().content, "whole");
}

#[tokio::test]
async fn tool_arguments_keep_their_text() {
    let body = r#"{"choices": [{"message": {"tool_calls": [
        {"id": "", "function": {"name": "add", "arguments": {"z": 1.50, "a": 2}}},
        {"index": 1, "id": "c2", "function": {"name": "add", "arguments": "{\"a\""}}]}}]}"#;
    let calls = chat(Response::new(200, "application/json", body)).await.unwrap().tool_calls;
    let found: Vec<_> =
        calls.iter().map(|call| (call.id.as_deref(), call.arguments.as_str())).collect();
    assert_eq!(found, [(None, r#"{"z": 1.50, "a": 2}"#), (Some("c2"), r#"{"a""#)]);
}

#[tokio::test]
async fn the_request_has_openai_s_form() {
    let closed = json!({"type": "object", "properties": {"a": {}}, "required": ["a"], "additionalProperties": false});
    let mut turn = Message::assistant("");
    turn.tool_calls.push(ToolCall::new("c1", "add", Json::new("{}").unwrap()));
    let mut request = ChatRequest::new([turn, Message::tool("c1", "3")]);
    request.model = Some("m".into());
    request.max_tokens = Some(9);
    request.format = ResponseFormat::JsonSchema(closed.clone().into());
    request.tools.push(Tool::new("add", "Adds", json!({}).into()));
    request.extra.insert("top_k".into(), json!(5).into());

    let server = Server::by(|_| Response::chat("ok"));
    client(&server).chat(&request).await.unwrap();
    request.format = ResponseFormat::JsonSchema(
        json!({"properties": {"a": {}}, "additionalProperties": false}).into(),
    );
    client(&server).stream(&request).count().await;

    let [buffered, streamed] = &server.requests()[..] else { panic!() };
    assert_eq!(
        (buffered.path.as_str(), buffered.key.as_deref()),
        ("/v1/chat/completions", Some(KEY))
    );
    let expected = json!({
        "model": "m", "max_tokens": 9, "top_k": 5,
        "messages": [
            {"role": "assistant", "content": "", "tool_calls": [{"type": "function", "id": "c1", "function": {"name": "add", "arguments": "{}"}}]},
            {"role": "tool", "content": "3", "tool_call_id": "c1"},
        ],
        "tools": [{"type": "function", "function": {"name": "add", "description": "Adds", "parameters": {}}}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": closed}},
    });
    assert_eq!(buffered.body(), expected);
    let body = streamed.body();
    assert_eq!(
        json!([
            body["stream"],
            body["stream_options"],
            body["response_format"]["json_schema"]["strict"]
        ]),
        json!([true, {"include_usage": true}, false])
    );
}

#[tokio::test]
async fn secrets_appear_in_no_message() {
    let client =
        Client::new(&dead_url().replace("//", "//me:hunter2@")).unwrap().with_key(KEY).unwrap();
    let error = client.chat(&ChatRequest::prompt("hi")).await.unwrap_err();
    assert_eq!(error.category, Category::Network);
    let shown = format!(
        "{error} {error:?} {client:?} {:?}",
        client.with_key("sk-secret-1 \n2").unwrap_err()
    );
    assert!(
        shown.contains("cannot reach http://127.0.0.1:1")
            && !shown.contains("hunter2")
            && !shown.contains(KEY),
        "{shown}"
    );
}

#[tokio::test]
async fn thinking_tokens_and_upstream_costs_are_counted() {
    let upstream = json!({"upstream_inference_cost": 2.0});
    for (usage, tokens, cost) in [
        (json!({"prompt_tokens": 20, "completion_tokens": 424, "total_tokens": 1016}), 996, None),
        (json!({"cost": 0.5, "is_byok": true, "cost_details": upstream}), 0, Some(2.5)),
        (json!({"cost": 2.0, "is_byok": false, "cost_details": upstream}), 0, Some(2.0)),
    ] {
        let body = json!({"choices": [{"message": {"content": "Hi."}}], "usage": usage});
        let usage = chat(Response::json(200, &body)).await.unwrap().usage;
        assert_eq!((usage.completion_tokens, usage.cost), (tokens, cost));
    }
}

#[tokio::test]
async fn groq_s_own_field_gives_a_stream_s_usage_and_its_early_end() {
    let stream = |own: Value| {
        let choice = json!({"delta": {"content": "Hi"}, "finish_reason": "stop"});
        sse(&format!("data: {}\n\n", json!({"choices": [choice], "x_groq": own})))
    };
    let reply = streamed(stream(json!({"usage": {"prompt_tokens": 7}}))).await.unwrap();
    assert_eq!(reply.usage.prompt_tokens, 7);
    let error = streamed(stream(json!({"error": "over_capacity"}))).await.unwrap_err();
    assert!(error.category.is_retryable() && error.message.contains("over_capacity"));
}

#[test]
fn a_client_works_on_a_second_runtime_while_the_first_is_idle() {
    let client = client(&Server::by(|_| Response::chat("Hi.")));
    let runtimes =
        [0, 1].map(|_| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
    for runtime in runtimes.iter().cycle().take(4) {
        assert_eq!(
            runtime.block_on(client.chat(&ChatRequest::prompt("hi"))).unwrap().content,
            "Hi."
        );
    }
}
