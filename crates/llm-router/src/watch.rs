//! What the consumer of a stream is shown.

use llm_core::{
    AskEvent, Attempt, ChatError, ChatEvent, Emitter, IncrementalParser, Json, ParseEvent, Repairer,
};

pub struct Watch<'a> {
    audience: Audience<'a>,
    /// Whether the next call is streamed. After one stream has broken, none is.
    pub streams: bool,
    /// Whether there is anything to take back.
    pub has_shown: bool,
}

enum Audience<'a> {
    Nobody,
    Text(&'a Emitter<ChatEvent>),
    Values(Values<'a>),
}

struct Values<'a> {
    events: &'a Emitter<AskEvent>,
    repairer: &'a dyn Repairer,
    parser: Option<Box<dyn IncrementalParser>>,
    partial: Option<Json>,
    /// The length of the text, and what it was when a partial value was last made.
    length: usize,
    shown_at: usize,
}

impl<'a> Watch<'a> {
    pub fn nobody() -> Self {
        Self { audience: Audience::Nobody, streams: false, has_shown: false }
    }

    pub fn text(events: &'a Emitter<ChatEvent>) -> Self {
        Self { audience: Audience::Text(events), streams: true, has_shown: false }
    }

    pub fn values(events: &'a Emitter<AskEvent>, repairer: &'a dyn Repairer) -> Self {
        Self {
            audience: Audience::Values(Values::new(events, repairer)),
            streams: true,
            has_shown: false,
        }
    }

    /// Shows one event of a reply. Its ending is the router's to tell, once the reply is accepted.
    pub async fn show(&mut self, event: &ChatEvent) {
        match (&mut self.audience, event) {
            (_, ChatEvent::Finish(_) | ChatEvent::Usage(_) | ChatEvent::Attempts(_)) => {}
            (Audience::Text(events), _) => {
                self.has_shown |= !matches!(event, ChatEvent::Model(_));
                events.emit(event.clone()).await;
            }
            (Audience::Values(values), ChatEvent::Text(text)) => {
                values.push(text, &mut self.has_shown).await
            }
            (_, ChatEvent::Restart(cause)) => self.take_back(cause).await,
            _ => {}
        }
    }

    /// Tells a consumer of text which calls lie behind what comes next.
    pub async fn announce(&mut self, attempts: impl FnOnce() -> Vec<Attempt>) {
        if let Audience::Text(events) = self.audience {
            events.emit(ChatEvent::Attempts(attempts())).await;
        }
    }

    /// Whether a reply that came whole should be shown as events too.
    pub fn wants_whole_replies(&self) -> bool {
        matches!(self.audience, Audience::Text(_))
    }

    /// Tells the consumer to discard what it has been shown, if anything.
    pub async fn take_back(&mut self, cause: &ChatError) {
        let has_shown = std::mem::take(&mut self.has_shown);
        match &mut self.audience {
            Audience::Text(events) if has_shown => {
                events.emit(ChatEvent::Restart(cause.clone())).await
            }
            Audience::Values(values) => {
                *values = Values::new(values.events, values.repairer);
                if has_shown {
                    values.events.emit(AskEvent::Restart).await;
                }
            }
            _ => {}
        }
    }
}

impl<'a> Values<'a> {
    fn new(events: &'a Emitter<AskEvent>, repairer: &'a dyn Repairer) -> Self {
        Self {
            events,
            repairer,
            parser: repairer.incremental(),
            partial: None,
            length: 0,
            shown_at: 0,
        }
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
        // Each partial value repeats all before it, so a long reply gets them less often.
        if self.length - self.shown_at < self.length / 128 {
            return;
        }
        self.shown_at = self.length;
        if let Some(partial) =
            parser.partial().filter(|partial| self.partial.as_ref() != Some(partial))
        {
            (self.partial, *has_shown) = (Some(partial.clone()), true);
            self.events.emit(AskEvent::Partial(partial)).await;
        }
    }
}
