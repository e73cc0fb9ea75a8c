//! Many requests at once, outages, and slow models.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use futures_util::{StreamExt, future::join_all};
use llm_core::{
    BoxFuture, BoxStream, Category::*, ChatError, ChatEvent, ChatModel, ChatReply, Outcome, Rung,
    Scope,
};
use test_support::Act;
use tokio::time::{Instant, sleep};

use super::*;

/// A model that takes so many seconds to begin, and perhaps serves one call at a time.
struct Slow {
    model: Scripted,
    seconds: u32,
    queue: Option<tokio::sync::Mutex<()>>,
}

fn slow(seconds: u32, model: &Scripted) -> Slow {
    Slow { model: model.clone(), seconds, queue: None }
}

impl ChatModel for Slow {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async {
            let _turn = match &self.queue {
                Some(queue) => Some(queue.lock().await),
                None => None,
            };
            sleep(SECOND * self.seconds).await;
            self.model.chat(request).await
        })
    }

    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        let start = futures_util::stream::once(sleep(SECOND * self.seconds));
        start.flat_map(|()| self.model.stream(request)).boxed()
    }
}

fn good() -> Scripted {
    Scripted::by(|_| Act::say(GOOD))
}

/// A model that fails so until the switch is set.
fn switched(failure: Act) -> (Scripted, Arc<AtomicBool>) {
    let is_up = Arc::new(AtomicBool::new(false));
    let switch = is_up.clone();
    (
        Scripted::by(
            move |_| if is_up.load(Ordering::Relaxed) { Act::say(GOOD) } else { failure.clone() },
        ),
        switch,
    )
}

/// Model `a` at provider `one`, and `b` at `two`.
fn hedged(
    one: impl ChatModel + 'static,
    two: impl ChatModel + 'static,
    max_calls: usize,
) -> Router {
    let one = Provider::new(one).with_name("one");
    let models = [one.models(["a"]), Provider::new(two).with_name("two").models(["b"])].concat();
    let adjust = |policy: &mut Policy| {
        policy.hedge = Some(SECOND * 2);
        policy.max_calls = max_calls;
    };
    router_over(&one, adjust).with_models(models)
}

#[tokio::test(start_paused = true)]
async fn a_remembered_refusal_is_probed_by_one_request_at_a_time() {
    for (scope, calls) in [(Scope::Key, 1), (Scope::Account, 2), (Scope::Model, 2)] {
        let (model, switch) = switched(Act::fail(Permanent, scope));
        let router = router_over(&Provider::new(slow(1, &model)), |_| {});
        ask(&router).await.unwrap_err();
        let burst = || join_all((0..10).map(|_| ask(&router)));
        assert!(
            burst().await.iter().all(|result| result
                .as_ref()
                .unwrap_err()
                .cause
                .as_ref()
                .unwrap()
                .scope
                == scope)
        );
        assert_eq!(model.requests().len(), 2 * calls, "{scope:?}");

        switch.store(true, Ordering::Relaxed);
        let started = Instant::now();
        assert!(burst().await.iter().all(Result::is_ok));
        assert_eq!(started.elapsed(), SECOND * 2, "the probe, and then the rest together");
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_costs_little_more_than_a_call_a_request_and_retries_come_back() {
    let (model, switch) = switched(Act::fail(Upstream5xx, Scope::Model));
    let provider = Provider::new(model.clone()).with_backup(model.clone());
    let router = router_over(&provider, |_| {});
    for _ in 0..200 {
        ask(&router).await.unwrap_err();
    }
    assert!((200..280).contains(&model.requests().len()), "{}", model.requests().len());

    sleep(SECOND * 100).await;
    assert_eq!(ask(&router).await.unwrap_err().attempts.len(), 8);
    switch.store(true, Ordering::Relaxed);
    assert_eq!(ask(&router).await.unwrap().attempts.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_spent_budget_of_retries_does_not_keep_requests_from_a_sound_model() {
    let model = Scripted::by(|request| match request.model.as_deref() {
        Some("a") => Act::fail(Upstream5xx, Scope::Model),
        _ => Act::say(GOOD),
    });
    let router = router_over(&Provider::new(slow(1, &model)), |_| {});
    assert!(join_all((0..200).map(|_| ask(&router))).await.iter().all(Result::is_ok));
}

#[tokio::test(start_paused = true)]
async fn waiting_in_a_server_s_queue_is_not_silence() {
    let server = Slow { queue: Some(Default::default()), ..slow(30, &good()) };
    let provider = Provider::new(server);
    let router = router_over(&provider, |_| {}).with_models(provider.models(["a"]));
    let answers = join_all((0..4).map(|_| ask(&router))).await;
    assert!(answers.iter().all(|answer| answer.as_ref().unwrap().attempts.len() == 1));
}

#[tokio::test(start_paused = true)]
async fn calls_beyond_a_provider_s_limit_wait() {
    let router = router_over(&Provider::new(slow(10, &good())).with_max_concurrency(2), |_| {});
    let started = Instant::now();
    let timed = |_| async { ask(&router).await.map(|_| started.elapsed().as_secs()).unwrap() };
    assert_eq!(join_all((0..5).map(timed)).await, [10, 10, 20, 20, 30]);
}

#[tokio::test(start_paused = true)]
async fn the_first_usable_answer_of_a_hedge_wins_and_every_call_is_reported() {
    use Outcome::*;
    let prose = Scripted::by(|_| Act::say(""));
    for (router, seconds, rung, outcomes) in [
        (hedged(slow(1, &good()), good(), 16), 1, Rung::StrictParse, vec![Ok]),
        (hedged(slow(9, &good()), slow(1, &good()), 16), 3, Rung::NextModel, vec![Cancelled, Ok]),
        (hedged(slow(3, &good()), slow(9, &good()), 16), 3, Rung::StrictParse, vec![Ok, Cancelled]),
        (hedged(slow(9, &good()), prose, 2), 9, Rung::NextModel, vec![Ok, Invalid]),
        (hedged(slow(9, &good()), good(), 1), 9, Rung::StrictParse, vec![Ok]),
    ] {
        let started = Instant::now();
        let answer = ask(&router).await.unwrap();
        let found: Vec<_> = answer.attempts.iter().map(|attempt| attempt.outcome).collect();
        assert_eq!((started.elapsed(), answer.rung, found), (SECOND * seconds, rung, outcomes));
        assert_eq!(answer.attempts[0].provider.as_deref(), Some("one"));
    }
}

#[tokio::test(start_paused = true)]
async fn hedged_streams_are_never_mixed() {
    let drip = |text: &str| Scripted::new([Act::Drip(text.into(), SECOND)]);
    for (one, two, expected) in [(0, 0, "first"), (3, 0, "second"), (3, 3, "first")] {
        let router = hedged(slow(one, &drip("first")), slow(two, &drip("second")), 16);
        let request = ChatRequest::prompt("Count.");
        let mut text = String::new();
        for event in router.stream(&request).collect::<Vec<_>>().await {
            match event.unwrap() {
                ChatEvent::Text(more) => text += &more,
                event => assert!(!matches!(event, ChatEvent::Restart(_))),
            }
        }
        assert_eq!(text, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_has_been_replying_gets_a_second_turn() {
    let acts = [
        vec![Act::say(GOOD); 3],
        vec![Act::fail(Network, Scope::Request); 4],
        vec![Act::say(GOOD)],
    ];
    let router = router(&Scripted::new(acts.concat()));
    let answers = join_all((0..4).map(|_| ask(&router))).await;
    assert_eq!(route(&answers[3].as_ref().unwrap().attempts), "a1 a1 b1 b1 a1");
}
