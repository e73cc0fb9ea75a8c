//! Passing on a program's messages while it runs.

use child_process::Secrets;
use llm_core::{CompletionDetector, Emitter};
use tokio::sync::mpsc;

use crate::{Event, Remark, Role};

/// How many lines may wait to be shown.
const BACKLOG: usize = 1024;

/// Turns the lines of one run into events.
pub struct Relay<'a> {
    role: Role,
    detector: &'a dyn CompletionDetector,
    secrets: &'a Secrets,
    events: &'a Emitter<Event>,
    /// Text that has not reached the end of its line.
    pending: String,
    /// Whether the lines are those of an indented JSON object, which is read once it is whole.
    is_in_object: bool,
}

impl<'a> Relay<'a> {
    pub fn new(
        role: Role,
        detector: &'a dyn CompletionDetector,
        secrets: &'a Secrets,
        events: &'a Emitter<Event>,
    ) -> Self {
        Self { role, detector, secrets, events, pending: String::new(), is_in_object: false }
    }

    /// Awaits the future that `start` makes, and emits what it sends meanwhile.
    pub async fn run<F: Future>(
        mut self,
        start: impl FnOnce(mpsc::Sender<String>) -> F,
    ) -> F::Output {
        let (sender, mut lines) = mpsc::channel(BACKLOG);
        let running = start(sender);
        let showing = async {
            while let Some(line) = lines.recv().await {
                self.show(&line).await;
            }
            self.emit_up_to(self.pending.len()).await;
        };
        // Once the future is over, its sender is dropped, which ends the showing.
        tokio::join!(running, showing).0
    }

    async fn show(&mut self, line: &str) {
        if self.is_in_object || line == "{" {
            self.is_in_object = line != "}";
        } else {
            let added = self.detector.message_in(line);
            let whole_lines = added.rfind('\n').map_or(0, |at| self.pending.len() + at + 1);
            self.pending += &added;
            self.emit_up_to(whole_lines).await;
        }
    }

    async fn emit_up_to(&mut self, end: usize) {
        let text: String = self.pending.drain(..end).collect();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let text = self.secrets.redact(line).into_owned();
            self.events.emit(Event::Said(Remark { role: self.role, text })).await;
        }
    }
}
