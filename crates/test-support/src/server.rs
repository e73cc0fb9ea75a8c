//! A loopback HTTP server that can also misbehave: hang, or drop a connection in mid-reply.

use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Condvar, Mutex},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

/// A request as the server saw it.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its path.
    pub path: String,
    /// Its bearer token.
    pub key: Option<String>,
    /// Its first line and its headers.
    pub head: Vec<String>,
    /// Its body.
    pub text: String,
}

impl Request {
    /// Its body as JSON, or null.
    pub fn body(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Whole,
    Dropped,
    Hung,
}

/// What the server sends.
#[derive(Clone, Debug)]
pub struct Response {
    status: u16,
    headers: String,
    body: String,
    end: End,
}

impl Response {
    /// A body of this content type.
    pub fn new(status: u16, content_type: &str, body: impl Into<String>) -> Self {
        Self {
            status,
            headers: format!("Content-Type: {content_type}\r\n"),
            body: body.into(),
            end: End::Whole,
        }
    }

    /// A JSON body.
    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    /// A finished chat completion.
    pub fn chat(content: &str) -> Self {
        let choice = json!({"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": "stop"});
        Self::json(
            200,
            &json!({"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 5}}),
        )
    }

    /// An error in OpenRouter's form.
    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"error": {"code": status, "message": message}}))
    }

    /// A stream of these pieces of text, with its ending if it is `finished`.
    pub fn stream(pieces: &[&str], finished: bool) -> Self {
        let chunks = pieces
            .iter()
            .map(|piece| json!({"choices": [{"delta": {"content": piece}}]}).to_string());
        let ending = [
            json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}).to_string(),
            "[DONE]".to_owned(),
        ];
        let events = chunks.chain(ending.into_iter().filter(|_| finished));
        Self::new(
            200,
            "text/event-stream",
            events.map(|data| format!("data: {data}\n\n")).collect::<String>(),
        )
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// Drops the connection before the body's end.
    #[must_use]
    pub fn dropped(self) -> Self {
        Self { end: End::Dropped, ..self }
    }

    /// Goes silent before the body's end, until the client leaves.
    #[must_use]
    pub fn hung(self) -> Self {
        Self { end: End::Hung, ..self }
    }
}

#[derive(Default)]
struct Log {
    requests: Vec<Request>,
    /// How many clients have left a hung response.
    departures: usize,
    has_listing: bool,
}

type Handler = Mutex<dyn FnMut(&Request) -> Response + Send>;
type Shared = (Mutex<Log>, Condvar);

/// A running server. It lasts as long as the process.
pub struct Server {
    /// Its origin, such as `http://127.0.0.1:40000`.
    pub url: String,
    log: Arc<Shared>,
}

impl Server {
    /// Sends each of `responses` in turn, and then HTTP 418.
    pub fn new(responses: impl IntoIterator<Item = Response>) -> Self {
        let mut responses = VecDeque::from_iter(responses);
        Self::by(move |_| {
            responses.pop_front().unwrap_or_else(|| Response::error(418, "unscripted request"))
        })
    }

    /// Lets `handler` decide.
    pub fn by(handler: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        Self::start(handler, true)
    }

    /// Lets the handler answer requests for the list of models too. Otherwise there is no such list,
    /// and a client that looks for prices in it goes unrecorded.
    #[must_use]
    pub fn with_listing(self) -> Self {
        self.log.0.lock().unwrap().has_listing = true;
        self
    }

    /// Lets `handler` decide, and keeps no requests, for benchmarks.
    pub fn unlogged(handler: impl FnMut(&Request) -> Response + Send + 'static) -> Self {
        Self::start(handler, false)
    }

    fn start(handler: impl FnMut(&Request) -> Response + Send + 'static, logs: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), log: Arc::default() };
        let (handler, log): (Arc<Handler>, _) = (Arc::new(Mutex::new(handler)), server.log.clone());
        thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let handler = handler.clone();
                let log = log.clone();
                thread::spawn(move || serve(connection, &handler, &log, logs));
            }
        });
        server
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.log.0.lock().unwrap().requests.clone()
    }

    /// The model that each request named.
    pub fn models(&self) -> Vec<String> {
        self.requests()
            .iter()
            .filter_map(|request| Some(request.body()["model"].as_str()?.to_owned()))
            .collect()
    }

    /// Blocks until `count` requests have come.
    pub fn await_requests(&self, count: usize) {
        self.block_until(|log| log.requests.len() >= count);
    }

    /// Blocks until a client has left a hung response.
    pub fn await_departure(&self) {
        self.block_until(|log| log.departures > 0);
    }

    fn block_until(&self, is_met: impl Fn(&Log) -> bool) {
        let (log, changed) = &*self.log;
        let waited =
            changed.wait_timeout_while(log.lock().unwrap(), Duration::from_secs(60), |log| {
                !is_met(log)
            });
        assert!(!waited.unwrap().1.timed_out(), "the server waited in vain");
    }
}

/// The origin of a loopback port that nothing listens on.
pub fn dead_url() -> String {
    "http://127.0.0.1:1".to_owned()
}

fn serve(
    mut connection: TcpStream,
    handler: &Handler,
    (log, changed): &Shared,
    logs: bool,
) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let mut reader = BufReader::new(connection.try_clone()?);
    loop {
        let head: Vec<_> = (&mut reader)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else {
            return Ok(());
        };
        let header = |name: &str| {
            head.iter()
                .filter_map(|line| line.split_once(": "))
                .find(|(key, _)| key.eq_ignore_ascii_case(name))
                .map(|(_, value)| value)
        };
        let mut body =
            vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body)?;
        let key =
            header("authorization").map(|value| value.trim_start_matches("Bearer ").to_owned());
        let request = Request {
            path: path.to_owned(),
            key,
            head: head.clone(),
            text: String::from_utf8(body).unwrap(),
        };
        let Response { status, headers, body, end } =
            if request.path.ends_with("/models") && !log.lock().unwrap().has_listing {
                Response::error(404, "no list")
            } else {
                let response = handler.lock().unwrap()(&request);
                log.lock().unwrap().requests.extend(logs.then_some(request));
                response
            };
        changed.notify_all();
        let length = body.len() + usize::from(end != End::Whole);
        connection.write_all(
            format!("HTTP/1.1 {status} -\r\n{headers}Content-Length: {length}\r\n\r\n{body}")
                .as_bytes(),
        )?;
        if end == End::Hung {
            let _ = reader.read(&mut [0]);
            log.lock().unwrap().departures += 1;
            changed.notify_all();
        }
        if end != End::Whole {
            return Ok(());
        }
    }
}
