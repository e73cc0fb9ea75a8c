//! `ladder tune`.

mod cases;
mod page;
mod print;
mod replies;

use std::path::{Path, PathBuf};

use ladder::{
    Ladder, Settings, Stage,
    llm_vote::{
        PlanError,
        tune::{Score, Trial},
    },
};

use crate::{
    asking::AskingArgs,
    bulk::BulkArgs,
    extract::options::ExtractorArgs,
    failure::{Failure, Outcome},
    input, output,
    schema::SchemaArgs,
};

/// How a plan's file starts, by which it is known from a person's own settings.
const HEADER: &str = "// Written by `ladder tune`";

#[derive(clap::Args)]
pub struct Args {
    /// The cases, as JSON Lines or CSV: lines of a batch with "expect", an object of the right values.
    /// One with "text" in place of "prompt" is an extraction
    cases: PathBuf,
    #[command(flatten)]
    schema: SchemaArgs,
    /// How many points of accuracy the plan may lose beside the best model
    #[arg(long, value_name = "POINTS", default_value = "2", value_parser = points)]
    tolerance: f64,
    /// Write the plan as a settings file, for --config
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a page that draws cost against accuracy
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    report: bool,
    /// Where the replies are kept, so that none is paid for twice [default: CASES.replies.jsonl]
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    #[command(flatten)]
    bulk: BulkArgs,
    #[command(flatten)]
    extractor: ExtractorArgs,
    #[command(flatten)]
    asking: AskingArgs,
}

fn points(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse() {
        Ok(points) if points > 0.0 && points <= 100.0 => Ok(points),
        _ => Err("give a number of points above 0, such as 2"),
    }
}

impl Args {
    /// The settings, whose stage has the models to try. `--compare` is for the plans, and not for that stage.
    fn settings(&self) -> Outcome<Settings> {
        let models = &self.asking.models;
        let mut flags = models.flags();
        flags.stages.remove(models.stage());
        let named: Stage = models.voters.iter().chain(&models.models).collect();
        if !named.models.is_empty() {
            flags.stages.insert(models.stage().to_owned(), named);
        }
        models.load(&flags)
    }

    fn replies(&self) -> PathBuf {
        match (&self.replies, &self.out) {
            (Some(replies), _) => replies.clone(),
            (None, _) if self.cases.is_file() => self.cases.with_added_extension("replies.jsonl"),
            (None, out) => {
                out.as_deref().unwrap_or(Path::new("tune")).with_added_extension("replies.jsonl")
            }
        }
    }

    /// Finds out, before anything is paid for, that the results can be written and replace nothing else.
    fn check_outputs(&self) -> Outcome {
        for (path, start) in [(&self.out, HEADER), (&self.html, page::MARK)] {
            let Some(path) = path else { continue };
            if output::is_foreign(path, start) {
                return Err(input::faulty(path, "it is not from `ladder tune`; name another file"));
            }
            text_file::prepare(path).map_err(|error| Failure::Usage(unwritable(path, &error)))?;
        }
        Ok(())
    }
}

fn unwritable(path: &Path, error: &std::io::Error) -> String {
    format!("cannot write to {}: {error}; mend that, and run the command again", path.display())
}

fn write(path: &Path, text: &str) -> Outcome {
    text_file::replace(path, text.as_bytes())
        .map_err(|error| Failure::NoResult(unwritable(path, &error)))
}

/// The models to try, each of which can be asked and is named once.
fn models(ladder: &Ladder, settings: &Settings) -> Outcome<Vec<String>> {
    let models: Vec<_> = ladder.plan().all_models().cloned().collect();
    let mut identities = Vec::new();
    for model in &models {
        let identity = ladder::Asker::identity(&Ladder::for_models(settings, &[model])?);
        if identities.contains(&identity) {
            return Err(Failure::Usage(PlanError::NamedTwice(model.clone()).to_string()));
        }
        identities.push(identity);
    }
    Ok(models)
}

fn stage(plan: &Score, compare: &[String]) -> Stage {
    let mut stage = Stage::from_iter([&plan.model]);
    stage.confidence.clone_from(&plan.confidence);
    if !plan.vote.is_empty() {
        stage.vote.clone_from(&plan.vote);
        stage.agree = Some(plan.agree);
        stage.compare = compare.to_vec();
    }
    stage
}

pub async fn run(args: &Args) -> Outcome {
    let settings = args.settings()?;
    let ladder = args.asking.models.ladder_of(&settings)?;
    let models = models(&ladder, &settings)?;
    let cases = cases::read(args, &settings)?;
    let compare = match &args.asking.models.compare[..] {
        [] => cases::expected_fields(&cases),
        given => given.to_vec(),
    };
    args.check_outputs()?;
    let cases = replies::gather(args, &ladder, &models, cases).await?;
    let trial = Trial { models, compare, cases };
    let tuning =
        trial.tune(args.tolerance / 100.0).map_err(|error| Failure::NoResult(error.to_string()))?;
    if let Some(path) = &args.out {
        let plan = settings.export(&stage(&tuning.chosen, &trial.compare));
        write(path, &format!("{HEADER} on {}.\n{plan}", output::plural(tuning.cases, "case")))?;
    }
    if let Some(path) = &args.html {
        write(path, &page::html(&tuning, args.tolerance))?;
    }
    if args.report {
        output::line(&tuning)
    } else {
        output::text(&print::text(&tuning, args.tolerance))
    }
}
