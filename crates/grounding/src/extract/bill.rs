//! One record of all the questions that an extraction took.

use llm_core::{
    Answer, AskError, AskErrorKind, Attempt, Certainty, Json, Repair, RepairKind, Rung,
};

#[derive(Default)]
pub struct Bill {
    attempts: Vec<Attempt>,
    /// The first answer, with the repairs of the later ones.
    answer: Option<Answer>,
}

impl Bill {
    /// Takes over the calls of `result`. Those that ask for something a second time are of a higher rung.
    pub fn add_calls(&mut self, result: &mut Result<Answer, AskError>, is_again: bool) {
        let attempts = match result {
            Ok(answer) => &mut answer.attempts,
            Err(error) => &mut error.attempts,
        };
        for mut attempt in attempts.drain(..) {
            if is_again {
                attempt.rung = attempt.rung.max(Rung::AskAgain);
            }
            self.attempts.push(attempt);
        }
    }

    /// Notes a reply that values were taken from, and whether any of them was converted.
    pub fn add_reply(&mut self, mut answer: Answer, is_converted: bool) {
        if is_converted {
            let length = answer.reply.as_ref().map_or(0, |reply| reply.content.len());
            answer.repairs.push(Repair::new(RepairKind::Coercion, 0..length));
            answer.certainty = answer.certainty.max(Certainty::Sure);
            answer.rung = answer.rung.max(Rung::LocalRepair);
        }
        let Some(first) = &mut self.answer else {
            self.answer = Some(answer);
            return;
        };
        first.model = answer.model;
        first.rung = first.rung.max(answer.rung);
        first.certainty = first.certainty.max(answer.certainty);
        first.repairs.append(&mut answer.repairs);
    }

    /// The error for replies that leave no answer.
    pub fn unusable(&self, why: &str, reply: &Json) -> AskError {
        let calls = self.attempts.len();
        let message =
            format!("no answer after {calls} call{}: {why}", if calls == 1 { "" } else { "s" });
        let mut error = AskError::new(AskErrorKind::NoValidAnswer, message);
        error.reply = Some(reply.to_string());
        error
    }

    /// Puts every call on the record of `result`.
    pub fn close<T>(mut self, result: Result<T, AskError>) -> Result<(Answer, T), AskError> {
        let mut error = match (result, self.answer.take()) {
            (Ok(value), Some(mut answer)) => {
                answer.rung =
                    self.attempts.iter().map(|call| call.rung).fold(answer.rung, Rung::max);
                answer.attempts = self.attempts;
                return Ok((answer, value));
            }
            (Ok(_), None) => self.unusable("no model gave a value", &Json::default()),
            (Err(error), _) => error,
        };
        error.attempts = self.attempts;
        Err(error)
    }
}
