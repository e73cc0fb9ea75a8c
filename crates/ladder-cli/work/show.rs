//! What the user sees of a run.

use ladder::{
    llm_core::{Completion, text::excerpt},
    worker_audit::{Event, Output, Role, Stop, Summary},
};

use crate::{
    failure::{Failure, Outcome},
    output::{self, plural},
};

/// How many characters of a message stand in the line on its turn.
const IN_TURN: usize = 200;
/// How many of a line that a program writes are shown, and of the reason for a stop.
const IN_FULL: usize = 1000;

pub struct Show {
    has_log: bool,
    /// Who had the last turn.
    last_role: Role,
}

impl Show {
    pub fn new(has_log: bool) -> Self {
        Self { has_log, last_role: Role::Worker }
    }

    /// Shows `event`. The end of a run that is not done is a failure.
    pub fn event(&mut self, event: &Event) -> Outcome {
        match event {
            Event::Said(remark) => {
                output::note(&format!("  {} | {}", remark.role, excerpt(&remark.text, IN_FULL)));
            }
            Event::Worked(work) => {
                let said = work.claim.message(&work.output.text);
                self.turn(Role::Worker, work.round, &work.claim, &work.output, said);
                if !work.is_audited {
                    output::note(&format!("round {}, auditor: skipped", work.round));
                }
            }
            Event::Checked(check) => {
                let result = check
                    .fault
                    .as_ref()
                    .map_or("passed".into(), |fault| format!("failed ({fault})"));
                output::note(&format!(
                    "round {}, check: {result} {}",
                    check.round,
                    excerpt(&check.command, IN_TURN)
                ));
            }
            Event::Audited(audit) => {
                let said = audit.doubt.as_deref().or(audit.advice.as_deref()).unwrap_or_default();
                self.turn(Role::Auditor, audit.round, &audit.verdict, &audit.output, said);
            }
            Event::Ended(summary) => return self.end(summary),
            _ => {}
        }
        Ok(())
    }

    /// One line on a turn: how it was read, and what went wrong or else what was said.
    fn turn(
        &mut self,
        role: Role,
        round: usize,
        reading: &Completion,
        output: &Output,
        said: &str,
    ) {
        let status =
            if output.fault.is_some() { "stopped".into() } else { reading.status.to_string() };
        let length = if reading.obstacle.is_some() { IN_FULL } else { IN_TURN };
        let shown = excerpt(output.fault.as_deref().unwrap_or(said), length);
        output::note(&format!(
            "round {round}, {role}: {status} (method: {}) {shown}",
            reading.method
        ));
        self.last_role = role;
    }

    fn end(&self, summary: &Summary) -> Outcome {
        if let Some(cost) = summary.cost {
            output::note(&format!("cost: {cost}"));
        }
        let rounds = plural(summary.rounds, "round");
        let again =
            if self.has_log { "add --resume" } else { "start again (a run with --log can resume)" };
        Err(Failure::NoResult(match summary.stop {
            Stop::Done => return output::text(&summary.text),
            Stop::Impossible => "the auditor's verdict is IMPOSSIBLE; change the task, or remove what stands in its way".into(),
            Stop::UsageLimit => format!("the {} has reached a usage limit; wait until it is lifted, and {again}", self.last_role),
            Stop::NoVerdict => format!("the auditor broke off twice without a verdict; mend it or raise its limits, and {again}"),
            Stop::MaxCost => format!("the cost has reached --max-cost after {rounds}; raise it, and {again}"),
            Stop::UnknownCost => format!("the {}'s turn reported no cost, so --max-cost cannot hold this run; give its model a price, or limit the run with --max-rounds instead, and {again}", self.last_role),
            _ => format!("the task was not done after {rounds}; raise --max-rounds, and {again}"),
        }))
    }
}
