//! What a direct call would have given, or taken.

use crate::{tools::offering, *};

fn all_kinds() -> [Value; 3] {
    [json!({}), json!({"response_format": format()}), offering(json!({}))]
}

#[tokio::test]
async fn the_rest_of_a_reply_comes_through_on_every_path() {
    let logprobs = json!({"content": [{"token": "{", "logprob": -0.5}]});
    let message = json!({"content": "{\"n\": 1}", "reasoning_content": "Hmm.", "annotations": [{"type": "url_citation"}]});
    let usage = json!({"prompt_tokens": 9, "completion_tokens": 5, "total_tokens": 14,
        "prompt_tokens_details": {"cached_tokens": 4}, "completion_tokens_details": {"reasoning_tokens": 2}});
    let body = json!({"choices": [{"message": message, "logprobs": logprobs, "finish_reason": "stop"}], "usage": usage, "citations": ["a"]});
    let proxy = Proxy::with(Server::by(move |_| Response::json(200, &body)), Options::default());
    for mut fields in all_kinds() {
        let reply = proxy.chat(fields.clone()).await.json();
        fields["stream"] = true.into();
        let events = proxy.chat(fields).await.events();
        for (pointer, expected) in [
            ("/choices/0/logprobs", &logprobs),
            ("/choices/0/message/reasoning_content", &message["reasoning_content"]),
            ("/choices/0/message/annotations", &message["annotations"]),
            ("/citations/0", &json!("a")),
            ("/usage", &usage),
        ] {
            assert_eq!(reply.pointer(pointer), Some(expected), "{pointer}");
            let pointer = pointer.replace("message", "delta");
            assert_eq!(
                events.iter().find_map(|event| event.pointer(&pointer)),
                Some(expected),
                "{pointer}"
            );
        }
    }
}

#[tokio::test]
async fn a_refusal_is_one_and_an_error_keeps_its_code() {
    let refusing = Proxy::with(
        Server::by(|_| saying(json!({"content": null, "refusal": "No."}))),
        Options::default(),
    );
    let error = json!({"error": {"message": "Too much.", "code": "context_length_exceeded"}});
    let failing = Proxy::with(Server::by(move |_| Response::json(400, &error)), Options::default());
    for fields in all_kinds() {
        assert_eq!(
            refusing.chat(fields.clone()).await.message(),
            json!({"role": "assistant", "content": null, "refusal": "No."})
        );
        failing.chat(fields).await.is_error(400, "context_length_exceeded");
    }
    let reply = refusing.at("/v1/responses", json!({"input": "Go."})).await.json();
    assert_eq!(reply["output"][0]["content"], json!([{"type": "refusal", "refusal": "No."}]));
}

#[tokio::test]
async fn unused_fields_are_left_out_and_the_trace_is_passed_on() {
    let proxy = Proxy::new([Response::chat("Hi.")]);
    let fields = json!({"max_tokens": -1, "functions": null, "tools": null, "response_format": null, "n": null, "stream": null});
    let parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    assert_eq!(send(proxy.post(fields).header("traceparent", parent)).await.status, 200);
    let sent = &proxy.upstream.requests()[0];
    assert_eq!(sent.body().as_object().unwrap().keys().collect::<Vec<_>>(), ["messages", "model"]);
    assert!(sent.head.contains(&format!("traceparent: {parent}")));
}

#[tokio::test]
async fn a_hard_token_limit_is_never_raised() {
    for (kind, limits) in [("soft", [8, 16]), ("hard", [8, 8])] {
        let cut = json!({"choices": [{"message": {"content": "{\"n"}, "finish_reason": "length"}]});
        let proxy = Proxy::new([Response::json(200, &cut), Response::chat("{\"n\": 1}")]);
        send(
            proxy
                .post(json!({"response_format": format(), "max_tokens": 8}))
                .header("x-ladder-max-tokens", kind),
        )
        .await;
        assert_eq!(
            proxy
                .upstream
                .requests()
                .iter()
                .map(|request| request.body()["max_tokens"].clone())
                .collect::<Vec<_>>(),
            limits
        );
    }
}
