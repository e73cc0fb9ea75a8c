//! The first two rungs: whether a reply, as it is or repaired locally, is an answer.

use llm_core::{
    Certainty, ChatReply, Ending, FinishReason, Json, RepairError, RepairKind, Repaired, Schema,
    Stopped, text::after_reasoning,
};

use crate::Router;

/// Why a reply is no answer.
pub struct Flaw {
    /// What to tell the model and the user.
    pub problem: String,
    /// Whether it broke off.
    pub is_cut: bool,
    /// Whether the answer may be in it, for a repair model to find.
    pub is_restorable: bool,
}

impl Flaw {
    fn cut(problem: &str) -> Self {
        Self { problem: problem.to_owned(), is_cut: true, is_restorable: false }
    }
}

pub fn judge(
    router: &Router,
    reply: &ChatReply,
    schema: Option<&dyn Schema>,
) -> Result<Repaired, Flaw> {
    let (text, policy) = (reply.content.as_str(), &router.policy);
    let stopped = Stopped::from(reply.finish.as_ref());
    let is_whole = |ending| {
        ending == Ending::Complete || (ending == Ending::Unclosed && stopped == Stopped::ByItself)
    };
    let read = match policy.local_repair {
        true => router.local.repair(text, schema, stopped).map_err(|error| match error {
            RepairError::NoAnswer => "it holds no JSON".to_owned(),
            error => error.to_string(),
        }),
        false => strictly(text, schema),
    };
    // When the tokens ran out, only a value that needs no repair and shows its own end is whole.
    let shows_end = |read: &Repaired| read.certainty == Certainty::Exact && !hides_end(read);
    let problem = match (read, &reply.finish) {
        (Ok(read), Some(FinishReason::Length)) if shows_end(&read) => return Ok(read),
        (_, Some(FinishReason::Length)) => {
            return Err(Flaw::cut("it was cut off at the token limit"));
        }
        _ if reply.is_cut() => return Err(Flaw::cut("the server cut it off")),
        (Ok(read), _)
            if !is_whole(read.ending) || (stopped != Stopped::ByItself && hides_end(&read)) =>
        {
            return Err(Flaw::cut("it stops in the middle of the JSON"));
        }
        (Ok(read), _) => match read.repairs.iter().find(|repair| repair.kind.is_guess()) {
            Some(guess) if !policy.accept_guess => {
                format!("reading it takes a guess ({})", guess.kind.describe())
            }
            _ if read.certainty == Certainty::Guess && !policy.accept_guess => {
                "reading it takes a guess".to_owned()
            }
            _ => return Ok(read),
        },
        (Err(problem), _) => problem,
    };
    if after_reasoning(text).is_empty() {
        return Err(Flaw {
            problem: "it is empty".to_owned(),
            is_cut: false,
            is_restorable: false,
        });
    }
    match router.local.repair(text, None, stopped) {
        Ok(read) if !is_whole(read.ending) => Err(Flaw::cut("it stops in the middle of the JSON")),
        Err(_)
            if stopped != Stopped::ByItself && text.trim_end().ends_with(char::is_alphanumeric) =>
        {
            Err(Flaw::cut("it stops in mid-sentence"))
        }
        _ => Err(Flaw { problem, is_cut: false, is_restorable: true }),
    }
}

/// Whether the text has no bracket or quote to show that the value is all there.
fn hides_end(read: &Repaired) -> bool {
    read.value.view().is_number()
        || read
            .repairs
            .iter()
            .any(|repair| matches!(repair.kind, RepairKind::KeyValueLines | RepairKind::Sequence))
}

fn strictly(text: &str, schema: Option<&dyn Schema>) -> Result<Repaired, String> {
    let value = Json::new(text).map_err(|error| format!("it is not valid JSON ({error})"))?;
    let checked = schema
        .map_or(Ok(()), |schema| schema.validate(&value).and_then(|()| schema.reject_echo(&value)));
    checked
        .map(|()| Repaired::exact(value))
        .map_err(|violations| RepairError::Mismatch(violations).to_string())
}
