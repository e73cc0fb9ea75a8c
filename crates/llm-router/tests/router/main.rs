//! The router, on scripted models and a paused clock.
#![allow(clippy::unwrap_used)]

mod failures;
mod load;
mod parameters;
mod rungs;
mod streams;

use jsonfix::{Options, Schema};
use llm_core::{Answer, AskError, Asker, ChatRequest, Question};
use llm_router::{Policy, Provider, Router};
use qwen_repair::QwenRepair;
use test_support::{
    Scripted,
    simulation::{self, REQUESTS, Strategy, Task},
};

const GOOD: &str = r#"{"bird": "wren", "count": 3}"#;
const SECOND: std::time::Duration = std::time::Duration::from_secs(1);
const PROSE: &str = "A wren, 3 times.";

fn question() -> Question {
    let schema = r#"{"type": "object", "required": ["bird", "count"], "properties": {"bird": {"type": "string"}, "count": {"type": "integer"}}}"#;
    Question::new("What did you see?").with_schema(schema.parse::<Schema>().unwrap())
}

/// Models `a` and `b`, and repair models `r1` and `r2`, with no jitter.
fn router_over(provider: &Provider, adjust: impl FnOnce(&mut Policy)) -> Router {
    let mut policy = Policy::default();
    policy.jitter = std::time::Duration::ZERO;
    adjust(&mut policy);
    let router = Router::new(provider.models(["a", "b"]), Options::new()).with_policy(policy);
    router.with_repair(QwenRepair::new(Options::new()), provider.models(["r1", "r2"]))
}

fn router(model: &Scripted) -> Router {
    router_over(&Provider::new(model.clone()), |_| {})
}

async fn ask(router: &Router) -> Result<Answer, AskError> {
    router.ask(&question()).await
}

fn route(attempts: &[llm_core::Attempt]) -> String {
    let calls = attempts.iter().map(|attempt| format!("{}{}", attempt.model, attempt.key));
    calls.collect::<Vec<_>>().join(" ")
}

fn texts(request: &ChatRequest) -> Vec<&str> {
    request.messages.iter().filter_map(|message| message.content.as_text()).collect()
}

#[test]
fn ten_thousand_requests_survive_a_third_of_calls_going_wrong() {
    for task in [Task::Value, Task::CheckedValue, Task::ToolCall] {
        let score = simulation::run(task, Strategy::Ladder);
        assert!(score.right * 1000 >= REQUESTS * 999, "{task:?}: {score:?}");
        assert_eq!((score.wrong, score.over_budget), (0, 0), "{task:?}");
    }
}

#[test]
fn three_providers_survive_one_being_down_and_hedging_cuts_the_slow_tail() {
    let [plain, hedged] = [None, Some(SECOND * 3)].map(simulation::run_across_providers);
    for score in [&plain, &hedged] {
        assert!(score.right * 10_000 >= REQUESTS * 9999, "{score:?}");
        assert_eq!((score.wrong, score.over_budget), (0, 0));
    }
    assert!(hedged.time_at(99) * 2 < plain.time_at(99));
}

#[tokio::test]
async fn a_schema_in_the_repairer_s_options_is_not_ignored() {
    let schema: &Schema = Box::leak(Box::new(r#"{"required": ["bird"]}"#.parse().unwrap()));
    let models = Provider::new(Scripted::saying(["{}"])).models(["a"]);
    let router = Router::new(models, Options::new().with_schema(schema));
    let error = router.ask(&Question::new("What did you see?")).await.unwrap_err();
    assert!(error.message.contains("Question::with_schema"), "{error}");
}
