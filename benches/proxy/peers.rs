//! The proxy's requests a second, beside a bare pass-through, and beside LiteLLM if `LITELLM` names its program.

use std::{
    net::TcpListener,
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use axum::{body::Bytes, routing::post, serve::ListenerExt};
use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::CHAT;

/// With this variable, the benchmark's own program is the pass-through to that upstream.
pub const PASS_TO: &str = "LADDER_BENCH_PASS_TO";
/// LiteLLM starts only with a key for its clients. The others pass over it.
const KEY: &str = "sk-made-up-for-this-benchmark-on-loopback-0123456789";
const ROUNDS: usize = 9;
const ROUND: Duration = Duration::from_secs(1);
const AT_ONCE: usize = 32;

/// The least that a proxy can do with axum and reqwest.
#[tokio::main]
pub async fn pass_through(upstream: String) {
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let url: reqwest::Url = format!("{upstream}/{CHAT}").parse().unwrap();
    let pass = move |body: Bytes| async move {
        http.post(url).body(body).send().await.unwrap().bytes().await.unwrap()
    };
    let address = format!("127.0.0.1:{}", std::env::args().next_back().unwrap());
    let listener = tokio::net::TcpListener::bind(address).await.unwrap();
    let listener = listener.tap_io(|connection| connection.set_nodelay(true).unwrap());
    axum::serve(listener, axum::Router::new().route(&format!("/{CHAT}"), post(pass)))
        .await
        .unwrap();
}

/// A running server, which is killed on drop.
struct Peer {
    url: String,
    child: Child,
}

impl Peer {
    /// Gives `command` a free port as its last argument, and waits until it listens there.
    async fn start(command: &mut Command) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        command.arg(address.port().to_string()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut peer = Self { url: format!("http://{address}"), child: command.spawn().unwrap() };
        while tokio::net::TcpStream::connect(address).await.is_err() {
            assert!(peer.child.try_wait().unwrap().is_none(), "{command:?} has ended");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        peer
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

async fn litellm(upstream: &str) -> Option<Peer> {
    let mut command = Command::new(std::env::var_os("LITELLM")?);
    let model = json!({"model": "openai/m", "api_base": upstream, "api_key": "made-up"});
    let settings = tempfile::NamedTempFile::with_suffix(".yaml").unwrap();
    let list = json!({"model_list": [{"model_name": "m", "litellm_params": model}]});
    std::fs::write(&settings, list.to_string()).unwrap();
    command.env_clear().env("LITELLM_LOCAL_MODEL_COST_MAP", "True").env("LITELLM_LOG", "ERROR");
    command.env("LITELLM_MASTER_KEY", KEY).arg("--config").arg(settings.path());
    Some(Peer::start(command.args(["--telemetry", "False", "--host", "127.0.0.1", "--port"])).await)
}

async fn rate(http: &reqwest::Client, base: &str, body: &str) -> f64 {
    let since = Instant::now();
    let call = |()| async {
        let request =
            http.post(format!("{base}/{CHAT}")).header("content-type", "application/json");
        let response = request.bearer_auth(KEY).body(body.to_owned()).send().await.unwrap();
        assert!(response.text().await.unwrap().contains("brass"));
    };
    let calls = stream::iter(std::iter::from_fn(|| (since.elapsed() < ROUND).then_some(())));
    calls.map(call).buffer_unordered(AT_ONCE).count().await as f64 / since.elapsed().as_secs_f64()
}

pub async fn compare(http: &reqwest::Client, upstream: &str, proxy: &str, body: &str) {
    let bare =
        Peer::start(Command::new(std::env::current_exe().unwrap()).env(PASS_TO, upstream)).await;
    let litellm = litellm(upstream).await;
    let mut servers =
        vec![("Ladder", proxy), ("No proxy", upstream), ("A bare pass-through", &bare.url)];
    servers.extend(litellm.as_ref().map(|peer| ("LiteLLM", peer.url.as_str())));
    let mut rates = vec![Vec::new(); servers.len()];
    // In turn, so that other work on the machine falls on all alike.
    for _ in 0..ROUNDS {
        for ((_, base), rates) in servers.iter().zip(&mut rates) {
            rates.push(rate(http, base, body).await);
        }
    }
    let median = |rates: &mut Vec<f64>| *rates.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1;
    let rates: Vec<_> = rates.iter_mut().map(median).collect();
    println!(
        "\n| With a schema, {AT_ONCE} at once | Requests a second | Ladder ÷ it |\n|---|---|---|"
    );
    for ((name, _), rate) in servers.iter().zip(&rates) {
        println!("| {name} | {rate:.0} | {:.2} |", rates[0] / rate);
    }
}
