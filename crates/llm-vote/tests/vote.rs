//! Votes among scripted models.
#![allow(clippy::unwrap_used)]

use llm_core::{Answer, AskError, AskErrorKind, Asker, PollOutcome, Question};
use llm_router::{Provider, Router};
use llm_vote::{Rule, Vote};
use test_support::{Act, Scripted};

fn model(name: &str, reply: &'static str) -> Router {
    Router::new(
        Provider::new(Scripted::by(move |_| Act::say(reply))).models([name]),
        jsonfix::Options::new(),
    )
}

/// The result of voters who say `replies`, with a decider if `decision` is given.
async fn hold(
    rule: Rule,
    replies: &[&'static str],
    decision: Option<&'static str>,
) -> Result<Answer, AskError> {
    let names = ["a", "b", "c", "d"];
    let voters: Vec<_> =
        names.iter().zip(replies).map(|(name, reply)| model(name, reply)).collect();
    let decider = decision.map(|reply| model("strong", reply));
    let mut vote = Vote::new(rule);
    for (name, voter) in names.iter().zip(&voters) {
        vote = vote.with_voter(*name, voter);
    }
    if let Some(decider) = &decider {
        vote = vote.with_decider(decider);
    }
    vote.ask(&Question::new("How many?")).await
}

fn asked(answer: &Answer) -> String {
    let mut models: Vec<_> = answer.attempts.iter().map(|attempt| attempt.model.as_str()).collect();
    models.dedup();
    models.join(" ")
}

#[tokio::test]
async fn voters_are_asked_until_the_vote_is_won_or_lost() {
    for (replies, agree, models, value, outcome) in [
        (&["[1]", "[1]", "[2]"][..], 2, "a b", "[1]", PollOutcome::Agreed),
        (&["[1]", "[2]", "[2]", "[1]"], 2, "a b c", "[2]", PollOutcome::Agreed),
        (&["[1]", "[2]", "[1]"], 3, "a b strong", "[9]", PollOutcome::Decided),
        (&["Sorry.", "[1]"], 2, "a b strong", "[9]", PollOutcome::Decided),
        (&["Sorry.", "Sorry.", "[1]"], 2, "a b strong", "[9]", PollOutcome::Decided),
    ] {
        let answer = hold(Rule::default().with_agree(agree), replies, Some("[9]")).await.unwrap();
        let found = (asked(&answer), answer.value.as_str(), answer.vote.as_ref().unwrap().outcome);
        assert_eq!(found, (models.to_owned(), value, outcome), "{replies:?}");
    }
}

#[tokio::test]
async fn the_answer_is_one_whole_value_with_the_confidence_of_its_way() {
    let mut rule = Rule::default().with_compare("/n");
    rule.confidence.insert("agreed_after_2".into(), 0.97);
    let replies = [r#"{"why": "first", "n": "1,200"}"#, r#"{"why": "second", "n": 1200}"#];
    let answer = hold(rule, &replies, None).await.unwrap();
    assert_eq!((answer.value.as_str(), answer.confidence), (replies[0], Some(0.97)));
    assert!(answer.vote.unwrap().candidates.iter().all(|candidate| candidate.agrees));
}

#[tokio::test]
async fn with_no_agreement_and_no_decider_the_candidates_are_reported() {
    let error = hold(Rule::default(), &[r#"["5 km"]"#, r#"["5 m"]"#], None).await.unwrap_err();
    let said: Vec<_> = error
        .vote
        .unwrap()
        .candidates
        .into_iter()
        .map(|candidate| candidate.value.unwrap().to_string())
        .collect();
    assert_eq!((error.kind, error.attempts.len()), (AskErrorKind::NoAgreement, 2));
    assert_eq!(said, [r#"["5 km"]"#, r#"["5 m"]"#]);
}

#[tokio::test]
async fn values_that_lack_what_is_compared_do_not_agree() {
    let answer =
        hold(Rule::default().with_compare("/n"), &["[1]", "[1]"], Some("[9]")).await.unwrap();
    assert_eq!(answer.value.as_str(), "[9]");
}

#[tokio::test]
async fn a_vote_that_cannot_be_held_asks_nobody() {
    for (agree, replies) in [(1, &["[1]", "[1]"][..]), (2, &["[1]"])] {
        let error =
            hold(Rule::default().with_agree(agree), replies, Some("[9]")).await.unwrap_err();
        assert_eq!((error.kind, error.attempts.len()), (AskErrorKind::BadQuestion, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn agreement_takes_the_time_of_the_slower_voter() {
    struct Slow(u64, Router);
    impl Asker for Slow {
        fn ask<'a>(
            &'a self,
            question: &'a Question,
        ) -> llm_core::BoxFuture<'a, Result<Answer, AskError>> {
            Box::pin(async move {
                tokio::time::sleep(std::time::Duration::from_secs(self.0)).await;
                self.1.ask(question).await
            })
        }
    }
    let (a, b) = (Slow(3, model("a", "[1]")), Slow(5, model("b", "[1]")));
    let began = tokio::time::Instant::now();
    Vote::new(Rule::default())
        .with_voter("a", &a)
        .with_voter("b", &b)
        .ask(&Question::new("?"))
        .await
        .unwrap();
    assert_eq!(began.elapsed().as_secs(), 5);
}
