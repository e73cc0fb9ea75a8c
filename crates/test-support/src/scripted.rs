//! A model that follows a script.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use llm_core::{
    BoxFuture, BoxStream, Category, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest,
    Feature, FinishReason, Scope, Usage, event_stream,
};

/// What a model does with one request.
#[derive(Clone, Debug)]
pub enum Act {
    /// Replies.
    Reply(ChatReply),
    /// Fails.
    Fail(ChatError),
    /// Never answers.
    Hang,
    /// Streams this text, and then fails.
    Break(String, ChatError),
    /// Streams this text, pausing before each character.
    Drip(String, Duration),
}

impl Act {
    /// A finished reply.
    pub fn say(text: &str) -> Self {
        Self::ending(text, Some(FinishReason::Stop))
    }

    /// A reply with this finish reason. It reads 10 tokens and writes 5.
    pub fn ending(text: &str, finish: Option<FinishReason>) -> Self {
        let mut reply = ChatReply::text(text);
        reply.finish = finish;
        reply.usage = Usage::new(10, 5, Some(0.25));
        Self::Reply(reply)
    }

    /// The error of a server that refuses `feature`.
    pub fn refusal(feature: Feature) -> ChatError {
        let mut error = ChatError::new(Category::Permanent, Scope::Request, "refused");
        error.refused = Some(feature);
        error
    }

    /// A failure.
    pub fn fail(category: Category, scope: Scope) -> Self {
        Self::Fail(ChatError::new(category, scope, format!("{category:?} in {scope:?}")))
    }
}

type Script = dyn FnMut(&ChatRequest) -> Act + Send;

/// A model that acts as told, and keeps each request. Clones share both.
#[derive(Clone)]
pub struct Scripted {
    script: Arc<Mutex<Script>>,
    log: Arc<Mutex<Vec<(ChatRequest, bool)>>>,
}

impl Scripted {
    /// Does each of `acts` in turn. One request more fails the test.
    pub fn new(acts: impl IntoIterator<Item = Act>) -> Self {
        let mut acts = VecDeque::from_iter(acts);
        Self::by(move |request| {
            acts.pop_front().unwrap_or_else(|| panic!("unscripted request: {request:?}"))
        })
    }

    /// Gives each of `texts` in turn.
    pub fn saying<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        Self::new(texts.into_iter().map(Act::say))
    }

    /// Lets `script` decide.
    pub fn by(script: impl FnMut(&ChatRequest) -> Act + Send + 'static) -> Self {
        Self { script: Arc::new(Mutex::new(script)), log: Arc::default() }
    }

    /// The requests so far.
    pub fn requests(&self) -> Vec<ChatRequest> {
        self.log.lock().unwrap().iter().map(|(request, _)| request.clone()).collect()
    }

    /// The model that each request named.
    pub fn models(&self) -> Vec<String> {
        self.requests().into_iter().filter_map(|request| request.model).collect()
    }

    /// Whether each request was for a stream.
    pub fn streamed(&self) -> Vec<bool> {
        self.log.lock().unwrap().iter().map(|(_, streamed)| *streamed).collect()
    }

    fn act(&self, request: &ChatRequest, streamed: bool) -> Act {
        self.log.lock().unwrap().push((request.clone(), streamed));
        self.script.lock().unwrap()(request)
    }
}

impl ChatModel for Scripted {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(async move {
            match self.act(request, false) {
                Act::Reply(reply) => Ok(reply),
                Act::Fail(error) | Act::Break(_, error) => Err(error),
                Act::Hang | Act::Drip(..) => std::future::pending().await,
            }
        })
    }

    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        event_stream(move |events| async move {
            let (text, pause, end) = match self.act(request, true) {
                Act::Reply(mut reply) => {
                    (std::mem::take(&mut reply.content), Duration::ZERO, Ok(reply))
                }
                Act::Drip(text, pause) => (text, pause, Ok(ChatReply::finished(""))),
                Act::Break(text, error) => (text, Duration::ZERO, Err(error)),
                Act::Fail(error) => return Err(error),
                Act::Hang => std::future::pending().await,
            };
            for c in text.chars() {
                if !pause.is_zero() {
                    tokio::time::sleep(pause).await;
                }
                events.emit(ChatEvent::Text(c.into())).await;
            }
            for event in end?.into_events() {
                events.emit(event).await;
            }
            Ok(())
        })
    }
}
