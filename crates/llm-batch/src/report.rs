//! The line that reports on a job.

use llm_core::{Answer, AskError, Attempt, Json, Poll};
use serde::Serialize;

use crate::{Label, journal::Ticket};

/// The format of a report. Reports of format 1 do not name theirs.
pub const VERSION: u32 = 3;

/// What came of one job.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The job's place in the input, from 0.
    pub index: usize,
    /// One line of JSON: the job's label, and its [`outcome`].
    pub json: Json,
    /// Whether it is from an earlier run.
    pub is_kept: bool,
}

impl Report {
    /// The answer's value, if there is an answer.
    pub fn value(&self) -> Option<Json> {
        self.json.view().get("value").map(Json::from)
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome<'a> {
    Answered {
        ok: bool,
        #[serde(flatten)]
        answer: &'a Answer,
    },
    Unanswered {
        ok: bool,
        error: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        reply: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        vote: Option<&'a Poll>,
        attempts: &'a [Attempt],
    },
}

/// `result` as it is reported: `ok`, and then the answer, or the error with all that it cost.
pub fn outcome(result: &Result<Answer, AskError>) -> impl Serialize + '_ {
    match result {
        Ok(answer) => Outcome::Answered { ok: true, answer },
        Err(error) => Outcome::Unanswered {
            ok: false,
            error: &error.message,
            reply: error.reply.as_deref(),
            vote: error.vote.as_deref(),
            attempts: &error.attempts,
        },
    }
}

#[derive(Serialize)]
struct Line<'a, T> {
    #[serde(flatten)]
    label: &'a Label,
    #[serde(flatten)]
    outcome: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    version: u32,
}

pub fn line(ticket: &Ticket, result: &Result<Answer, AskError>) -> Json {
    let line = Line {
        label: &ticket.job.label,
        outcome: outcome(result),
        subject: ticket.subject.map(|digest| format!("{digest:016x}")),
        fingerprint: ticket.fingerprint.map(|digest| format!("{digest:032x}")),
        version: VERSION,
    };
    // All its keys are strings, so it always serializes.
    Json::encode(&line).unwrap_or_default().compact()
}

/// `report` for a job that has moved to `line`.
pub fn moved(report: &Json, line: usize) -> Json {
    let members = report.view().members().unwrap_or_default();
    let members = members.iter().map(|(name, value)| match name.as_str() {
        r#""line""# => format!(r#""line":{line}"#),
        name => format!("{name}:{}", value.as_str()),
    });
    Json::new(format!("{{{}}}", members.collect::<Vec<_>>().join(",")))
        .unwrap_or_else(|_| report.clone())
}
