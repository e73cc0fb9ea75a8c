//! `ladder doctor`.

use ladder::doctor::{self, Health};

use crate::{
    failure::{Failure, Outcome},
    options::ModelArgs,
    output::{self, plural},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    models: ModelArgs,
}

pub async fn run(args: &Args) -> Outcome {
    let settings = args.models.settings()?;
    output::text("Settings")?;
    for setting in settings.describe() {
        output::text(&format!("  {:<21} {} ({})", setting.name, setting.value, setting.origin))?;
    }
    output::text("\nChecks")?;
    let checks = doctor::check(&settings).await;
    for check in &checks {
        let mark = match check.health {
            Health::Good => "ok",
            Health::Warning => "warning",
            _ => "broken",
        };
        output::text(&format!("  {mark:<8} {}: {}", check.subject, check.detail))?;
    }
    match checks.iter().filter(|check| check.health == Health::Broken).count() {
        0 => Ok(()),
        broken => Err(Failure::NoResult(format!(
            "{} failed; see \"broken\" above",
            plural(broken, "check")
        ))),
    }
}
