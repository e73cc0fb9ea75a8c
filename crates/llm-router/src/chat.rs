//! Plain chat: a climb on which any reply will do.

use llm_core::{
    BoxFuture, BoxStream, ChatError, ChatEvent, ChatModel, ChatReply, ChatRequest, Ending, Flaw,
    Judge, Repaired, event_stream,
};
use tracing::{Instrument, info_span};

use crate::{Router, climb::Climb, failure::chat_error, relay::Subscriber, run::Run};

pub struct AnyReply;

impl Judge for AnyReply {
    type Output = ();

    fn judge<'a>(&'a self, reply: &'a ChatReply) -> BoxFuture<'a, Result<Repaired<()>, Flaw>> {
        let ending = if reply.is_cut() { Ending::Cut } else { Ending::Complete };
        Box::pin(async move { Ok(Repaired::new((), ending, Vec::new())) })
    }
}

/// Plain chat gets the retries and fallbacks, and its content is left alone. Usage sums all calls.
impl ChatModel for Router {
    fn chat<'a>(&'a self, request: &'a ChatRequest) -> BoxFuture<'a, Result<ChatReply, ChatError>> {
        Box::pin(first_reply(self, request, Subscriber::nobody()).instrument(info_span!("chat")))
    }

    fn stream<'a>(
        &'a self,
        request: &'a ChatRequest,
    ) -> BoxStream<'a, Result<ChatEvent, ChatError>> {
        event_stream(move |events| async move {
            let reply = first_reply(self, request, Subscriber::text(&events))
                .instrument(info_span!("chat"))
                .await?;
            let last = [ChatEvent::Usage(reply.usage), ChatEvent::Attempts(reply.attempts)];
            for event in reply.finish.map(ChatEvent::Finish).into_iter().chain(last) {
                events.emit(event).await;
            }
            Ok(())
        })
    }
}

/// The first reply of any model. Its usage, or the error's, sums all calls.
async fn first_reply(
    router: &Router,
    request: &ChatRequest,
    subscriber: Subscriber<'_>,
) -> Result<ChatReply, ChatError> {
    let run = Run::plain(router, request);
    let result = Climb::new(&run, request, &AnyReply).finish(&subscriber).await;
    let attempts = run.take_attempts();
    match result {
        Ok(accepted) => {
            let mut reply = accepted.reply;
            reply.usage = attempts.iter().sum();
            reply.attempts = attempts;
            Ok(reply)
        }
        Err(failures) => {
            router.count(|counters| counters.failures += 1);
            let mut error = chat_error(failures);
            error.usage = attempts.iter().sum();
            error.attempts = attempts;
            Err(error)
        }
    }
}
