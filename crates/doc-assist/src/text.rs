//! Streaming plain text.

use futures_util::TryStreamExt;
use llm_core::{
    BoxFuture, BoxStream, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest, Emitter,
    FinishReason, event_stream, reasoning::REASONING_TAGS,
};

use crate::{Assistant, Error, chatter, error::explain_length};

/// Progress on a plain text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum TextEvent {
    /// The next piece.
    Text(String),
    /// Discard every earlier piece: the reply broke off, for this reason, and another follows.
    Restart(Box<ChatError>),
    /// What the model put before or after an edit, and that is not part of it.
    Chatter(String),
}

/// A request for plain text.
pub struct Task {
    pub request: ChatRequest,
    /// About how many tokens its document has, if it sends one.
    pub document_tokens: Option<usize>,
    /// The text that the reply is to replace, if it is an edit.
    pub original: Option<String>,
}

/// A model whose stream is the trait's default: the events of one buffered call.
struct Buffered<'a>(&'a dyn ChatModel);

impl ChatModel for Buffered<'_> {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        self.0.chat(request)
    }
}

impl Assistant {
    /// The reply as it arrives. One that fails, is cut off or is empty ends in an error.
    pub(crate) fn write<'a>(
        &'a self,
        model: &'a dyn ChatModel,
        task: Result<Task, Error>,
    ) -> BoxStream<'a, Result<TextEvent, Error>> {
        event_stream(move |events| async move {
            let task = task?;
            let model = if self.streams { model } else { &Buffered(model) };
            follow(model, &task, &events)
                .await
                .map_err(|error| explain_length(error, task.document_tokens))
        })
    }
}

/// The pieces of `events`, for a consumer that cannot take any back.
pub fn pieces(
    mut events: BoxStream<'_, Result<TextEvent, Error>>,
) -> BoxStream<'_, Result<String, Error>> {
    event_stream(move |pieces| async move {
        while let Some(event) = events.try_next().await? {
            match event {
                TextEvent::Text(text) => pieces.emit(text).await,
                TextEvent::Restart(cause) => return Err(cause.into()),
                TextEvent::Chatter(_) => {}
            }
        }
        Ok(())
    })
}

/// One reply, as far as it has come.
#[derive(Default)]
struct Reply {
    /// What has not been passed on.
    held: String,
    has_begun: bool,
    cut: Option<FinishReason>,
}

async fn follow(model: &dyn ChatModel, task: &Task, out: &Emitter<TextEvent>) -> Result<(), Error> {
    let original = task.original.as_deref();
    let mut events = model.stream(&task.request);
    let mut reply = Reply::default();
    while let Some(event) = events.try_next().await.map_err(Box::new)? {
        match event {
            ChatEvent::Text(text) => reply.held += &text,
            ChatEvent::Restart(cause) if reply.has_begun => {
                reply = Reply::default();
                out.emit(TextEvent::Restart(cause.into())).await
            }
            ChatEvent::Restart(_) => reply = Reply::default(),
            ChatEvent::Finish(reason) if reason.is_cut() => reply.cut = Some(reason),
            _ => {}
        }
        if !reply.held.is_empty() && (reply.has_begun || reply.may_begin(original)) {
            reply.has_begun = true;
            out.emit(TextEvent::Text(std::mem::take(&mut reply.held))).await;
        }
    }
    if let Some(original) = original
        && !reply.has_begun
        && is_past_reasoning(&mut reply.held)
    {
        let unwrapped = chatter::unwrap(&reply.held, original);
        reply.has_begun = !unwrapped.text.trim().is_empty();
        if reply.has_begun {
            out.emit(TextEvent::Text(unwrapped.text.into())).await;
        }
        for words in [unwrapped.before.trim(), unwrapped.after.trim()] {
            if !words.is_empty() {
                out.emit(TextEvent::Chatter(words.into())).await;
            }
        }
    }
    let fault = match reply.cut {
        Some(FinishReason::Length) => {
            "the reply was cut off at the token limit; ask for less, or raise the limit"
        }
        Some(_) => "the server cut the reply off; try again",
        None if !reply.has_begun => "the reply holds no text; try again, or try another model",
        None => return Ok(()),
    };
    Err(Error::Unusable(fault.into()))
}

impl Reply {
    /// An edit whose first line may be chatter is held to its end, which alone shows what to keep.
    fn may_begin(&mut self, original: Option<&str>) -> bool {
        is_past_reasoning(&mut self.held)
            && original.is_none_or(|original| {
                let first = self.held.split_once('\n');
                first.is_some_and(|(line, _)| !chatter::may_be_wrapped(line, original))
            })
    }
}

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
