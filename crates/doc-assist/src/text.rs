//! Streaming plain text, which cannot be taken back.

use futures_util::TryStreamExt;
use llm_core::{
    BoxStream, ChatEvent, ChatModel, ChatRequest, FinishReason, event_stream, text::REASONING_TAGS,
};

use crate::Error;

/// Whether `held`, the start of a reply, has got past any reasoning. That reasoning is removed from it.
fn is_past_reasoning(held: &mut String) -> bool {
    loop {
        // Blank lines go, but the first line keeps its indent.
        let blank = held.len() - held.trim_start().len();
        held.drain(..held[..blank].rfind('\n').map_or(0, |at| at + 1));
        let start = held.trim_start();
        let Some((_, close)) = REASONING_TAGS.iter().find(|(open, _)| start.starts_with(open))
        else {
            return !REASONING_TAGS.iter().any(|(open, _)| open.starts_with(start));
        };
        match held.find(close) {
            Some(end) => held.drain(..end + close.len()),
            None => return false,
        };
    }
}

/// The reply's text as it arrives. A reply that breaks, is cut off or is empty ends in an error.
pub fn stream<'a>(
    model: &'a dyn ChatModel,
    request: Result<ChatRequest, Error>,
) -> BoxStream<'a, Result<String, Error>> {
    event_stream(move |pieces| async move {
        let request = request?;
        let mut events = model.stream(&request);
        let (mut held, mut has_begun, mut cut) = (String::new(), false, None);
        while let Some(event) = events.try_next().await.map_err(Box::new)? {
            match event {
                ChatEvent::Text(text) => held += &text,
                ChatEvent::Restart(error) if has_begun => return Err(Box::new(error).into()),
                ChatEvent::Restart(_) => held.clear(),
                ChatEvent::Finish(reason) if reason.is_cut() => cut = Some(reason),
                _ => {}
            }
            if !held.is_empty() && (has_begun || is_past_reasoning(&mut held)) {
                has_begun = true;
                pieces.emit(std::mem::take(&mut held)).await;
            }
        }
        let fault = match cut {
            Some(FinishReason::Length) => {
                "the reply was cut off at the token limit; ask for less, or raise the limit"
            }
            Some(_) => "the server cut the reply off; try again",
            None if !has_begun => "the reply holds no text; try again, or try another model",
            None => return Ok(()),
        };
        Err(Error::Unusable(fault.into()))
    })
}
