//! Replies as server-sent events.

use std::convert::Infallible;

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use ladder::{
    llm_core::{BoxStream, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest, event_stream},
    llm_router::Router,
};
use serde::Serialize;

use crate::{
    failure::Failure,
    metrics::Place,
    response::{Choice, Envelope, Finished, Said, Tokens, finish_reason, reasoning_content},
};

type Events = BoxStream<'static, Result<ChatEvent, ChatError>>;

/// Plain chat, passed on as it arrives. Until its first words, a failure can still be a status.
pub async fn live(
    router: Router,
    request: ChatRequest,
    wants_usage: bool,
    place: Place,
) -> Result<Response, Failure> {
    let mut events = event_stream(move |owned| async move {
        let mut events = router.stream(&request);
        while let Some(event) = events.try_next().await? {
            owned.emit(event).await;
        }
        Ok(())
    });
    let mut so_far = ChatReply::default();
    let first = loop {
        match events.try_next().await? {
            Some(event @ (ChatEvent::Model(_) | ChatEvent::Attempts(_))) => so_far.push(event),
            first => break first,
        }
    };
    Ok(respond(
        so_far.into(),
        stream::iter(first.map(Ok)).chain(events).boxed(),
        wants_usage,
        place,
    ))
}

/// A reply that has been checked, in the form of a stream.
pub fn whole(finished: Finished, wants_usage: bool, place: Place) -> Response {
    let events = stream::iter(finished.reply.clone().into_events()).map(Ok).boxed();
    respond(finished, events, wants_usage, place)
}

fn event(data: &impl Serialize) -> String {
    // A line break, which passed-on JSON may hold between its tokens, would end the event.
    format!(
        "data: {}\n\n",
        serde_json::to_string(data).unwrap_or_default().replace(['\n', '\r'], " ")
    )
}

fn respond(start: Finished, mut events: Events, wants_usage: bool, place: Place) -> Response {
    let (headers, envelope) =
        (start.headers(), Envelope::new("chat.completion.chunk", start.model()));
    let body = event_stream(move |out| async move {
        let chunk =
            |said, finish, usage| event(&envelope.with(&[Choice::delta(said, finish)], usage));
        out.emit(chunk(
            Said { role: Some("assistant"), content: Some(""), ..Said::default() },
            None,
            None,
        ))
        .await;
        let mut end = start.reply;
        while let Some(next) = events.next().await {
            let said = match &next {
                Ok(ChatEvent::Text(text)) => Said { content: Some(text), ..Said::default() },
                Ok(ChatEvent::Reasoning(reasoning)) => Said {
                    reasoning,
                    reasoning_content: reasoning_content(&end, reasoning),
                    ..Said::default()
                },
                Ok(ChatEvent::ReasoningDetail(detail)) => {
                    Said { reasoning_details: std::slice::from_ref(detail), ..Said::default() }
                }
                Ok(ChatEvent::ToolCall(call)) => {
                    Said { tool_calls: vec![call.into()], ..Said::default() }
                }
                // What has been sent cannot be taken back, so no second reply is asked for.
                Ok(ChatEvent::Restart(error)) | Err(error) => {
                    drop(events);
                    place.note_broken_stream();
                    out.emit(event(&Failure::from(error.clone()).body())).await;
                    return Ok(());
                }
                Ok(other) => {
                    end.push(other.clone());
                    continue;
                }
            };
            out.emit(event(&envelope.with(&[Choice::delta(said, None)], None))).await;
        }
        let usage = || Some(Tokens::of(&end.attempts));
        let mut last = chunk(
            Said::default(),
            Some(finish_reason(end.finish.as_ref())),
            usage().filter(|_| !wants_usage),
        );
        last.extend(wants_usage.then(|| event(&envelope.with(&[], usage()))));
        out.emit(last + "data: [DONE]\n\n").await;
        Ok::<_, Infallible>(())
    });
    let kind = [(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-cache")];
    (headers, kind, Body::from_stream(body)).into_response()
}
