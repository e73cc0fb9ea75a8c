//! What servers refuse, in their own words, and the remedy that is then remembered.

use crate::{
    tools::{CALL, offering},
    *,
};

/// The bodies that the upstream gets for two like requests, if it refuses the first call so.
async fn sent_after(status: u16, words: &str, fields: Value) -> [Value; 3] {
    let proxy =
        Proxy::new([Response::error(status, words), Response::chat(CALL), Response::chat(CALL)]);
    for calls in ["2", "1"] {
        let reply = proxy.chat(offering(fields.clone())).await;
        assert!(
            reply.status == 200 && reply.record().ends_with(&format!("first {calls}")),
            "{words}: {}",
            reply.text
        );
    }
    [0, 1, 2].map(|index| proxy.upstream.requests()[index].body())
}

#[tokio::test]
async fn a_token_limit_is_lowered_in_one_step() {
    for (status, words, limit) in [
        (
            400,
            "This model's maximum context length is 16384 tokens. However, you requested 32000 output tokens and your prompt contains at least 384 input tokens",
            8000,
        ),
        (
            400,
            "This endpoint's maximum context length is 32768 tokens. However, you requested about 41000 tokens (9000 of text input, 32000 in the output).",
            23768,
        ),
        (
            413,
            "Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested 32979, please reduce your message size",
            7021,
        ),
        (400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
    ] {
        let sent = sent_after(status, words, json!({"max_tokens": 32000})).await;
        assert_eq!(sent.map(|body| body["max_tokens"].clone()), [32000, limit, limit], "{words}");
    }
}

#[tokio::test]
async fn a_prompt_that_leaves_no_room_is_too_long() {
    for (status, words) in [
        (413, "Request too large for model `m`: Limit 8000, Requested 41000"),
        (400, "The input token count (9000) exceeds the maximum number of tokens allowed (8192)."),
    ] {
        let proxy = Proxy::new([0, 1].map(|_| Response::error(status, words)));
        proxy.chat(json!({"max_tokens": 32000})).await.is_error(400, "context_length_exceeded");
    }
}

#[tokio::test]
async fn a_refused_choice_or_refused_tools_go_in_the_prompt() {
    for (status, words, has_tools) in [
        (400, "Thinking mode does not support this tool_choice", true),
        (404, "No endpoints found that support the provided 'tool_choice' value.", true),
        (500, "tools param requires --jinja flag", false),
    ] {
        let [_, _, sent] = sent_after(status, words, json!({"tool_choice": "required"})).await;
        assert_eq!((sent.get("tool_choice"), sent.get("tools").is_some()), (None, has_tools));
        assert_eq!(sent["messages"][0]["role"], "system");
    }
}

#[tokio::test]
async fn what_must_come_back_is_filled_in_if_it_was_lost() {
    let call =
        json!({"id": "a", "type": "function", "function": {"name": "count", "arguments": "{}"}});
    let fields = json!({"messages": [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "2"},
    ]});
    for (words, place, filled) in [
        (
            "The `reasoning_content` in the thinking mode must be passed back to the API.",
            "/reasoning_content",
            "",
        ),
        (
            "Function call is missing a thought_signature",
            "/tool_calls/0/extra_content/google/thought_signature",
            "skip_thought_signature_validator",
        ),
    ] {
        let [_, _, sent] = sent_after(400, words, fields.clone()).await;
        assert_eq!(sent["messages"][1].pointer(place).unwrap(), filled);
    }
}

#[tokio::test]
async fn a_call_that_ollama_cannot_parse_is_repaired_or_asked_for_again() {
    let refusal = || {
        Response::error(500, "error parsing tool call: raw='{n: 4,}', err=invalid character 'n'")
    };
    let reply = Proxy::new([refusal()]).chat(offering(json!({}))).await;
    assert_eq!(reply.message()["tool_calls"][0]["function"]["arguments"], r#"{"n": 4}"#);

    let mut fields = offering(json!({}));
    fields["tools"].as_array_mut().unwrap().push(json!({"function": {"name": "erase"}}));
    let proxy = Proxy::new([refusal(), Response::chat(CALL)]);
    assert_eq!(proxy.chat(fields).await.record(), "ask_again first 2");
    assert!(proxy.upstream.requests()[1].text.contains("{n: 4,}"));
}
