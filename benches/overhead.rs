//! What the ladder adds to a clean 1 KB reply, beside a bare call to the same loopback server.
#![allow(clippy::print_stdout, clippy::unwrap_used)]

use std::time::Instant;

use ladder::{Asker, Ladder, Question, Schema};
use serde_json::{Value, json};
use test_support::{Response, Server};

const PROMPT: &str = "List the parts.";
const CALLS: usize = 20_000;

async fn bare(client: &reqwest::Client, url: &str) -> Value {
    let body = json!({"model": "m", "messages": [{"role": "user", "content": PROMPT}]}).to_string();
    let response = client
        .post(url)
        .header("content-type", "application/json")
        .body(body)
        .send()
        .await
        .unwrap();
    let completion: Value = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap();
    serde_json::from_str(completion["choices"][0]["message"]["content"].as_str().unwrap()).unwrap()
}

fn main() {
    let part = |id| json!({"id": id, "name": "brass elbow", "note": "Fits the outlet under the sink, and needs tape on both threads."});
    let value = json!({"parts": (0..10).map(part).collect::<Vec<_>>()});
    let response = Response::chat(&value.to_string());
    let server = Server::unlogged(move |_| response.clone());

    let fields =
        json!({"id": {"type": "integer"}, "name": {"type": "string"}, "note": {"type": "string"}});
    let items = json!({"type": "object", "properties": fields, "required": ["id", "name", "note"]});
    let schema = json!({"type": "object", "properties": {"parts": {"type": "array", "items": items}}, "required": ["parts"]});
    let questions = [
        ("No schema", Question::new(PROMPT)),
        ("With a schema", Question::new(PROMPT).with_schema(Schema::new(schema).unwrap())),
    ];

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let url = format!("{}/chat/completions", server.url);
    let ladder = Ladder::endpoint(&server.url, "m").unwrap();
    println!("| Clean 1 KB reply, median of {CALLS} | Bare | Ladder | Ratio |\n|---|---|---|---|");
    for (name, question) in questions {
        let ask = || runtime.block_on(Asker::ask(&ladder, &question)).unwrap();
        assert_eq!(
            (ask().value.decode::<Value>().unwrap(), runtime.block_on(bare(&client, &url))),
            (value.clone(), value.clone())
        );
        // In turn, since the time to wake the server's thread drifts by more than the difference.
        let calls: [&dyn Fn(); 2] =
            [&|| drop(runtime.block_on(bare(&client, &url))), &|| drop(ask())];
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..CALLS {
            for (times, call) in times.iter_mut().zip(calls) {
                let since = Instant::now();
                call();
                times.push(since.elapsed());
            }
        }
        let [bare, ladder] =
            times.map(|mut times| times.select_nth_unstable(CALLS / 2).1.as_secs_f64() * 1e6);
        println!("| {name} | {bare:.0} µs | {ladder:.0} µs | {:.2} |", ladder / bare);
    }
}
