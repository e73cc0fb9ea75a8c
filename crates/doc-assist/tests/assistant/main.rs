//! The assistant over a router, on scripted models.
#![allow(clippy::unwrap_used)]

mod annotating;
mod long;
mod page;
mod requests;
mod writing;

use doc_assist::{Assistant, Error, TextEvent};
use futures_util::{StreamExt, TryStreamExt};
use llm_core::{BoxStream, Category, ChatError, Scope};
use llm_router::{Provider, Router};
use serde_json::{Value, json};
use test_support::{Act, Scripted};

const DOCUMENT: &str = "Bees vote by dancing.\n\nThe “best” site wins, and <b>bees</b> never lie.";

fn assistant(model: &Scripted) -> Assistant {
    let router =
        |id| Router::new(Provider::new(model.clone()).models([id]), jsonfix::Options::new());
    Assistant::new(router("default"), jsonfix::Options::new())
        .with_reasoning_model(router("reasoning"))
        .with_router_model(router("router"))
}

fn say(value: Value) -> Act {
    Act::say(&value.to_string())
}

fn broken(text: &str) -> Act {
    Act::Break(
        text.into(),
        ChatError::new(Category::StreamParse, Scope::Request, "the stream broke"),
    )
}

fn last_turn(model: &Scripted, request: usize) -> String {
    model.requests()[request].messages.last().unwrap().content.as_text().unwrap().to_owned()
}

/// The events in one line, with the pieces of text joined.
async fn told(events: BoxStream<'_, Result<TextEvent, Error>>) -> String {
    let tell = |event| match event {
        Ok(TextEvent::Text(text)) => text,
        Ok(TextEvent::Chatter(words)) => format!("[{words}]"),
        Ok(_) => "[restart]".into(),
        Err(error) => format!("[{error:?}]"),
    };
    events.map(tell).collect().await
}
