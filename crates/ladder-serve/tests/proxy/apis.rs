//! The Responses and Messages APIs, and embeddings.

use crate::{tools::CALL, *};

const RESPONSES: &str = "/v1/responses";
const MESSAGES: &str = "/v1/messages";

fn schema() -> Value {
    format()["json_schema"]["schema"].clone()
}

fn kinds(reply: &Reply) -> String {
    let mut kinds: Vec<_> = reply
        .events()
        .iter()
        .map(|event| event["type"].as_str().unwrap().replace("response.", ""))
        .collect();
    kinds.dedup();
    kinds.join(" ")
}

/// What the upstream must get for a turn with a picture, the call that it led to, and that call's result.
fn history() -> Value {
    let picture = json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}});
    let call = json!({"id": "call00001", "type": "function", "function": {"name": "count", "arguments": "{\"n\":4}"}});
    json!([
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [picture, {"type": "text", "text": "Count."}]},
        {"role": "assistant", "content": "Looking.", "tool_calls": [call], "reasoning_content": "Hmm."},
        {"role": "tool", "content": "4", "tool_call_id": "call00001"},
    ])
}

fn thinking_proxy() -> Proxy {
    Proxy::new([
        saying(json!({"content": CALL.replace("n: '4'", "\"n\":4"), "reasoning_content": "Hmm."})),
        Response::chat("Four."),
    ])
}

#[tokio::test]
async fn a_response_s_output_comes_back_as_the_turn_that_it_was() {
    let proxy = thinking_proxy();
    let parts = json!([{"type": "input_text", "text": "Count."}, {"type": "input_image", "image_url": "data:image/png;base64,AA=="}]);
    let tools =
        json!([{"type": "function", "name": "count", "parameters": schema(), "description": null}]);
    let mut body = json!({"model": "draft", "instructions": "Be brief.", "input": [{"role": "user", "content": parts}], "tools": tools, "store": true});
    let output = proxy.at(RESPONSES, body.clone()).await.json()["output"].clone();
    let result =
        json!({"type": "function_call_output", "call_id": output[2]["call_id"], "output": "4"});
    body["input"]
        .as_array_mut()
        .unwrap()
        .extend(output.as_array().unwrap().iter().cloned().chain([result]));
    let reply = proxy.at(RESPONSES, body).await.json();
    assert_eq!(
        json!([
            reply["status"],
            reply["output"][0]["content"][0]["text"],
            reply["usage"]["total_tokens"]
        ]),
        json!(["completed", "Four.", 15])
    );
    let tools =
        json!([{"type": "function", "function": {"name": "count", "parameters": schema()}}]);
    assert_eq!(
        proxy.upstream.requests()[1].body(),
        json!({"model": "first", "messages": history(), "tools": tools})
    );
}

#[tokio::test]
async fn a_message_s_content_comes_back_as_the_turn_that_it_was() {
    let proxy = thinking_proxy();
    let picture = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AA=="}});
    let turn = json!({"role": "user", "content": [{"type": "text", "text": "Count.", "cache_control": {}}, picture]});
    let tools = json!([{"name": "count", "input_schema": schema()}]);
    let mut body = json!({"model": "draft", "max_tokens": 9, "system": "Be brief.", "messages": [turn], "tools": tools, "stop_sequences": ["!"]});
    let reply = proxy.at(MESSAGES, body.clone()).await.json();
    assert_eq!(
        json!([reply["stop_reason"], reply["content"][2]["input"]]),
        json!(["tool_use", {"n": 4}])
    );
    let result = json!({"type": "tool_result", "tool_use_id": reply["content"][2]["id"], "content": [{"type": "text", "text": "4"}]});
    body["messages"] = json!([turn, {"role": "assistant", "content": reply["content"]}, {"role": "user", "content": [result]}]);
    assert_eq!(
        proxy.at(MESSAGES, body.clone()).await.json()["content"],
        json!([{"type": "text", "text": "Four."}])
    );
    let sent = proxy.upstream.requests()[1].body();
    assert_eq!(
        json!([sent["messages"], sent["max_tokens"], sent["stop"]]),
        json!([history(), 9, ["!"]])
    );
    let count =
        proxy.at("/v1/messages/count_tokens", body).await.json()["input_tokens"].as_u64().unwrap();
    assert!((1500..1700).contains(&count), "{count}");
}

#[tokio::test]
async fn each_api_gets_valid_content_and_its_own_events() {
    let proxy = Proxy::with(Server::by(|_| Response::chat("Sure: {N: '4',}")), Options::default());
    let format = json!({"type": "json_schema", "name": "count", "schema": schema()});
    let reply = proxy
        .at(RESPONSES, json!({"input": "Go.", "text": {"format": format}, "stream": true}))
        .await;
    assert_eq!(
        kinds(&reply),
        "created in_progress output_item.added content_part.added output_text.delta output_text.done content_part.done output_item.done completed"
    );
    assert_eq!(
        reply.events().last().unwrap()["response"]["output"][0]["content"][0]["text"],
        r#"{"n": 4}"#
    );

    let turns = json!([{"role": "user", "content": "Go."}]);
    let reply = proxy
        .at(
            MESSAGES,
            json!({"messages": turns, "output_config": {"format": format}, "stream": true}),
        )
        .await;
    assert_eq!(
        kinds(&reply),
        "message_start content_block_start content_block_delta content_block_stop message_delta message_stop"
    );
    assert!(
        reply.text.starts_with("event: message_start\n")
            && reply.events()[2]["delta"]["text"] == r#"{"n": 4}"#
    );
}

#[tokio::test]
async fn no_api_ends_a_cut_or_broken_reply_cleanly() {
    let cut = Response::json(
        200,
        &json!({"choices": [{"message": {"content": "So"}, "finish_reason": "length"}]}),
    );
    let broken = Response::stream(&["So"], false);
    let proxy = Proxy::new([cut.clone(), broken.clone(), cut, broken]);
    assert_eq!(proxy.at(RESPONSES, json!({"input": "Go."})).await.json()["status"], "incomplete");
    assert!(
        kinds(&proxy.at(RESPONSES, json!({"input": "Go.", "stream": true})).await)
            .ends_with("delta error failed")
    );
    let turns = json!([{"role": "user", "content": "Go."}]);
    assert_eq!(
        proxy.at(MESSAGES, json!({"messages": turns})).await.json()["stop_reason"],
        "max_tokens"
    );
    assert!(
        kinds(&proxy.at(MESSAGES, json!({"messages": turns, "stream": true})).await)
            .ends_with("delta error")
    );
}

#[tokio::test]
async fn what_needs_stored_state_or_another_service_is_refused_with_a_remedy() {
    let proxy = Proxy::new([]);
    let reference =
        |id| json!([{"type": "item_reference", "id": id}, {"role": "user", "content": "Go."}]);
    for (path, body, saying) in [
        (
            RESPONSES,
            json!({"input": "Go.", "previous_response_id": "resp_1"}),
            "send the whole conversation",
        ),
        (RESPONSES, json!({"input": reference("msg_ladder1")}), "set `store` to false"),
        (RESPONSES, json!({"input": reference("msg_1")}), "set `store` to false"),
        (
            RESPONSES,
            json!({"input": "Go.", "tools": [{"type": "web_search"}], "tool_choice": {"type": "web_search"}}),
            "forces web_search",
        ),
        (RESPONSES, json!({"input": []}), "`input` is missing"),
        (
            MESSAGES,
            json!({"messages": [{"role": "user", "content": [{"type": "hologram"}]}]}),
            "in messages[0], in content[0]",
        ),
        ("/v1/embeddings", json!({"model": "draft", "input": "a"}), "name one model"),
    ] {
        let reply = proxy.at(path, body).await;
        assert!(
            reply.status == 400
                && reply.json()["error"]["message"].as_str().unwrap().contains(saying),
            "{}",
            reply.text
        );
        assert_eq!(reply.json()["type"] == "error", path == MESSAGES);
    }
}

#[tokio::test]
async fn a_named_model_has_the_fallback_stage_behind_it_but_not_for_embeddings() {
    let vectors = r#"{"data": [{"embedding": [0.10]}], "usage": {"prompt_tokens": 1}}"#;
    let gone = Response::error(404, "no such model");
    let script = [
        gone.clone(),
        Response::chat("Hi."),
        Response::error(503, "down"),
        Response::new(200, "application/json", vectors),
        gone,
    ];
    let mut options = Options::default();
    options.fallback = Some("draft".into());
    options.token = Some("sesame".into());
    let proxy = Proxy::with(Server::new(script), options);
    assert_eq!(
        send(proxy.post(json!({"model": "old"})).header("x-api-key", "sesame")).await.record(),
        "next_model first 2"
    );
    let embed = || {
        send(
            proxy
                .request(reqwest::Method::POST, "/v1/embeddings")
                .bearer_auth("sesame")
                .body(r#"{"model": "e", "input": "a"}"#),
        )
    };
    assert_eq!(embed().await.text, vectors);
    embed().await.is_error(404, "model_not_found");
    assert_eq!(proxy.upstream.models(), ["old", "first", "e", "e", "e"]);
    let sent = &proxy.upstream.requests()[3];
    assert_eq!(
        (sent.path.as_str(), sent.body(), sent.key.as_deref()),
        ("/embeddings", json!({"model": "e", "input": "a"}), Some("sk-upstream"))
    );
}
