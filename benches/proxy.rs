//! What `ladder serve` adds to a call, and what 1,000 streams at once cost it.
#![allow(clippy::print_stdout, clippy::unwrap_used)]

use std::{
    convert::Infallible,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{body::Body, extract::State, routing::post, serve::ListenerExt};
use futures_util::{StreamExt, future::join_all, stream};
use serde_json::{Value, json};
use test_support::{Proxy, Response, Server};
use tokio::{net::TcpSocket, sync::Barrier};

const LADDER: &str = env!("CARGO_BIN_EXE_ladder");
const CALLS: usize = 5000;
const STREAMS: usize = 1000;
const CHUNKS: usize = 100;

fn request(mut fields: Value) -> String {
    (fields["model"], fields["messages"]) =
        ("m".into(), json!([{"role": "user", "content": "List the parts."}]));
    fields.to_string()
}

async fn call(http: &reqwest::Client, base: &str, body: &str) -> String {
    let response =
        http.post(format!("{base}/chat/completions")).body(body.to_owned()).send().await.unwrap();
    response.error_for_status().unwrap().text().await.unwrap()
}

async fn latency(http: &reqwest::Client) {
    let reply = Response::chat(
        &json!({"parts": vec!["a brass elbow for the outlet under the sink"; 22]}).to_string(),
    );
    let upstream = Server::unlogged(move |_| reply.clone());
    let proxy = Proxy::start(LADDER, &upstream.url, &[]);
    let schema = json!({"type": "object", "properties": {"parts": {"type": "array", "items": {"type": "string"}}}, "required": ["parts"]});
    println!(
        "| 1 KB reply, median of {CALLS} | Direct | Through the proxy | Added |\n|---|---|---|---|"
    );
    for (name, fields) in [
        ("Plain", json!({})),
        (
            "With a schema",
            json!({"response_format": {"type": "json_schema", "json_schema": {"name": "parts", "schema": schema}}}),
        ),
        (
            "With a tool",
            json!({"tools": [{"type": "function", "function": {"name": "order", "parameters": schema}}]}),
        ),
    ] {
        let (body, mut times) = (request(fields), [Vec::new(), Vec::new()]);
        // In turn, so that other work on the machine falls on both alike.
        for _ in 0..CALLS {
            for (times, base) in times.iter_mut().zip([&upstream.url, &proxy.url]) {
                let since = Instant::now();
                assert!(call(http, base, &body).await.contains("brass elbow"));
                times.push(since.elapsed());
            }
        }
        let [direct, proxied] =
            times.map(|mut times| times.select_nth_unstable(CALLS / 2).1.as_secs_f64() * 1e3);
        println!("| {name} | {direct:.3} ms | {proxied:.3} ms | {:.3} ms |", proxied - direct);
    }
}

/// Sends one chunk, and the rest only when every stream is open.
async fn held_stream(State(all_open): State<Arc<Barrier>>, _request: String) -> Body {
    Body::from_stream(stream::iter(0..=CHUNKS).then(move |index| {
        let all_open = all_open.clone();
        async move {
            if index == 1 {
                all_open.wait().await;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
            let choice = if index < CHUNKS {
                json!({"delta": {"content": "word "}})
            } else {
                json!({"finish_reason": "stop"})
            };
            Ok::<_, Infallible>(format!("data: {}\n\n", json!({"choices": [choice]})))
        }
    }))
}

async fn streams(http: &reqwest::Client) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let proxy = Proxy::start(LADDER, &format!("http://{}", socket.local_addr().unwrap()), &[]);
    let upstream = axum::Router::new()
        .route("/chat/completions", post(held_stream))
        .with_state(Arc::new(Barrier::new(STREAMS)));
    let listener =
        socket.listen(4096).unwrap().tap_io(|connection| connection.set_nodelay(true).unwrap());
    tokio::spawn(axum::serve(listener, upstream).into_future());

    let body = request(json!({"stream": true}));
    let replies = join_all((0..STREAMS).map(|_| call(http, &proxy.url, &body))).await;
    let whole = replies
        .iter()
        .filter(|reply| reply.matches("word ").count() == CHUNKS && reply.ends_with("[DONE]\n\n"))
        .count();
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", proxy.child.id())).unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).map_or("unknown", str::trim);
    println!(
        "\nOf {STREAMS} streams at once, {whole} arrived whole. The proxy's peak resident memory: {peak}"
    );
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    latency(&http).await;
    streams(&http).await;
}
