//! `ladder verify`.

use std::path::PathBuf;

use ladder::{
    Config, Settings,
    llm_core::text::excerpt,
    perplexity::{Api, Draft, Error, Finding},
};
use serde::Serialize;

use crate::{
    failure::{Failure, Outcome},
    input::Input,
    output::{self, Report},
};

#[derive(clap::Args)]
pub struct Args {
    /// The draft [default: stdin]
    file: Option<PathBuf>,
    /// What the draft argues
    #[arg(long, value_name = "TEXT")]
    thesis: Option<String>,
    /// The point that most needs checking
    #[arg(long, value_name = "TEXT")]
    specific_point: Option<String>,
    /// The draft's field, such as "labour law"
    #[arg(long, value_name = "TEXT")]
    area: Option<String>,
    /// Take the text as a question to search for, and not as a draft
    #[arg(long, conflicts_with_all = ["thesis", "specific_point", "area"])]
    search: bool,
    /// Speak Sonar chat completions, which is reported retired, in place of the Agent API
    #[arg(long)]
    sonar: bool,
    /// The model [default: perplexity/sonar; with --sonar, sonar-pro]
    #[arg(long)]
    model: Option<String>,
    /// Print an object with the text, its sources and its cost
    #[arg(long)]
    report: bool,
}

#[derive(Serialize)]
struct Unverified<'a> {
    error: String,
    /// As much as there is of an answer that was cut off.
    #[serde(skip_serializing_if = "Option::is_none")]
    partial: Option<&'a Finding>,
}

pub async fn run(args: &Args) -> Outcome {
    let mut client = Settings::load(&Config::default(), None)?.perplexity()?;
    client = client.with_api(if args.sonar { Api::Sonar } else { Api::Agent });
    if let Some(model) = &args.model {
        client = client.with_model(model);
    }
    let mut draft = Draft::new(Input::open(args.file.as_deref())?.text()?);
    draft.thesis = args.thesis.clone();
    draft.specific_point = args.specific_point.clone();
    draft.area = args.area.clone();
    let result =
        if args.search { client.search(&draft.text).await } else { client.verify(&draft).await };
    if args.report {
        output::line(&Report::new(result.as_ref().map_err(|error| {
            let partial = if let Error::Cut(partial) = error { Some(&**partial) } else { None };
            Unverified { error: error.to_string(), partial }
        })))?;
    }
    match result {
        Ok(_) if args.report => Ok(()),
        Ok(finding) => show(&finding),
        Err(Error::Setup(message)) => Err(Failure::Usage(message)),
        Err(error) => Err(Failure::NoResult(error.to_string())),
    }
}

fn show(finding: &Finding) -> Outcome {
    output::text(&finding.text)?;
    if !finding.sources.is_empty() {
        output::text("\nSources:")?;
    }
    for (number, source) in (1..).zip(&finding.sources) {
        let number = source.id.unwrap_or(number);
        let title =
            source.title.as_deref().map(|title| excerpt(title, 200) + ": ").unwrap_or_default();
        output::text(&format!("[{number}] {title}{}", excerpt(&source.url, 2000)))?;
    }
    finding.cost.iter().for_each(|cost| output::note(&format!("cost: ${cost:.4}")));
    Ok(())
}
