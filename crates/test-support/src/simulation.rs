//! Many requests to a provider that fails at random, on a paused clock.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use fastrand::Rng;
use jsonfix::{Options, Schema};
use llm_core::{
    Asker, BoxFuture, Category, ChatError, ChatModel, ChatReply, ChatRequest, Check, Complaint,
    FinishReason, Json, Question, Schema as _, Scope, Tool,
};
use llm_router::{Policy, Provider, Router};
use qwen_repair::QwenRepair;
use serde_json::{Value, json};
use tokio::time::Instant;
use tool_calls::{ToolChoice, Toolbox};

use crate::{Act, Scripted};

/// How many requests are made.
pub const REQUESTS: usize = 10_000;
/// The share of all calls, those for repair included, that go wrong.
const FAULTY: f64 = 0.3;
/// The share of replies that are valid but wrong, where there is a check to find them.
const MISTAKEN: f64 = 0.1;

/// How a request is seen through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// One request, repeated until a reply is valid, within the same budget of calls.
    PlainRetry,
    /// The ladder without its second rung.
    NoLocalRepair,
    /// The whole ladder.
    Ladder,
}

/// What each request asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A value that fits a schema.
    Value,
    /// A value, from models that also give valid but wrong values, which a check finds.
    CheckedValue,
    /// A call to a tool, which the models write in their text.
    ToolCall,
}

/// How the requests ended.
#[derive(Debug, Default)]
pub struct Score {
    /// With the right value.
    pub right: usize,
    /// With another value.
    pub wrong: usize,
    /// After more calls or time than the budget allows.
    pub over_budget: usize,
    /// All calls.
    pub calls: usize,
    /// How long each request took.
    times: Times,
}

#[derive(Default)]
struct Times(Vec<Duration>);

impl std::fmt::Debug for Times {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} times", self.0.len())
    }
}

impl Score {
    /// All calls, for each right value.
    pub fn calls_per_answer(&self) -> f64 {
        self.calls as f64 / self.right as f64
    }

    /// The time that this percentage of the requests kept within.
    pub fn time_at(&self, percent: usize) -> Duration {
        let mut times = self.times.0.clone();
        times.sort();
        times[times.len() * percent / 100]
    }
}

fn value(number: usize) -> Value {
    json!({"name": format!("crate \"{number}\" of pears"), "sizes": [number, 1250]})
}

/// What a call does when the right answer is `value`.
fn act(rng: &mut Rng, value: &Value, task: Task, is_repair: bool) -> Act {
    if task == Task::CheckedValue && rng.f64() < MISTAKEN {
        return Act::say(&value.to_string().replace("1250", "1520"));
    }
    let mut act = attempt(rng, value, is_repair);
    if let (Task::ToolCall, Act::Reply(reply)) = (task, &mut act)
        && reply.content.starts_with('{')
    {
        let end = if reply.finish == Some(FinishReason::Stop) { "}</tool_call>" } else { "" };
        reply.content =
            format!("<tool_call>{{\"name\": \"pack\", \"arguments\": {}{end}", reply.content);
    }
    act
}

struct HasLastSize;

impl Check for HasLastSize {
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>> {
        let is_right = value.decode::<Value>().unwrap()["sizes"][1] == 1250;
        Box::pin(
            async move { if is_right { Ok(()) } else { Err(Complaint::new("a size is wrong")) } },
        )
    }
}

fn attempt(rng: &mut Rng, value: &Value, is_repair: bool) -> Act {
    let text = value.to_string();
    if rng.f64() >= FAULTY {
        return Act::say(&text);
    }
    let cut = &text[..rng.usize(1..text.len())];
    let limited = ChatError::new(Category::RateLimit, Scope::Key, "limited")
        .with_retry_after(Duration::from_secs(rng.u64(1..20)));
    match rng.u8(..16) {
        0 => Act::fail(Category::Upstream5xx, Scope::Model),
        1 => Act::fail(Category::Network, Scope::Request),
        2 => Act::fail(Category::RateLimit, Scope::Model),
        3 => Act::Fail(limited),
        4 => Act::Hang,
        5 => Act::say(""),
        6 => Act::ending(cut, Some(FinishReason::Length)),
        7 => Act::ending(cut, None),
        // A repair model's own fault is to invent.
        8 | 9 if is_repair => {
            Act::say(&json!({"name": "box of plums", "sizes": [77777]}).to_string())
        }
        8 => Act::say("I am sorry, but I cannot help with that."),
        9 => Act::say(&format!(
            "The name is {}, and the sizes are {} and 1250.",
            value["name"], value["sizes"][0]
        )),
        10 => Act::say(&format!("Sure!\n```json\n{value:#}\n```")),
        11 => Act::say(&text.replace("\\\"", "\"")),
        12 => Act::say(&text.replace(']', ",]").replace("\"name\"", "name")),
        13 => Act::say(&format!("<think>{{\"name\": \"draft\", \"sizes\": []}}</think>{text}")),
        14 => Act::say(&text[..text.len() - 1]),
        _ => Act::say(&text.replace("1250", "\"1,250\"")),
    }
}

/// Makes the requests, one after another, to three models behind one key.
pub fn run(task: Task, strategy: Strategy) -> Score {
    run_on(task, strategy, Stage::OneProvider)
}

/// Makes them to three providers: one that is down for good, one with a slow tail, and a steady one.
pub fn run_across_providers(hedge: Option<Duration>) -> Score {
    run_on(Task::Value, Strategy::Ladder, Stage::ThreeProviders(hedge))
}

enum Stage {
    OneProvider,
    ThreeProviders(Option<Duration>),
}

/// A model whose every call takes `usual`, or for a `tail` share of them, 30 s.
struct Delayed {
    model: Scripted,
    usual: Duration,
    tail: f64,
    rng: Mutex<Rng>,
}

impl ChatModel for Delayed {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        let is_slow = self.rng.lock().unwrap().f64() < self.tail;
        let delay = tokio::time::sleep(if is_slow { Duration::from_secs(30) } else { self.usual });
        Box::pin(async { tokio::join!(self.model.chat(request), delay).0 })
    }
}

fn run_on(task: Task, strategy: Strategy, stage: Stage) -> Score {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap();
    runtime.block_on(simulate(task, strategy, stage))
}

async fn simulate(task: Task, strategy: Strategy, stage: Stage) -> Score {
    // The right value, and the calls that the provider has seen.
    let state = Arc::new(Mutex::new((Value::Null, 0)));
    let shared = state.clone();
    let mut rng = Rng::with_seed(1);
    let model = Scripted::by(move |request| {
        let (value, calls) = &mut *shared.lock().unwrap();
        *calls += 1;
        if request.model.as_deref() == Some("down") {
            return Act::fail(Category::Network, Scope::Request);
        }
        act(
            &mut rng,
            value,
            task,
            request.model.as_deref().is_some_and(|model| model.starts_with("repair")),
        )
    });
    let mut policy = Policy::default();
    policy.local_repair = strategy == Strategy::Ladder;
    let delayed = |seconds, tail| {
        let usual = Duration::from_secs(seconds);
        Provider::new(Delayed { model: model.clone(), usual, tail, rng: Rng::with_seed(2).into() })
    };
    let mut provider = Provider::new(model.clone());
    let models = match stage {
        Stage::OneProvider => provider.models(["first", "second", "third"]),
        Stage::ThreeProviders(hedge) => {
            policy.hedge = hedge;
            let down = std::mem::replace(&mut provider, delayed(2, 0.0));
            [
                down.models(["down"]),
                delayed(1, 0.05).models(["uneven"]),
                provider.models(["steady"]),
            ]
            .concat()
        }
    };
    let router = Router::new(models, Options::new())
        .with_repair(QwenRepair::new(Options::new()), provider.models(["repair-1", "repair-2"]))
        .with_policy(policy.clone())
        .with_seed(1);
    let properties = json!({"name": {"type": "string"}, "sizes": {"type": "array", "items": {"type": "integer"}}});
    let schema = Schema::new(
        json!({"type": "object", "properties": properties, "required": ["name", "sizes"]}),
    )
    .unwrap();
    let mut question = Question::new("Describe the crate.").with_schema(schema.clone());
    if task == Task::CheckedValue {
        question = question.with_check(HasLastSize);
    }
    let mut tools = Toolbox::new(Options::new());
    tools.declare(Tool::new("pack", "", schema.source().clone())).unwrap();
    let judge = tools.judge(&question.request, ToolChoice::forcing("pack"));

    let mut score = Score::default();
    for number in 0..REQUESTS {
        *state.lock().unwrap() = (value(number), 0);
        let started = Instant::now();
        let answer = match strategy {
            Strategy::PlainRetry => retry(&model, &schema, &policy).await,
            _ if task == Task::ToolCall => {
                let answer = router.climb(&question.request, &judge).await;
                answer.ok().map(|mut answer| answer.value.calls.remove(0).arguments)
            }
            _ => router.ask(&question).await.ok().map(|answer| answer.value),
        };
        let (value, calls) = &*state.lock().unwrap();
        match answer.map(|answer| answer.decode::<Value>().unwrap() == *value) {
            Some(true) => score.right += 1,
            Some(false) => score.wrong += 1,
            None => {}
        }
        score.over_budget +=
            usize::from(*calls > policy.max_calls || started.elapsed() > policy.deadline);
        score.calls += calls;
        score.times.0.push(started.elapsed());
    }
    score
}

async fn retry(model: &Scripted, schema: &Schema, policy: &Policy) -> Option<Json> {
    for _ in 0..policy.max_calls {
        if let Ok(Ok(reply)) = tokio::time::timeout(
            policy.timeout,
            model.chat(&ChatRequest::prompt("Describe the crate.")),
        )
        .await
            && let Ok(value) = Json::new(reply.content)
            && schema.validate(&value).is_ok()
        {
            return Some(value);
        }
    }
    None
}
