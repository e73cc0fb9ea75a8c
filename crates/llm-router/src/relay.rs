//! What the consumer of a stream is shown.

use std::sync::atomic::{AtomicBool, Ordering};

use llm_core::{
    AskEvent, Attempt, ChatError, ChatEvent, ChatReply, Emitter, IncrementalParser, Json,
    ParseEvent, Repairer,
};
use tokio::sync::{Mutex, MutexGuard};

/// Each partial value repeats all before it. So one is made when the text has grown by a share of
/// itself: a small share while it is short enough to watch, and then a large one.
const SHORT_TEXT: usize = 8 << 10;
const SHORT_GROWTH: usize = 128;
const LONG_GROWTH: usize = 4;

/// The consumer of one request.
pub struct Subscriber<'a> {
    wants: Subscription<'a>,
    /// Whether the next call is streamed. After one stream has broken, none is.
    streams: AtomicBool,
    /// Held for the reply that is being shown. Of two that overlap, the other waits.
    floor: Mutex<()>,
}

#[derive(Clone, Copy)]
enum Subscription<'a> {
    Nothing,
    Text(&'a Emitter<ChatEvent>),
    Values(&'a Emitter<AskEvent>, &'a dyn Repairer),
}

impl<'a> Subscriber<'a> {
    pub fn nobody() -> Self {
        Self::new(Subscription::Nothing)
    }

    pub fn text(events: &'a Emitter<ChatEvent>) -> Self {
        Self::new(Subscription::Text(events))
    }

    pub fn values(events: &'a Emitter<AskEvent>, repairer: &'a dyn Repairer) -> Self {
        Self::new(Subscription::Values(events, repairer))
    }

    fn new(wants: Subscription<'a>) -> Self {
        Self {
            wants,
            streams: (!matches!(wants, Subscription::Nothing)).into(),
            floor: Mutex::default(),
        }
    }

    /// Whether a reply is being shown.
    pub fn is_listening(&self) -> bool {
        self.floor.try_lock().is_err()
    }

    pub fn relay(&self) -> Relay<'_> {
        Relay { subscriber: self, floor: None, held: Vec::new(), values: None, has_shown: false }
    }
}

/// One model's way to the subscriber.
pub struct Relay<'a> {
    subscriber: &'a Subscriber<'a>,
    floor: Option<MutexGuard<'a, ()>>,
    /// What came about the reply as a whole, until there is something of it to show.
    held: Vec<ChatEvent>,
    values: Option<Values<'a>>,
    /// Whether there is anything to take back.
    pub has_shown: bool,
}

struct Values<'a> {
    events: &'a Emitter<AskEvent>,
    parser: Option<Box<dyn IncrementalParser>>,
    partial: Option<Json>,
    /// The length of the text, and what it was when a partial value was last made.
    length: usize,
    shown_at: usize,
}

impl Relay<'_> {
    pub fn streams(&self) -> bool {
        self.subscriber.streams.load(Ordering::Relaxed)
    }

    pub fn stop_streaming(&self) {
        self.subscriber.streams.store(false, Ordering::Relaxed);
    }

    /// Waits until no other reply is being shown.
    pub async fn take_floor(&mut self) {
        if self.floor.is_none() && !matches!(self.subscriber.wants, Subscription::Nothing) {
            self.floor = Some(self.subscriber.floor.lock().await);
        }
        if let Subscription::Text(events) = self.subscriber.wants {
            for event in std::mem::take(&mut self.held) {
                events.emit(event).await;
            }
        }
    }

    /// Shows one event of a reply. Its ending is the router's to tell, once the reply is accepted.
    pub async fn show(&mut self, event: &ChatEvent) {
        match (self.subscriber.wants, event) {
            (_, ChatEvent::Finish(_) | ChatEvent::Usage(_) | ChatEvent::Attempts(_)) => {}
            (
                Subscription::Text(_),
                ChatEvent::Model(_)
                | ChatEvent::Provider(_)
                | ChatEvent::ReasoningField(_)
                | ChatEvent::Extra(_),
            ) => self.held.push(event.clone()),
            (Subscription::Text(events), _) => {
                self.take_floor().await;
                self.has_shown = true;
                events.emit(event.clone()).await;
            }
            (Subscription::Values(events, repairer), ChatEvent::Text(text)) => {
                self.take_floor().await;
                let values = self.values.get_or_insert_with(|| Values::new(events, repairer));
                values.push(text, &mut self.has_shown).await
            }
            (_, ChatEvent::Restart(cause)) => self.take_back(cause).await,
            _ => {}
        }
    }

    /// Shows a reply that came whole, to a consumer of text.
    pub async fn show_whole(&mut self, reply: &ChatReply) {
        if matches!(self.subscriber.wants, Subscription::Text(_)) {
            for event in reply.clone().into_events() {
                self.show(&event).await;
            }
        }
        self.take_floor().await;
    }

    /// Tells a consumer of text which calls lie behind what comes next.
    pub async fn announce(&mut self, attempts: impl FnOnce() -> Vec<Attempt>) {
        if let Subscription::Text(events) = self.subscriber.wants {
            events.emit(ChatEvent::Attempts(attempts())).await;
        }
    }

    /// Tells the consumer to discard what it has been shown, if anything.
    pub async fn take_back(&mut self, cause: &ChatError) {
        match self.subscriber.wants {
            _ if !std::mem::take(&mut self.has_shown) => {}
            Subscription::Text(events) => events.emit(ChatEvent::Restart(cause.clone())).await,
            Subscription::Values(events, _) => events.emit(AskEvent::Restart).await,
            Subscription::Nothing => {}
        }
        self.held.clear();
        self.values = None;
        self.floor = None;
    }
}

impl<'a> Values<'a> {
    fn new(events: &'a Emitter<AskEvent>, repairer: &dyn Repairer) -> Self {
        Self { events, parser: repairer.incremental(), partial: None, length: 0, shown_at: 0 }
    }

    async fn push(&mut self, text: &str, has_shown: &mut bool) {
        let Some(parser) = &mut self.parser else { return };
        for event in parser.push(text) {
            match event {
                ParseEvent::Item(item) => {
                    *has_shown = true;
                    self.events.emit(AskEvent::Item(item)).await;
                }
                _ if std::mem::take(has_shown) => {
                    self.partial = None;
                    self.events.emit(AskEvent::Restart).await;
                }
                _ => {}
            }
        }
        self.length += text.len();
        let growth = if self.length < SHORT_TEXT { SHORT_GROWTH } else { LONG_GROWTH };
        if self.length - self.shown_at < self.shown_at / growth {
            return;
        }
        self.shown_at = self.length;
        if let Some(partial) =
            parser.partial().filter(|partial| self.partial.as_ref() != Some(partial))
        {
            self.partial = Some(partial.clone());
            *has_shown = true;
            self.events.emit(AskEvent::Partial(partial)).await;
        }
    }
}
