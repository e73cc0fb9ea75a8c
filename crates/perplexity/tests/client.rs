//! Both APIs, against replies in the form of Perplexity's documentation.
#![allow(clippy::unwrap_used)]

use std::time::Duration;

use perplexity::{Api, Client, Draft, Error};
use serde_json::{Value, json};
use wiremock::{Mock, MockServer, ResponseTemplate, matchers::any};

const TEXT: &str = "  Mostly right [1].\n```json\n{broken: true,\n";

fn agent(status: &str) -> (u16, Value) {
    let output = json!([
        {"type": "something_new"},
        {"type": "search_results", "results": [{"id": 1, "url": "https://example.org/a", "title": "A", "snippet": "s"}]},
        {"type": "message", "content": [{"type": "output_text", "text": TEXT, "annotations": []}]},
    ]);
    let usage = json!({"input_tokens": 7, "output_tokens": 9, "cost": {"currency": "USD", "total_cost": 0.25}});
    (200, json!({"model": "perplexity/sonar", "status": status, "output": output, "usage": usage}))
}

fn error(status: u16, message: &str) -> (u16, Value) {
    (status, json!({"error": {"message": message, "type": "error", "code": status}}))
}

async fn serve(replies: &[(u16, Value)]) -> (MockServer, Client) {
    let server = MockServer::start().await;
    for (status, body) in replies {
        Mock::given(any())
            .respond_with(ResponseTemplate::new(*status).set_body_json(body))
            .up_to_n_times(1)
            .mount(&server)
            .await;
    }
    let client = Client::new("first-key").unwrap().with_fallback_key("second-key").unwrap();
    let client = client.with_base_url(&server.uri()).unwrap().with_retry_waits([Duration::ZERO; 2]);
    (server, client)
}

async fn keys(server: &MockServer) -> Vec<String> {
    let requests = server.received_requests().await.unwrap();
    requests
        .iter()
        .map(|request| request.headers["authorization"].to_str().unwrap().replace("Bearer ", ""))
        .collect()
}

#[tokio::test]
async fn verifying_searches_asks_for_no_json_and_leaves_the_text_alone() {
    let (server, client) = serve(&[agent("completed")]).await;
    let mut draft = Draft::new("Wrens migrate.");
    draft.area = Some("birds".into());
    let finding = client.verify(&draft).await.unwrap();
    assert_eq!((finding.text.as_str(), finding.cost, finding.output_tokens), (TEXT, Some(0.25), 9));
    assert_eq!(finding.sources[0].url, "https://example.org/a");

    let request = server.received_requests().await.unwrap().remove(0);
    let body: Value = request.body_json().unwrap();
    assert_eq!(request.url.path(), "/v1/agent");
    let fields: Vec<_> = body.as_object().unwrap().keys().collect();
    assert_eq!(fields, ["input", "instructions", "model", "temperature", "tool_choice", "tools"]);
    assert_eq!(
        (&body["input"], &body["tools"]),
        (&json!("Area: birds\nDraft:\nWrens migrate."), &json!([{"type": "web_search"}]))
    );
    assert!(!body.to_string().to_lowercase().contains("json"));
}

#[tokio::test]
async fn sonar_is_spoken_on_request() {
    let reply = json!({"choices": [{"message": {"content": TEXT}, "finish_reason": "stop"}], "citations": ["https://example.org/b"]});
    let (server, client) = serve(&[(200, reply)]).await;
    let finding = client.with_api(Api::Sonar).search("Do wrens migrate?").await.unwrap();
    assert_eq!(
        (finding.text.as_str(), finding.sources[0].url.as_str()),
        (TEXT, "https://example.org/b")
    );
    let request = server.received_requests().await.unwrap().remove(0);
    assert_eq!(
        (request.url.path(), &request.body_json::<Value>().unwrap()["model"]),
        ("/chat/completions", &json!("sonar-pro"))
    );
}

#[tokio::test]
async fn a_sonar_answer_that_did_not_stop_by_itself_is_cut() {
    for reason in ["length", "error", "content_filter"] {
        let reply =
            json!({"choices": [{"message": {"content": "The claim is"}, "finish_reason": reason}]});
        let (_server, client) = serve(&[(200, reply)]).await;
        assert!(
            matches!(client.with_api(Api::Sonar).search("q").await, Err(Error::Cut(_))),
            "{reason}"
        );
    }
}

#[tokio::test]
async fn the_retirement_of_sonar_is_not_a_bad_key() {
    for error in [
        json!({"type": "chat_completions_not_available"}),
        json!({"code": "agent_api_migration_required"}),
    ] {
        let (server, client) = serve(&[(403, json!({"error": error}))]).await;
        assert_eq!(client.with_api(Api::Sonar).search("q").await, Err(Error::SonarRetired));
        assert_eq!(keys(&server).await, ["first-key"]);
    }
}

#[tokio::test]
async fn passing_failures_are_tried_three_times_on_each_key() {
    let (server, client) =
        serve(&[error(429, "slow down"), agent("failed"), error(503, "busy"), agent("completed")])
            .await;
    let finding = client.search("q").await.unwrap();
    assert_eq!((finding.calls, finding.cost), (4, Some(0.5)));
    assert_eq!(keys(&server).await, ["first-key", "first-key", "first-key", "second-key"]);
}

#[tokio::test]
async fn a_refused_key_is_tried_once_and_never_shown() {
    let (server, client) =
        serve(&[error(401, "bad first-key"), error(401, "bad second-key")]).await;
    let error = client.search("q").await.unwrap_err();
    assert_eq!(error, Error::Key("HTTP 401: bad [key]".into()));
    assert_eq!(keys(&server).await, ["first-key", "second-key"]);
    assert!(!format!("{client:?}").contains("first-key"));
}

#[tokio::test]
async fn a_bad_request_is_not_repeated_and_a_cut_answer_is_no_answer() {
    let (_server, client) = serve(&[error(400, "unknown model"), agent("incomplete")]).await;
    assert!(matches!(client.search("q").await, Err(Error::Rejected(_))));
    assert!(matches!(client.search("q").await, Err(Error::Cut(partial)) if partial.text == TEXT));
    assert!(matches!(client.verify(&Draft::new(" ")).await, Err(Error::Setup(_))));
}
