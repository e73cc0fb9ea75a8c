//! What `ladder serve` adds to a call, how it answers while busy, and what 1,000 streams at once cost it.
#![allow(clippy::print_stdout, clippy::unwrap_used)]

mod peers;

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
    fields["model"] = "m".into();
    fields["messages"] = json!([{"role": "user", "content": "List the parts."}]);
    fields.to_string()
}

const CHAT: &str = "chat/completions";

async fn post_to(http: &reqwest::Client, base: &str, route: &str, body: &str) -> reqwest::Response {
    let response = http.post(format!("{base}/{route}")).body(body.to_owned()).send().await.unwrap();
    response.error_for_status().unwrap()
}

async fn call(http: &reqwest::Client, base: &str, route: &str, body: &str) -> String {
    post_to(http, base, route, body).await.text().await.unwrap()
}

fn milliseconds(mut times: Vec<Duration>, percent: usize) -> f64 {
    let at = (times.len() - 1) * percent / 100;
    times.select_nth_unstable(at).1.as_secs_f64() * 1e3
}

async fn latency(http: &reqwest::Client) {
    let text =
        json!({"parts": vec!["a brass elbow for the outlet under the sink"; 22]}).to_string();
    let reply = Response::chat(&text);
    let vectors = Response::json(200, &json!({"data": [{"embedding": vec![0.125; 170]}]}));
    let words = Response::stream(&["The ", "parts."], true);
    let upstream = Server::unlogged(move |request| {
        if request.path.ends_with("embeddings") {
            vectors.clone()
        } else if request.text.contains("\"stream\":true") {
            words.clone()
        } else {
            reply.clone()
        }
    });
    let proxy = Proxy::start(LADDER, &upstream.url, &[]);
    let schema = json!({"type": "object", "properties": {"parts": {"type": "array", "items": {"type": "string"}}}, "required": ["parts"]});
    let format = json!({"type": "json_schema", "json_schema": {"name": "parts", "schema": schema}});
    let tools = json!([{"type": "function", "function": {"name": "order", "parameters": schema}}]);
    let input = json!({"model": "m", "input": "List the parts."}).to_string();
    println!(
        "| 1 KB reply, median of {CALLS} | Direct | Through the proxy | Added |\n|---|---|---|---|"
    );
    for (name, route, body, word) in [
        ("Chat", CHAT, request(json!({})), "brass"),
        ("Chat, with a schema", CHAT, request(json!({"response_format": format})), "brass"),
        ("Chat, with a tool", CHAT, request(json!({"tools": tools})), "brass"),
        ("Responses", "responses", input.clone(), "brass"),
        ("Messages", "messages", request(json!({"max_tokens": 999})), "brass"),
        ("Embeddings", "embeddings", input, "0.125"),
        (
            "The first token of a stream with a tool",
            CHAT,
            request(json!({"tools": tools, "stream": true})),
            "The",
        ),
    ] {
        let mut times = [Vec::new(), Vec::new()];
        // In turn, so that other work on the machine falls on both alike.
        for _ in 0..CALLS {
            for (times, base) in times.iter_mut().zip([&upstream.url, &proxy.url]) {
                let since = Instant::now();
                let mut response = post_to(http, base, route, &body).await;
                while !String::from_utf8_lossy(&response.chunk().await.unwrap().unwrap())
                    .contains(word)
                {}
                times.push(since.elapsed());
                response.bytes().await.unwrap();
            }
        }
        let [direct, proxied] = times.map(|times| milliseconds(times, 50));
        println!("| {name} | {direct:.3} ms | {proxied:.3} ms | {:.3} ms |", proxied - direct);
    }

    peers::compare(http, &upstream.url, &proxy.url, &request(json!({"response_format": format})))
        .await;
}

/// `/health`, while two clients keep the cores busy with large schemas and awkward replies.
async fn isolation(http: &reqwest::Client) {
    let reply = Response::chat(&r#"{"k": "v, "k": "v, "#.repeat(3400));
    let proxy =
        Proxy::start(LADDER, &Server::unlogged(move |_| reply.clone()).url, &["--max-calls", "2"]);
    let load = |client: usize| {
        let url = format!("{}/{CHAT}", proxy.url);
        async move {
            for round in 0..10 {
                let field = |number| {
                    (
                        format!("f{client}_{round}_{number}"),
                        json!({"type": "string", "pattern": format!("^a{{{}}}$", number % 50)}),
                    )
                };
                let schema = json!({"properties": serde_json::Map::from_iter((0..4500).map(field)), "required": ["n"]});
                let body = request(
                    json!({"response_format": {"type": "json_schema", "json_schema": {"schema": schema}}}),
                );
                assert_eq!(http.post(&url).body(body).send().await.unwrap().status(), 502);
            }
        }
    };
    let health = proxy.url.replace("/v1", "/health");
    // The probe has a thread and a client of its own, so that making the load does not delay it.
    let (stop, stopped) = std::sync::mpsc::channel::<()>();
    let probe = std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let mut times = Vec::new();
        while stopped.recv_timeout(Duration::from_millis(2)).is_err() {
            let since = Instant::now();
            runtime
                .block_on(async { http.get(&health).send().await.unwrap().bytes().await.unwrap() });
            times.push(since.elapsed());
        }
        times
    });
    join_all([load(0), load(1)]).await;
    stop.send(()).unwrap();
    let times = probe.join().unwrap();
    let [median, worst] = [50, 100].map(|percent| milliseconds(times.clone(), percent));
    println!(
        "\n/health while both cores repair, {} times: {median:.1} ms at the median, {worst:.1} ms at worst",
        times.len()
    );
}

fn peak_memory(proxy: &Proxy) -> String {
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", proxy.child.id())).unwrap_or_default();
    status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .map_or("unknown", str::trim)
        .to_owned()
}

/// Thirty requests of 15 MB at once, to an upstream that takes its time.
async fn large_requests(http: &reqwest::Client) {
    let upstream = Server::unlogged(|_| {
        std::thread::sleep(Duration::from_millis(200));
        Response::chat("Read.")
    });
    let proxy = Proxy::start(LADDER, &upstream.url, &[]);
    let turn = json!({"role": "user", "content": "word ".repeat(3_000_000)});
    let body = axum::body::Bytes::from(json!({"model": "m", "messages": [turn]}).to_string());
    let send = |_| http.post(format!("{}/{CHAT}", proxy.url)).body(body.clone()).send();
    let replies = join_all((0..30).map(send)).await;
    let answered = replies.iter().flatten().filter(|reply| reply.status() == 200).count();
    println!(
        "\nOf 30 requests of 15 MB at once, {answered} were answered. The proxy's peak resident memory: {}",
        peak_memory(&proxy)
    );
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
    let replies = join_all((0..STREAMS).map(|_| call(http, &proxy.url, CHAT, &body))).await;
    let whole = replies
        .iter()
        .filter(|reply| reply.matches("word ").count() == CHUNKS && reply.ends_with("[DONE]\n\n"))
        .count();
    let peak = peak_memory(&proxy);
    println!(
        "\nOf {STREAMS} streams at once, {whole} arrived whole. The proxy's peak resident memory: {peak}"
    );
}

fn main() {
    match std::env::var(peers::PASS_TO) {
        Ok(upstream) => peers::pass_through(upstream),
        Err(_) => measure(),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn measure() {
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    latency(&http).await;
    isolation(&http).await;
    streams(&http).await;
    large_requests(&http).await;
}
