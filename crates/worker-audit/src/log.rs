//! The log of a run, from which a later run resumes.

use llm_core::{CompletionDetector, Cost};
use serde::{Deserialize, Serialize};

use crate::{Error, Event, Output, state::State};

/// The format's version. Lines that name none are of version 1, which has no tasks and no checks.
const VERSION: u32 = 2;

/// The last run in a log of JSON Lines. The default is a run that has not begun.
#[derive(Clone, Debug, Default)]
pub struct Log {
    turns: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Worked,
    Checked,
    Audited,
    Ended,
    Said,
}

/// What resuming needs of an event.
#[derive(Clone, Debug, Deserialize)]
struct Line {
    event: Kind,
    text: String,
    round: Option<usize>,
    task: Option<String>,
    command: Option<String>,
    fault: Option<String>,
    cost: Option<f64>,
    #[serde(default)]
    attempts: Vec<Call>,
}

#[derive(Clone, Debug, Deserialize)]
struct Call {
    cost: Option<f64>,
}

#[derive(Deserialize)]
struct Version {
    version: Option<u32>,
}

#[derive(Serialize)]
struct Versioned<'a> {
    #[serde(flatten)]
    event: &'a Event,
    version: u32,
}

impl Log {
    /// `event` as it is written to a log.
    pub fn entry(event: &Event) -> impl Serialize + '_ {
        Versioned { event, version: VERSION }
    }

    /// Reads the text of a log. A line that was torn off by a crash is passed over.
    ///
    /// # Errors
    /// If a line is no event, or is in a later format.
    pub fn read(text: &str) -> Result<Self, Error> {
        let mut turns = Vec::new();
        for (text, number) in text.lines().zip(1..) {
            let foreign = |_| Error::ForeignLine(number);
            let version = match serde_json::from_str::<Version>(text) {
                Err(error) if error.is_eof() => continue,
                read => read.map_err(foreign)?.version,
            };
            if version > Some(VERSION) {
                return Err(Error::LaterFormat(number));
            }
            let line: Line = serde_json::from_str(text).map_err(foreign)?;
            if line.event == Kind::Worked && line.round == Some(1) {
                turns.clear();
            }
            turns.push(line);
        }
        Ok(Self { turns })
    }

    /// Whether it holds no turn.
    pub fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    /// The run's task, if the log names it.
    pub fn task(&self) -> Option<&str> {
        self.turns.iter().find_map(|line| line.task.as_deref())
    }

    /// Where the run stood. Each message is read anew, so an old misreading does not last.
    pub(crate) fn replay(&self, detector: &dyn CompletionDetector) -> State {
        let mut state = State::default();
        for line in &self.turns {
            let output = Output { fault: line.fault.clone(), ..line.text.clone().into() };
            let of_envelope = match (line.event, &line.fault) {
                (Kind::Worked, _) => state.worked(detector, "", output).cost,
                (Kind::Audited, _) => state.audited(detector, output).cost,
                (Kind::Checked, Some(fault)) => {
                    state.failed_check(
                        line.command.as_deref().unwrap_or_default(),
                        fault,
                        &line.text,
                    );
                    continue;
                }
                _ => continue,
            };
            let of_calls =
                line.attempts.iter().filter_map(|call| call.cost).reduce(|sum, cost| sum + cost);
            state.spend(line.cost.or(of_calls).and_then(Cost::from_dollars).or(of_envelope));
        }
        state
    }
}
