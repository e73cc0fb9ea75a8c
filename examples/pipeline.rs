//! Draft, verify with Perplexity, refine. If a later step fails, the draft is kept, and that is said.
//!
//! `OPENROUTER_API_KEY=… PERPLEXITY_API_KEY=… cargo run --example pipeline -- "your subject"`
#![allow(clippy::print_stdout)]

use std::error::Error;

use ladder::{Config, Ladder, Settings, llm_core::text::printable, perplexity::Draft};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Brief {
    /// The brief itself, in a few paragraphs.
    content: String,
    /// What it argues, in one sentence.
    thesis: String,
    /// The field that it belongs to.
    area: String,
}

async fn refine(
    settings: &Settings,
    ladder: &Ladder,
    brief: &Brief,
) -> Result<Brief, Box<dyn Error>> {
    let mut draft = Draft::new(&brief.content);
    draft.thesis = Some(brief.thesis.clone());
    draft.area = Some(brief.area.clone());
    let finding = settings.perplexity()?.verify(&draft).await?;
    let prompt = format!(
        "Revise this brief in the light of the review.\n\nBrief:\n{}\n\nReview:\n{}",
        brief.content, finding.text
    );
    Ok(ladder.stage("refine")?.ask(&prompt).await?)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let subject = std::env::args().nth(1).ok_or("give a subject as the argument")?;
    let settings = Settings::load(&Config::default(), None)?;
    let ladder = Ladder::new(&settings, "draft")?;

    let draft: Brief = ladder.ask(&format!("Write a short brief on: {subject}")).await?;
    match refine(&settings, &ladder, &draft).await {
        Ok(refined) => println!("Verified and refined.\n\n{}", printable(&refined.content)),
        Err(error) => println!(
            "Verification failed, so this is the first draft: {error}\n\n{}",
            printable(&draft.content)
        ),
    }
    Ok(())
}
