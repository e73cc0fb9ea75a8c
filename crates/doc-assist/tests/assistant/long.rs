//! Long documents: several parts at once, a cache, and sections.

use std::{
    collections::HashMap,
    num::NonZeroUsize,
    sync::{Arc, Mutex},
    time::Duration,
};

use doc_assist::{AnnotateEvent, Cache, Lens, PageSummary};
use llm_core::{BoxFuture, ChatError, ChatModel, ChatReply, ChatRequest, Json};
use tokio::time::{Instant, sleep};

use crate::*;

const NAMES: [&str; 6] = ["Alpha", "Beta", "Gamma", "Delta", "Epsilon", "Zeta"];

/// A part for each name, under a limit of 1,000 bytes.
fn document(separator: &str) -> String {
    NAMES.map(|name| format!("{name} is here. {}\n\n", "word ".repeat(150))).join(separator)
}

fn name_in(request: &ChatRequest) -> &'static str {
    let text = format!("{:?}", request.messages);
    NAMES.into_iter().find(|name| text.contains(&format!("{name} is here"))).unwrap_or("All")
}

/// A reply that does both for a summary and for annotations.
fn reply(name: &str) -> Value {
    json!({"anchor": name, "summary": format!("On {name}.")})
}

/// Takes a second for each reply, and three for Alpha's.
struct Slow;

impl ChatModel for Slow {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async {
            let name = name_in(request);
            sleep(Duration::from_secs(if name == "Alpha" { 3 } else { 1 })).await;
            Ok(ChatReply::text(reply(name).to_string()))
        })
    }
}

#[derive(Default)]
struct Memory(Mutex<HashMap<String, Json>>);

impl Cache for Memory {
    fn get<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Option<Json>> {
        Box::pin(async move { self.0.lock().unwrap().get(&format!("{request:?}")).cloned() })
    }

    fn put(&self, request: &ChatRequest, entry: Json) {
        self.0.lock().unwrap().insert(format!("{request:?}"), entry);
    }
}

fn in_parts(assistant: Assistant, concurrency: usize) -> Assistant {
    assistant.with_part_bytes(1000).with_concurrency(NonZeroUsize::new(concurrency).unwrap())
}

async fn summaries(assistant: &Assistant, document: &str) -> Vec<PageSummary> {
    assistant.summarize(document).try_collect().await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn parts_are_asked_about_at_once_and_come_in_order() {
    for (concurrency, seconds) in [(1, 8), (2, 4), (6, 3)] {
        let router = Router::new(Provider::new(Slow).models(["m"]), jsonfix::Options::new());
        let assistant = in_parts(Assistant::new(router, jsonfix::Options::new()), concurrency);
        let start = Instant::now();
        let annotated = assistant.annotate(&document(""), &Lens::overview()).await.unwrap();
        let anchors: Vec<_> = annotated.annotations.iter().map(|note| &note.anchor.exact).collect();
        assert_eq!(anchors, NAMES);
        assert_eq!(start.elapsed().as_secs(), seconds);

        let pages = summaries(&assistant, &document("\x0c")).await;
        let pages: Vec<_> = pages.into_iter().map(|page| page.summary.unwrap().unwrap()).collect();
        assert_eq!(pages, NAMES.map(|name| format!("On {name}.")));
        assert_eq!(start.elapsed().as_secs(), 2 * seconds);

        // One long page takes one request more, for the summary of its summaries.
        summaries(&assistant, &document("")).await;
        assert_eq!(start.elapsed().as_secs(), 3 * seconds + 1);
    }
}

#[tokio::test]
async fn a_part_that_fails_loses_no_other_and_is_all_that_a_rerun_asks() {
    let cache = Arc::new(Memory::default());
    let flaky = Scripted::by(|request| match name_in(request) {
        "Beta" => Act::fail(Category::Permanent, Scope::Request),
        name => say(reply(name)),
    });
    let first = in_parts(assistant(&flaky), 2).with_cache(cache.clone());
    let page = summaries(&first, &document("")).await.remove(0);
    assert!(page.summary.is_err());
    assert_eq!(page.parts.iter().filter(|part| part.summary.is_ok()).count(), 5);

    let model = Scripted::by(|request| say(reply(name_in(request))));
    let second = in_parts(assistant(&model), 2).with_cache(cache);
    let page = summaries(&second, &document("")).await.remove(0);
    assert_eq!(page.summary, Ok(Some("On All.".into())));
    assert_eq!(model.requests().iter().map(name_in).collect::<Vec<_>>(), ["Beta", "All"]);
}

#[tokio::test]
async fn the_cache_keeps_the_notes_of_a_reply_and_of_its_correction() {
    let model = Scripted::new([
        say(json!([reply("Bees vote"), reply("Wasps"), reply("Ants")])),
        say(json!([{"anchor": "never lie", "summary": "On Wasps."}])),
    ]);
    let assistant = assistant(&model).with_cache(Arc::new(Memory::default()));
    let mut first = assistant.annotate(DOCUMENT, &Lens::overview()).await.unwrap();
    assert_eq!([first.annotations.len(), first.dropped.len(), first.attempts.len()], [2, 1, 2]);
    first.attempts.clear();
    assert_eq!(assistant.annotate(DOCUMENT, &Lens::overview()).await.unwrap(), first);
}

#[tokio::test(start_paused = true)]
async fn a_restart_in_one_part_keeps_the_notes_of_those_beside_it() {
    let mut has_broken = false;
    let model = Scripted::by(move |request| match name_in(request) {
        "Gamma" if !std::mem::replace(&mut has_broken, true) => {
            broken(&format!("[{}, {{", reply("word")))
        }
        name => say(json!([reply(name)])),
    });
    let assistant = in_parts(assistant(&model), 3);
    let events: Vec<_> =
        assistant.annotate_stream(&document(""), &Lens::overview()).try_collect().await.unwrap();
    let restart = events.iter().rposition(|event| *event == AnnotateEvent::Restart).unwrap();
    let standing = events[restart..].iter().filter_map(|event| match event {
        AnnotateEvent::Annotation(note) => Some(note),
        _ => None,
    });
    let mut standing: Vec<_> = standing.collect();
    standing.sort_by_key(|note| note.range.start);
    assert_eq!(standing.iter().map(|note| &note.anchor.exact).collect::<Vec<_>>(), NAMES);
}

#[tokio::test]
async fn each_section_is_summed_up_under_its_heading() {
    let model = Scripted::by(|request| say(reply(name_in(request))));
    let document = "Alpha is here.\n\n# *One*\n\n## Two\nBeta is here.";
    let sections: Vec<_> =
        assistant(&model).summarize_sections(document).try_collect().await.unwrap();
    let sections = sections.into_iter().map(|one| json!([one.heading, one.summary.unwrap()]));
    assert_eq!(
        Value::from_iter(sections),
        json!([[null, "On Alpha."], ["One", null], ["Two", "On Beta."]])
    );
    let plain = assistant(&model).summarize_sections(DOCUMENT).next().await;
    assert!(matches!(plain, Some(Err(Error::NoHeadings))));
}

#[tokio::test]
async fn a_note_on_repeated_text_has_a_position_in_place_of_a_long_context() {
    let model = Scripted::by(|_| Act::say("[{anchor: 'dance', summary: 'So.'}]"));
    let document = "Bées vote, and then they dance.\n\n".repeat(2000);
    let annotated = assistant(&model).annotate(&document, &Lens::overview()).await.unwrap();
    assert_eq!(annotated.annotations.len(), model.requests().len());
    for note in annotated.annotations {
        assert!(json!(note).to_string().len() < 400, "{note:?}");
        let start = document[..note.range.start].chars().count();
        assert_eq!(note.anchor.position.map(|at| [at.start, at.end]), Some([start, start + 5]));
    }
}
