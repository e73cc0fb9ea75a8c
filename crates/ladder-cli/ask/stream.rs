//! Printing an answer as it arrives.

use futures_util::StreamExt;
use ladder::{Answer, AskEvent, Asker, Json, Question, Settled, llm_core::AskError};
use serde::Serialize;

use crate::{
    failure::{Failure, Outcome},
    output,
};

/// A line of `--stream`.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Progress<'a> {
    Partial { partial: &'a Json },
    Item { item: &'a Json, path: &'a str, index: usize },
    Restart { restart: bool },
    Value { value: &'a Json },
}

pub async fn lines(asker: &dyn Asker, question: &Question) -> Outcome<Result<Answer, AskError>> {
    follow(asker, question, |event| match &event {
        AskEvent::Partial(partial) => output::line(&Progress::Partial { partial }),
        AskEvent::Item(item) => {
            output::line(&Progress::Item { item: &item.value, path: &item.path, index: item.index })
        }
        AskEvent::Restart => output::line(&Progress::Restart { restart: true }),
        _ => Ok(()),
    })
    .await
}

pub async fn text(asker: &dyn Asker, question: &Question) -> Outcome<Result<Answer, AskError>> {
    let mut settled = Settled::new(question.schema.clone());
    let mut has_printed = false;
    let result = follow(asker, question, |event| {
        let AskEvent::Partial(partial) = event else { return Ok(()) };
        let more = settled.advance(&partial);
        has_printed |= !more.is_empty();
        output::fragment(more)
    })
    .await?;
    match &result {
        Ok(Answer { value, .. }) => {
            let rest = settled.finish(value).unwrap_or_else(|| format!("\n{}", value.compact()));
            output::fragment(&(rest + "\n"))?;
        }
        Err(_) if has_printed => output::fragment("\n")?,
        Err(_) => {}
    }
    Ok(result)
}

async fn follow(
    asker: &dyn Asker,
    question: &Question,
    mut show: impl FnMut(AskEvent) -> Outcome,
) -> Outcome<Result<Answer, AskError>> {
    let mut events = asker.ask_stream(question);
    while let Some(event) = events.next().await {
        match event {
            Ok(AskEvent::Answer(answer)) => return Ok(Ok(answer)),
            Ok(event) => show(event)?,
            Err(error) => return Ok(Err(error)),
        }
    }
    Err(Failure::NoResult("the stream ended without an answer; try again".into()))
}
