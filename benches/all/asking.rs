//! The features that put questions to a model.

use futures_util::TryStreamExt;
use ladder::{
    Asker, Config, Ladder, Question, Schema, Settings,
    llm_batch::Batch,
    llm_vote::{Rule, Vote},
};
use serde_json::{Value, json};
use test_support::Response;

use crate::{
    Feature, inputs,
    measure::{Bench, Case, Way},
};

pub const FEATURES: [Feature; 7] = [
    Feature { name: "Ask", unit: "items", sizes: [5, 10_000], case: ask },
    Feature { name: "Ask, streamed", unit: "items", sizes: [5, 5_000], case: stream },
    Feature { name: "Repair by a model", unit: "items", sizes: [5, 10_000], case: restate },
    Feature { name: "Vote", unit: "items", sizes: [5, 10_000], case: vote },
    Feature { name: "Batch", unit: "rows", sizes: [10, 5_000], case: batch },
    Feature { name: "Batch that fills a cache", unit: "rows", sizes: [10, 5_000], case: cached },
    Feature { name: "Tune 8 models", unit: "cases", sizes: [10, 1_000], case: tune },
];

const ASK: &str = "ask List --schema schema.json --endpoint URL --model m";

fn question() -> Question {
    Question::new("List the lots.").with_schema(Schema::new(inputs::schema()).unwrap())
}

fn format() -> Value {
    json!({"type": "json_schema", "json_schema": {"name": "lots", "schema": inputs::schema()}})
}

fn answering(items: usize) -> Response {
    Response::chat(&inputs::value(items).to_string())
}

fn ask(_: &Bench, items: usize) -> Case {
    let question = question();
    Case::default()
        .always(answering(items))
        .rust(move |bench| {
            drop(bench.runtime.block_on(Asker::ask(&bench.ladder, &question)).unwrap())
        })
        .command(ASK)
        .and(Way::Proxy(&[], json!({"response_format": format()})))
}

fn stream(_: &Bench, items: usize) -> Case {
    let question = question();
    Case::default()
        .always(Response::stream(&inputs::pieces(&inputs::value(items).to_string(), 16), true))
        .rust(move |bench| {
            let events = bench.ladder.ask_stream(&question).try_for_each(async |_| Ok(()));
            bench.runtime.block_on(events).unwrap();
        })
        .command(&format!("{ASK} --stream"))
        .and(Way::Proxy(&["--eager-stream"], json!({"response_format": format(), "stream": true})))
}

fn restate(bench: &Bench, items: usize) -> Case {
    let (broken, whole) = (Response::chat(&inputs::broken(items)), answering(items));
    let mut config = Config::default();
    config.endpoint = Some(bench.model.url.clone());
    config.local_repair = Some(false);
    let settings = Settings::resolve(&config, |_| None, None).unwrap();
    let (ladder, question) = (Ladder::for_models(&settings, &["m"]).unwrap(), question());
    Case::default()
        .replying(
            move |request| {
                if request.text.contains("L-0") { whole.clone() } else { broken.clone() }
            },
        )
        .rust(move |bench| drop(bench.runtime.block_on(Asker::ask(&ladder, &question)).unwrap()))
        .command(&format!("{ASK} --no-local-repair"))
        .and(Way::Proxy(&["--no-local-repair"], json!({"response_format": format()})))
}

fn vote(bench: &Bench, items: usize) -> Case {
    let (voters, question) = (["a", "b"].map(|name| bench.ladder.with_models(&[name])), question());
    Case::default()
        .always(answering(items))
        .rust(move |bench| {
            let vote =
                Vote::new(Rule::default()).with_voter("a", &voters[0]).with_voter("b", &voters[1]);
            bench.runtime.block_on(vote.ask(&question)).unwrap();
        })
        .command(&format!("{ASK} --vote a --vote b"))
        .and(Way::Proxy(&[], json!({"model": "vote", "response_format": format()})))
}

fn rows(count: usize) -> Case {
    let row = |at| format!("{}\n", json!({"prompt": inputs::sentence(at)}));
    Case::of((0..count).map(row).collect::<String>()).always(answering(5))
}

/// One at a time, as the bare requests are sent.
const BATCH: &str = "ask --batch input --out out/answers.jsonl --concurrency 1 --schema schema.json --endpoint URL --model m";

fn batch(_: &Bench, count: usize) -> Case {
    let schema = question().schema;
    rows(count)
        .rust(move |bench| {
            let questions = (0..count).map(|at| {
                let mut question = Question::new(inputs::sentence(at));
                question.schema.clone_from(&schema);
                question
            });
            let batch = Batch::new().with_concurrency(std::num::NonZeroUsize::MIN);
            bench.runtime.block_on(batch.ask_all(&bench.ladder, questions)).unwrap();
        })
        .command(BATCH)
}

fn cached(_: &Bench, count: usize) -> Case {
    rows(count).command(&format!("{BATCH} --cache out/cache.sqlite"))
}

fn tune(_: &Bench, cases: usize) -> Case {
    let case =
        |at| format!("{}\n", json!({"prompt": inputs::sentence(at), "expect": inputs::value(1)}));
    let models: String = (0..8).map(|at| format!(" --model m{at}")).collect();
    let replies = [answering(1), answering(2)];
    Case::of((0..cases).map(case).collect::<String>())
        .replying(move |request| {
            let sum: usize = request.text.bytes().map(usize::from).sum();
            replies[usize::from(sum.is_multiple_of(7))].clone()
        })
        .command(&format!(
            "tune input --replies out/replies.jsonl --concurrency 1 --schema schema.json --endpoint URL{models}"
        ))
}
