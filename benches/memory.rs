//! The peak memory of repair, and of a long conversation. It is a program of its own, since counting allocations slows them.
#![allow(clippy::print_stdout)]

use futures_util::StreamExt;
use ladder::tool_calls::{Conversation, Event};
use llm_core::{BoxFuture, ChatError, ChatModel, ChatReply, ChatRequest, Role};
use llm_router::{Provider, Router};
use repair_bench::inputs;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

/// The most bytes held at once while `text` is repaired, for each byte of it.
fn peak(text: &str) -> f64 {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    drop(std::hint::black_box(jsonfix::repair(text)));
    (HEAP.peak_usage() - before) as f64 / text.len() as f64
}

/// Calls a tool for each of the user's turns, and then answers.
struct Caller;

impl ChatModel for Caller {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        let is_asked = request.messages.last().is_some_and(|last| last.role == Role::User);
        let text = if is_asked {
            r#"<tool_call>{"name": "read", "arguments": {}}</tool_call>"#
        } else {
            "It says so."
        };
        Box::pin(async move { Ok(ChatReply::text(text)) })
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Nothing {}

/// The most megabytes held in a conversation of `turns`, each with a result of 20 KB.
async fn conversation(turns: usize) -> Result<f64, Box<dyn std::error::Error>> {
    HEAP.reset_peak_usage();
    let mut tools = ladder::toolbox();
    tools.add("read", "Reads", |_: Nothing| async { Ok::<_, String>("word ".repeat(4000)) })?;
    let router = Router::new(Provider::new(Caller).models(["caller"]), jsonfix::Options::new());
    let mut conversation = Conversation::new(router, tools);
    for _ in 0..turns {
        let events: Vec<_> = conversation.send("What does it say?").collect().await;
        assert!(
            events.iter().any(|event| matches!(event, Ok(Event::Result { output: Ok(_), .. })))
        );
    }
    Ok(HEAP.peak_usage() as f64 / 1e6)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!(
        "Peak heap over 10,000 turns of a conversation: {:.1} MB\n",
        conversation(10_000).await?
    );
    println!("| Peak memory ÷ input | Small | 10× larger |\n|---|---|---|");
    for class in inputs::CLASSES {
        let [small, large] = ["0.1MB", "1MB"].map(|size| peak(&inputs::load(class, size).0));
        println!("| {class} | {small:.1} | {large:.1} |");
    }
    for (name, start, piece) in inputs::HOSTILE {
        let [small, large] =
            [20_000, 200_000].map(|bytes| peak(&inputs::hostile(start, piece, bytes)));
        println!("| hostile: {name} | {small:.1} | {large:.1} |");
    }
    Ok(())
}
