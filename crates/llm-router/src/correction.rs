//! Asking again: what the model is told, and how many tokens it gets.

use llm_core::{
    ChatReply, ChatRequest, Flaw, Message, Role,
    reasoning::after_reasoning,
    text::{enclose, head},
};

/// The most characters of a failed reply that are shown back to the model.
const MAX_ECHO: usize = 4000;
/// The token limit after a cut, when none had been set, and the most that it is ever raised to.
const FIRST_RAISE: u32 = 4096;
const MAX_RAISE: u32 = 65_536;

/// A refused reply, and what was wrong with it.
pub struct Correction {
    said: String,
    problem: String,
}

impl Correction {
    pub fn new(reply: &ChatReply, flaw: &Flaw) -> Self {
        let mut said = after_reasoning(&reply.content).to_owned();
        for call in &reply.tool_calls {
            said.extend([call.name.as_deref().unwrap_or_default(), &call.arguments]);
        }
        let problem = flaw.problem.trim_end_matches('.').to_owned();
        Self { said: head(&said, MAX_ECHO).to_owned(), problem }
    }

    /// Leaves the question and the correction together in the last turn. A server that is short of
    /// context drops the oldest turns, and a model that has lost the question invents an answer.
    pub fn add_to(&self, request: &mut ChatRequest) {
        let messages = &mut request.messages;
        let complaint =
            format!("That reply cannot be used: {}.\nAnswer again, corrected.", self.problem);
        if let Some(question) = messages.last_mut().filter(|last| last.role == Role::User) {
            let said = enclose("reply", &self.said);
            return question.content.append(&format!("Your last reply was:\n{said}\n{complaint}"));
        }
        // After a tool's result, some servers take a user's turn only once the model has had one.
        let question = messages.iter().rfind(|message| message.role == Role::User).cloned();
        let mut question = question.unwrap_or_else(|| Message::user("Go on."));
        question.content.append(&complaint);
        messages.push(Message::assistant(if self.said.is_empty() {
            "(no answer)"
        } else {
            &self.said
        }));
        messages.push(question);
    }
}

/// The token limit to ask again with, after a reply of `written` tokens ran into `limit`.
pub fn more_tokens(limit: Option<u32>, written: u64) -> u32 {
    let written = u32::try_from(written).unwrap_or(u32::MAX);
    let raised =
        limit.map_or(written.saturating_mul(2).max(FIRST_RAISE), |limit| limit.saturating_mul(2));
    raised.min(MAX_RAISE.max(limit.unwrap_or(0)))
}
