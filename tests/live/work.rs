//! The worker and auditor loop, with the model in both parts.

use futures_util::TryStreamExt;
use ladder::worker_audit::{Event, ModelAgent, Team};
use llm_core::{ChatRequest, Status};

use crate::{ladder, setting};

#[tokio::test]
#[ignore = "needs Ollama"]
async fn the_loop_ends_and_only_the_auditor_can_say_done() {
    let mut request = ChatRequest::default();
    request.max_tokens = Some(150);
    request.temperature = Some(0.0);
    request.seed = Some(1);
    let model =
        ModelAgent::new(ladder(&[&setting("MODEL")], 4).router().clone()).with_request(request);
    let team = Team::new(model.clone(), model, jsonfix::Detector::default()).with_max_rounds(2);
    let events: Vec<_> = team.run("Name the capital of France.").try_collect().await.unwrap();
    events.iter().for_each(|event| println!("{}", serde_json::to_string(event).unwrap()));
    let [.., before, Event::Ended(summary)] = &events[..] else {
        unreachable!("the loop did not end")
    };
    assert_eq!(
        summary.stop == ladder::worker_audit::Stop::Done,
        matches!(before, Event::Audited(audit) if audit.verdict.status == Status::Done)
    );
    assert!(summary.stop == ladder::worker_audit::Stop::Done || summary.rounds == 2);
}
