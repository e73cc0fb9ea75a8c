//! The same bad replies down every path get the same verdicts.

use ladder::{
    Config, Ladder, Settings, doc_assist::Lens, llm_core::ChatRequest, tool_calls::ToolChoice,
};

use crate::*;

const GOOD: &str = r#"{"annotations": [{"anchor": "Bees vote", "summary": "A claim."}]}"#;

fn schema() -> Value {
    let note = json!({"type": "object", "properties": {"anchor": {"type": "string"}, "summary": {"type": "string"}}, "required": ["anchor", "summary"]});
    json!({"type": "object", "properties": {"annotations": {"type": "array", "items": note}}, "required": ["annotations"]})
}

fn tools() -> Value {
    json!([{"type": "function", "function": {"name": "annotate", "parameters": schema()}}])
}

#[derive(Clone, Copy, Debug)]
enum Path {
    Ask,
    ToolTurn,
    Doc,
    ProxyFormat,
    ProxyForcedTool,
    ProxyToolsAndFormat,
}

/// The summary that comes out of `path`.
async fn follow(path: Path, settings: Settings) -> String {
    let ladder = Ladder::new(&settings, "draft").unwrap();
    let format =
        json!({"type": "json_schema", "json_schema": {"name": "notes", "schema": schema()}});
    let value = match path {
        Path::Ask => {
            let question =
                ladder::Question::new("Go.").with_schema(ladder::Schema::new(schema()).unwrap());
            ladder::Asker::ask(&ladder, &question).await.unwrap().value.to_string()
        }
        Path::ToolTurn => {
            let toolbox = ladder::declared_tools(&tools().into()).unwrap();
            let request = ChatRequest::prompt("Go.");
            let judge = toolbox.judge(&request, ToolChoice::forcing("annotate"));
            ladder.router().climb(&request, &judge).await.unwrap().value.calls[0]
                .arguments
                .to_string()
        }
        Path::Doc => {
            let assistant = ladder::assistant(&settings).unwrap();
            let annotated = assistant.annotate("Bees vote by dancing.", &Lens::overview()).await;
            return annotated.unwrap().annotations.remove(0).content.note;
        }
        Path::ProxyFormat => proxied(settings, json!({"response_format": format})).await,
        Path::ProxyForcedTool => {
            proxied(settings, json!({"tools": tools(), "tool_choice": "required"})).await
        }
        Path::ProxyToolsAndFormat => {
            proxied(settings, json!({"tools": tools(), "response_format": format})).await
        }
    };
    let value: Value = serde_json::from_str(&value).unwrap();
    value["annotations"][0]["summary"].as_str().unwrap().to_owned()
}

/// The content or the arguments that the proxy gives.
async fn proxied(settings: Settings, mut body: Value) -> String {
    let proxy =
        ladder_serve::Server::bind(([127, 0, 0, 1], 0).into(), settings, Default::default())
            .unwrap();
    let url = format!("http://{}/v1/chat/completions", proxy.address());
    tokio::spawn(proxy.run(std::future::pending()));
    body["messages"] = json!([{"role": "user", "content": "Go."}]);
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let text = client.post(url).body(body.to_string()).send().await.unwrap().text().await.unwrap();
    let message = &serde_json::from_str::<Value>(&text).unwrap()["choices"][0]["message"];
    let arguments = message["tool_calls"][0]["function"]["arguments"].as_str();
    let found = arguments.or(message["content"].as_str());
    assert!(found.is_some(), "{text}");
    found.unwrap().to_owned()
}

#[tokio::test]
async fn every_path_accepts_and_refuses_the_same_replies() {
    use Path::*;
    let unclosed = GOOD.trim_end_matches(['}', ']']);
    let lines = "anchor: Bees vote\nsummary: A cla";
    let table: [(&str, Option<&str>, bool); 15] = [
        (GOOD, Some("stop"), true),
        (GOOD, None, true),
        (GOOD, Some("length"), true),
        (&format!("Sure!\n```json\n{}\n```", GOOD.replace('"', "'")), Some("stop"), true),
        (unclosed, Some("stop"), true),
        (unclosed, None, false),
        (unclosed, Some("length"), false),
        (&GOOD[..GOOD.len() - 7], Some("stop"), false),
        (GOOD, Some("abort"), false),
        (lines, None, false),
        (&GOOD.replace("{\"anchor", "{summary: 'Other.', \"anchor"), Some("stop"), false),
        (&GOOD.replace("A claim.", "<string>"), Some("stop"), false),
        (&GOOD.replace(", \"summary\": \"A claim.\"", ""), Some("stop"), false),
        (&format!("<think>{GOOD}</think>"), Some("stop"), false),
        ("I would rather not.", Some("stop"), false),
    ];
    for (content, finish, is_usable) in table {
        for path in [Ask, ToolTurn, Doc, ProxyFormat, ProxyForcedTool, ProxyToolsAndFormat] {
            let first =
                json!({"choices": [{"message": {"content": content}, "finish_reason": finish}]});
            let server = Server::new([
                Response::json(200, &first),
                Response::chat(&GOOD.replace("A claim", "Again")),
            ]);
            let mut config = Config::default();
            config.endpoint = Some(server.url.clone());
            config.retry_base_delay_ms = Some(0);
            config.stages.extend([
                ("draft".into(), ["m"].into_iter().collect()),
                ("repair".into(), Default::default()),
            ]);
            let summary = follow(path, Settings::resolve(&config, |_| None, None).unwrap()).await;
            let expected = if is_usable { ("A claim.", 1) } else { ("Again.", 2) };
            assert_eq!(
                (summary.as_str(), server.requests().len()),
                expected,
                "{path:?} {content} {finish:?}"
            );
        }
    }
}
