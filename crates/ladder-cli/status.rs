//! `ladder status`.

use std::path::{Path, PathBuf};

use ladder::{
    Ladder,
    jsonfix::{Detector, Indicators, Options, Status},
    worker_audit::{Opinion, second_opinion},
};
use serde_json::{Value, json};

use crate::{
    batch,
    failure::{Failure, Outcome},
    input::{self, Input},
    options::ModelArgs,
    output::{self, Report, plural},
};

#[derive(clap::Args)]
#[command(
    after_help = "With --model, --vote or --stage, a model is asked about what the rules leave unknown. Without them nothing is sent anywhere."
)]
pub struct Args {
    /// A worker's output: its message, or the JSON of Claude Code, Codex, Gemini CLI or opencode [default: stdin]
    file: Option<PathBuf>,
    /// Indicators of your own: {"keys": [], "values": {"done": []}, "words": {"failed": []}}
    #[arg(long, value_name = "FILE")]
    indicators: Option<PathBuf>,
    /// Read JSON Lines of {"input", "id"?}, and print a report for each
    #[arg(long)]
    batch: bool,
    #[command(flatten)]
    models: ModelArgs,
}

pub fn detector(indicators: Option<&Path>) -> Outcome<Detector> {
    Ok(Detector::new(
        &indicators.map(input::decoded::<Indicators>).transpose()?.unwrap_or_default(),
    ))
}

/// The rules, and the models to ask where they cannot tell.
struct Reader {
    detector: Detector,
    ladder: Option<Ladder>,
}

impl Reader {
    fn new(args: &Args) -> Outcome<Self> {
        let detector = detector(args.indicators.as_deref())?;
        let ladder = match args.models.chosen()? {
            Some(_) => Some(args.models.ladder_of(&args.models.settings()?)?),
            None => None,
        };
        Ok(Self { detector, ladder })
    }

    async fn read(&self, text: &str) -> Result<Opinion, Value> {
        let found = self.detector.detect(text);
        let Some(ladder) = &self.ladder else { return Ok(found.into()) };
        second_opinion(ladder, text, found).await.map_err(|error| {
            json!({"status": Status::Unknown, "error": error.message, "attempts": error.attempts})
        })
    }

    async fn report_each(&self, input: Input) -> Outcome {
        let mut total = 0;
        let mut failed = 0;
        for line in batch::lines(input, Options::MAX_BYTES) {
            let line = line?;
            let mut report = Report::new(match line.text("input") {
                Ok(text) => self.read(&text).await,
                Err(error) => Err(json!({"error": error.to_string()})),
            });
            report.id = line.id.as_ref();
            output::line(&report)?;
            total += 1;
            failed += usize::from(!report.ok);
        }
        if failed == 0 {
            return Ok(());
        }
        let total = plural(total, "line");
        Err(Failure::NoResult(format!("{failed} of {total} gave no result; see their \"error\"")))
    }
}

pub async fn run(args: &Args) -> Outcome {
    let reader = Reader::new(args)?;
    let input = Input::open(args.file.as_deref())?;
    if args.batch {
        return reader.report_each(input).await;
    }
    let opinion = reader.read(&input.text()?).await;
    output::line(&Report::new(opinion.as_ref()))?;
    match opinion {
        Ok(opinion) if opinion.completion.status == Status::Done => Ok(()),
        _ => Err(Failure::Reported),
    }
}
