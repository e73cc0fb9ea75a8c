//! `ladder doctor`.

use super::*;

#[test]
fn it_shows_settings_keys_and_retired_models() {
    let server = Server::by(|request| match (request.path.as_str(), request.key.as_deref()) {
        ("/key", Some("sk-first")) => {
            Response::json(200, &json!({"data": {"free_model_daily_requests": {"remaining": 41}}}))
        }
        ("/key", _) => Response::error(401, "sk-second is not a key"),
        _ => {
            let enforcing =
                json!({"id": "b/enforcing:free", "supported_parameters": ["structured_outputs"]});
            Response::json(
                200,
                &json!({"data": [{"id": "a/plain:free"}, enforcing, {"id": "c/paid"}, {"id": "openrouter/free"}]}),
            )
        }
    }).with_listing();
    let shell = Shell::openrouter(&server)
        .env("OPENROUTER_API_KEY_BACKUP1", "sk-second")
        .file("ladder.json5", "{stages: {refine: ['gone']}}");
    let ran = shell.run("doctor --max-calls 9", "");
    assert_eq!(ran.code, 1);
    insta::assert_snapshot!(ran.out.replace(&server.url, "URL"));
}

#[test]
fn it_passes_for_a_local_model_and_fails_for_a_dead_endpoint_or_no_key() {
    let server = Server::by(|_| Response::json(200, &json!({"data": [{"id": "wren:latest"}]})))
        .with_listing();
    assert_eq!(
        Shell::new().run(&format!("doctor --endpoint {} --model wren", server.url), "").code,
        0
    );
    for (arguments, saying) in [
        (format!("doctor --endpoint {}", dead_url()), "cannot reach"),
        ("doctor".into(), "set OPENROUTER_API_KEY"),
    ] {
        let ran = Shell::new().run(&arguments, "");
        assert!(ran.code == 1 && ran.out.contains(saying), "{}", ran.out);
    }
}
