//! What is kept, and what is asked again.
#![allow(clippy::unwrap_used)]

use std::{path::Path, time::Duration};

use answer_cache::Cached;
use llm_core::{Asker, BoxFuture, Category, ChatError, Check, Complaint, Json, Question, Scope};
use llm_router::{Provider, Router};
use test_support::{Act, Scripted};

fn open(path: &Path, model: &Scripted, scope: &str) -> Result<Cached<Router>, answer_cache::Error> {
    let router = Router::new(Provider::new(model.clone()).models(["m"]), jsonfix::Options::new());
    Cached::open(path, router, scope)
}

fn question(schema: &str) -> Question {
    Question::new("Count.").with_schema(schema.parse::<jsonfix::Schema>().unwrap())
}

#[tokio::test]
async fn an_answer_outlives_the_run_and_only_its_own_question_finds_it() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let model = Scripted::by(|_| Act::say("{n: 1.50}"));
    let asked = question(r#"{"type": "object", "required": ["n"]}"#);
    let first = open(file.path(), &model, "m").unwrap().ask(&asked).await.unwrap();

    let cache = open(file.path(), &model, "m").unwrap();
    let again = cache.ask(&question(r#"{"required":["n"],"type":"object"}"#)).await.unwrap();
    assert_eq!(
        (again.value.as_str(), again.certainty, &again.repairs),
        (r#"{"n": 1.50}"#, first.certainty, &first.repairs)
    );
    assert!(again.is_cached && again.attempts.is_empty() && model.requests().len() == 1);

    let mut seeded = asked.clone();
    seeded.request.seed = Some(1);
    for other in [seeded, question("{}")] {
        assert!(!cache.ask(&other).await.unwrap().is_cached);
    }
    assert!(!open(file.path(), &model, "other").unwrap().ask(&asked).await.unwrap().is_cached);
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_not_kept_and_a_question_asked_twice_at_once_is_paid_for_once() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let limit = ChatError::new(Category::RateLimit, Scope::Request, "wait")
        .with_retry_after(Duration::from_secs(1));
    let model = Scripted::new([
        Act::fail(Category::Permanent, Scope::Request),
        Act::Fail(limit),
        Act::say("[1]"),
    ]);
    let cache = open(file.path(), &model, "").unwrap();
    let asked = question("{}");
    assert!(cache.ask(&asked).await.is_err());
    let (one, other) = tokio::join!(cache.ask(&asked), cache.ask(&asked));
    assert_eq!([one.unwrap().is_cached, other.unwrap().is_cached], [false, true]);
}

struct Is(&'static str);

impl Check for Is {
    fn check<'a>(&'a self, value: &'a Json) -> BoxFuture<'a, Result<(), Complaint>> {
        Box::pin(
            async move { (value.as_str() == self.0).then_some(()).ok_or(Complaint::new("no")) },
        )
    }
}

#[tokio::test]
async fn a_kept_answer_must_pass_today_s_checks() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let cache = open(file.path(), &Scripted::saying(["[1]", "[2]"]), "").unwrap();
    for wanted in ["[1]", "[2]", "[2]"] {
        assert_eq!(
            cache.ask(&question("{}").with_check(Is(wanted))).await.unwrap().value.as_str(),
            wanted
        );
    }
}

#[test]
fn a_file_that_is_not_ours_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let model = Scripted::new([]);
    std::fs::write(path("notes"), "my notes").unwrap();
    rusqlite::Connection::open(path("other"))
        .unwrap()
        .execute_batch("CREATE TABLE cache (key)")
        .unwrap();
    open(&path("later"), &model, "").unwrap();
    rusqlite::Connection::open(path("later"))
        .unwrap()
        .execute_batch("PRAGMA user_version = 2")
        .unwrap();
    for (name, cause) in
        [("notes", "something else"), ("other", "something else"), ("later", "later release")]
    {
        let before = std::fs::read(path(name)).unwrap();
        let error = open(&path(name), &model, "").unwrap_err().to_string();
        assert!(error.contains(cause) && std::fs::read(path(name)).unwrap() == before, "{error}");
    }
}

#[tokio::test]
async fn a_damaged_file_stops_nothing_and_keeps_its_answers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("answers");
    let model = Scripted::saying(["[1]"]);
    open(&path, &model, "").unwrap().ask(&question("{}")).await.unwrap();
    let mut file = std::fs::read(&path).unwrap();
    file[..100].fill(0);
    std::fs::write(&path, file).unwrap();
    let cache = open(&path, &model, "").unwrap();
    assert!(cache.ask(&question("{}")).await.unwrap().is_cached);
    assert!(cache.take_failure().unwrap().to_string().contains("damaged-1"));
}

#[tokio::test]
async fn another_writer_blocks_neither_opening_nor_a_hit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("answers");
    let model = Scripted::saying(["[1]"]);
    open(&path, &model, "").unwrap().ask(&question("{}")).await.unwrap();
    let writer = rusqlite::Connection::open(&path).unwrap();
    writer.execute_batch("BEGIN EXCLUSIVE; DELETE FROM answers").unwrap();
    assert!(open(&path, &model, "").unwrap().ask(&question("{}")).await.unwrap().is_cached);
}
