//! What the ladder adds to a clean 1 KB reply, beside a bare call to the same loopback server.
#![allow(missing_docs, clippy::unwrap_used)]

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use ladder::{Asker, Ladder, Question, Schema};
use serde_json::{Value, json};
use test_support::{Response, Server};

const PROMPT: &str = "List the parts.";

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

fn overhead(criterion: &mut Criterion) {
    let part = |id| json!({"id": id, "name": "brass elbow", "note": "Fits the outlet under the sink, and needs tape on both threads."});
    let value = json!({"parts": (0..10).map(part).collect::<Vec<_>>()});
    let response = Response::chat(&value.to_string());
    let server = Server::unlogged(move |_| response.clone());

    let fields =
        json!({"id": {"type": "integer"}, "name": {"type": "string"}, "note": {"type": "string"}});
    let items = json!({"type": "object", "properties": fields, "required": ["id", "name", "note"]});
    let schema = json!({"type": "object", "properties": {"parts": {"type": "array", "items": items}}, "required": ["parts"]});
    let questions = [
        ("overhead-no-schema", Question::new(PROMPT)),
        ("overhead-schema", Question::new(PROMPT).with_schema(Schema::new(schema).unwrap())),
    ];

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (client, url) = (
        reqwest::Client::builder().no_proxy().build().unwrap(),
        format!("{}/chat/completions", server.url),
    );
    let ladder = Ladder::endpoint(&server.url, "m").unwrap();
    for (name, question) in questions {
        let ask = || runtime.block_on(Asker::ask(&ladder, &question)).unwrap();
        assert_eq!(
            (ask().value.decode::<Value>().unwrap(), runtime.block_on(bare(&client, &url))),
            (value.clone(), value.clone())
        );
        let mut group = criterion.benchmark_group(name);
        group.bench_function("bare", |b| b.iter(|| runtime.block_on(bare(&client, &url))));
        group.bench_function("ladder", |b| b.iter(ask));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(30).nresamples(2000).warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(2));
    targets = overhead
}
criterion_main!(benches);
