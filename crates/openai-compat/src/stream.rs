//! A reply as server-sent events.

use futures_util::StreamExt;
use llm_core::{
    Category, ChatError, ChatEvent, ChatReply, ChatRequest, Emitter, Extra, FinishReason, Level,
    Scope, Usage,
};
use reqwest::Response;
use sse_stream::SseByteStream;

use crate::{
    classify::Failure,
    response::Completion,
    transport::{MAX_BODY, root_cause, too_large},
    unparsed::Unparsed,
};

/// What has been seen of a stream.
#[derive(Default)]
struct StreamState {
    model: bool,
    reasoning_field: bool,
    content: bool,
    finish: Option<FinishReason>,
    cut: bool,
    usage: Usage,
    /// The fields of the whole completion, which every chunk repeats.
    extras: Vec<Extra>,
}

impl StreamState {
    /// Notes `event`, and says whether it is news. Only news counts as progress.
    fn note(&mut self, event: &ChatEvent) -> bool {
        match event {
            ChatEvent::Model(_) => return !std::mem::replace(&mut self.model, true),
            ChatEvent::ReasoningField(_) => {
                return !std::mem::replace(&mut self.reasoning_field, true);
            }
            ChatEvent::Text(text) => self.content |= !text.trim().is_empty(),
            ChatEvent::Extra(extra) if extra.level == Level::Completion => {
                let is_news = !self.extras.contains(extra);
                self.extras.retain(|known| known.name != extra.name);
                self.extras.push(extra.clone());
                return is_news;
            }
            ChatEvent::ToolCall(_) => self.content = true,
            ChatEvent::Finish(reason) => {
                self.finish = Some(reason.clone());
                self.cut |= reason.is_cut();
            }
            ChatEvent::Usage(usage) => return std::mem::replace(&mut self.usage, *usage) != *usage,
            _ => {}
        }
        true
    }
}

fn broken(cause: &str) -> ChatError {
    ChatError::new(
        Category::StreamParse,
        Scope::Request,
        format!("the stream {cause}; try again, or without streaming"),
    )
}

pub async fn read(
    request: &ChatRequest,
    response: Response,
    events: &Emitter<ChatEvent>,
    classify: impl Fn(Failure) -> ChatError,
) -> Result<(), ChatError> {
    let mut received = 0_usize;
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk =
            chunk.map_err(|error| broken(&format!("broke off ({})", root_cause(&error))))?;
        received = received.saturating_add(chunk.len());
        // Each token comes in an envelope many times its size.
        if received > 4 * MAX_BODY { Err(too_large()) } else { Ok(chunk) }
    });
    let mut messages = std::pin::pin!(SseByteStream::new(bytes));
    let mut seen = StreamState::default();
    let mut news = Vec::new();
    let mut refusal = String::new();
    loop {
        let data = match messages.next().await {
            Some(Ok(message)) => message.data.unwrap_or_default(),
            _ if seen.finish.is_some() || !refusal.is_empty() => break,
            Some(Err(sse_stream::Error::Body(error))) => {
                return Err(error.downcast().map_or_else(|_| broken("broke off"), |error| *error));
            }
            Some(Err(_)) => return Err(broken("is not valid UTF-8")),
            None => return Err(broken("ended with neither a finish reason nor [DONE]")),
        };
        match data.trim() {
            "" => continue,
            "[DONE]" => break,
            _ => {}
        }
        let chunk: Completion =
            serde_json::from_str(&data).map_err(|_| broken("has a chunk that cannot be read"))?;
        let unpacked = chunk.unpack(data.as_bytes(), request, |event| {
            news.extend(seen.note(&event).then_some(event))
        });
        match unpacked {
            // It comes a word at a time, like any text.
            Err(Failure::Refusal(words, _)) => refusal += &words,
            Err(failure) => match failure.unparsed() {
                // The buffered request that follows gets it as a reply.
                Some(Unparsed::Text(_)) => {
                    return Err(broken("ended on output that the server could not parse"));
                }
                call => {
                    let reply = call
                        .and_then(|call| call.reply(request))
                        .ok_or_else(|| classify(failure))?;
                    for call in reply.tool_calls {
                        events.emit(ChatEvent::ToolCall(call)).await;
                    }
                    return Ok(());
                }
            },
            Ok(()) => {}
        }
        for event in news.drain(..) {
            events.emit(event).await;
        }
    }
    if !refusal.is_empty() {
        Err(classify(Failure::Refusal(refusal, seen.usage)))
    } else if seen.content || seen.cut {
        Ok(())
    } else {
        let mut reply = ChatReply::default();
        reply.usage = seen.usage;
        reply.finish = seen.finish;
        Err(classify(Failure::Empty(reply.into())))
    }
}
