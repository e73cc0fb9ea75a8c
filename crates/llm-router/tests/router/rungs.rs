//! The five rungs.

use llm_core::{
    AskErrorKind, Category, Certainty, FinishReason, Outcome, ResponseFormat, Role, Rung, Scope,
    Usage,
};
use test_support::Act;

use super::*;

/// The rung reached, and the models asked on the way.
async fn climb(
    acts: impl IntoIterator<Item = Act>,
    adjust: impl FnOnce(&mut Policy),
) -> (Rung, String) {
    let model = Scripted::new(acts);
    let answer = ask(&router_over(&Provider::new(model.clone()), adjust)).await.unwrap();
    assert_eq!(
        (answer.value, answer.attempts.len()),
        (GOOD.parse().unwrap(), model.models().len())
    );
    (answer.rung, model.models().join(" "))
}

#[tokio::test(start_paused = true)]
async fn each_reply_stops_at_the_cheapest_rung_that_works() {
    let (say, good) = (Act::say, || Act::say(GOOD));
    let unclosed = GOOD.trim_end_matches('}');
    let table = [
        (vec![good()], Rung::StrictParse, "a"),
        (vec![say("Sure: {bird: 'wren', count: '3',}")], Rung::LocalRepair, "a"),
        (vec![say(unclosed)], Rung::LocalRepair, "a"),
        (vec![say(PROSE), good()], Rung::RepairModel, "a r1"),
        // A guess goes on to the repair model.
        (vec![say("{bird: 'wren', count: 3, count: 3}"), good()], Rung::RepairModel, "a r1"),
        // Only an outage leads to the next repair model; an invention or a misfit does not.
        (
            vec![say(PROSE), Act::fail(Category::Permanent, Scope::Model), good()],
            Rung::RepairModel,
            "a r1 r2",
        ),
        (vec![say("A wren."), good(), good()], Rung::AskAgain, "a r1 a"),
        (vec![say(PROSE), say("no"), good()], Rung::AskAgain, "a r1 a"),
        // A repair model may not change or add a value.
        (vec![say(r#"{"bird": "<string>", "count": 3}"#), good()], Rung::AskAgain, "a a"),
        (vec![say(r#"{"bird": "wren"}"#), good(), good()], Rung::AskAgain, "a r1 a"),
        // It may change a value's type or its key.
        (vec![say(r#"{"bird": "wren", "count": "3 birds"}"#), good()], Rung::RepairModel, "a r1"),
        (vec![say(r#"{"bird": "wren", "seen": 3}"#), good()], Rung::RepairModel, "a r1"),
        (vec![say(r#"Of 3: {"bird": "wren"}"#), good()], Rung::RepairModel, "a r1"),
        // Nothing can restore what is empty or cut off.
        (vec![say(" "), good()], Rung::AskAgain, "a a"),
        (vec![say("<think>wren, 3</think>"), good()], Rung::AskAgain, "a a"),
        (vec![say(r#"{"count": 3, "bird": "wr"#), good()], Rung::AskAgain, "a a"),
        (vec![say(r#"{"bird": "wr"#), good()], Rung::AskAgain, "a a"),
        (vec![Act::ending(r#"{"count": 3, "bird": "wren""#, None), good()], Rung::AskAgain, "a a"),
        (vec![Act::ending(unclosed, Some(FinishReason::Length)), good()], Rung::AskAgain, "a a"),
        (vec![Act::ending(GOOD, Some(FinishReason::ContentFilter)), good()], Rung::AskAgain, "a a"),
        (vec![Act::ending(GOOD, Some("abort".into())), good()], Rung::AskAgain, "a a"),
        (vec![Act::ending("count: 3\nbird: wr", None), good()], Rung::AskAgain, "a a"),
        (vec![Act::ending("I saw 3 of a bird called wr", None), good()], Rung::AskAgain, "a a"),
        (vec![say(""), say(""), say(""), good()], Rung::NextModel, "a a a b"),
    ];
    for (acts, rung, models) in table {
        assert_eq!(climb(acts.clone(), |_| {}).await, (rung, models.to_owned()), "{acts:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn without_local_repair_every_malformed_reply_goes_to_the_repair_model() {
    let fenced = format!("```json\n{GOOD}\n```");
    for (first, models) in [
        (&*fenced, "a r1"),
        (r#"{"bird": "wren", "count": "3"}"#, "a r1"),
        ("", "a a"),
        (r#"{"bird": "wr"#, "a a"),
    ] {
        assert_eq!(
            climb([Act::say(first), Act::say(GOOD)], |policy| policy.local_repair = false).await.1,
            models,
            "{first}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_guess_counts_only_when_allowed_and_says_so() {
    let model = Scripted::saying(["{bird: 'wren', count: 3, ...}"]);
    let answer = ask(&router_over(&Provider::new(model), |policy| policy.accept_guess = true))
        .await
        .unwrap();
    assert_eq!((answer.rung, answer.certainty), (Rung::LocalRepair, Certainty::Guess));
}

#[tokio::test(start_paused = true)]
async fn the_request_demands_json_and_shows_a_shape() {
    let model = Scripted::saying([GOOD]);
    ask(&router(&model)).await.unwrap();
    let request = model.requests().remove(0);
    assert!(request.messages[0].role == Role::System && texts(&request)[0].contains("JSON only"));
    assert!(texts(&request)[0].ends_with(r#"{"bird": <string>, "count": <integer>}"#));
    assert!(
        !texts(&request).concat().contains("properties")
            && matches!(request.format, ResponseFormat::JsonSchema(_))
    );
}

#[tokio::test(start_paused = true)]
async fn asking_again_gives_the_errors_and_after_a_cut_more_tokens() {
    let model = Scripted::new([
        Act::ending("{", Some(FinishReason::Length)),
        Act::say(r#"{"bird": "<string>", "count": 3}"#),
        Act::say(GOOD),
    ]);
    let mut question = question();
    question.request.max_tokens = Some(100);
    let answer = router(&model).ask(&question).await.unwrap();
    let [first, second, third] = &model.requests()[..] else { panic!() };
    assert_eq!(
        [first.max_tokens, second.max_tokens, third.max_tokens],
        [Some(100), Some(200), Some(200)]
    );
    let [system, last] = texts(third)[..] else { panic!("{third:?}") };
    assert!(system == texts(first)[0] && last.starts_with(texts(first)[1]), "{third:?}");
    assert!(
        last.contains(r#"{"bird": "<string>", "count": 3}"#) && last.contains("is a placeholder")
    );

    let record: Vec<_> =
        answer.attempts.iter().map(|attempt| (attempt.rung, attempt.outcome)).collect();
    let expected = [
        (Rung::StrictParse, Outcome::Cut),
        (Rung::AskAgain, Outcome::Invalid),
        (Rung::AskAgain, Outcome::Ok),
    ];
    assert_eq!((record, answer.usage()), (expected.to_vec(), Usage::new(30, 15, Some(0.75))));
}

#[tokio::test(start_paused = true)]
async fn one_budget_covers_all_rungs_and_leaves_a_share_for_each_model() {
    for max_calls in 1..=12 {
        let model = Scripted::by(|_| Act::say("I would rather not."));
        let error =
            ask(&router_over(&Provider::new(model.clone()), |policy| policy.max_calls = max_calls))
                .await
                .unwrap_err();
        assert_eq!(
            (error.kind, error.reply.as_deref()),
            (AskErrorKind::NoValidAnswer, Some("I would rather not."))
        );
        assert_eq!((model.models().len(), error.attempts.len()), (max_calls, max_calls));
        assert_eq!(model.models().contains(&"b".to_owned()), max_calls > 1);
    }
}

#[tokio::test(start_paused = true)]
async fn an_empty_prompt_costs_nothing() {
    let error = router(&Scripted::new([])).ask(&Question::new(" \n")).await.unwrap_err();
    assert_eq!(error.kind, AskErrorKind::BadQuestion);
}

#[tokio::test(start_paused = true)]
async fn a_value_that_breaks_a_rule_is_asked_for_again_at_once() {
    for (rule, bad, good) in [
        (r#"{"maximum": 10}"#, "42", "4"),
        (r#"{"enum": ["wren"]}"#, r#""rook""#, r#""wren""#),
        (r#"{"pattern": "^[A-Z]+$"}"#, r#""ab-12""#, r#""AB""#),
        (r#"{"minItems": 2}"#, "[1]", "[1, 2]"),
        (r#"{"format": "date"}"#, r#""next Tuesday""#, r#""2031-02-28""#),
        (r#"{"anyOf": [{"items": {"maximum": 10}}, {"type": "null"}]}"#, "[42]", "[4]"),
    ] {
        for wrapping in ["", "Here you are: "] {
            let schema = format!(r#"{{"type": "object", "properties": {{"n": {rule}}}}}"#);
            let model = Scripted::saying([
                &*format!("{wrapping}{{\"n\": {bad}}}"),
                &format!("{{\"n\": {good}}}"),
            ]);
            let question = Question::new("Go.").with_schema(schema.parse::<Schema>().unwrap());
            router(&model).ask(&question).await.unwrap();
            assert_eq!(model.models(), ["a", "a"], "{rule}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_restated_value_is_sure_only_where_the_text_s_own_json_places_it() {
    let seven = r#"{"bird": "wren", "count": 7}"#;
    for (text, certainty) in [
        ("I saw a wren, 7 times.", Certainty::Guess),
        (r#"I counted 7, and {"bird": "wren"}"#, Certainty::Guess),
        ("{bird: 'wren', count: 7}", Certainty::Sure),
    ] {
        let provider = Provider::new(Scripted::saying([text, seven]));
        let answer =
            ask(&router_over(&provider, |policy| policy.local_repair = false)).await.unwrap();
        assert_eq!(
            (answer.value.as_str(), answer.rung, answer.certainty),
            (seven, Rung::RepairModel, certainty),
            "{text}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_last_turn_of_a_correction_always_holds_the_question() {
    use llm_core::{Content, Message};
    let parts = [r#"{"type": "text", "text": "What is it?"}"#, r#"{"type": "image_url"}"#];
    let with_image =
        vec![Message::user(Content::Parts(parts.map(|part| part.parse().unwrap()).into()))];
    let after_tool =
        vec![Message::user("What is it?"), Message::assistant(""), Message::tool("1", "A wren.")];
    for messages in [with_image, after_tool] {
        let model = Scripted::saying([&*GOOD.replace("wren", "<string>"), GOOD]);
        let mut question = question();
        question.request.messages = messages;
        router(&model).ask(&question).await.unwrap();
        let text = match model.requests()[1].messages.pop().unwrap().content {
            Content::Parts(parts) => parts[0].to_string(),
            content => content.as_text().unwrap().to_owned(),
        };
        assert!(text.contains("What is it?") && text.contains("cannot be used"), "{text}");
    }
}

struct NoWren;

impl llm_core::Check for NoWren {
    fn check<'a>(
        &'a self,
        value: &'a llm_core::Json,
    ) -> llm_core::BoxFuture<'a, Result<(), llm_core::Complaint>> {
        Box::pin(async move {
            match value.as_str() {
                text if text.contains("wren") => {
                    Err(llm_core::Complaint::new("there are no wrens here"))
                }
                text if text.contains("sloth") => std::future::pending().await,
                _ => Ok(()),
            }
        })
    }
}

#[tokio::test(start_paused = true)]
async fn a_check_holds_for_restated_values_too_and_cannot_outlast_the_deadline() {
    let question = question().with_check(NoWren);
    let model = Scripted::saying([PROSE, GOOD, &GOOD.replace("wren", "rook")]);
    let answer = router(&model).ask(&question).await.unwrap();
    assert_eq!(
        (model.models().join(" "), answer.attempts[1].outcome),
        ("a r1 a".into(), Outcome::Invalid)
    );
    assert!(texts(&model.requests()[2])[1].contains("there are no wrens here"));

    let model = Scripted::saying([&*GOOD.replace("wren", "sloth")]);
    assert!(router(&model).ask(&question).await.unwrap_err().message.contains("deadline"));
}
