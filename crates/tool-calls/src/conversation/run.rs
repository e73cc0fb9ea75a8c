//! Running a reply's calls, all at once.

use std::{panic::AssertUnwindSafe, time::Duration};

use futures_util::{FutureExt, StreamExt, stream::FuturesUnordered};
use llm_core::Emitter;
use tokio::sync::mpsc;

use super::{Conversation, Event};
use crate::{Call, Progress, Toolbox};

/// The most characters of a result that the model is shown.
const MAX_RESULT: usize = 32_000;

/// Why a call gave no result. The model is told this text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// It was not approved.
    #[error("the user declined this call")]
    Declined,
    /// The tool was only declared.
    #[error("this tool cannot be run here")]
    NotRunnable,
    /// It took longer than this.
    #[error("the tool was stopped after {0:?}")]
    TimedOut(Duration),
    /// The tool panicked.
    #[error("the tool crashed")]
    Crashed,
    /// The tool failed, in these words.
    #[error("{0}")]
    Failed(String),
}

impl Conversation {
    pub(super) async fn run_all(&mut self, calls: Vec<Call>, events: &Emitter<Event>) {
        let mut running = FuturesUnordered::new();
        for call in calls {
            events.emit(Event::Call(call.clone())).await;
            let is_approved = match &self.approver {
                Some(approve) => approve(call.clone()).await,
                None => true,
            };
            let tools = &self.tools;
            let timeout = self.timeout;
            running.push(async move {
                let output = if is_approved {
                    run(tools, &call, timeout, events).await
                } else {
                    Err(RunError::Declined)
                };
                (call.id, output)
            });
        }
        while let Some((id, output)) = running.next().await {
            self.history
                .answer(&id, output.clone().unwrap_or_else(|error| format!("Error: {error}")));
            events.emit(Event::Result { id, output }).await;
        }
    }
}

async fn run(
    tools: &Toolbox,
    call: &Call,
    timeout: Duration,
    events: &Emitter<Event>,
) -> Result<String, RunError> {
    let handler = tools
        .find(&call.name)
        .and_then(|entry| entry.handler.as_ref())
        .ok_or(RunError::NotRunnable)?;
    let (sender, mut news) = mpsc::channel(16);
    let work = AssertUnwindSafe(async { handler(call.arguments.clone(), Progress(sender)).await })
        .catch_unwind();
    let mut work = std::pin::pin!(tokio::time::timeout(timeout, work));
    let tell = |text| events.emit(Event::Progress { id: call.id.clone(), text });
    let output = loop {
        tokio::select! {
            biased;
            output = &mut work => break output,
            Some(text) = news.recv() => tell(text).await,
        }
    };
    news.close();
    while let Ok(text) = news.try_recv() {
        tell(text).await;
    }
    match output {
        Ok(Ok(Ok(result))) => Ok(shorten(result)),
        Ok(Ok(Err(words))) => Err(RunError::Failed(shorten(words))),
        Ok(Err(_)) => Err(RunError::Crashed),
        Err(_) => Err(RunError::TimedOut(timeout)),
    }
}

fn shorten(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_RESULT) {
        let left_out = text.len() - end;
        text.replace_range(end.., &format!("\n[{left_out} more bytes are left out]"));
    }
    text
}
