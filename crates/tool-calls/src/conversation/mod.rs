//! The loop of asking a model, running its calls, and giving it the results.

mod history;

mod run;

use std::time::Duration;

use futures_util::TryStreamExt;
use llm_core::{
    Answer, AskError, AskErrorKind, BoxFuture, BoxStream, Category, ChatEvent, ChatRequest,
    ClimbEvent, Climber, Emitter, Message, ToolCall, ToolChoice, Usage, event_stream,
};

use self::history::History;
pub use self::run::RunError;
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
        output: Result<String, RunError>,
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

/// A conversation with tools. Each reply is a climb: a model whose calls are unsound is asked again,
/// and then the next one.
///
/// A tool runs only after the reply that calls it has wholly arrived, so a retry never runs it twice.
#[derive(derive_more::Debug)]
#[debug("Conversation({tools:?}, {} messages)", self.history().len())]
pub struct Conversation {
    models: Box<dyn Climber<Parsed>>,
    tools: Toolbox,
    /// The settings and standing messages of every request.
    template: ChatRequest,
    history: History,
    max_rounds: usize,
    timeout: Duration,
    approver: Option<Box<Approver>>,
}

impl Toolbox {
    /// The final answer to `prompt`, from `models` that may call these tools on the way to it.
    ///
    /// For approval, events and later turns, use a [`Conversation`].
    pub async fn ask(
        &self,
        models: &(impl Climber<Parsed> + Clone + 'static),
        prompt: &str,
    ) -> Result<String, AskError> {
        Conversation::new(models.clone(), self.clone()).ask(prompt).await
    }
}

impl Conversation {
    /// A conversation of at most 5 rounds a turn, 60 s a call, and about 24,000 tokens of history.
    pub fn new(models: impl Climber<Parsed> + 'static, tools: Toolbox) -> Self {
        Self {
            models: Box::new(models),
            tools,
            template: ChatRequest::default(),
            history: History::new(24_000),
            max_rounds: 5,
            timeout: Duration::from_secs(60),
            approver: None,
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

    /// The final answer of one turn.
    ///
    /// # Errors
    /// If no model gave a sound reply, or the last one was cut off or still called tools.
    pub async fn ask(&mut self, text: &str) -> Result<String, AskError> {
        let message = "the model had not finished; allow more rounds or more tokens";
        let mut unfinished = AskError::new(AskErrorKind::NoValidAnswer, message);
        let mut events = self.send(text);
        while let Some(event) = events.try_next().await? {
            match event {
                Event::Done(summary) if summary.is_complete => return Ok(summary.text),
                Event::Done(summary) => unfinished.reply = Some(summary.text),
                _ => {}
            }
        }
        Err(unfinished)
    }

    /// One turn. It ends with [`Event::Done`], or with the model's failure.
    ///
    /// Dropping the stream cancels the request and any running tools; the conversation can go on.
    pub fn send<'a>(&'a mut self, text: &str) -> BoxStream<'a, Result<Event, AskError>> {
        let message = Message::user(text);
        event_stream(move |events| async move {
            self.history.begin_turn(message);
            let mut summary = Summary::default();
            loop {
                self.history.trim();
                let answer = self.reply(summary.rounds, &events).await?;
                summary.rounds += 1;
                summary.usage = summary.usage + answer.usage();
                let parsed = answer.value;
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

    /// The next sound reply, after this many `rounds` of the turn.
    async fn reply(
        &self,
        rounds: usize,
        events: &Emitter<Event>,
    ) -> Result<Answer<Parsed>, AskError> {
        let mut request = self.template.clone();
        request.messages.extend_from_slice(self.history.messages());
        // A call that was demanded of every round would leave none for the answer.
        request.tool_choice.is_required &= rounds == 0;
        let judge = self.tools.judge(&request, ToolChoice::default());
        let mut climb = self.models.climb_stream(&request, &judge);
        let mut parser = self.tools.parser();
        loop {
            let (said, errors) = match climb.try_next().await? {
                Some(ClimbEvent::Reply(ChatEvent::Restart(cause))) => {
                    let (_, taken_back) =
                        std::mem::replace(&mut parser, self.tools.parser()).finish();
                    let was_judged = cause.category == Category::Permanent;
                    (vec![Piece::Restart], if was_judged { taken_back.errors } else { Vec::new() })
                }
                Some(ClimbEvent::Reply(event)) => (parser.push(event), Vec::new()),
                Some(ClimbEvent::Answer(answer)) => {
                    for piece in parser.finish().0 {
                        events.emit(Event::Said(piece)).await;
                    }
                    return Ok(answer);
                }
                _ => {
                    return Err(AskError::new(
                        AskErrorKind::Unavailable,
                        "the climb ended with no answer; try again",
                    ));
                }
            };
            for event in
                errors.into_iter().map(Event::Error).chain(said.into_iter().map(Event::Said))
            {
                events.emit(event).await;
            }
        }
    }

    /// Records a reply and runs its calls. Says whether it made any.
    async fn act(&mut self, parsed: Parsed, events: &Emitter<Event>) -> bool {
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
        }
        reply.provider = metadata.reasoning_turn.provider;
        let goes_on = !calls.is_empty();
        self.history.add_round(reply);
        for error in errors {
            events.emit(Event::Error(error)).await;
        }
        self.run_all(calls, events).await;
        goes_on
    }
}
