//! The flags that set up an extractor, for `extract` and `tune`.

use std::path::{Path, PathBuf};

use ladder::{
    Extractor, Json, Schema, grounding::DateOrder, llm_batch::input::MAX_RECORD,
    llm_core::ChatRequest,
};

use crate::{
    batch,
    failure::{Failure, Outcome},
    input::{self, Input},
};

#[derive(clap::Args)]
pub struct ExtractorArgs {
    /// The instruction before each text [default: Extract the details from this text.]
    #[arg(long, value_name = "TEXT")]
    prompt: Option<String>,
    /// JSON Lines of {"input", "output"}, to show the model
    #[arg(long, value_name = "FILE")]
    pub examples: Option<PathBuf>,
    /// A field that need not be in the text, such as /summary or /items/*/note; repeat it for more
    #[arg(long, value_name = "POINTER")]
    free: Vec<String>,
    /// Accept values that are not in the text
    #[arg(long)]
    no_grounding: bool,
    /// How to read 03/04/2026 where a document's other dates do not show it [default: drop it]
    #[arg(long, value_name = "ORDER")]
    date_order: Option<Order>,
    /// The size of the model's context, which long texts are fitted to [default: as the server's refusal says]
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(256..))]
    context: Option<u32>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Order {
    /// The day comes first
    Dmy,
    /// The month comes first
    Mdy,
}

impl ExtractorArgs {
    pub fn extractor(&self, schema: Schema, template: ChatRequest) -> Outcome<Extractor> {
        let mut extractor = Extractor::new(schema).with_request(template);
        if let Some(prompt) = &self.prompt {
            extractor = extractor.with_prompt(input::literal(prompt)?);
        }
        for pointer in &self.free {
            extractor = extractor
                .with_free(pointer)
                .map_err(|error| Failure::Usage(format!("--free: {error}")))?;
        }
        if self.no_grounding {
            extractor = extractor.without_grounding();
        }
        if let Some(order) = self.date_order {
            extractor = extractor.with_date_order(match order {
                Order::Dmy => DateOrder::DayFirst,
                Order::Mdy => DateOrder::MonthFirst,
            });
        }
        if let Some(tokens) = self.context {
            extractor = extractor.with_context(tokens as usize);
        }
        self.examples.iter().try_fold(extractor, |extractor, path| with_examples(extractor, path))
    }
}

fn with_examples(mut extractor: Extractor, path: &Path) -> Outcome<Extractor> {
    let fault = |why: String| Failure::Usage(format!("{}: {why}", path.display()));
    let mut lines = batch::lines(Input::file(path)?, MAX_RECORD).peekable();
    lines
        .peek()
        .ok_or_else(|| fault("it holds no examples; add one, or leave the flag out".into()))?;
    for line in lines {
        let line = line?;
        let text = line.text("input").map_err(|error| fault(error.into()))?;
        let answer = line.field("output").map_err(|error| fault(error.into()))?.map(Json::from);
        let answer = answer
            .ok_or_else(|| fault(format!("line {} has no \"output\"; add one", line.number)))?;
        extractor = extractor.with_example(&text, &answer).map_err(|violations| {
            fault(format!(
                "the output of line {} does not fit the schema ({violations}); correct it",
                line.number
            ))
        })?;
    }
    Ok(extractor)
}
