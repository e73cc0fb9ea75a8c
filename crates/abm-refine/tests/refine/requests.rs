//! What is sent, and what a failed request leaves behind.

use std::sync::{Arc, Mutex};

use llm_core::{BoxFuture, Category, ResponseFormat, Scope, Service, ServiceError};

use crate::*;

#[tokio::test]
async fn the_votes_on_a_quote_go_out_together_with_their_own_seeds() {
    let mut desk = Desk::of(&[DOUBT; 3]);
    desk.config.votes = 3;
    let estimate = abm_refine::estimate(&desk.files, "m", &desk.config).unwrap();
    assert_eq!((estimate.requests, desk.files.cache_path().exists()), (9, false));

    let model = always("Tam");
    desk.run(&model).await;
    let requests = model.requests();
    for (id, votes) in (1..).zip(requests.chunks(3)) {
        assert_eq!(votes.iter().map(|vote| vote.seed.unwrap()).collect::<Vec<_>>(), [1, 2, 3]);
        assert!(
            votes
                .iter()
                .all(|vote| question(vote).contains(&format!("s door. <quote>“Quote {id} ")))
        );
    }
    assert!(question(&requests[0]).starts_with("Characters:\n- Ilse (also Mrs. Varga)\n- Tam\n"));
    assert!(
        matches!(&requests[0].format, ResponseFormat::JsonSchema(schema) if schema.as_str().contains(r#"["Ilse","Tam","Unknown"]"#))
    );
    assert_eq!(
        (requests.len(), requests[0].max_tokens, requests[0].top_p),
        (9, Some(128), Some(0.9))
    );
}

#[tokio::test]
async fn an_empty_roster_costs_nothing_until_it_is_given_names() {
    let mut chapter = chapter(0, &[DOUBT]);
    chapter["roster"] = json!({});
    let mut desk = Desk::new(&[chapter]);
    assert_eq!(desk.run(&nobody()).await.without_roster, 1);
    desk.files.roster = Some(desk.folder.path().join("roster.json"));
    std::fs::write(desk.files.roster.as_ref().unwrap(), r#"{"Bo": ["Bodil"]}"#).unwrap();
    desk.run(&always("Bodil")).await;
    assert_eq!(desk.speakers(), ["Bo 0.8"]);
}

#[tokio::test]
async fn a_failed_request_is_not_cached_and_harms_no_other_quote() {
    let desk = Desk::of(&[DOUBT; 2]);
    let report = desk
        .run(&Scripted::new([Act::fail(Category::Upstream5xx, Scope::Model), vote("Tam", 0.8)]))
        .await;
    assert_eq!((report.failed, desk.speakers()), (1, vec!["Unknown 0.5".into(), "Tam 0.8".into()]));
    desk.run(&Scripted::new([vote("Ilse", 0.8)])).await;
    assert_eq!(desk.speakers(), ["Ilse 0.8", "Tam 0.8"]);
}

#[derive(Clone, Default)]
struct Logged(Arc<Mutex<Vec<&'static str>>>);

impl Service for Logged {
    fn ready<'a>(&'a self, _: &'a str) -> BoxFuture<'a, Result<(), ServiceError>> {
        self.0.lock().unwrap().push("ready");
        Box::pin(async { Ok(()) })
    }

    fn stop(&self) -> BoxFuture<'_, ()> {
        self.0.lock().unwrap().push("stop");
        Box::pin(async {})
    }
}

#[tokio::test]
async fn the_service_is_stopped_after_an_error_and_not_needed_for_a_cached_run() {
    let desk = Desk::of(&[DOUBT; 40]);
    let service = Logged::default();
    let down = Scripted::by(|_| Act::fail(Category::Network, Scope::Request));
    let backend =
        Backend::new("m", down.clone(), jsonfix::Options::new()).with_service(service.clone());
    let run = || refine_document(&desk.files, &backend, &desk.config);
    fn sendable<F: Send>(future: F) -> F {
        future
    }
    assert!(matches!(sendable(run()).await, Err(Error::Unavailable(_))));
    assert_eq!((down.requests().len(), desk.files.out_json.exists()), (4, false));
    desk.run(&always("Tam")).await;
    run().await.unwrap();
    assert_eq!(*service.0.lock().unwrap(), ["ready", "stop"]);
}
