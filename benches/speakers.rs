//! The time and peak memory of a cached run of Stage B, on a book and on one ten times as long.
#![allow(clippy::print_stdout)]

use std::{error::Error, time::Instant};

use ladder::abm_refine::{Backend, Config, Files, refine_document};
use test_support::{Scripted, books};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// Seconds and megabytes. Every span is a candidate, and is found under the second of its two keys.
async fn measure(spans: usize) -> Result<[f64; 2], Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let files = Files::new(folder.path().join("in.json"), folder.path().join("out.json"));
    let chapters: Vec<_> =
        (0..spans / 500).map(|index| books::chapter(index, &[("Unknown", 0.5); 500])).collect();
    books::original_cache(
        &files.cache_path(),
        &chapters,
        "m",
        r#"{"speaker": "Tam", "confidence": 0.8}"#,
    );
    std::fs::write(&files.tagged, format!("{:#}", serde_json::json!({"chapters": chapters})))?;
    let backend = Backend::new("m", Scripted::new([]), jsonfix::Options::new());
    let mut best = [f64::MAX; 2];
    for _ in 0..3 {
        HEAP.reset_peak_usage();
        let (held, since) = (HEAP.current_usage(), Instant::now());
        assert_eq!(
            refine_document(&files, &backend, &Config::default()).await?.changes.len(),
            spans
        );
        best =
            [best[0].min(since.elapsed().as_secs_f64()), (HEAP.peak_usage() - held) as f64 / 1e6];
    }
    Ok(best)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let (small, large) = (measure(10_000).await?, measure(100_000).await?);
    println!("| Cached Stage B | 10,000 spans | 100,000 spans | Ratio |\n|---|---|---|---|");
    for (name, (small, large)) in
        ["Seconds", "Peak heap, MB"].into_iter().zip(small.into_iter().zip(large))
    {
        println!("| {name} | {small:.2} | {large:.2} | {:.1} |", large / small);
    }
    Ok(())
}
