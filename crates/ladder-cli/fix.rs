//! `ladder fix`.

use std::path::PathBuf;

use ladder::{
    Schema,
    jsonfix::{Ending, Options, RepairError, Repaired, Stopped, Violations},
    llm_core::Repairer,
};
use serde::Serialize;

use crate::{
    batch, explain,
    failure::{Failure, Outcome},
    input::Input,
    output::{self, Report},
    schema::SchemaArgs,
};

#[derive(clap::Args)]
pub struct Args {
    /// The reply to repair [default: stdin]
    file: Option<PathBuf>,
    #[command(flatten)]
    schema: SchemaArgs,
    /// Print an object with the value, its certainty, its ending and each repair
    #[arg(long)]
    report: bool,
    /// Show each repair in place, on stderr
    #[arg(long, conflicts_with = "batch")]
    explain: bool,
    /// Read JSON Lines of {"input", "schema"?, "id"?}, and print a report for each
    #[arg(long)]
    batch: bool,
    /// The model said that it had finished, so a number at the very end is whole
    #[arg(long)]
    stopped: bool,
    /// Print what there is of a value that was cut off
    #[arg(long)]
    allow_cut: bool,
    /// Print the likeliest reading where another came close, or data was dropped
    #[arg(long)]
    allow_guess: bool,
    /// Read escapes as JSON does, even in \frac or C:\temp, where a backslash was meant
    #[arg(long)]
    literal_escapes: bool,
    /// What is done by default
    #[arg(long, hide = true, conflicts_with = "literal_escapes")]
    latex: bool,
    /// Refuse longer input
    #[arg(long, value_name = "N", default_value_t = Options::MAX_BYTES)]
    max_bytes: usize,
    /// Refuse deeper nesting
    #[arg(long, value_name = "N", default_value_t = Options::MAX_DEPTH)]
    max_depth: usize,
    /// Refuse input with more values and repairs
    #[arg(long, value_name = "N", default_value_t = Options::MAX_PARTS)]
    max_parts: usize,
}

#[derive(Serialize)]
struct Unfixed {
    error: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    violations: Option<Violations>,
}

impl From<String> for Unfixed {
    fn from(error: String) -> Self {
        Self { error, violations: None }
    }
}

impl From<RepairError> for Unfixed {
    fn from(error: RepairError) -> Self {
        let (remedy, violations) = match &error {
            RepairError::Mismatch(violations) | RepairError::CutShort(violations) => {
                ("; ask the model again", Some(violations.clone()))
            }
            RepairError::TooDeep(_) => (" with --max-depth", None),
            RepairError::TooManyParts(_) => (" with --max-parts", None),
            RepairError::TooLarge(_) => (" with --max-bytes", None),
            _ => ("; ask the model again", None),
        };
        Self { error: format!("{error}{remedy}"), violations }
    }
}

impl Args {
    fn repair(&self, text: &str, schema: Option<&Schema>) -> Result<Repaired, RepairError> {
        let options = Options::new()
            .with_max_bytes(self.max_bytes)
            .with_max_depth(self.max_depth)
            .with_max_parts(self.max_parts)
            .with_literal_escapes(self.literal_escapes);
        let stopped = if self.stopped { Stopped::ByItself } else { Stopped::Unknown };
        Repairer::repair(&options, text, schema.map(|schema| schema as _), stopped)
    }

    /// Why the value must not be printed with no report, if it must not.
    fn refusal(&self, fixed: &Repaired) -> Option<String> {
        if fixed.ending == Ending::Cut && !self.allow_cut {
            return Some(
                "the text is cut off; ask again with more tokens, or take what there is with --allow-cut"
                    .into(),
            );
        }
        let reason = fixed.guess().filter(|_| !self.allow_guess)?;
        Some(format!(
            "the value is a guess ({reason}); ask the model again, see where with --explain, or accept it with --allow-guess"
        ))
    }
}

pub fn run(args: &Args) -> Outcome {
    if args.batch {
        let mut schemas = args.schema.per_line()?;
        let input = Input::open(args.file.as_deref())?;
        return batch::report_each(input, args.max_bytes, |line| -> Result<_, Unfixed> {
            Ok(args
                .repair(&line.text("input").map_err(String::from)?, schemas.of(line)?.as_ref())?)
        });
    }
    let schema = args.schema.load()?;
    let input = Input::open(args.file.as_deref())?;
    let name = input.name.clone();
    let text = input.text_within(args.max_bytes, "raise it with --max-bytes")?;
    let result = args.repair(&text, schema.as_ref());
    let is_over_limit =
        matches!(result, Err(RepairError::TooDeep(_) | RepairError::TooManyParts(_)));
    let result = result.map_err(Unfixed::from);
    if args.report {
        output::line(&Report::new(result.as_ref()))?;
    }
    let fixed = result.map_err(|unfixed| {
        if is_over_limit { Failure::Usage(unfixed.error) } else { Failure::NoResult(unfixed.error) }
    })?;
    if args.explain {
        explain::show(&name, &text, &fixed);
    }
    if !args.report
        && let Some(refusal) = args.refusal(&fixed)
    {
        return Err(Failure::NoResult(refusal));
    }
    warn(&fixed, args.explain);
    if args.report { Ok(()) } else { output::json(fixed.value.as_str()) }
}

fn warn(fixed: &Repaired, is_explained: bool) {
    match fixed.ending {
        Ending::Complete => {}
        Ending::Unclosed => {
            output::warn("the value is unclosed, so more may have been meant to follow")
        }
        Ending::Cut => output::warn("the text is cut off, so the value is incomplete"),
    }
    if let Some(guess) = fixed.guess() {
        let hint = if is_explained { "" } else { "; --explain shows where" };
        output::warn(&format!("the value is a guess ({guess}){hint}"));
    }
}
