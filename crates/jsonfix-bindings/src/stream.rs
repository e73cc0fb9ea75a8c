//! A push parser that borrows nothing, so that another language's object can own it.

use jsonfix::{Json, ParseEvent, PushParser, Repaired};
use llm_core::Schema;
use serde::Serialize;

use crate::{Failure, FailureKind, Settings};

/// Reads a value while its text is arriving.
#[derive(Debug)]
pub struct Stream {
    settings: Settings,
    /// `None` once the text has ended.
    parser: Option<PushParser<'static>>,
}

/// The end of a [`Stream`].
#[derive(Debug)]
pub struct Finished {
    /// The last events, as [`Stream::push`] gives them.
    pub events: Option<String>,
    /// All of the text.
    pub source: String,
    /// The value in it.
    pub report: Repaired<String>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event<'a> {
    Item { path: &'a str, index: usize, value: &'a Json },
    Restart,
}

impl<'a> From<&'a ParseEvent> for Event<'a> {
    fn from(event: &'a ParseEvent) -> Self {
        match event {
            ParseEvent::Item(item) => {
                Self::Item { path: &item.path, index: item.index, value: &item.value }
            }
            _ => Self::Restart,
        }
    }
}

fn to_json(events: &[ParseEvent]) -> Option<String> {
    if events.is_empty() {
        return None;
    }
    serde_json::to_string(&Vec::from_iter(events.iter().map(Event::from))).ok()
}

fn already_finished() -> Failure {
    Failure::new(FailureKind::Input, "the parser has finished; make a new one for each reply")
}

impl Stream {
    /// A parser that has had no text.
    pub fn new(settings: Settings) -> Result<Self, Failure> {
        Ok(Self { settings, parser: Some(settings.options(None)?.push_parser()) })
    }

    /// Takes more UTF-8. If that completed or overturned anything, it returns a JSON array of
    /// `{"type": "item", "path", "index", "value"}` and `{"type": "restart"}`.
    pub fn push(&mut self, chunk: &[u8]) -> Result<Option<String>, Failure> {
        Ok(to_json(&self.parser.as_mut().ok_or_else(already_finished)?.push(chunk)))
    }

    /// The JSON of the value so far, if one has begun.
    pub fn partial(&mut self) -> Result<Option<Json>, Failure> {
        Ok(self.parser.as_mut().ok_or_else(already_finished)?.partial())
    }

    /// Ends the text. `stopped` says that the model finished by itself.
    pub fn finish(
        &mut self,
        schema: Option<&dyn Schema>,
        stopped: bool,
    ) -> Result<Finished, Failure> {
        let options = Settings { stopped, ..self.settings }.options(schema)?;
        let parser = self.parser.take().ok_or_else(already_finished)?;
        let source = parser.text();
        let (events, result) = parser.finish_with(options);
        let report = result.map_err(|error| Failure::from_repair(error, self.settings.language))?;
        Ok(Finished { events: to_json(&events), source, report })
    }
}
