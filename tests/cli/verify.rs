//! `ladder verify`.

use super::*;

fn shell(server: &Server) -> Shell {
    Shell::new()
        .env("PERPLEXITY_BASE_URL", &server.url)
        .env("PERPLEXITY_API_KEY_PRIMARY", "pplx-1")
        .env("PERPLEXITY_API_KEY_FALLBACK", "pplx-2")
}

#[test]
fn it_prints_the_text_untouched_with_its_sources() {
    let output = json!([
        {"type": "message", "content": [{"type": "output_text", "text": "{wrong: [1],}"}]},
        {"type": "search_results", "results": [{"url": "https://example.org/", "title": "Wrens"}]},
    ]);
    let found =
        json!({"status": "completed", "output": output, "usage": {"cost": {"total_cost": 0.005}}});
    let server = Server::new([Response::error(401, "no"), Response::json(200, &found)]);
    let ran = shell(&server).run("verify --area birds", "Wrens migrate.");
    assert_eq!(
        (ran.out.as_str(), ran.err.as_str()),
        ("{wrong: [1],}\n\nSources:\n[1] Wrens: https://example.org/\n", "cost: $0.0050\n")
    );
    assert_eq!(server.requests()[1].key.as_deref(), Some("pplx-2"));
}

#[test]
fn its_failures_say_what_to_do() {
    let server = Server::new([Response::error(403, "Sonar is now the Agent API")]);
    shell(&server).run("verify --sonar", "Wrens migrate.").fails(1, "the key is fine");
    shell(&server).run("verify", "").fails(2, "empty");
    Shell::new().run("verify", "Wrens migrate.").fails(2, "set PERPLEXITY_API_KEY");
}
