//! Structured and plain chat.

use crate::*;

#[tokio::test]
async fn structured_content_is_valid_and_usage_is_that_of_the_call_that_answered() {
    let proxy = Proxy::new([Response::chat("No idea."), Response::chat("Sure: {N: '4',}")]);
    let reply = proxy.chat(json!({"response_format": format()})).await;
    assert_eq!(
        (reply.message()["content"].as_str(), reply.record().as_str()),
        (Some(r#"{"n": 4}"#), "ask_again first 2")
    );
    assert_eq!(
        reply.json()["usage"],
        json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15})
    );
    assert_eq!(reply.headers["x-ladder-prompt-tokens"], "20");
}

#[tokio::test]
async fn json_mode_gives_an_object_or_an_error() {
    let proxy = Proxy::with(Server::by(|_| Response::chat("[1, 2]")), Options::default());
    let reply =
        proxy.chat(json!({"response_format": {"type": "json_object"}, "stream": true})).await;
    reply.is_error(502, "no_valid_answer");
    assert_eq!(
        (&reply.headers["x-should-retry"], &reply.headers["x-ladder-calls"]),
        (&"false".parse().unwrap(), &6.into())
    );
    let sent = proxy.upstream.requests()[0].body();
    assert_eq!(
        (&sent["response_format"], &sent["messages"][1]["content"]),
        (&json!({"type": "json_object"}), &json!("Go."))
    );
}

#[tokio::test]
async fn a_structured_stream_sends_nothing_that_is_taken_back() {
    let proxy = Proxy::new([Response::stream(&["{\"n\": 1"], false), Response::chat("{\"n\": 2}")]);
    let reply = proxy.chat(json!({"response_format": format(), "stream": true, "stream_options": {"include_usage": true}})).await;
    assert_eq!(
        (reply.streamed_text().as_str(), reply.record().as_str()),
        ("{\"n\": 2}", "strict_parse first 2")
    );
    let [.., finish, usage, done] = &reply.events()[..] else { unreachable!() };
    assert_eq!(
        (
            &finish["choices"][0]["finish_reason"],
            &usage["choices"],
            &usage["usage"]["total_tokens"],
            done
        ),
        (&json!("stop"), &json!([]), &json!(15), &json!("[DONE]"))
    );
}

#[tokio::test]
async fn plain_chat_and_unknown_fields_pass_through() {
    let proxy = Proxy::new([Response::chat(" {broken: <think>x</think> ")]);
    let parts = json!([{"type": "text", "text": "Look."}, {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}]);
    let call =
        json!({"id": "a", "type": "function", "function": {"name": "f", "arguments": "{not json"}});
    let messages = json!([{"role": "user", "name": "bo", "content": parts}, {"role": "assistant", "content": "", "tool_calls": [call]}]);
    let fields = json!({"model": "vendor/é\r\nx: y", "messages": messages, "stop": ["\n"], "top_k": 3, "max_tokens": 9});
    let reply = send(proxy.post(fields.clone()).bearer_auth("the-clients-own")).await;
    assert_eq!(
        (reply.message()["content"].as_str(), reply.record().as_str()),
        (Some(" {broken: <think>x</think> "), "strict_parse vendor/???x: y 1")
    );
    let sent = &proxy.upstream.requests()[0];
    assert_eq!((sent.body(), sent.key.as_deref()), (fields, Some("sk-upstream")));
}

#[tokio::test]
async fn a_plain_stream_falls_back_only_before_its_first_words() {
    let proxy = Proxy::new([
        Response::error(404, "No endpoints found"),
        Response::stream(&["A", "B"], true),
        Response::stream(&["Half"], false),
    ]);
    let reply = proxy.chat(json!({"stream": true})).await;
    assert_eq!(
        (reply.streamed_text().as_str(), reply.record().as_str()),
        ("AB", "next_model second 2")
    );

    let reply = proxy.chat(json!({"stream": true})).await;
    assert_eq!((reply.streamed_text().as_str(), proxy.upstream.requests().len()), ("Half", 3));
    assert_eq!(reply.events().last().unwrap()["error"]["type"], "server_error");
    let page = send(proxy.get("/metrics")).await.text;
    for line in [
        "ladder_requests_total{status=\"200\"} 2\n",
        "ladder_broken_streams_total 1\n",
        "ladder_calls_total 3\n",
        "ladder_requests_in_flight 0\n",
    ] {
        assert!(page.contains(line), "{page}");
    }
}

#[tokio::test]
async fn an_upstream_failure_gets_a_fitting_status() {
    for (response, status, code) in [
        (
            Response::error(429, "slow down").header("Retry-After", "3600"),
            429,
            "rate_limit_exceeded",
        ),
        (Response::error(401, "bad key sk-upstream"), 502, "upstream_key_refused"),
        (Response::error(404, "model not found"), 404, "model_not_found"),
        (Response::error(400, "bad stop"), 400, "upstream_refused"),
        (Response::error(503, "down"), 502, "upstream_unavailable"),
    ] {
        for fields in [json!({}), json!({"stream": true}), json!({"response_format": format()})] {
            let response = response.clone();
            let reply = Proxy::with(Server::by(move |_| response.clone()), Options::default())
                .chat(fields)
                .await;
            reply.is_error(status, code);
            assert!(
                !reply.text.contains("sk-upstream")
                    && reply.headers.contains_key("retry-after") == (status == 429)
            );
        }
    }
}

#[tokio::test]
async fn stages_and_upstream_models_are_listed() {
    let mut proxy =
        Proxy::new([Response::json(200, &json!({"data": [{"id": "second"}, {"id": "third"}]}))]);
    proxy.upstream = proxy.upstream.with_listing();
    let listed = send(proxy.get("/v1/models")).await.json();
    assert_eq!(
        Value::from_iter(
            listed["data"].as_array().unwrap().iter().map(|model| model["id"].clone())
        ),
        json!(["draft", "first", "second", "third"])
    );
}

#[tokio::test]
async fn a_finish_is_never_invented() {
    let unfinished =
        json!({"choices": [{"message": {"content": "It costs 12"}, "finish_reason": null}]});
    let proxy =
        Proxy::with(Server::by(move |_| Response::json(200, &unfinished)), Options::default());
    for fields in [json!({}), tools::offering(json!({}))] {
        assert_eq!(proxy.chat(fields).await.json()["choices"][0]["finish_reason"], Value::Null);
    }
    let body = json!({"messages": [{"role": "user", "content": "Go."}]});
    let reply = proxy.at("/v1/messages", body).await.json();
    assert_eq!(
        json!([reply["content"][0]["text"], reply["stop_reason"]]),
        json!(["It costs 12", null])
    );
    let reply = proxy.at("/v1/responses", json!({"input": "Go."})).await.json();
    assert_eq!(json!([reply["object"], reply["status"]]), json!(["response", null]));
}

#[tokio::test]
async fn a_client_s_token_limit_is_raised_only_if_it_asks() {
    let cut = json!({"choices": [{"message": {"content": "{\"n"}, "finish_reason": "length"}]});
    for (header, highest) in [("x-other", 100), ("x-ladder-max-tokens", 400)] {
        let cut = Response::json(200, &cut);
        let proxy = Proxy::with(Server::by(move |_| cut.clone()), Options::default());
        send(
            proxy
                .post(json!({"response_format": format(), "max_tokens": 100}))
                .header(header, "soft"),
        )
        .await;
        let limits =
            proxy.upstream.requests().into_iter().map(|sent| sent.body()["max_tokens"].as_u64());
        assert_eq!(limits.max(), Some(Some(highest)));
    }
}

#[tokio::test]
async fn a_client_s_temperature_is_never_dropped() {
    let upstream = Server::by(|_| Response::error(400, "'temperature' is not supported"));
    let proxy = Proxy::with(upstream, Options::default());
    proxy.chat(json!({"temperature": 0.7})).await.is_error(400, "upstream_refused");
    assert!(proxy.upstream.requests().iter().all(|sent| sent.body()["temperature"] == 0.7));
}
