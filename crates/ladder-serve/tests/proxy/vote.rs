//! A stage that votes, named as the model.

use ladder::Stage;

use crate::{tools::offering, *};

/// Voters `a` and `b` say `n`, and `strong` says 3. Each writes as many tokens as its name's first byte.
fn voting(n: [u8; 2], deciders: &[&str]) -> Proxy {
    let upstream = Server::by(move |request| {
        let body = request.body();
        let model = body["model"].as_str().unwrap();
        let n = match model {
            "a" => n[0],
            "b" => n[1],
            _ => 3,
        };
        let value = json!({"n": n, "by": model}).to_string();
        let message = match body.get("tools") {
            Some(_) => {
                json!({"tool_calls": [{"id": model, "function": {"name": "count", "arguments": value}}]})
            }
            None => json!({"content": value}),
        };
        let usage = json!({"prompt_tokens": 1, "completion_tokens": model.as_bytes()[0]});
        Response::json(
            200,
            &json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}),
        )
    });
    let mut stage: Stage = deciders.iter().copied().collect();
    stage.vote = vec!["a".into(), "b".into()];
    stage.compare = vec!["/n".into()];
    stage.confidence.insert("decided".into(), 0.75);
    Proxy::configured(upstream, Options::default(), |config| {
        config.stages.insert("draft".into(), stage);
    })
}

fn forcing() -> Value {
    offering(json!({"tool_choice": "required"}))
}

#[tokio::test]
async fn agreement_answers_with_one_voters_reply_and_usage() {
    let proxy = voting([1, 1], &["strong"]);
    let reply = proxy.chat(json!({"response_format": format()})).await;
    assert_eq!(reply.message()["content"], r#"{"by":"a","n":1}"#);
    assert_eq!(reply.headers["x-ladder-vote"], "agreed");
    assert_eq!(reply.record(), "strict_parse a 2");
    assert_eq!(reply.json()["usage"]["completion_tokens"], b'a');

    let reply = proxy.chat(forcing()).await;
    let call = &reply.message()["tool_calls"][0];
    assert_eq!(call["id"], "a");
    assert_eq!(call["function"]["arguments"], r#"{"by":"a","n":1}"#);
    assert_eq!(reply.json()["choices"][0]["finish_reason"], "tool_calls");
    assert!(!proxy.upstream.models().contains(&"strong".to_owned()));
}

#[tokio::test]
async fn disagreement_climbs_to_the_decider() {
    let proxy = voting([1, 2], &["strong"]);
    for fields in [json!({"response_format": format()}), forcing()] {
        let reply = proxy.chat(fields).await;
        assert_eq!(reply.record(), "next_model strong 3");
        assert_eq!(reply.headers["x-ladder-vote"], "decided");
        assert_eq!(reply.headers["x-ladder-confidence"], "0.75");
    }
}

#[tokio::test]
async fn a_stream_holds_only_the_value_that_won() {
    let proxy = voting([1, 2], &["strong"]);
    let request = proxy.post(json!({"response_format": format(), "stream": true}));
    let reply = send(request.header("x-ladder-stream", "eager")).await;
    assert_eq!(reply.streamed_text(), r#"{"by":"strong","n":3}"#);
    assert!(reply.text.contains(": x-ladder-vote: decided\n"));
}

#[tokio::test]
async fn what_cannot_be_compared_goes_to_the_decider() {
    let proxy = voting([1, 1], &["strong"]);
    for fields in [json!({}), offering(json!({}))] {
        let reply = proxy.chat(fields).await;
        assert_eq!(reply.headers["x-ladder-vote"], "not_compared");
    }
    assert_eq!(proxy.upstream.models(), ["strong", "strong"]);
}

#[tokio::test]
async fn with_no_decider_there_is_no_answer() {
    let proxy = voting([1, 2], &[]);
    let reply = proxy.chat(forcing()).await;
    reply.is_error(502, "no_agreement");
    assert!(reply.text.contains("a: 1") && reply.text.contains("b: 2"));
    proxy.chat(json!({})).await.is_error(400, "invalid_request");
}
