//! Plain chat: a climb on which any reply will do.

use llm_core::{BoxFuture, ChatError, ChatReply, ChatRequest, Ending, Flaw, Judge, Repaired};

use crate::{Router, climb::Climb, run::Run, setback::chat_error, watch::Audience};

pub struct AnyReply;

impl Judge for AnyReply {
    type Output = ();

    fn judge<'a>(&'a self, reply: &'a ChatReply) -> BoxFuture<'a, Result<Repaired<()>, Flaw>> {
        let ending = if reply.is_cut() { Ending::Cut } else { Ending::Complete };
        Box::pin(async move { Ok(Repaired::new((), ending, Vec::new())) })
    }
}

/// The first reply of any model. Its usage, or the error's, sums all calls.
pub async fn reply(
    router: &Router,
    request: &ChatRequest,
    audience: Audience<'_>,
) -> Result<ChatReply, ChatError> {
    let run = Run::plain(router);
    let result = Climb::new(&run, request, &AnyReply).finish(&audience).await;
    let attempts = run.take_attempts();
    match result {
        Ok(accepted) => {
            let mut reply = accepted.reply;
            reply.usage = attempts.iter().sum();
            reply.attempts = attempts;
            Ok(reply)
        }
        Err(setbacks) => {
            router.count(|counters| counters.failures += 1);
            let mut error = chat_error(setbacks);
            error.usage = attempts.iter().sum();
            error.attempts = attempts;
            Err(error)
        }
    }
}
