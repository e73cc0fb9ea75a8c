//! What goes out before a reply has been judged.

use std::time::Duration;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    tools::{CALL, offering},
    *,
};

fn eager(proxy: &Proxy, mut fields: Value) -> reqwest::RequestBuilder {
    fields["stream"] = true.into();
    proxy.post(fields).header("x-ladder-stream", "eager")
}

fn letters(text: &str) -> Response {
    Response::stream(&text.split_inclusive(|_| true).collect::<Vec<_>>(), true)
}

fn profile() -> Value {
    let properties = json!({"name": {"type": "string"}, "age": {"type": "integer"}, "ok": {"type": "boolean"}, "tags": {"type": "array"}});
    json!({"type": "object", "properties": properties, "required": ["name", "age"]})
}

fn as_format() -> Value {
    json!({"response_format": {"type": "json_schema", "json_schema": {"schema": profile()}}})
}

fn as_tool() -> Value {
    json!({"tools": [{"type": "function", "function": {"name": "save", "parameters": profile()}}], "tool_choice": "required"})
}

fn arguments(reply: &Reply) -> String {
    let pieces = reply.events();
    pieces
        .iter()
        .filter_map(|event| {
            event.pointer("/choices/0/delta/tool_calls/0/function/arguments")?.as_str()
        })
        .collect()
}

#[tokio::test]
async fn words_go_out_while_the_upstream_is_still_writing() {
    for (fields, start, expected) in [
        (offering(json!({})), "Let me see. ", "Let me see."),
        (as_format(), "Sure: {name: 'Maria O", "Maria O"),
        (
            as_tool(),
            "<tool_call>{\"name\": \"save\", \"arguments\": {\"name\": \"Maria O",
            "Maria O",
        ),
    ] {
        let proxy = Proxy::new([Response::stream(&[start], false).hung()]);
        let mut response = eager(&proxy, fields).send().await.unwrap();
        let chunk = response.chunk().await.unwrap().unwrap();
        assert!(str::from_utf8(&chunk).unwrap().contains(expected), "{chunk:?}");
    }
}

#[tokio::test]
async fn after_prose_only_the_calls_of_a_second_turn_are_sent() {
    let bad = r#"One moment. <tool_call>{"name": "count", "arguments": {}}</tool_call>"#;
    let proxy = Proxy::new([
        letters(bad),
        letters(CALL),
        letters(bad),
        letters("I cannot."),
        Response::stream(&["Half"], false),
    ]);
    let ask = || proxy.chat(offering(json!({"stream": true})));
    let reply = ask().await;
    assert_eq!(
        (reply.streamed_text().as_str(), arguments(&reply).as_str()),
        ("One moment.", r#"{"n": 4}"#)
    );
    assert_eq!(ask().await.streamed_text(), "One moment.\n\nI cannot.");
    assert!(ask().await.events().last().unwrap()["error"].is_object());
}

#[tokio::test]
async fn an_eager_stream_adds_up_to_the_repaired_value() {
    let expected = json!({"name": "Al \"Ace\" Ré\\n", "ok": true, "tags": [1250, null, {"age": []}], "age": 41});
    for text in [
        r#"{"name": "Al \"Ace\" R\u00e9\\n", "ok": true, "tags": [1250, null, {"age": []}], "age": 41}"#,
        "```json\n{name: 'Al \"Ace\" Ré\\\\n', ok: True, tags: [1250, None, {age: []},], age: '41',}\n```",
        r#"{"name": "Al "Ace" Ré\\n", "OK": "true", "tags": [1250, null, {"age": []}], "Age": 41}"#,
    ] {
        let proxy = Proxy::new([letters(text), letters(text)]);
        let value = send(eager(&proxy, as_format())).await;
        let call = send(eager(&proxy, as_tool())).await;
        for (reply, text) in [(&value, value.streamed_text()), (&call, arguments(&call))] {
            assert_eq!(
                serde_json::from_str::<Value>(&text).ok().as_ref(),
                Some(&expected),
                "{}",
                reply.text
            );
            assert!(reply.events().len() > 6 && reply.text.ends_with("[DONE]\n\n"));
        }
    }
}

#[tokio::test]
async fn an_eager_stream_that_is_taken_back_ends_in_an_error() {
    for fields in [as_format(), as_tool()] {
        let proxy = Proxy::new([
            letters(r#"{"name": "Maria"}"#),
            letters(r#"{"name": "Marek", "age": 3}"#),
        ]);
        let reply = send(eager(&proxy, fields)).await;
        assert_eq!(reply.events().last().unwrap()["error"]["code"], "stream_taken_back");
        assert!(!reply.text.contains("\"finish_reason\":\""));
    }
}

async fn connect(proxy: &Proxy) -> TcpStream {
    TcpStream::connect(proxy.url.trim_start_matches("http://")).await.unwrap()
}

#[tokio::test]
async fn an_idle_connection_is_closed() {
    let proxy = Proxy::new([]);
    let mut connection = connect(&proxy).await;
    tokio::time::pause();
    assert_eq!(connection.read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test]
async fn a_client_that_stops_reading_loses_its_place_at_the_deadline() {
    let mut options = Options::default();
    options.max_concurrency = 1;
    options.idle_timeout = Duration::MAX;
    let words = "word ".repeat(20_000);
    let proxy = Proxy::with(
        Server::new([Response::stream(&[words.as_str(); 150], true), Response::chat("Next.")]),
        options,
    );
    let body =
        json!({"stream": true, "messages": [{"role": "user", "content": "Go."}]}).to_string();
    let head = format!(
        "POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let mut connection = connect(&proxy).await;
    connection.write_all((head + &body).as_bytes()).await.unwrap();
    connection.read_exact(&mut [0]).await.unwrap();
    // Each refusal gives the stream a turn, until the socket is full.
    for _ in 0..200 {
        proxy.chat(json!({})).await.is_error(429, "too_many_requests");
    }

    tokio::time::pause();
    tokio::time::sleep(Duration::from_secs(301)).await;
    tokio::time::resume();
    assert_eq!(proxy.chat(json!({})).await.message()["content"], "Next.");
}
