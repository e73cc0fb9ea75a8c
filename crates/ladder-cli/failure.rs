//! How a command can end badly, and the exit code for each.

use std::process::ExitCode;

use ladder::{
    llm_batch,
    llm_core::{AskError, AskErrorKind},
};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// There is no usable result.
    NoResult(String),
    /// A batch has reached `--max-cost`. It becomes a `NoResult` that says how to go on.
    OverCost(String),
    /// The arguments, settings or input are at fault.
    Usage(String),
    /// These settings name an endpoint and no model. It becomes a `Usage` that lists the endpoint's.
    NoModel(Box<ladder::Settings>),
    /// The result, which has been printed, is a no.
    Reported,
    Interrupted,
    Terminated,
    /// Whatever reads the output has had enough.
    OutputClosed,
}

impl Failure {
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::OutputClosed => 0,
            Self::NoResult(_) | Self::OverCost(_) | Self::Reported => 1,
            Self::Usage(_) | Self::NoModel(_) => 2,
            Self::Interrupted => 130,
            Self::Terminated => 143,
        })
    }
}

/// The message, for a failure that concerns one item of many.
impl From<Failure> for String {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::NoResult(message) | Failure::Usage(message) => message,
            _ => "it was broken off".to_owned(),
        }
    }
}

impl From<AskError> for Failure {
    fn from(error: AskError) -> Self {
        match error.kind {
            AskErrorKind::BadQuestion => Self::Usage(error.message),
            _ => Self::NoResult(error.message),
        }
    }
}

impl From<ladder::Error> for Failure {
    fn from(error: ladder::Error) -> Self {
        match error {
            ladder::Error::Ask(error) => error.into(),
            error => Self::Usage(error.to_string()),
        }
    }
}

impl From<llm_batch::Error> for Failure {
    fn from(error: llm_batch::Error) -> Self {
        match error {
            llm_batch::Error::Open { .. } => Self::Usage(error.to_string()),
            llm_batch::Error::MaxCost { spent, limit } => {
                Self::OverCost(format!("stopped at a cost of {spent:.6}, as --max-cost is {limit}"))
            }
            llm_batch::Error::UnknownCost(_) => {
                Self::NoResult(format!("{error}, or leave out --max-cost"))
            }
            _ => Self::NoResult(error.to_string()),
        }
    }
}
