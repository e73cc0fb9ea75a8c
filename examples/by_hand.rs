//! The crates wired by hand, around a model of your own. It needs no network.
//!
//! `cargo run --example by_hand`
#![allow(clippy::print_stdout)]

use llm_core::{
    Asker, BoxFuture, Category, ChatError, ChatModel, ChatReply, ChatRequest, Question, Scope,
};
use llm_router::{Provider, Router};
use qwen_repair::QwenRepair;

/// Stands in for any way of reaching a model: an SDK, a queue, or weights in this process.
struct Toy;

impl ChatModel for Toy {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async move {
            // Where you cannot tell that a model has finished, use `ChatReply::text`.
            match request.model.as_deref() {
                Some("chatty") => {
                    Ok(ChatReply::finished("The bird is a wren, and I saw 3 of them."))
                }
                Some("tidy") => Ok(ChatReply::finished("{bird: 'wren', count: '3'}")),
                _ => {
                    Err(ChatError::new(Category::Permanent, Scope::Model, "there is no such model"))
                }
            }
        })
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let schema: jsonfix::Schema =
        r#"{"properties": {"bird": {"type": "string"}, "count": {"type": "integer"}}, "required": ["bird", "count"]}"#.parse()?;
    let provider = Provider::new(Toy);
    let router = Router::new(provider.models(["retired", "chatty"]), jsonfix::Options::new())
        .with_repair(QwenRepair::new(jsonfix::Options::new()), provider.models(["tidy"]));

    let answer = router.ask(&Question::new("What did you see?").with_schema(schema)).await?;
    for attempt in &answer.attempts {
        println!("{:<8} {:<13} {}", attempt.model, attempt.rung, attempt.outcome);
    }
    println!("{}", answer.value);
    Ok(())
}
