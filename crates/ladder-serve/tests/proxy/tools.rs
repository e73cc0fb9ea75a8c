//! Tool calls.

use crate::*;

pub const CALL: &str = "Looking.\n<tool_call>{name: 'count', arguments: {n: '4'}}</tool_call>";

pub fn offering(mut fields: Value) -> Value {
    let function =
        json!({"name": "count", "strict": true, "parameters": format()["json_schema"]["schema"]});
    // A client cannot have the proxy run anything.
    fields["tools"] = json!([{"type": "function", "function": function, "command": ["false"]}]);
    fields
}

#[tokio::test]
async fn a_call_in_the_text_becomes_a_real_one() {
    let proxy =
        Proxy::new([Response::chat(CALL), Response::stream(&[&CALL[..14], &CALL[14..]], true)]);
    let reply = proxy.chat(offering(json!({}))).await;
    let mut call = json!({"id": "call00001", "type": "function", "function": {"name": "count", "arguments": "{\"n\": 4}"}});
    assert_eq!(
        reply.message(),
        json!({"role": "assistant", "content": "Looking.", "tool_calls": [call]})
    );
    assert_eq!(
        (&reply.json()["choices"][0]["finish_reason"], reply.record().as_str()),
        (&json!("tool_calls"), "local_repair first 1")
    );
    assert_eq!(proxy.upstream.requests()[0].body()["tools"], offering(json!({}))["tools"]);

    let history = json!([{"role": "user", "content": "Go."}, reply.message(), {"role": "tool", "tool_call_id": "call00001", "content": "4"}]);
    let reply = proxy.chat(offering(json!({"stream": true, "messages": history}))).await;
    call["id"] = "call00002".into();
    call["index"] = 0.into();
    assert_eq!(
        (reply.streamed_text().as_str(), &reply.events()[2]["choices"][0]["delta"]["tool_calls"]),
        ("Looking.", &json!([call]))
    );
    assert_eq!(proxy.upstream.requests()[1].body()["messages"], history);
}

#[tokio::test]
async fn a_bad_or_missing_call_is_asked_for_again_and_never_passed_on() {
    let bad = r#"<tool_call>{"name": "count", "arguments": {}}</tool_call>"#;
    let proxy = Proxy::new(
        [bad, "I would rather not.", CALL].into_iter().chain([bad; 6]).map(Response::chat),
    );
    assert_eq!(
        proxy.chat(offering(json!({"tool_choice": "required"}))).await.record(),
        "ask_again first 3"
    );
    proxy.chat(offering(json!({}))).await.is_error(502, "no_valid_answer");
}

#[tokio::test]
async fn a_model_that_keeps_breaking_the_rules_is_left_for_the_next() {
    let twice = CALL.to_owned() + &CALL.replace('4', "5");
    let proxy = Proxy::new([&twice, &twice, &twice, CALL].map(Response::chat));
    assert_eq!(
        proxy.chat(offering(json!({"parallel_tool_calls": false}))).await.record(),
        "next_model second 4"
    );
    assert_eq!(proxy.upstream.requests()[3].body()["messages"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_call_that_was_cut_off_is_not_one() {
    let choice = json!({"message": {"content": "So. <tool_call>{\"name\": \"count\", \"arguments\": {\"n\": 4"}, "finish_reason": "length"});
    let reply = Proxy::new([Response::json(200, &json!({"choices": [choice]}))])
        .chat(offering(json!({})))
        .await;
    assert_eq!(
        reply.json()["choices"],
        json!([{"index": 0, "message": {"role": "assistant", "content": "So. "}, "finish_reason": "length"}])
    );
}

#[tokio::test]
async fn tools_that_are_refused_go_in_the_prompt() {
    let proxy =
        Proxy::new([Response::error(400, "tiny does not support tools"), Response::chat(CALL)]);
    assert_eq!(
        proxy.chat(offering(json!({"tool_choice": "auto"}))).await.message()["tool_calls"][0]["function"]
            ["name"],
        "count"
    );
    let sent = proxy.upstream.requests()[1].body();
    assert!(
        sent.get("tools").or(sent.get("tool_choice")).is_none()
            && sent["messages"][0]["content"].as_str().unwrap().contains("count")
    );
}

#[tokio::test]
async fn tools_that_are_refused_and_may_not_be_called_are_left_out() {
    let proxy =
        Proxy::new([Response::error(400, "tiny does not support tools"), Response::chat("Two.")]);
    let call =
        json!({"id": "a", "type": "function", "function": {"name": "count", "arguments": "{}"}});
    let messages = json!([
        {"role": "user", "content": "Count."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "2"},
    ]);
    let reply = proxy.chat(offering(json!({"tool_choice": "none", "messages": messages}))).await;
    assert_eq!(reply.message()["content"], "Two.");
    let sent = proxy.upstream.requests()[1].body();
    assert_eq!([sent.get("tools"), sent.get("tool_choice")], [None, None]);
    let result = json!({"role": "user", "content": "<tool_response>\n2\n</tool_response>"});
    assert_eq!(sent["messages"][2], result);
}

#[tokio::test]
async fn with_a_format_too_the_reply_is_calls_or_valid_content() {
    let proxy = Proxy::new([CALL, "{n: 1}", "Two.", "{\"n\": 2}"].map(Response::chat));
    for (content, record) in [
        (Value::Null, "local_repair first 1"),
        ("{\"n\": 1}".into(), "local_repair first 1"),
        ("{\"n\": 2}".into(), "ask_again first 2"),
    ] {
        let reply = proxy.chat(offering(json!({"response_format": format()}))).await;
        assert_eq!((&reply.message()["content"], reply.record().as_str()), (&content, record));
    }
}

#[tokio::test]
async fn json_in_the_format_is_the_answer_though_a_key_is_a_tool_s_name() {
    let content = r#"{"count": {"n": 1}}"#;
    let proxy = Proxy::new([Response::chat(content)]);
    let format = json!({"type": "json_schema", "json_schema": {"name": "a", "schema": {"required": ["count"]}}});
    let reply = proxy.chat(offering(json!({"response_format": format}))).await;
    assert_eq!(reply.message()["content"], content);
}

#[tokio::test]
async fn with_a_format_too_lines_that_may_be_cut_are_no_answer_and_a_guess_is_one_if_allowed() {
    let lines = json!({"choices": [{"message": {"content": "shop: Corner Cafe\ncity: Tar"}}]});
    let fields = || offering(json!({"response_format": {"type": "json_object"}}));
    let proxy = Proxy::with(Server::by(move |_| Response::json(200, &lines)), Options::default());
    proxy.chat(fields()).await.is_error(502, "no_valid_answer");

    let upstream = Server::new([Response::chat("{n: 1, n: 2}")]);
    let proxy =
        Proxy::configured(upstream, Options::default(), |config| config.accept_guess = Some(true));
    assert_eq!(proxy.chat(fields()).await.headers["x-ladder-certainty"], "guess");
}

#[tokio::test]
async fn each_model_gets_its_share_of_the_calls() {
    let upstream = Server::by(|request| {
        Response::chat(if request.body()["model"] == "good" { CALL } else { "No." })
    });
    let proxy = Proxy::configured(upstream, Options::default(), |config| {
        config.max_calls = Some(6);
        config.stages.insert("draft".into(), ["bad", "worse", "good"].into_iter().collect());
    });
    assert_eq!(
        proxy.chat(offering(json!({"tool_choice": "required"}))).await.record(),
        "next_model good 5"
    );
}

#[tokio::test]
async fn a_forced_tool_is_a_structured_question_and_a_refusal_of_tools_is_remembered() {
    let refusal = Response::error(400, "tiny does not support tools");
    let proxy =
        Proxy::new([refusal, Response::chat("{\"n\": 31}"), Response::chat("Sure: {n: 31}")]);
    let named = json!({"type": "function", "function": {"name": "count"}});
    for (choice, record) in
        [(named, "local_repair first 2"), (json!("required"), "local_repair first 1")]
    {
        let reply = proxy.chat(offering(json!({"tool_choice": choice}))).await;
        let call = json!({"name": "count", "arguments": "{\"n\": 31}"});
        assert_eq!(
            (&reply.message()["tool_calls"][0]["function"], reply.record().as_str()),
            (&call, record)
        );
        let sent = proxy.upstream.requests().pop().unwrap().body();
        assert!(sent.get("tools").is_none());
        assert_eq!(
            sent["response_format"]["json_schema"]["schema"],
            format()["json_schema"]["schema"]
        );
    }
}

#[tokio::test]
async fn a_tool_s_name_may_start_as_gpt_oss_s_calls_do() {
    let proxy = Proxy::new([Response::chat("[functions.zero(x=1)]")]);
    let reply = proxy.chat(json!({"tools": [{"function": {"name": "functions.zero"}}]})).await;
    assert_eq!(reply.message()["tool_calls"][0]["function"]["name"], "functions.zero");
}
