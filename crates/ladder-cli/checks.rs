//! The flags that test a value with programs.

use std::{sync::Arc, time::Duration};

use ladder::{
    CommandCheck, Settings,
    llm_core::{Check, text::excerpt},
};

use crate::{
    failure::{Failure, Outcome},
    input,
};

#[derive(clap::Args)]
pub struct CheckArgs {
    /// A program that gets each valid value on stdin. Exit 0 passes it; otherwise the model is asked
    /// again with the program's output. Quotes group words, and no shell runs. Repeat it for more
    #[arg(long = "check", value_name = "COMMAND")]
    checks: Vec<String>,
    /// The most time for one run of a check
    #[arg(long, value_name = "MS", default_value_t = 60_000, value_parser = clap::value_parser!(u64).range(1..))]
    check_timeout_ms: u64,
}

impl CheckArgs {
    pub fn load(&self, settings: &Settings) -> Outcome<Vec<Arc<dyn Check>>> {
        let timeout = Duration::from_millis(self.check_timeout_ms);
        let check = |command: &String| {
            let (program, arguments) = input::command(command)?;
            // Found out now, a mistyped name costs no call.
            which::which(&program).map_err(|_| {
                Failure::Usage(format!(
                    "cannot run the check {}; check that it is installed, executable and on PATH",
                    excerpt(&program, 80)
                ))
            })?;
            Ok(Arc::new(CommandCheck::new(program, arguments, settings).with_timeout(timeout)) as _)
        };
        self.checks.iter().map(check).collect()
    }
}
