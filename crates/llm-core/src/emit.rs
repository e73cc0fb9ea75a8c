//! Writing a stream as straight-line async code.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::{Arc, Mutex, PoisonError},
    task::{Context, Poll},
};

use futures_core::Stream;

use crate::{BoxFuture, BoxStream};

/// A stream of what `produce` emits, ending with its error if it fails.
///
/// No task is spawned: the work advances only while the stream is polled, and ends when the
/// stream is dropped.
pub fn event_stream<'a, T, E, F>(
    produce: impl FnOnce(Emitter<T>) -> F,
) -> BoxStream<'a, Result<T, E>>
where
    T: Send + 'a,
    E: 'a,
    F: Future<Output = Result<(), E>> + Send + 'a,
{
    let slot = Arc::new(Mutex::new(None));
    let work = Box::pin(produce(Emitter(slot.clone())));
    Box::pin(Events { slot, work: Some(work) })
}

/// The sending side of an [`event_stream`]. Use it only inside that stream's own future.
#[derive(Debug)]
pub struct Emitter<T>(Arc<Mutex<Option<T>>>);

impl<T> Emitter<T> {
    /// Hands over `event`, and returns when the consumer asks for the next one.
    pub async fn emit(&self, event: T) {
        let mut event = Some(event);
        poll_fn(|context| {
            let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if event.is_none() {
                return Poll::Ready(());
            }
            if slot.is_none() {
                *slot = event.take();
            }
            // Combinators inside the work poll only the futures that were woken.
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }
}

struct Events<'a, T, E> {
    slot: Arc<Mutex<Option<T>>>,
    work: Option<BoxFuture<'a, Result<(), E>>>,
}

impl<T, E> Stream for Events<'_, T, E> {
    type Item = Result<T, E>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Some(work) = &mut self.work else { return Poll::Ready(None) };
        if let Poll::Ready(end) = work.as_mut().poll(context) {
            self.work = None;
            return Poll::Ready(end.err().map(Err));
        }
        match self.slot.lock().unwrap_or_else(PoisonError::into_inner).take() {
            Some(event) => Poll::Ready(Some(Ok(event))),
            None => Poll::Pending,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use futures_util::{StreamExt, future::join};

    use super::*;

    #[tokio::test]
    async fn concurrent_events_all_arrive_before_the_error() {
        let stream = event_stream(|events| async move {
            join(events.emit(1), events.emit(2)).await;
            Err("broke")
        });
        assert_eq!(stream.collect::<Vec<_>>().await, [Ok(1), Ok(2), Err("broke")]);
    }

    #[tokio::test]
    async fn work_after_an_event_waits_for_the_consumer() {
        let went_on = &AtomicBool::new(false);
        let mut stream = event_stream(|events| async move {
            events.emit(1).await;
            went_on.store(true, Ordering::SeqCst);
            Ok::<_, ()>(())
        });
        assert_eq!(stream.next().await, Some(Ok(1)));
        assert!(!went_on.load(Ordering::SeqCst));
        assert_eq!(stream.next().await, None);
        assert!(went_on.load(Ordering::SeqCst));
    }
}
