//! `ladder abm-refine`.

mod args;
mod review;
mod summary;

use std::io::IsTerminal;

use indicatif::ProgressBar;
use ladder::abm_refine::{self, Draft, Event, Strategy};

pub use self::args::Args;
use self::args::Status;
use crate::{
    failure::{Failure, Outcome},
    interrupt::until_interrupted,
    output,
};

pub async fn run(args: &Args) -> Outcome {
    let files = args.files();
    let config = args.config();
    if args.review && config.strategy == Strategy::Model {
        return Err(Failure::Usage(
            "--review decodes the conversation after each answer; add --strategy cascade or --strategy context".into(),
        ));
    }
    if args.dry_run {
        let estimate = abm_refine::estimate(&files, &args.model, &config);
        return summary::estimate(&estimate.map_err(|error| args.failure(error))?);
    }
    let mut draft = Draft::open(&files, &config).map_err(|error| args.failure(error))?;
    warn_of(draft.warnings());
    if config.strategy != Strategy::Context {
        ask(&mut draft, args).await?;
    }
    if args.review {
        review::run(&mut draft, &files.corrections_path()).map_err(|error| args.failure(error))?;
    }
    let warned = draft.warnings().len();
    let report = draft.write().map_err(|error| args.failure(error))?;
    warn_of(&report.warnings[warned..]);
    summary::report(&report, &files, config.strategy)
}

fn warn_of(warnings: &[String]) {
    for warning in warnings {
        output::warn(warning);
    }
}

async fn ask(draft: &mut Draft, args: &Args) -> Outcome {
    let backend = args.backend()?;
    let bar = if args.status == Status::None {
        ProgressBar::hidden()
    } else {
        output::progress_bar(Some(0))
    };
    let prints_lines =
        matches!(args.status, Status::Rich | Status::Tqdm) && !std::io::stderr().is_terminal();
    let work = draft.ask(&backend, |event| match event {
        Event::Readying => bar
            .suspend(|| output::note("Readying Ollama; pulling a missing model can take minutes.")),
        Event::Warning(warning) => bar.suspend(|| output::warn(&warning)),
        Event::Progress { done, total, .. } => {
            let is_new_tenth = done * 10 / total > bar.position() as usize * 10 / total;
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            if prints_lines && is_new_tenth {
                output::note(&format!("{done}/{total}, {:.0?} left", bar.eta()));
            }
        }
        _ => {}
    });
    let outcome =
        until_interrupted(async { work.await.map_err(|error| args.failure(error)) }).await;
    bar.finish_and_clear();
    outcome
}
