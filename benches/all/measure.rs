//! Timing one piece of work through each of its interfaces.

use std::{
    fs,
    process::{Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use ladder::Ladder;
use serde_json::{Value, json};
use tempfile::TempDir;
use test_support::{Proxy, Request, Response};
use tokio::runtime::Runtime;

use crate::{
    HEAP, inputs,
    model::{Model, Replier},
};

const LADDER: &str = env!("CARGO_BIN_EXE_ladder");
/// For the proxy's stage `vote`, and so that no price is looked up.
const SETTINGS: &str =
    "{endpoint: 'URL', listed_prices: false, stages: {vote: {vote: ['a', 'b'], models: ['m']}}}";

/// One way to have the work done.
pub enum Way {
    Rust(Box<dyn Fn(&Bench)>),
    /// The arguments. The input is the file `input`, and the folder `out` is emptied before each run.
    Command(String),
    /// The flags of `serve`, and the fields of a chat request.
    Proxy(&'static [&'static str], Value),
    /// A job of the package's own timing script.
    Python(&'static str),
    Node(&'static str),
}

/// A feature's work at one size.
#[derive(Default)]
pub struct Case {
    pub input: String,
    pub replier: Option<Replier>,
    /// The fastest peer in Rust, with its seconds for this input.
    pub peer: Option<(&'static str, f64)>,
    /// How many programs the command must start, itself left out.
    pub programs: usize,
    pub ways: Vec<Way>,
}

impl Case {
    pub fn of(input: impl Into<String>) -> Self {
        Self { input: input.into(), ..Self::default() }
    }

    pub fn replying(self, replier: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self { replier: Some(Arc::new(replier)), ..self }
    }

    pub fn always(self, response: Response) -> Self {
        self.replying(move |_| response.clone())
    }

    pub fn rust(self, work: impl Fn(&Bench) + 'static) -> Self {
        self.and(Way::Rust(Box::new(work)))
    }

    pub fn command(self, arguments: &str) -> Self {
        self.and(Way::Command(arguments.to_owned()))
    }

    pub fn and(mut self, way: Way) -> Self {
        self.ways.push(way);
        self
    }
}

pub struct Measured {
    pub interface: &'static str,
    pub seconds: f64,
    /// The peak heap in Rust, and otherwise the process's peak resident memory.
    pub bytes: f64,
    pub baseline: String,
    pub baseline_seconds: f64,
}

/// The least time of several runs, since other work on the machine only ever adds to it.
pub fn least_seconds(work: impl Fn()) -> f64 {
    let began = Instant::now();
    let mut times = Vec::new();
    while times.len() < 3 || began.elapsed() < Duration::from_millis(150) {
        let since = Instant::now();
        work();
        times.push(since.elapsed().as_secs_f64());
    }
    times.into_iter().fold(f64::MAX, f64::min)
}

pub struct Bench {
    pub runtime: Runtime,
    /// The model `m`.
    pub ladder: Ladder,
    pub folder: TempDir,
    pub model: Model,
}

impl Bench {
    pub fn new() -> Self {
        let model = Model::start();
        let folder = tempfile::tempdir().unwrap();
        let schema = inputs::schema();
        let tools = json!([{"name": "store", "parameters": schema}]);
        fs::write(folder.path().join("schema.json"), schema.to_string()).unwrap();
        fs::write(folder.path().join("tools.json"), tools.to_string()).unwrap();
        fs::write(folder.path().join("settings.json5"), SETTINGS.replace("URL", &model.url))
            .unwrap();
        Self {
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(),
            ladder: Ladder::endpoint(&model.url, "m").unwrap(),
            folder,
            model,
        }
    }

    pub fn measure(&self, case: &Case) -> Vec<Measured> {
        self.model.reply_by(case.replier.clone());
        let twin = inputs::value(case.input.len().div_ceil(140)).to_string();
        fs::write(self.folder.path().join("input"), &case.input).unwrap();
        fs::write(self.folder.path().join("twin"), &twin).unwrap();
        let measure = |way: &Way| match way {
            Way::Rust(work) => self.in_rust(case, &twin, || work(self)),
            Way::Command(arguments) => self.as_command(case, &twin, arguments),
            Way::Proxy(flags, fields) => self.by_proxy(flags, fields),
            Way::Python(job) => self.in_script("Python", "BENCH_PYTHON", job),
            Way::Node(job) => self.in_script("Node", "BENCH_NODE", job),
        };
        case.ways.iter().map(measure).collect()
    }

    fn bare_seconds(&self, requests: &[String]) -> f64 {
        least_seconds(|| {
            for body in requests {
                self.runtime.block_on(self.model.post(&self.model.url, body));
            }
        })
    }

    /// A peer if there is one; or else the same `requests` with nothing around them; or else one parse of as much JSON.
    fn baseline(&self, case: &Case, twin: &str, requests: &[String]) -> (String, f64) {
        match case.peer {
            Some((name, seconds)) => (name.to_owned(), seconds),
            None if requests.is_empty() => {
                let parse = || drop(serde_json::from_str::<Value>(twin).unwrap());
                ("serde_json".to_owned(), least_seconds(parse))
            }
            None => ("bare requests".to_owned(), self.bare_seconds(requests)),
        }
    }

    fn in_rust(&self, case: &Case, twin: &str, work: impl Fn()) -> Measured {
        let requests = self.model.record(&work);
        HEAP.reset_peak_usage();
        let held = HEAP.current_usage();
        work();
        let bytes = (HEAP.peak_usage() - held).max(1) as f64;
        let (baseline, baseline_seconds) = self.baseline(case, twin, &requests);
        Measured {
            interface: "Rust",
            seconds: least_seconds(work),
            bytes,
            baseline,
            baseline_seconds,
        }
    }

    fn as_command(&self, case: &Case, twin: &str, arguments: &str) -> Measured {
        let arguments = arguments.replace("URL", &self.model.url);
        let line: Vec<_> = [LADDER].into_iter().chain(arguments.split(' ')).collect();
        let mut bytes = 0.0;
        let requests = self.model.record(|| bytes = self.peak_bytes(&line));
        let seconds = least_seconds(|| drop(self.run(&line)));
        let start = least_seconds(|| drop(self.run(&[LADDER, "--version"])));
        let (baseline, baseline_seconds) = self.baseline(case, twin, &requests);
        let baseline_seconds = baseline_seconds + start * (case.programs + 1) as f64;
        let baseline = format!("Starting, and {baseline}");
        Measured { interface: "Command", seconds, bytes, baseline, baseline_seconds }
    }

    fn by_proxy(&self, flags: &[&str], fields: &Value) -> Measured {
        let settings = self.folder.path().join("settings.json5");
        let flags = [&["--config", settings.to_str().unwrap()], flags].concat();
        let proxy = Proxy::start(LADDER, &self.model.url, &flags);
        let mut body =
            json!({"model": "m", "messages": [{"role": "user", "content": "List the lots."}]});
        body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let body = body.to_string();
        let ask = || self.runtime.block_on(self.model.post(&proxy.url, &body));
        let requests = self.model.record(ask);
        let status = fs::read_to_string(format!("/proc/{}/status", proxy.child.id())).unwrap();
        let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
        Measured {
            interface: "Proxy",
            seconds: least_seconds(ask),
            bytes: peak.parse::<f64>().unwrap() * 1024.0,
            baseline: "bare requests".to_owned(),
            baseline_seconds: self.bare_seconds(&requests),
        }
    }

    /// The script that `variable` names prints its seconds, its baseline's, and that one's name.
    fn in_script(&self, interface: &'static str, variable: &str, job: &str) -> Measured {
        let script = std::env::var(variable).unwrap();
        let mut line: Vec<_> = script.lines().collect();
        line.extend(["--job", job]);
        let (seconds, baseline_seconds, baseline) = serde_json::from_str(&self.run(&line)).unwrap();
        line.push("--once");
        Measured { interface, seconds, bytes: self.peak_bytes(&line), baseline, baseline_seconds }
    }

    /// What the program prints. It must succeed.
    fn run(&self, line: &[&str]) -> String {
        let out = self.folder.path().join("out");
        let _ = fs::remove_dir_all(&out);
        fs::create_dir(out).unwrap();
        let mut command = Command::new(line[0]);
        command.args(&line[1..]).current_dir(&self.folder).stdin(Stdio::null()).env_clear();
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("LADDER_CONFIG", "settings.json5");
        let output = command.output().unwrap();
        assert!(output.status.success(), "{line:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// A child of this process would be charged with this one's memory too, so GNU time starts it.
    fn peak_bytes(&self, line: &[&str]) -> f64 {
        self.run(&[&["time", "-f", "%M", "-o", "peak"], line].concat());
        let kibibytes = fs::read_to_string(self.folder.path().join("peak")).unwrap();
        kibibytes.trim().parse::<f64>().unwrap() * 1024.0
    }
}
