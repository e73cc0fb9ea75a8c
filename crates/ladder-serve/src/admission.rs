//! Letting a request in: its place among the others, its share of memory, and its body.

use std::time::Duration;

use axum::{
    body::{Body, HttpBody},
    http::{HeaderMap, StatusCode},
};
use futures_util::TryStreamExt;
use tokio::{
    sync::OwnedSemaphorePermit,
    time::{Instant, timeout_at},
};

use crate::{failure::Failure, heavy, shared::Shared};

/// A larger body is read on a thread of its own.
const LIGHT_BODY: usize = 32 << 10;
/// A larger body counts against the budget of bytes. The limit on requests bounds the smaller ones.
const SMALL_BODY: usize = 128 << 10;
/// How much of a refused body is read and dropped, since a client that is still sending would not hear the refusal.
const MAX_DROPPED: usize = 64 << 20;
/// How long a client may wait for memory, and how long it may then take to send its body.
const PATIENCE: Duration = Duration::from_secs(60);

/// What a request holds until it is answered.
pub struct Place {
    _request: OwnedSemaphorePermit,
    _memory: Option<OwnedSemaphorePermit>,
}

pub fn kibibytes(bytes: usize) -> u32 {
    bytes.div_ceil(1024).min(1 << 28) as u32
}

/// What `read` makes of a request's body, and the request's place.
pub async fn admit<T: Send + 'static>(
    shared: &Shared,
    headers: &HeaderMap,
    body: Body,
    read: impl FnOnce(&[u8]) -> Result<T, Failure> + Send + 'static,
) -> Result<(T, Place), Failure> {
    shared.guard.check(headers)?;
    let request = shared.places.clone().try_acquire_owned().map_err(|_| Failure::busy())?;
    let (body, memory) = receive(shared, body).await?;
    let read = if body.len() <= LIGHT_BODY {
        read(&body)
    } else {
        heavy::spawn(body.len(), move || read(&body)).await
    };
    Ok((read?, Place { _request: request, _memory: memory }))
}

async fn receive(
    shared: &Shared,
    source: Body,
) -> Result<(Vec<u8>, Option<OwnedSemaphorePermit>), Failure> {
    let limit = shared.options.max_body_bytes;
    let expected =
        source.size_hint().exact().map_or(limit, |length| length.try_into().unwrap_or(usize::MAX));
    let patience = PATIENCE.min(shared.deadline());
    let mut until = Instant::now() + patience;
    let mut chunks = source.into_data_stream();
    let mut body = Vec::new();
    let mut memory = None;
    let mut refusal = None;
    let mut dropped = 0;
    while dropped <= MAX_DROPPED {
        let next = timeout_at(until, chunks.try_next()).await.map_err(|_| slow())?;
        let next = next.map_err(|_| Failure::bad_request("the body broke off; send it again"))?;
        let Some(chunk) = next else { break };
        let length = body.len() + chunk.len();
        if refusal.is_some() {
            dropped += chunk.len();
        } else if length.max(expected) > limit {
            refusal = Some(too_large(limit));
        } else {
            if length > SMALL_BODY && memory.is_none() {
                memory = reserve(shared, expected, until).await;
                refusal = memory.is_none().then(Failure::busy);
                until = Instant::now() + patience;
            }
            body.extend_from_slice(&chunk);
        }
    }
    if let Some(refusal) = refusal {
        return Err(refusal);
    }
    // A body of unknown length has reserved the most that it could be.
    let needed =
        |mut all: OwnedSemaphorePermit| all.split(kibibytes(body.len()) as usize).unwrap_or(all);
    let memory = memory.map(needed);
    Ok((body, memory))
}

/// Waits for a share of the budget. A body that is larger than all of it has it to itself.
async fn reserve(shared: &Shared, bytes: usize, until: Instant) -> Option<OwnedSemaphorePermit> {
    let share = kibibytes(bytes.min(shared.options.max_bytes_in_flight));
    timeout_at(until, shared.memory.clone().acquire_many_owned(share)).await.ok()?.ok()
}

fn slow() -> Failure {
    Failure::new(
        StatusCode::REQUEST_TIMEOUT,
        "slow_request",
        "the body took too long to arrive; send it again",
    )
}

fn too_large(limit: usize) -> Failure {
    let message = format!("the body is over {limit} bytes; send less, or raise the proxy's limit");
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "request_too_large", message)
}
