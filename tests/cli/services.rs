//! The hosted services' habits, on mocks that are built from their documentation and their users' reports.

use super::*;

const ASK: &str = "ask Count --schema schema.json --model m";

fn refusal(status: u16, error: Value) -> Response {
    Response::json(status, &json!({"error": error}))
}

/// Gives `refusal` to each request that `refuses` picks, and an answer to the rest.
fn picky(refuses: fn(&Value) -> bool, refusal: Response) -> Server {
    Server::by(move |request| {
        if refuses(&request.body()) { refusal.clone() } else { Response::chat(r#"{"n": 1}"#) }
    })
}

#[test]
fn a_parameter_that_is_refused_in_any_wording_is_left_out() {
    let has_temperature = |body: &Value| body.get("temperature").is_some();
    let extra = |name| {
        let detail = json!([{"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted"}]);
        Response::json(422, &json!({"object": "error", "message": {"detail": detail}}))
    };
    let credit = "This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford 3395.";
    for (flags, server) in [
        (
            "",
            picky(
                has_temperature,
                Response::error(400, "`temperature` is deprecated for this model."),
            ),
        ),
        (
            "",
            picky(
                has_temperature,
                Response::error(400, "invalid temperature: only 1 is allowed for this model"),
            ),
        ),
        (" --stream", picky(|body| body.get("stream_options").is_some(), extra("stream_options"))),
        ("", picky(|body| body["max_tokens"] != 3395, Response::error(402, credit))),
    ] {
        let ran = Shell::openrouter(&server).run(&format!("{ASK}{flags}"), "");
        assert_eq!((ran.code, server.requests().len()), (0, 2), "{}", ran.err);
    }
    // But not one that the user chose.
    let server = picky(|body| body.get("seed").is_some(), extra("seed"));
    Shell::openrouter(&server).run(&format!("{ASK} --seed 1"), "").fails(1, "seed");
}

#[test]
fn a_model_that_must_reason_still_sorts_requests() {
    let server = Server::by(|request| match request.body() {
        body if body["reasoning"]["effort"] == "none" => {
            Response::error(400, "Reasoning is mandatory for this endpoint and cannot be disabled.")
        }
        body if body["stream"] == true => Response::stream(&["An essay."], true),
        _ => Response::chat(
            r#"{"mode": "FAST", "confidence": "high", "reasoning": "It asks for one."}"#,
        ),
    });
    let ran = Shell::openrouter(&server).run("doc chat Write --mode auto", "Text.");
    let efforts: Vec<_> = server
        .requests()
        .iter()
        .map(|request| request.body()["reasoning"]["effort"].clone())
        .collect();
    assert_eq!((ran.code, json!(efforts)), (0, json!(["none", null, "medium"])), "{}", ran.err);
}

#[test]
fn output_that_groq_refuses_to_pass_on_is_repaired_unless_it_is_cut() {
    let failed = |text| {
        refusal(
            400,
            json!({"message": "Failed to generate JSON.", "code": "json_validate_failed", "failed_generation": text}),
        )
    };
    for flags in ["", " --stream"] {
        let server = Server::new([failed(r#"{"n": 12"#), failed(""), failed("{n: 123,}")]);
        let lines = Shell::openrouter(&server).run(&format!("{ASK} --report{flags}"), "").lines(0);
        assert_eq!(lines.last().unwrap()["value"], json!({"n": 123}));
    }
}

#[test]
fn a_prompt_that_any_ollama_cut_is_an_error_and_a_whole_one_is_not() {
    let sentence = "The tide came in over the flats, and the birds moved up the shore. ";
    // A tokenizer makes 16 tokens of the sentence.
    for (repeats, read, code) in [
        (1500, 4096, 1),
        (1500, 4095, 1),
        (270, 2050, 1),
        (260, 4095, 1),
        (125, 2050, 0),
        (3, 70, 0),
    ] {
        let choice = json!({"message": {"content": r#"{"n": 1}"#}, "finish_reason": "stop"});
        let reply = json!({"system_fingerprint": "fp_ollama", "choices": [choice], "usage": {"prompt_tokens": read}});
        let server = Server::by(move |_| Response::json(200, &reply));
        let shell = Shell::openrouter(&server).file("a.png", b"\x89PNG\r\n\x1a\n");
        for flags in ["", " --image a.png"] {
            let ran = shell.run(&format!("{ASK} --input -{flags}"), sentence.repeat(repeats));
            assert_eq!(
                (ran.code, ran.err.contains("OLLAMA_CONTEXT_LENGTH")),
                (code, code == 1),
                "{repeats} {read}"
            );
        }
    }
}

#[test]
fn a_pattern_goes_out_in_a_form_that_compiles_and_is_checked_as_written() {
    let server = Server::new([r#""12a""#, r#""123""#].map(Response::chat));
    let shell = Shell::openrouter(&server)
        .file("schema.json", r#"{"type": "string", "pattern": "^\\d+$"}"#);
    assert_eq!(shell.run(ASK, "").lines(0), ["123"]);
    assert_eq!(
        server.requests()[0].body()["response_format"]["json_schema"]["schema"]["pattern"],
        "^[0-9]+$"
    );
}

#[test]
fn a_filtered_reply_is_no_answer_and_a_streamed_refusal_is_shown_whole() {
    let choice = json!({"message": {"content": r#"{"n": 1"#}, "finish_reason": "content_filter: PROHIBITED_CONTENT"});
    let server = Server::by(move |_| Response::json(200, &json!({"choices": [choice]})));
    Shell::openrouter(&server).run(ASK, "").fails(1, "cut it off");

    let chunks = ["I can", "not help."]
        .map(|words| format!("data: {}\n\n", json!({"choices": [{"delta": {"refusal": words}}]})));
    let server = Server::new([Response::new(
        200,
        "text/event-stream",
        chunks.concat() + "data: [DONE]\n\n",
    )]);
    Shell::openrouter(&server).run(&format!("{ASK} --stream"), "").fails(1, "I cannot help.");
}

#[test]
fn llama_cpp_answers_to_any_name() {
    let server = Server::by(|_| {
        Response::json(200, &json!({"data": [{"id": "weights.gguf", "owned_by": "llamacpp"}]}))
    })
    .with_listing();
    assert_eq!(
        Shell::new().run(&format!("doctor --endpoint {} --model any", server.url), "").code,
        0
    );
}
