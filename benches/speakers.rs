//! The time and peak memory of Stage B, from its cache and from context, on a book and on one ten times as long.
#![allow(clippy::print_stdout)]

use std::{error::Error, time::Instant};

use ladder::abm_refine::{Backend, Config, Files, Strategy, refine_document};
use serde_json::{Value, json};
use test_support::{Scripted, books};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// Five quotes, with the narration that a novel has between so many.
const EXCHANGE: &str = "The river had risen again in the night, and Ilse, who had not slept, stood on the jetty and watched it carry off a fence. \
    Tam came down with the oars. He looked at the water for a long time, and then at the house, where Zoë was lighting the stove.\n\n\
    “We could wait for the ferry, Mrs. Varga,” he said. “It will run again when the water drops, and that cannot be long.”\n\n\
    “It did not run all last winter, and the seedlings will be dead by Sunday whatever the water does.”\n\n\
    “Then Zoë had better row.”\n\n\
    She untied the rope. “Get in, Tam, and mind the crate.”\n\n";

/// The least seconds and the megabytes of three runs, in each of which every span is a candidate.
async fn measure(strategy: Strategy, spans: usize) -> Result<[f64; 2], Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let files = Files::new(folder.path().join("in.json"), folder.path().join("out.json"));
    let chapters: Vec<Value> = match strategy {
        Strategy::Model => {
            let chapter = |index| books::chapter(index, &[("Unknown", 0.5); 500]);
            let chapters: Vec<_> = (0..spans / 500).map(chapter).collect();
            // Each is found under the second of its two keys.
            let answer = r#"{"speaker": "Tam", "confidence": 0.8}"#;
            books::original_cache(&files.cache_path(), &chapters, "m", answer);
            chapters
        }
        // One chapter, since no more than a chapter is ever looked at together.
        _ => vec![books::story(0, &EXCHANGE.repeat(spans / 5))],
    };
    std::fs::write(&files.tagged, format!("{:#}", json!({"chapters": chapters})))?;
    let backend = Backend::new("m", Scripted::new([]), jsonfix::Options::new());
    let mut config = Config::default();
    config.strategy = strategy;
    config.floor = Some(0.0);
    let mut best = [f64::MAX; 2];
    for _ in 0..3 {
        HEAP.reset_peak_usage();
        let held = HEAP.current_usage();
        let since = Instant::now();
        assert_eq!(refine_document(&files, &backend, &config).await?.changes.len(), spans);
        best =
            [best[0].min(since.elapsed().as_secs_f64()), (HEAP.peak_usage() - held) as f64 / 1e6];
    }
    Ok(best)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    for (title, strategy) in
        [("Cached Stage B", Strategy::Model), ("From context", Strategy::Context)]
    {
        let small = measure(strategy, 10_000).await?;
        let large = measure(strategy, 100_000).await?;
        println!("| {title} | 10,000 spans | 100,000 spans | Ratio |\n|---|---|---|---|");
        for (name, (small, large)) in
            ["Seconds", "Peak heap, MB"].into_iter().zip(small.into_iter().zip(large))
        {
            println!("| {name} | {small:.2} | {large:.2} | {:.1} |", large / small);
        }
        println!();
    }
    Ok(())
}
