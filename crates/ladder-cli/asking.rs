//! The flags that `ask` and `extract` share, and the asker that they give.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ladder::{
    Asker, Ladder,
    answer_cache::Cached,
    llm_core::{ChatRequest, Check, Schema},
};

use crate::{
    checks::CheckArgs,
    failure::{Failure, Outcome},
    input,
    options::{self, ModelArgs},
    output,
};

#[derive(clap::Args)]
pub struct AskingArgs {
    /// Standing instructions for the model
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// The most tokens in a reply; it is doubled after a reply is cut off
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// The sampling temperature [default: 0.2]
    #[arg(long, value_name = "T", value_parser = options::temperature)]
    temperature: Option<f64>,
    /// The sampling seed
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,
    /// Keep answers in this SQLite file, and take them from it when a question comes again
    #[arg(long, value_name = "FILE")]
    pub cache: Option<PathBuf>,
    #[command(flatten)]
    pub checks: CheckArgs,
    #[command(flatten)]
    pub models: ModelArgs,
}

impl AskingArgs {
    /// A request that has all but its question.
    pub fn template(&self) -> ChatRequest {
        let mut request = ChatRequest::default();
        if let Some(text) = &self.system {
            request.instruct(text);
        }
        request.max_tokens = self.max_tokens;
        request.temperature = self.temperature;
        request.seed = self.seed;
        request
    }

    /// The asker of questions for `schema`. Prices are looked up only for a command that `shows_cost`.
    pub fn load(&self, schema: Option<&dyn Schema>, shows_cost: bool) -> Outcome<Asking> {
        let mut flags = self.models.flags();
        if !shows_cost {
            flags.listed_prices = Some(false);
        }
        let settings = self.models.load(&flags)?;
        self.system.as_deref().map(input::literal).transpose()?;
        let checks = self.checks.load(&settings)?;
        let ladder = self.models.ladder_of(&settings)?;
        ladder.plan().rule().check_fields(schema).map_err(ladder::Error::from)?;
        let mut asking = Asking::new(ladder, self.cache.as_deref())?;
        asking.checks = checks;
        Ok(asking)
    }
}

/// A stage, and the cache in front of it. Dropping it warns if the cache has failed.
pub struct Asking {
    pub ladder: Ladder,
    pub checks: Vec<Arc<dyn Check>>,
    cache: Option<Cached<Ladder>>,
}

impl Asking {
    pub fn new(ladder: Ladder, cache: Option<&Path>) -> Outcome<Self> {
        let cache = cache.map(|path| ladder.cached(path)).transpose();
        let cache = cache.map_err(|error| Failure::Usage(error.to_string()))?;
        Ok(Self { ladder, checks: Vec::new(), cache })
    }

    pub fn asker(&self) -> &dyn Asker {
        self.cache.as_ref().map_or(&self.ladder, |cache| cache)
    }
}

impl Drop for Asking {
    fn drop(&mut self) {
        if let Some(error) = self.cache.as_ref().and_then(Cached::take_failure) {
            output::warn(&error.to_string());
        }
    }
}
