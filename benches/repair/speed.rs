//! The speed of repair, beside two other repairers and serde_json. `cargo xtask bench` gives the ratios.
#![allow(missing_docs, clippy::print_stdout, clippy::unwrap_used)]

use std::{hint::black_box, time::Duration};

use criterion::{Criterion, criterion_group, criterion_main};
use repair_bench::{PEERS, inputs};
use serde::de::IgnoredAny;
use serde_json::Value;

fn classes(criterion: &mut Criterion) {
    for size in ["300B", "4KB", "1MB"] {
        for class in inputs::CLASSES {
            let (text, value) = inputs::load(class, size);
            let is_right =
                |json: &str| serde_json::from_str::<Value>(json).is_ok_and(|got| got == value);
            let twin = jsonfix::repair(&text).unwrap().value.into_owned();
            assert!(is_right(&twin), "{size} {class}");
            let text = text.as_str();

            let mut group = criterion.benchmark_group(format!("{class}-{size}"));
            group.bench_function("jsonfix", |b| b.iter(|| jsonfix::repair(black_box(text))));
            if class == "valid" {
                group.bench_function("serde_json", |b| {
                    b.iter(|| serde_json::from_str::<IgnoredAny>(black_box(text)))
                });
                continue;
            }
            // A peer that gets it wrong is not timed.
            for (name, repair) in PEERS
                .into_iter()
                .filter(|(_, repair)| repair(text).is_some_and(|json| is_right(&json)))
            {
                group.bench_function(name, |b| b.iter(|| repair(black_box(text))));
            }
            group
                .bench_function("jsonfix-value", |b| b.iter(|| jsonfix::to_value(black_box(text))));
            group.bench_function("serde_json-value", |b| {
                b.iter(|| serde_json::from_str::<Value>(black_box(&twin)))
            });
        }
    }
}

fn growth(criterion: &mut Criterion) {
    let ordinary = inputs::CLASSES
        .map(|class| (class, ["0.1MB", "1MB"].map(|size| inputs::load(class, size).0)));
    let hostile = inputs::HOSTILE.map(|(name, start, piece)| {
        (name, [20_000, 200_000].map(|bytes| inputs::hostile(start, piece, bytes)))
    });
    for (name, [small, large]) in ordinary.into_iter().chain(hostile) {
        let mut group = criterion.benchmark_group(format!("growth-{name}"));
        group.sample_size(10);
        group.bench_function("1x", |b| b.iter(|| jsonfix::repair(black_box(&small))));
        group.bench_function("10x", |b| b.iter(|| jsonfix::repair(black_box(&large))));
    }
}

fn incremental(criterion: &mut Criterion) {
    for class in ["valid", "fenced", "jsish", "quotes"] {
        let (text, value) = inputs::load(class, "0.064MB");
        let in_chunks = |text: &str| {
            let mut parser = jsonfix::PushParser::new();
            let early: usize =
                text.as_bytes().chunks(4).map(|chunk| parser.push(chunk).len()).sum();
            (early, parser.finish())
        };
        let (early, (_, result)) = in_chunks(&text);
        assert_eq!(early, value["items"].as_array().unwrap().len());
        assert_eq!(serde_json::from_str::<Value>(&result.unwrap().value).unwrap(), value);

        let mut group = criterion.benchmark_group(format!("push-{class}"));
        group.bench_function("whole", |b| b.iter(|| jsonfix::repair(black_box(&text))));
        group.bench_function("chunks", |b| b.iter(|| in_chunks(black_box(&text))));
    }
}

fn status(criterion: &mut Criterion) {
    let detector = jsonfix::Detector::default();
    for (name, piece) in [
        ("log", "10:01:07 INFO step 4 of 9: compiled the parser, and the tests have not failed.\n"),
        ("objects", "{status: running, 'step': 4}\n"),
        ("one-line", "status: \"not {done: ' <think></think> a <| "),
    ] {
        let mut group = criterion.benchmark_group(format!("growth-status-{name}"));
        group.sample_size(10).sampling_mode(criterion::SamplingMode::Flat);
        for (size, bytes) in [("1x", 1_000_000), ("10x", 10_000_000)] {
            let text = piece.repeat(bytes / piece.len());
            group.bench_function(size, |b| b.iter(|| detector.detect(black_box(&text))));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(20).nresamples(2000).warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(400));
    targets = classes, growth, incremental, status
}
criterion_main!(benches);
