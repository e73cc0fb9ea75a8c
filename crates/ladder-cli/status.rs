//! `ladder status`.

use std::path::{Path, PathBuf};

use ladder::jsonfix::{Detector, Indicators, Options, Status};
use serde_json::json;

use crate::{
    batch,
    failure::{Failure, Outcome},
    input::{self, Input},
    output::{self, Report},
};

#[derive(clap::Args)]
pub struct Args {
    /// A worker's output: its message, or the JSON of Claude Code, Codex, Gemini CLI or opencode [default: stdin]
    file: Option<PathBuf>,
    /// Indicators of your own: {"keys": [], "values": {"done": []}, "words": {"failed": []}}
    #[arg(long, value_name = "FILE")]
    indicators: Option<PathBuf>,
    /// Read JSON Lines of {"input", "id"?}, and print a report for each
    #[arg(long)]
    batch: bool,
}

pub fn detector(indicators: Option<&Path>) -> Outcome<Detector> {
    Ok(Detector::new(
        &indicators.map(input::decoded::<Indicators>).transpose()?.unwrap_or_default(),
    ))
}

pub fn run(args: &Args) -> Outcome {
    let detector = detector(args.indicators.as_deref())?;
    let input = Input::open(args.file.as_deref())?;
    if args.batch {
        return batch::report_each(input, Options::MAX_BYTES, |line| {
            line.text("input")
                .map(|text| detector.detect(&text))
                .map_err(|error| json!({"error": error.to_string()}))
        });
    }
    let found = detector.detect(&input.text()?);
    output::line(&Report::<_, ()>::new(Ok(&found)))?;
    if found.status == Status::Done { Ok(()) } else { Err(Failure::Reported) }
}
