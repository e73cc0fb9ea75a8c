//! The tool-call parser's time for a chunk, and how it grows with an argument's size.
#![allow(missing_docs)]

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use llm_core::{ChatEvent, ToolCallDelta};
use test_support::calls::TOOLS;

fn chunks(text: &str) -> impl Iterator<Item = String> {
    text.as_bytes().chunks(4).map(|chunk| String::from_utf8_lossy(chunk).into_owned())
}

fn arguments(bytes: usize) -> String {
    format!(r#"{{"command": "{}"}}"#, "if (a[i] < b) { x(); }\\n".repeat(bytes / 24))
}

fn hermes(bytes: usize) -> Vec<ChatEvent> {
    chunks(&format!(
        r#"<tool_call>{{"name": "shell", "arguments": {}}}</tool_call>"#,
        arguments(bytes)
    ))
    .map(ChatEvent::Text)
    .collect()
}

fn xml(bytes: usize) -> Vec<ChatEvent> {
    chunks(&format!(
        "<function=shell><parameter=command>{}</parameter></function>",
        arguments(bytes)
    ))
    .map(ChatEvent::Text)
    .collect()
}

fn python(bytes: usize) -> Vec<ChatEvent> {
    let call = format!("[shell(command='{}')]", "if (a[i] < b) { x(); }\\n".repeat(bytes / 24));
    chunks(&call).map(ChatEvent::Text).collect()
}

fn gemma(bytes: usize) -> Vec<ChatEvent> {
    let call = format!(r#"<|tool_call>call:shell{{command:<|"|>{}<|"|>}}"#, arguments(bytes));
    chunks(&call).map(ChatEvent::Text).collect()
}

fn fragments(bytes: usize) -> Vec<ChatEvent> {
    let fragment = |arguments| {
        let mut delta = ToolCallDelta::default();
        delta.index = Some(0);
        delta.name = Some("shell".into());
        delta.arguments = arguments;
        ChatEvent::ToolCall(delta)
    };
    chunks(&arguments(bytes)).map(fragment).collect()
}

fn parse(events: &[ChatEvent]) {
    assert_eq!(TOOLS.parse_events(events.iter().cloned()).calls.len(), 1);
}

fn tool_calls(criterion: &mut Criterion) {
    // `cargo xtask bench` takes one iteration as 100 chunks.
    let mut reply = hermes(100);
    let prose = "I will look at the files [1] first, since 2 < 3. ".repeat(10);
    reply.splice(..0, chunks(&prose).take(100 - reply.len()).map(ChatEvent::Text));
    assert_eq!(reply.len(), 100);
    criterion
        .benchmark_group("tool-calls")
        .bench_function("100-chunks", |b| b.iter(|| parse(&reply)));

    let shapes = [
        ("hermes", hermes as fn(_) -> _),
        ("xml", xml),
        ("python", python),
        ("gemma", gemma),
        ("fragments", fragments),
    ];
    for (name, make) in shapes {
        let mut group = criterion.benchmark_group(format!("growth-tool-calls-{name}"));
        for (size, events) in [("1x", make(100_000)), ("10x", make(1_000_000))] {
            group.bench_function(size, |b| b.iter(|| parse(&events)));
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).nresamples(2000).warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(500));
    targets = tool_calls
}
criterion_main!(benches);
