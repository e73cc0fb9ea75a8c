//! Streaming plain text.

use futures_util::TryStreamExt;
use llm_core::{
    BoxFuture, BoxStream, Category, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest,
    Emitter, FinishReason, Scope, event_stream,
    reasoning::{Piece, Splitter},
};

use crate::{Assistant, Error, edit::Edit, error::explain_length};

/// Progress on a plain text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum TextEvent {
    /// The next piece.
    Text(String),
    /// Discard every earlier piece: the reply broke off or was only reasoning, and another text follows.
    Restart(Box<ChatError>),
    /// What the model put before or after an edit, and that is not part of it.
    Chatter(String),
}

/// A request for plain text.
pub struct Task {
    pub request: ChatRequest,
    /// About how many tokens its document has, if it sends one.
    pub document_tokens: Option<usize>,
    pub edit: Option<Edit>,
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
            let written = match &task.edit {
                Some(edit) => revise(model, &task.request, edit, &events).await,
                None => follow(model, &task.request, &events).await,
            };
            written.map_err(|error| explain_length(error, task.document_tokens))
        })
    }
}

fn check_finish(reason: Option<FinishReason>) -> Result<(), Error> {
    match reason {
        Some(FinishReason::Length) => Err(Error::OutOfTokens),
        Some(reason) if reason.is_cut() => Err(Error::CutOff),
        _ => Ok(()),
    }
}

/// Waits for all of an edit, since only its end shows what to keep and whether it is whole.
async fn revise(
    model: &dyn ChatModel,
    request: &ChatRequest,
    edit: &Edit,
    out: &Emitter<TextEvent>,
) -> Result<(), Error> {
    let mut events = model.stream(request);
    let mut reply = String::new();
    let mut finish = None;
    while let Some(event) = events.try_next().await.map_err(Box::new)? {
        match event {
            ChatEvent::Text(text) => reply += &text,
            ChatEvent::Restart(_) => (reply, finish) = (String::new(), None),
            ChatEvent::Finish(reason) => finish = Some(reason),
            _ => {}
        }
    }
    check_finish(finish)?;
    for event in edit.read(&reply)? {
        out.emit(event).await;
    }
    Ok(())
}

/// Passes a reply on as it arrives, without its reasoning.
async fn follow(
    model: &dyn ChatModel,
    request: &ChatRequest,
    out: &Emitter<TextEvent>,
) -> Result<(), Error> {
    let mut events = model.stream(request);
    let mut splitter = Splitter::default();
    let mut reader = Reader { out, has_text: false };
    let mut finish = None;
    while let Some(event) = events.try_next().await.map_err(Box::new)? {
        match event {
            ChatEvent::Text(text) => reader.tell(splitter.push(&text)).await,
            ChatEvent::Restart(cause) => {
                (splitter, finish) = (Splitter::default(), None);
                reader.start_over(cause.into()).await;
            }
            ChatEvent::Finish(reason) => finish = Some(reason),
            _ => {}
        }
    }
    reader.tell(splitter.finish()).await;
    check_finish(finish)?;
    if reader.has_text { Ok(()) } else { Err(Error::NoText) }
}

/// Whoever gets the pieces.
struct Reader<'a> {
    out: &'a Emitter<TextEvent>,
    has_text: bool,
}

impl Reader<'_> {
    async fn tell(&mut self, piece: Piece<'_>) {
        if piece.starts_over {
            let message = "that was the model's reasoning, as only its closing tag showed";
            let cause = ChatError::new(Category::StreamParse, Scope::Request, message);
            self.start_over(cause.into()).await;
        }
        if !piece.text.is_empty() {
            self.has_text = true;
            self.out.emit(TextEvent::Text(piece.text.into())).await;
        }
    }

    async fn start_over(&mut self, cause: Box<ChatError>) {
        if std::mem::take(&mut self.has_text) {
            self.out.emit(TextEvent::Restart(cause)).await;
        }
    }
}
