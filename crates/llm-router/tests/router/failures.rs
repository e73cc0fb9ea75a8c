//! Keys, waits, quirks, and what is remembered between requests.

use std::time::Duration;

use llm_core::{Category::*, ChatError, Feature, ResponseFormat, Role, Scope};
use test_support::Act;
use tokio::time::{Instant, sleep};

use super::*;

fn three_keys(model: &Scripted) -> Provider {
    Provider::new(model.clone()).with_backup(model.clone()).with_backup(model.clone())
}

fn limit(scope: Scope, seconds: u32) -> Act {
    Act::Fail(ChatError::new(RateLimit, scope, "limited").with_retry_after(SECOND * seconds))
}

fn refusal(feature: Feature) -> Act {
    Act::Fail(Act::refusal(feature))
}

#[tokio::test(start_paused = true)]
async fn each_key_gets_two_attempts_and_the_wait_doubles_to_its_cap() {
    let model = Scripted::new(
        vec![Act::fail(Upstream5xx, Scope::Model); 6].into_iter().chain([Act::say(GOOD)]),
    );
    let router = router_over(&three_keys(&model), |_| {});
    let started = Instant::now();
    assert_eq!(route(&ask(&router).await.unwrap().attempts), "a1 a1 a2 a2 a3 a3 b1");
    assert_eq!(started.elapsed().as_millis(), 250 + 500 + 1000 + 2000 + 2000);
    let counters = router.counters();
    assert_eq!((counters.calls, counters.retries, counters.key_rotations), (7, 5, 2));
    assert_eq!(counters.answers, [(llm_core::Rung::NextModel, 1)].into());
}

#[tokio::test(start_paused = true)]
async fn jitter_spreads_the_waits() {
    let mut waits = Vec::new();
    for seed in 0..8 {
        let model = Scripted::new([Act::fail(Network, Scope::Request), Act::say(GOOD)]);
        let started = Instant::now();
        ask(&router(&model).with_policy(Policy::default()).with_seed(seed)).await.unwrap();
        waits.push(started.elapsed().as_millis());
    }
    assert!(
        waits.iter().all(|wait| (250..=350).contains(wait))
            && waits.iter().any(|wait| *wait != waits[0]),
        "{waits:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_revoked_key_and_a_retired_model_are_left_at_once_and_then_skipped() {
    let model = Scripted::new([
        Act::fail(Permanent, Scope::Key),
        Act::fail(Permanent, Scope::Model),
        Act::say(GOOD),
        Act::say(GOOD),
        Act::say(GOOD),
    ]);
    let router = router_over(&three_keys(&model), |_| {});
    let started = Instant::now();
    assert_eq!(route(&ask(&router).await.unwrap().attempts), "a1 a2 b2");
    assert_eq!(route(&ask(&router).await.unwrap().attempts), "b2");
    assert_eq!(started.elapsed(), Duration::ZERO);
    sleep(SECOND * 601).await;
    assert_eq!(route(&ask(&router).await.unwrap().attempts), "a1");
}

#[tokio::test(start_paused = true)]
async fn a_wait_is_honoured_if_it_fits_the_deadline() {
    for (act, expected, seconds) in [
        (limit(Scope::Key, 20), "a1 a1", 20),
        (limit(Scope::Key, 3600), "a1 b1", 0),
        (limit(Scope::Account, 50), "a1 a1", 50),
    ] {
        let started = Instant::now();
        let answer = ask(&router(&Scripted::new([act, Act::say(GOOD)]))).await.unwrap();
        assert_eq!(
            (route(&answer.attempts).as_str(), started.elapsed()),
            (expected, SECOND * seconds)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_daily_cap_fails_fast_for_all_metered_models_until_it_resets() {
    let model = Scripted::new([limit(Scope::Account, 7200), Act::say(GOOD), Act::say(GOOD)]);
    let provider = Provider::new(model.clone()).with_metered(|id| id != "paid");
    let router = router_over(&provider, |_| {});
    let started = Instant::now();
    assert_eq!(route(&ask(&router).await.unwrap_err().attempts), "a1");
    let again = ask(&router).await.unwrap_err();
    assert_eq!(
        (again.attempts.len(), again.cause.unwrap().retry_after, started.elapsed()),
        (0, Some(SECOND * 7200), Duration::ZERO)
    );
    assert_eq!(
        route(
            &ask(&router.clone().with_models(provider.models(["a", "paid"])))
                .await
                .unwrap()
                .attempts
        ),
        "paid1"
    );
    sleep(SECOND * 7200).await;
    assert_eq!(route(&ask(&router).await.unwrap().attempts), "a1");
}

#[tokio::test(start_paused = true)]
async fn a_failing_model_cools_down_is_probed_again_and_is_still_a_last_resort() {
    let down = || Act::fail(Upstream5xx, Scope::Model);
    let good = || Act::say(GOOD);
    let router = router(&Scripted::new([
        down(),
        down(),
        good(),
        good(),
        down(),
        down(),
        down(),
        down(),
        good(),
        good(),
    ]));
    assert_eq!(route(&ask(&router).await.unwrap().attempts), "a1 a1 b1");
    assert_eq!(route(&ask(&router).await.unwrap().attempts), "b1");
    assert_eq!(route(&ask(&router).await.unwrap_err().attempts), "b1 b1 a1 a1");
    assert_eq!(
        route(&ask(&router).await.unwrap().attempts),
        "a1",
        "both are cooling, and both are tried"
    );
    sleep(SECOND * 31).await;
    assert_eq!(
        route(
            &ask(&router.clone().with_models(router.models().iter().rev().cloned().collect()))
                .await
                .unwrap()
                .attempts
        ),
        "b1"
    );
}

#[tokio::test(start_paused = true)]
async fn a_hanging_model_cannot_use_up_the_next_one_s_time() {
    let model = Scripted::by(|request| {
        if request.model.as_deref() == Some("a") { Act::Hang } else { Act::say(GOOD) }
    });
    let answer = ask(&router_over(&three_keys(&model), |_| {})).await.unwrap();
    assert_eq!(
        (route(&answer.attempts).as_str(), answer.attempts[0].time),
        ("a1 a1 a2 a2 b1", SECOND * 45)
    );

    let started = Instant::now();
    let error =
        ask(&router_over(&three_keys(&Scripted::by(|_| Act::Hang)), |_| {})).await.unwrap_err();
    assert_eq!((error.cause.unwrap().category, started.elapsed()), (Timeout, SECOND * 300));
}

#[tokio::test(start_paused = true)]
async fn calls_are_paced() {
    let router = router_over(
        &Provider::new(Scripted::by(|_| Act::say(GOOD))).with_requests_per_minute(2, |_| true),
        |_| {},
    );
    let started = Instant::now();
    let timed = || async { ask(&router).await.map(|_| started.elapsed().as_secs()).unwrap() };
    assert_eq!(
        futures_util::future::join_all([timed(), timed(), timed(), timed(), timed()]).await,
        [0, 0, 60, 60, 120]
    );
}

#[tokio::test(start_paused = true)]
async fn the_format_steps_down_and_that_is_remembered_for_the_model() {
    let refused = || refusal(Feature::ResponseFormat);
    let good = || Act::say(GOOD);
    let model =
        Scripted::new([refused(), refused(), good(), Act::fail(Permanent, Scope::Request), good()]);
    let router = router(&model);
    ask(&router).await.unwrap();
    ask(&router).await.unwrap();
    let formats: Vec<_> = model.requests().into_iter().map(|request| request.format).collect();
    use ResponseFormat::*;
    assert!(
        matches!(formats[..], [JsonSchema(_), JsonObject, Text, Text, JsonSchema(_)]),
        "{formats:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn one_refused_schema_is_not_sent_again_but_others_are() {
    let model = Scripted::new([
        refusal(Feature::ThisSchema),
        Act::say(GOOD),
        Act::say(GOOD),
        Act::say(GOOD),
    ]);
    let router = router(&model);
    ask(&router).await.unwrap();
    ask(&router).await.unwrap();
    router.ask(&question().with_schema("{}".parse::<Schema>().unwrap())).await.unwrap();
    let native: Vec<_> = model
        .requests()
        .iter()
        .map(|request| matches!(request.format, ResponseFormat::JsonSchema(_)))
        .collect();
    assert_eq!(native, [true, false, false, true]);
}

#[tokio::test(start_paused = true)]
async fn a_model_that_refuses_system_messages_gets_them_in_its_first_user_turn() {
    let model = Scripted::new([refusal(Feature::SystemMessage), Act::say(GOOD)]);
    ask(&router(&model)).await.unwrap();
    let [first, second] = &model.requests()[..] else { panic!() };
    assert_eq!(
        (second.messages[0].role, texts(second)),
        (Role::User, vec![texts(first).join("\n\n").as_str()])
    );
}

#[tokio::test(start_paused = true)]
async fn a_spent_or_limited_key_is_not_tried_again_for_that_model() {
    for failure in [Act::fail(Permanent, Scope::Account), limit(Scope::Key, 900)] {
        let router = router_over(
            &three_keys(&Scripted::new([failure, Act::say(GOOD), Act::say(GOOD)])),
            |_| {},
        );
        assert_eq!(route(&ask(&router).await.unwrap().attempts), "a1 a2");
        assert_eq!(route(&ask(&router).await.unwrap().attempts), "a2");
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_token_limit_is_lowered_or_renamed_but_never_removed() {
    let model = Scripted::new([
        refusal(Feature::MaxTokens),
        refusal(Feature::MaxTokensName),
        Act::say(GOOD),
    ]);
    let mut question = question();
    question.request.max_tokens = Some(1000);
    router(&model).ask(&question).await.unwrap();
    let [_, lowered, renamed] = &model.requests()[..] else { panic!() };
    assert_eq!(
        (lowered.max_tokens, renamed.max_tokens, renamed.uses_max_completion_tokens),
        (Some(500), Some(500), true)
    );
}

#[tokio::test(start_paused = true)]
async fn an_abort_is_not_followed_by_anything() {
    let error = ask(&router(&Scripted::new([Act::fail(Abort, Scope::Request)]))).await.unwrap_err();
    assert_eq!(error.attempts.len(), 1);
}
