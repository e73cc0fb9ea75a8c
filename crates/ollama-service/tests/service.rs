//! Readying a server that is up, and failing to start one. The live tests start a real one.

use llm_core::{Service, ServiceError};
use ollama_service::Ollama;
use serde_json::json;
use test_support::{Response, Server, dead_url};

fn running(pull: &'static str) -> Server {
    Server::by(move |request| match request.path.as_str() {
        "/api/version" => Response::json(200, &json!({"version": "0.24.0"})),
        "/api/tags" => {
            Response::json(200, &json!({"models": [{"name": "wren:latest"}, {"name": "rook:q8"}]}))
        }
        _ => Response::new(200, "application/x-ndjson", pull),
    })
}

async fn ready(endpoint: &str, program: &str, model: &str) -> Result<(), ServiceError> {
    Ollama::new(endpoint)?.with_program(program).ready(model).await
}

#[tokio::test]
async fn only_a_missing_model_is_pulled() {
    let server = running("{\"status\":\"pulling manifest\"}\n{\"status\":\"success\"}");
    for model in ["wren", "rook:q8", "rook"] {
        ready(&format!("{}/v1", server.url), "never-run", model).await.unwrap();
    }
    let pulls: Vec<_> =
        server.requests().into_iter().filter(|request| request.path == "/api/pull").collect();
    assert_eq!(
        pulls.iter().map(|pull| pull.body()).collect::<Vec<_>>(),
        [json!({"model": "rook"})]
    );
}

#[tokio::test]
async fn a_pull_that_fails_under_200_is_an_error() {
    for (stream, cause) in [
        (
            "{\"status\":\"pulling manifest\"}\n{\"error\":\"file does not exist\"}\n",
            "file does not exist",
        ),
        ("{\"status\":\"pulling manifest\"}\n", "ended before"),
    ] {
        let error = ready(&running(stream).url, "never-run", "owl").await.unwrap_err();
        assert!(
            matches!(&error, ServiceError::Model(message) if message.contains(cause)),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_missing_program_is_named() {
    let error = ready(&dead_url(), "no-such-ollama", "wren").await.unwrap_err();
    assert!(error.to_string().contains("cannot run no-such-ollama"), "{error}");
}

#[cfg(unix)]
#[tokio::test]
async fn a_server_that_ends_at_once_is_not_waited_for() {
    let error = ready(&dead_url(), "false", "wren").await.unwrap_err();
    assert!(error.to_string().contains("ended at once"), "{error}");
}
