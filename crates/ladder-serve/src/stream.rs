//! Sending a reply as server-sent events, at a pace that one client cannot impose on the others.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, TryStreamExt, stream};
use ladder::llm_core::{BoxStream, ChatEvent, ChatReply, event_stream};
use tokio::{
    sync::{OwnedSemaphorePermit, mpsc},
    time::{Instant, timeout},
};

use crate::{
    api::Encoder,
    complete::Job,
    failure::Failure,
    finished::{Finished, Progress},
    shared::Shared,
};

/// How long after the deadline a client may still take the error that says so.
const GRACE: Duration = Duration::from_millis(250);

/// Until there is something to send, a failure can still be a status.
pub async fn respond(
    shared: &Arc<Shared>,
    job: Job,
    encoder: Box<dyn Encoder>,
    place: OwnedSemaphorePermit,
) -> Result<Response, Failure> {
    let since = Instant::now();
    let first_model = job.first_model();
    let mut progress = event_stream(move |out| async move {
        let finished = job.run(Some(&out)).await?;
        out.emit(Progress::Done(finished.into())).await;
        Ok(())
    });
    let mut reply = ChatReply::default();
    let first = loop {
        match progress.try_next().await?.ok_or_else(Failure::ended)? {
            Progress::Piece(event @ (ChatEvent::Model(_) | ChatEvent::Attempts(_))) => {
                reply.push(event)
            }
            first => break first,
        }
    };
    let so_far = Finished::from(reply);
    let known = if let Progress::Done(finished) = &first { finished } else { &so_far };
    let headers = known.headers();
    let mut writer = Writer { encoder, reply: ChatReply::default(), shared: shared.clone() };
    // A stream of settled values starts before any model has given its name.
    let model = Some(known.model()).filter(|model| !model.is_empty()).unwrap_or(&first_model);
    let start = writer.encoder.start(model) + &writer.write(Ok(first));

    // A task of its own gives up the place on time, even if nothing asks for more of the body.
    let (sender, mut receiver) = mpsc::channel(1);
    let time_left = shared.deadline().saturating_add(GRACE).saturating_sub(since.elapsed());
    let pump = tokio::spawn(async move {
        let _place = place;
        tokio::select! {
            sent = timeout(time_left, writer.pump(progress, &sender)) => {
                sent.err().map(|_| writer.write(Err(Failure::stalled())))
            }
            () = sender.closed() => None,
        }
    });
    let last = stream::once(async { pump.await.ok().flatten().unwrap_or_default() });
    let events = stream::iter([start])
        .chain(stream::poll_fn(move |context| receiver.poll_recv(context)))
        .chain(last);
    let kind = [(header::CONTENT_TYPE, "text/event-stream"), (header::CACHE_CONTROL, "no-cache")];
    Ok((headers, kind, Body::from_stream(events.map(Ok::<_, Infallible>))).into_response())
}

struct Writer {
    encoder: Box<dyn Encoder>,
    /// All that has been sent.
    reply: ChatReply,
    shared: Arc<Shared>,
}

impl Writer {
    async fn pump(
        &mut self,
        mut progress: BoxStream<'static, Result<Progress, Failure>>,
        sender: &mpsc::Sender<String>,
    ) {
        while let Some(next) = progress.next().await {
            let events = self.write(next);
            if !events.is_empty() && sender.send(events).await.is_err() {
                return;
            }
        }
    }

    fn write(&mut self, progress: Result<Progress, Failure>) -> String {
        match progress {
            Ok(Progress::Piece(event)) => self.push(event),
            Ok(Progress::Done(finished)) => {
                let rest: String = finished
                    .reply
                    .into_events()
                    .into_iter()
                    .map(|event| self.push(event))
                    .collect();
                rest + &self.encoder.end(&self.reply)
            }
            Err(failure) => {
                self.shared.metrics.note_broken_stream();
                self.encoder.fail(&failure)
            }
        }
    }

    fn push(&mut self, event: ChatEvent) -> String {
        let events = self.encoder.push(&event, &self.reply);
        self.reply.push(event);
        events
    }
}
