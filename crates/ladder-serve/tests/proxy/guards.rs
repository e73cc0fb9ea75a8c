//! Who is let in, and what a request may cost.

use ladder_serve::Error;

use crate::*;

#[tokio::test]
async fn another_address_than_loopback_needs_a_token() {
    let bound = ladder_serve::Server::bind(
        ([0, 0, 0, 0], 0).into(),
        settings(&test_support::dead_url(), |_| {}),
        Options::default(),
    );
    assert!(matches!(bound, Err(Error::Unguarded(_))));

    let mut options = Options::default();
    options.token = Some("open-sesame".into());
    let proxy = Proxy::with(Server::new([Response::chat("Hello.")]), options);
    for request in [
        proxy.post(json!({})),
        proxy.post(json!({})).bearer_auth("open"),
        proxy.get("/metrics"),
        proxy.get("/v1/models"),
    ] {
        send(request).await.is_error(401, "invalid_api_key");
    }
    assert_eq!(send(proxy.get("/health")).await.status, 200);
    assert_eq!(
        send(proxy.post(json!({})).bearer_auth("open-sesame").header("host", "proxy.example"))
            .await
            .status,
        200
    );
}

#[tokio::test]
async fn pages_of_other_origins_are_refused() {
    let proxy = Proxy::new([]);
    for (name, value, code) in [
        ("origin", "https://page.example", "foreign_origin"),
        ("origin", "http://127.0.0.1:1", "foreign_origin"),
        ("origin", "null", "foreign_origin"),
        ("sec-fetch-site", "cross-site", "foreign_origin"),
        ("host", "localhost.page.example", "foreign_host"),
    ] {
        send(proxy.post(json!({})).header(name, value)).await.is_error(403, code);
    }
    assert_eq!(proxy.upstream.requests().len(), 0);
}

#[tokio::test]
async fn a_bad_request_costs_no_call() {
    let mut options = Options::default();
    options.max_body_bytes = 1000;
    let proxy = Proxy::with(Server::new([]), options);
    let remote = json!({"type": "json_schema", "json_schema": {"schema": {"$ref": format!("{}/schema", proxy.upstream.url)}}});
    for fields in [
        json!({"messages": []}),
        json!({"messages": [{"role": "cat"}]}),
        json!({"n": 2}),
        json!({"stream": "yes"}),
        json!({"tools": [{}]}),
        json!({"response_format": remote}),
    ] {
        proxy.chat(fields).await.is_error(400, "invalid_request");
    }
    send(proxy.post(json!({})).body("{")).await.is_error(400, "invalid_request");
    proxy.chat(json!({"user": "x".repeat(2_000_000)})).await.is_error(413, "request_too_large");
    send(proxy.get("/chat/completions")).await.is_error(404, "unknown_route");
    assert_eq!(proxy.upstream.requests().len(), 0);
}

#[tokio::test]
async fn a_client_holds_its_place_and_its_upstream_call_only_until_it_leaves() {
    for streams in [true, false] {
        let mut options = Options::default();
        options.max_concurrency = 1;
        let hung =
            if streams { Response::stream(&["So"], false) } else { Response::chat("So") }.hung();
        let proxy =
            std::sync::Arc::new(Proxy::with(Server::new([hung, Response::chat("Next.")]), options));
        let wait = |until: fn(&Server)| {
            let proxy = proxy.clone();
            tokio::task::spawn_blocking(move || until(&proxy.upstream))
        };
        let client = tokio::spawn(send(proxy.post(json!({"stream": streams}))));
        wait(|upstream| upstream.await_requests(1)).await.unwrap();
        proxy.chat(json!({})).await.is_error(429, "too_many_requests");
        client.abort();
        wait(Server::await_departure).await.unwrap();
        assert_eq!(proxy.chat(json!({})).await.message()["content"], "Next.");
    }
}
