//! The loop of asking a model, running its calls, and giving it the results.

mod history;
mod prompted;
mod run;

use std::{fmt, sync::Arc, time::Duration};

use futures_util::StreamExt;
use llm_core::{
    BoxFuture, BoxStream, ChatError, ChatModel, ChatRequest, Emitter, Feature, Message, ToolCall,
    Usage, event_stream,
};

use self::history::History;
use crate::{Call, CallError, Parsed, Piece, Toolbox};

/// What happens in a turn.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// Text or reasoning of the current reply, or a correction to them.
    Said(Piece),
    /// A call is about to be run.
    Call(Call),
    /// A running call has news.
    #[non_exhaustive]
    Progress {
        /// The call's id.
        id: String,
        /// The news.
        text: String,
    },
    /// A call has ended.
    #[non_exhaustive]
    Result {
        /// The call's id.
        id: String,
        /// What the model is told: the result, or what went wrong.
        output: Result<String, String>,
    },
    /// A call is not being run. Unless it is an illustration, the model is told why.
    Error(CallError),
    /// The turn is over.
    Done(Summary),
}

/// How a turn ended.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The text of the last reply.
    pub text: String,
    /// Whether that reply is a whole answer: neither cut off, nor still calling tools at the last round.
    pub is_complete: bool,
    /// How many replies the turn took.
    pub rounds: usize,
    /// What they cost.
    pub usage: Usage,
}

type Approver = dyn Fn(Call) -> BoxFuture<'static, bool> + Send + Sync;

/// A conversation with tools. Give it a router as its model, to have retries and fallbacks.
///
/// A tool runs only after the reply that calls it has wholly arrived, so a retry never runs it twice.
pub struct Conversation {
    model: Arc<dyn ChatModel>,
    tools: Toolbox,
    /// The settings and standing messages of every request.
    template: ChatRequest,
    history: History,
    max_rounds: usize,
    timeout: Duration,
    approver: Option<Box<Approver>>,
    /// Whether the tools are described in the prompt, since the server refused them.
    is_prompted: bool,
}

impl Conversation {
    /// A conversation of at most 5 rounds a turn, 60 s a call, and about 24,000 tokens of history.
    pub fn new(model: impl ChatModel + 'static, tools: Toolbox) -> Self {
        Self {
            model: Arc::new(model),
            tools,
            template: ChatRequest::default(),
            history: History::new(24_000),
            max_rounds: 5,
            timeout: Duration::from_secs(60),
            approver: None,
            is_prompted: false,
        }
    }

    /// Starts every request from `template`: its model, its sampling, and its messages, which are never trimmed.
    #[must_use]
    pub fn with_request(self, template: ChatRequest) -> Self {
        Self { template, ..self }
    }

    /// Sets the most replies that one turn may take.
    #[must_use]
    pub fn with_max_rounds(self, max_rounds: usize) -> Self {
        Self { max_rounds, ..self }
    }

    /// Sets the most time for one tool call.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the size of the history, at four bytes a token. The oldest turns go first.
    #[must_use]
    pub fn with_history_tokens(mut self, tokens: usize) -> Self {
        self.history.budget = tokens;
        self
    }

    /// Runs a call only if `approve` says so. It is asked about one call at a time.
    #[must_use]
    pub fn with_approval<F: Future<Output = bool> + Send + 'static>(
        self,
        approve: impl Fn(Call) -> F + Send + Sync + 'static,
    ) -> Self {
        Self { approver: Some(Box::new(move |call| Box::pin(approve(call)))), ..self }
    }

    /// The turns that are still remembered.
    pub fn history(&self) -> &[Message] {
        self.history.messages()
    }

    /// One turn. It ends with [`Event::Done`], or with the model's failure.
    ///
    /// Dropping the stream cancels the request and any running tools; the conversation can go on.
    pub fn send<'a>(&'a mut self, text: &str) -> BoxStream<'a, Result<Event, ChatError>> {
        let message = Message::user(text);
        event_stream(move |events| async move {
            self.history.begin_turn(message);
            let mut summary = Summary::default();
            loop {
                let parsed = self.reply(&events).await?;
                summary.rounds += 1;
                summary.usage = summary.usage + parsed.metadata.usage;
                let is_whole = parsed.metadata.is_complete;
                summary.text.clone_from(&parsed.text);
                let goes_on = self.act(parsed, &events).await;
                if !goes_on || summary.rounds >= self.max_rounds {
                    summary.is_complete = is_whole && !goes_on;
                    events.emit(Event::Done(summary)).await;
                    return Ok(());
                }
            }
        })
    }

    async fn reply(&mut self, events: &Emitter<Event>) -> Result<Parsed, ChatError> {
        self.history.trim();
        loop {
            let mut request = self.template.clone();
            request.messages.extend_from_slice(self.history.messages());
            match self.is_prompted {
                true => self.tools.describe_in(&mut request.messages),
                false => request.tools.extend(self.tools.declarations().cloned()),
            }
            match self.read(&request, events).await {
                Err(error) if error.refused == Some(Feature::Tools) && !self.is_prompted => {
                    tracing::info!("the server refuses tools, so they go in the prompt");
                    self.is_prompted = true;
                }
                result => return result,
            }
        }
    }

    async fn read(
        &self,
        request: &ChatRequest,
        events: &Emitter<Event>,
    ) -> Result<Parsed, ChatError> {
        let earlier_ids = self
            .history()
            .iter()
            .flat_map(|message| &message.tool_calls)
            .map(|call| call.id.clone());
        let mut stream = self.model.stream(request);
        let mut parser = self.tools.parser().avoiding(earlier_ids);
        while let Some(event) = stream.next().await {
            for piece in parser.push(event?) {
                events.emit(Event::Said(piece)).await;
            }
        }
        let (pieces, parsed) = parser.finish();
        for piece in pieces {
            events.emit(Event::Said(piece)).await;
        }
        Ok(parsed)
    }

    /// Records a reply and runs its calls. Says whether the model has anything to be told.
    async fn act(&mut self, parsed: Parsed, events: &Emitter<Event>) -> bool {
        let faults = parsed.faults();
        let Parsed { text, calls, errors, metadata, .. } = parsed;
        let mut reply = Message::assistant(if text.trim().is_empty() && calls.is_empty() {
            "(no answer)"
        } else {
            text.trim()
        });
        for call in &calls {
            let mut made = ToolCall::new(&call.id, &call.name, call.arguments.clone());
            made.extra.clone_from(&call.extra);
            reply.tool_calls.push(made);
        }
        if !calls.is_empty() {
            reply.extra = metadata.reasoning_turn.extra;
            reply.provider = metadata.reasoning_turn.provider;
        }
        let goes_on = !calls.is_empty() || faults.is_some();
        self.history.add_round(reply, &faults.unwrap_or_default());
        for error in errors {
            events.emit(Event::Error(error)).await;
        }
        self.run_all(calls, events).await;
        goes_on
    }
}

impl fmt::Debug for Conversation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Conversation")
            .field("tools", &self.tools)
            .field("messages", &self.history().len())
            .finish_non_exhaustive()
    }
}
