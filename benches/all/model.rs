//! A loopback model that answers at once, and can say what it was asked.

use std::sync::{Arc, Mutex};

use serde_json::Value;
use test_support::{Request, Response, Server};

pub type Replier = Arc<dyn Fn(&Request) -> Response + Send + Sync>;

#[derive(Default)]
struct State {
    replier: Option<Replier>,
    recorded: Option<Vec<String>>,
}

pub struct Model {
    pub url: String,
    state: Arc<Mutex<State>>,
    http: reqwest::Client,
}

impl Model {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::unlogged(move |request| {
            let mut state = shared.lock().unwrap();
            if let Some(recorded) = &mut state.recorded {
                recorded.push(request.text.clone());
            }
            state.replier.as_ref().unwrap()(request)
        });
        Self {
            url: server.url,
            state,
            http: reqwest::Client::builder().no_proxy().build().unwrap(),
        }
    }

    pub fn reply_by(&self, replier: Option<Replier>) {
        self.state.lock().unwrap().replier = replier;
    }

    /// The bodies of the requests that `work` makes.
    pub fn record(&self, work: impl FnOnce()) -> Vec<String> {
        self.state.lock().unwrap().recorded = Some(Vec::new());
        work();
        self.state.lock().unwrap().recorded.take().unwrap()
    }

    /// Sends `body` to the API at `base`, and parses the reply or its events, as the barest client would.
    pub async fn post(&self, base: &str, body: &str) {
        let request = self.http.post(format!("{base}/chat/completions")).body(body.to_owned());
        let response = request.send().await.unwrap();
        let status = response.status();
        let text = response.text().await.unwrap();
        assert!(status.is_success(), "{text}");
        for line in text.lines().map(|line| line.trim_start_matches("data: ")) {
            if line.starts_with('{') {
                let reply: Value = serde_json::from_str(line).unwrap();
                assert!(reply.get("error").is_none(), "{reply}");
                let content = reply["choices"][0]["message"]["content"].as_str();
                std::hint::black_box(content.map(serde_json::from_str::<Value>));
            }
        }
    }
}
