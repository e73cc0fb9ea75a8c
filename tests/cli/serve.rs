//! `ladder serve`.

use std::sync::mpsc::channel;

use test_support::Proxy;

use crate::*;

#[test]
fn it_refuses_an_open_address_without_a_token() {
    Shell::new()
        .run(&format!("serve --listen 0.0.0.0:0 --endpoint {}", dead_url()), "")
        .fails(2, "LADDER_TOKEN");
}

#[test]
fn sigterm_drains_and_the_log_holds_no_key_or_prompt() {
    let (arrive, arrived) = channel();
    let (release, released) = channel();
    let mut replies =
        vec![Response::chat("{\"late\": true}"), Response::chat("my secret plan, in prose")];
    let upstream = Server::by(move |_| {
        if replies.len() == 1 {
            arrive.send(()).unwrap();
            released.recv().unwrap()
        }
        replies.pop().unwrap()
    });
    let mut proxy = Proxy::start(
        env!("CARGO_BIN_EXE_ladder"),
        &upstream.url,
        &["-vv", "--max-calls", "3", "--config", "/dev/null"],
    );
    let url = format!("{}/chat/completions", proxy.url);
    let client = std::thread::spawn(move || {
        let body =
            json!({"model": "m", "messages": [{"role": "user", "content": "my secret plan"}]})
                .to_string();
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let ask = || async { http.post(&url).body(body.clone()).send().await?.text().await };
        tokio::runtime::Runtime::new()
            .unwrap()
            .block_on(async { ask().await.and(ask().await) })
            .unwrap()
    });
    arrived.recv().unwrap();
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", proxy.child.id())])
            .status()
            .unwrap()
            .success()
    );
    let mut log: String = proxy
        .log
        .by_ref()
        .map(Result::unwrap)
        .take_while(|line| !line.starts_with("Finishing"))
        .collect();
    release.send(()).unwrap();
    assert!(client.join().unwrap().contains("late") && proxy.child.wait().unwrap().success());
    log.extend(proxy.log.by_ref().map(Result::unwrap));
    assert!(
        log.matches("status=200").count() == 2 && !log.contains("secret") && !log.contains("sk-"),
        "{log}"
    );
}
