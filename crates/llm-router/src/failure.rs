//! Why each model gave no answer, and the one error that tells of them all.

use llm_core::{
    AskError, AskErrorKind, Attempt, Category, ChatError, ChatReply, FinishReason, Flaw, Remedy,
    Scope, text::printable,
};

use crate::{Model, budget::out_of_budget};

pub const NO_MODELS: &str = "there is no model to ask; name at least one";

/// Why one model gave no answer.
pub struct ModelFailure {
    model: Model,
    pub cause: Cause,
    /// Its last reply that could not be used.
    pub reply: Option<ChatReply>,
    /// Whether a call showed the cause, which may also be remembered from earlier requests.
    pub was_called: bool,
}

pub enum Cause {
    /// Its last call brought no reply.
    Failed(ChatError),
    /// The judge refused its last reply.
    Flawed(Flaw),
}

impl ModelFailure {
    pub fn new(model: &Model) -> Self {
        let cause = Cause::Failed(out_of_budget());
        Self { model: model.clone(), cause, reply: None, was_called: false }
    }

    fn explain(&self) -> String {
        let flaw = match &self.cause {
            Cause::Failed(error) => return error.message.clone(),
            Cause::Flawed(flaw) => flaw,
        };
        let problem = flaw.problem.trim_end_matches('.');
        let advice =
            match (&flaw.remedy, self.reply.as_ref().and_then(|reply| reply.finish.as_ref())) {
                (Remedy::GiveUp, _) => "",
                (_, Some(FinishReason::Length)) => "; raise the token limit, or ask for less",
                _ => "; try a clearer prompt, a simpler schema or a stronger model",
            };
        format!("its last reply cannot be used: {problem}{advice}")
    }

    fn failure(self) -> Option<ChatError> {
        match self.cause {
            Cause::Failed(error) => Some(error),
            Cause::Flawed(_) => None,
        }
    }
}

/// The error of plain chat. What a call has just shown says more than what was remembered.
pub fn chat_error(mut failures: Vec<ModelFailure>) -> ChatError {
    failures.truncate(1 + failures.iter().rposition(|failure| failure.was_called).unwrap_or(0));
    let failure = failures.pop().and_then(ModelFailure::failure);
    failure.unwrap_or_else(|| ChatError::new(Category::Permanent, Scope::Request, NO_MODELS))
}

/// The error of a judged request, with a line for each model.
pub fn ask_error(mut failures: Vec<ModelFailure>, attempts: Vec<Attempt>) -> AskError {
    // Models that failed alike, as on one bad key, share one line.
    let mut lines: Vec<(Vec<String>, String)> = Vec::new();
    let is_mixed = failures.windows(2).any(|pair| !pair[0].model.shares_provider(&pair[1].model));
    for failure in &failures {
        let why = failure.explain();
        let name = match failure.model.provider() {
            Some(provider) if is_mixed => format!("{}@{provider}", failure.model.id),
            _ => failure.model.id.clone(),
        };
        match lines.iter_mut().find(|(_, earlier)| *earlier == why) {
            Some((models, _)) if models.contains(&name) => {}
            Some((models, _)) => models.push(name),
            None => lines.push((vec![name], why)),
        }
    }
    let separator = if lines.len() == 1 { " " } else { "\n  " };
    let line = |(models, why): &(Vec<String>, String)| {
        format!("{separator}{}: {why}", printable(&models.join(", ")))
    };
    let message = format!(
        "no answer after {} call{}:{}",
        attempts.len(),
        if attempts.len() == 1 { "" } else { "s" },
        lines.iter().map(line).collect::<String>()
    );
    let reply = failures.iter_mut().rev().find_map(|failure| failure.reply.take());
    let kind =
        if reply.is_some() { AskErrorKind::NoValidAnswer } else { AskErrorKind::Unavailable };
    let mut error = AskError::new(kind, message);
    error.cause = failures.pop().and_then(ModelFailure::failure).map(Box::new);
    error.reply = reply.map(|reply| reply.content);
    error.attempts = attempts;
    error
}
