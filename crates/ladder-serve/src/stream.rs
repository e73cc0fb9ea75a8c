//! Sending a reply as server-sent events, at a pace that one client cannot impose on the others.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::Body,
    http::{HeaderMap, header},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use ladder::llm_core::{ChatEvent, ChatReply, event_stream};
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, timeout, timeout_at},
};

use crate::{
    admission::Place,
    api::Encoder,
    complete::{GRACE, Job},
    failure::Failure,
    finished::{Finished, Progress},
    shared::Shared,
};

/// Any longer is as good as never, and could overflow a clock.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// Until there is something to send, or a keep-alive is due, a failure can still be a status.
pub async fn respond(
    shared: &Arc<Shared>,
    job: Job,
    encoder: Box<dyn Encoder>,
    place: Place,
) -> Result<Response, Failure> {
    let first_model = job.first_model();
    let mut writer = Writer::start(shared, job, encoder, place);
    let first = writer.next().await?;
    let so_far = Finished::from(writer.reply.clone());
    let known = match &first {
        Some(Progress::Done(finished)) => finished,
        _ => &so_far,
    };
    let headers = if first.is_some() { known.headers() } else { HeaderMap::new() };
    // A stream of settled values starts before any model has given its name.
    let model = if known.model().is_empty() { &first_model } else { known.model() };
    let start = writer.encoder.start(model) + &writer.write(Ok(first));
    let rest = stream::unfold(writer, |mut writer| async {
        if writer.has_ended {
            return None;
        }
        let next = writer.next().await;
        Some((writer.write(next), writer))
    });
    let events = stream::iter([start]).chain(rest).map(Ok::<_, Infallible>);
    let kind = [(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-cache")];
    Ok((headers, kind, Body::from_stream(events)).into_response())
}

struct Writer {
    encoder: Box<dyn Encoder>,
    progress: mpsc::Receiver<Result<Progress, Failure>>,
    /// Dropping it cancels the job.
    _task: JoinSet<()>,
    /// All that has come.
    reply: ChatReply,
    since: Instant,
    last_written: Instant,
    has_ended: bool,
    shared: Arc<Shared>,
}

impl Writer {
    fn start(shared: &Arc<Shared>, job: Job, encoder: Box<dyn Encoder>, place: Place) -> Self {
        let mut events = event_stream(move |out| async move {
            let finished = job.run(Some(&out)).await?;
            out.emit(Progress::Done(finished.into())).await;
            Ok(())
        });
        let (sender, progress) = mpsc::channel(1);
        let forward = async move {
            while let Ok(slot) = sender.reserve().await
                && let Some(event) = events.next().await
            {
                slot.send(event);
            }
        };
        // A task of its own gives up the place on time, even if nothing asks for more of the body.
        let time = shared.deadline().saturating_add(GRACE);
        let mut task = JoinSet::new();
        task.spawn(async move {
            let _place = place;
            _ = timeout(time, forward).await;
        });
        let now = Instant::now();
        Self {
            encoder,
            progress,
            _task: task,
            reply: ChatReply::default(),
            since: now,
            last_written: now,
            has_ended: false,
            shared: shared.clone(),
        }
    }

    /// The next thing to send, or None if a keep-alive is due first.
    async fn next(&mut self) -> Result<Option<Progress>, Failure> {
        let time = self.shared.deadline().min(LONGEST) + GRACE;
        let until =
            (self.last_written + self.shared.options.keep_alive.min(time)).min(self.since + time);
        loop {
            match timeout_at(until, self.progress.recv()).await {
                Ok(Some(Ok(Progress::Piece(
                    event @ (ChatEvent::Model(_) | ChatEvent::Provider(_) | ChatEvent::Attempts(_)),
                )))) => self.reply.push(event),
                Ok(Some(progress)) => return progress.map(Some),
                Err(_) if self.since.elapsed() < time => return Ok(None),
                _ => return Err(Failure::late()),
            }
        }
    }

    fn write(&mut self, progress: Result<Option<Progress>, Failure>) -> String {
        let events = match progress {
            Ok(None) => self.encoder.keep_alive(),
            Ok(Some(Progress::Piece(event))) => self.push(event),
            Ok(Some(Progress::Done(finished))) => self.end(*finished),
            Err(failure) => {
                self.has_ended = true;
                self.shared.metrics.note_broken_stream();
                self.encoder.fail(&failure)
            }
        };
        if !events.is_empty() {
            self.last_written = Instant::now();
        }
        events
    }

    fn push(&mut self, event: ChatEvent) -> String {
        let events = self.encoder.push(&event, &self.reply);
        self.reply.push(event);
        events
    }

    fn end(&mut self, finished: Finished) -> String {
        self.has_ended = true;
        let mut events = String::new();
        // The headers have gone out long ago, and `usage` tells of only one call.
        if finished.reply.attempts.len() > 1 {
            for (name, value) in &finished.totals() {
                events += &format!(": {name}: {}\n", value.to_str().unwrap_or_default());
            }
            events += "\n";
        }
        for event in finished.reply.into_events() {
            events += &self.push(event);
        }
        events + &self.encoder.end(&self.reply)
    }
}
