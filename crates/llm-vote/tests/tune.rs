//! Tuning on answers whose best plan is known.
#![allow(clippy::unwrap_used)]

use llm_core::{Expense, Json};
use llm_vote::tune::{Case, Reply, Trial, TuneError};

/// A model's name, its cost for an answer, and its wrong answer to a case, if it has one.
type Model = (&'static str, Option<f64>, fn(usize) -> Option<u8>);

const A: Model = ("a", Some(1.0), |case| (case % 10 == 0).then_some(1));
const B: Model = ("b", Some(2.0), |case| (case % 10 == 1).then_some(2));
const STRONG: Model = ("strong", Some(50.0), |_| None);

fn trial(models: &[Model], cases: usize) -> Trial {
    let value = |n: u8| Json::new(format!(r#"{{"n": {n}}}"#)).ok();
    let case = |case| Case {
        expect: value(0),
        replies: (1..)
            .zip(models)
            .map(|(ms, (_, cost, wrong))| Reply {
                value: value(wrong(case).unwrap_or(0)),
                expense: Expense { cost: *cost, ms: f64::from(ms * ms * ms) },
            })
            .collect(),
    };
    Trial {
        models: models.iter().map(|model| model.0.into()).collect(),
        compare: vec!["/n".into()],
        cases: (0..cases).map(case).collect(),
    }
}

#[test]
fn models_that_err_apart_vote_cheapest_first() {
    let tuning = trial(&[B, A, STRONG], 200).tune(0.02).unwrap();
    let plan = tuning.chosen;
    assert_eq!((plan.vote.join(" "), plan.model.as_str()), ("a b".into(), "strong"));
    assert_eq!((plan.right, plan.climbs, plan.cost), (1.0, 0.2, Some(13_000.0)));
    assert_eq!(
        Vec::from_iter(plan.confidence),
        [("agreed_after_2".into(), 0.994), ("decided".into(), 0.976)]
    );
}

#[test]
fn models_that_err_alike_leave_the_best_alone() {
    let tuning = trial(&[A, ("twin", A.1, A.2), STRONG], 200).tune(0.02).unwrap();
    assert_eq!((tuning.chosen.vote.len(), tuning.chosen.model.as_str()), (0, "strong"));
}

#[test]
fn a_cheap_model_that_is_as_good_is_the_plan_once_the_cases_can_show_it() {
    let models = [("cheap", Some(1.0), STRONG.2), STRONG];
    let (few, enough) =
        (trial(&models, 82).tune(0.02).unwrap(), trial(&models, 83).tune(0.02).unwrap());
    assert_eq!((few.chosen.model.as_str(), few.cases_needed), ("strong", Some(83)));
    assert_eq!((enough.chosen.model.as_str(), enough.cases_needed), ("cheap", None));
}

#[test]
fn with_no_right_answers_the_last_model_s_stand_in() {
    let mut trial = trial(&[A, B, STRONG], 200);
    trial.cases.iter_mut().for_each(|case| case.expect = None);
    let tuning = trial.tune(0.02).unwrap();
    assert!(tuning.is_unlabelled && tuning.chosen.confidence.is_empty());
    assert_eq!(tuning.chosen.vote, ["a", "b"]);
}

#[test]
fn free_models_cost_time_and_an_unknown_price_is_not_zero() {
    let free = [A, B, STRONG].map(|(name, _, wrong)| (name, Some(0.0), wrong));
    let tuning = trial(&free, 200).tune(0.02).unwrap();
    assert_eq!((tuning.is_by_time, tuning.chosen.vote.len()), (true, 2));
    assert_eq!(
        trial(&[("a", None, A.2), STRONG], 200).tune(0.02),
        Err(TuneError::UnknownPrice("a".into()))
    );
}

#[test]
fn one_model_is_scored_field_by_field() {
    let case = |expect: &str, value: &str| Case {
        expect: expect.parse().ok(),
        replies: vec![Reply { value: value.parse().ok(), ..Reply::default() }],
    };
    let cases = vec![
        case(r#"{"total": "9.00"}"#, r#"{"total": 9, "note": "x"}"#),
        case(r#"{"total": 5}"#, "{}"),
        case(r#"{"total": 7}"#, "no answer"),
        case(r#"{"total": 1}"#, r#"{"total": 2}"#),
        case(r#"{"total": null}"#, "{}"),
    ];
    let tuning = Trial { models: vec!["m".into()], compare: Vec::new(), cases }.tune(0.02).unwrap();
    assert_eq!(
        (tuning.chosen.right, tuning.fields[0].precision, tuning.fields[0].recall),
        (0.4, Some(0.5), Some(0.25))
    );
}
