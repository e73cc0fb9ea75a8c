//! What coding agents send. `../agents/` has the shapes of their real requests.

use crate::{tools::offering, *};

/// The path and the body of a recorded request, which is not streamed.
fn recorded(name: &str) -> (String, Value) {
    let path = format!("{}/tests/agents/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let mut record: Value = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    record["body"]["stream"] = false.into();
    (record["path"].as_str().unwrap().to_owned(), record["body"].take())
}

fn calling(name: &str, arguments: &Value) -> Response {
    Response::chat(&format!(
        "<tool_call>{}</tool_call>",
        json!({"name": name, "arguments": arguments})
    ))
}

#[tokio::test]
async fn each_agent_s_request_has_one_system_turn_and_an_empty_reply_ends_it() {
    for name in
        ["claude-code-tool-search", "codex-custom", "codex-namespaced", "opencode", "qwen-code"]
    {
        for streams in [false, true] {
            let (path, mut body) = recorded(name);
            body["stream"] = streams.into();
            let proxy = Proxy::new([if streams {
                Response::stream(&[], true)
            } else {
                Response::chat("")
            }]);
            let reply = proxy.at(&path, body.clone()).await;
            assert!(
                reply.status == 200 && !reply.text.contains("\"message\":\""),
                "{name}: {}",
                reply.text
            );
            let sent = proxy.upstream.requests().remove(0);
            let turns = sent.body()["messages"].as_array().unwrap().clone();
            assert!(turns[1..].iter().all(|turn| turn["role"] != "system"), "{name}");
            let rules = |text: &str| text.matches("House rule").count();
            assert_eq!(rules(&sent.text), rules(&body.to_string()), "{name}");
        }
    }
}

#[tokio::test]
async fn a_call_comes_back_with_its_namespace_and_a_hosted_tool_is_named() {
    let (path, body) = recorded("codex-namespaced");
    let reply = Proxy::new([calling("get_goal", &json!({}))]).at(&path, body).await;
    let call = &reply.json()["output"][0];
    assert_eq!([&call["name"], &call["namespace"]], ["get_goal", "goals"]);
    assert_eq!(reply.headers["x-ladder-left-out"], "web_search");

    let read = json!({"type": "function", "name": "read"});
    let tools = json!([{"type": "namespace", "name": "mail", "tools": [read]}, read]);
    let reply = Proxy::new([calling("mail_read", &json!({}))])
        .at(&path, json!({"input": "Go.", "tools": tools}))
        .await;
    let call = &reply.json()["output"][0];
    assert_eq!([&call["name"], &call["namespace"]], ["read", "mail"]);
}

#[tokio::test]
async fn a_custom_tool_gets_raw_text() {
    let (path, mut body) = recorded("codex-custom");
    body["stream"] = true.into();
    let patch = "*** Begin Patch\n\"a\"\n*** End Patch";
    let proxy = Proxy::new([calling("apply_patch", &json!({"input": patch}))]);
    let events = proxy.at(&path, body).await.events();
    let item = &events.last().unwrap()["response"]["output"][0];
    assert_eq!([&item["type"], &item["input"]], ["custom_tool_call", patch]);
    let delta =
        events.iter().find(|event| event["type"] == "response.custom_tool_call_input.delta");
    assert_eq!(delta.unwrap()["delta"], patch);
    assert!(proxy.upstream.requests()[0].text.contains(r#"{\"input\":\"*** Begin Patch"#));
}

#[tokio::test]
async fn anthropic_s_blocks_are_read_and_a_stop_sequence_is_reported() {
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    let content = json!([
        {"type": "search_result", "title": "Tides", "source": "almanac", "content": text("High at six.")},
        {"type": "document", "source": {"type": "content", "content": text("Low at noon.")}},
    ]);
    let choice =
        json!({"message": {"content": "Six"}, "finish_reason": "stop", "stop_reason": "END"});
    let proxy = Proxy::new([Response::json(200, &json!({"choices": [choice]}))]);
    let body =
        json!({"messages": [{"role": "user", "content": content}], "stop_sequences": ["END"]});
    let reply = proxy.at("/v1/messages", body).await.json();
    assert_eq!([&reply["stop_reason"], &reply["stop_sequence"]], ["stop_sequence", "END"]);
    assert_eq!(
        proxy.upstream.requests()[0].body()["messages"][0]["content"],
        "Tides\nalmanac\n\nHigh at six.\n\nLow at noon."
    );
}

#[tokio::test]
async fn a_schema_that_cannot_be_compiled_costs_only_that_constraint_or_tool() {
    let properties = json!({"a": {"type": "string", "pattern": "^(?P<a>x)\\Z("}, "b": {"$ref": "#/nowhere"}, "n": {"type": "integer", "maximum": 9}});
    let tool = |name: &str, schema: Value| json!({"type": "function", "function": {"name": name, "parameters": schema}});
    let tools =
        [tool("odd", json!({"properties": properties})), tool("word", json!({"type": "string"}))];
    let proxy = Proxy::new([10, 9].map(|n| calling("odd", &json!({"a": "y", "b": 1, "n": n}))));
    let reply = proxy.chat(json!({"tools": tools})).await;
    assert_eq!(reply.record(), "ask_again first 2");
    assert_eq!(reply.headers["x-ladder-left-out"], "word");
}

#[tokio::test]
async fn a_client_gets_keep_alives_while_the_model_is_silent() {
    for (path, sign) in [("/v1/chat/completions", ": keep-alive"), ("/v1/messages", "event: ping")]
    {
        let mut options = Options::default();
        options.keep_alive = std::time::Duration::ZERO;
        let proxy = Proxy::with(Server::new([Response::stream(&[], false).hung()]), options);
        let body = json!({"messages": [{"role": "user", "content": "Go."}], "stream": true});
        let request = proxy.request(reqwest::Method::POST, path).body(body.to_string());
        let mut response = request.send().await.unwrap();
        let first = response.chunk().await.unwrap().unwrap();
        assert!(String::from_utf8_lossy(&first).contains(sign));
    }
}

#[tokio::test]
async fn a_large_request_waits_for_memory_and_a_small_one_does_not() {
    let mut options = Options::default();
    options.max_bytes_in_flight = 300 << 10;
    let script =
        [Response::stream(&["A"], false).hung(), Response::chat("small"), Response::chat("large")];
    let proxy = Proxy::with(Server::new(script), options);
    let large = json!([{"role": "user", "content": "a".repeat(200 << 10)}]);
    let first = proxy.post(json!({"messages": large, "stream": true})).send().await.unwrap();
    let second = tokio::spawn(send(proxy.post(json!({"messages": large}))));
    assert_eq!(proxy.chat(offering(json!({}))).await.message()["content"], "small");
    assert_eq!(proxy.upstream.requests().len(), 2);
    drop(first);
    assert_eq!(second.await.unwrap().message()["content"], "large");
}
