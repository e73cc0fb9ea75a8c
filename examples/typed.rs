//! A typed answer from OpenRouter, or from the endpoint in `ladder.json5`.
//!
//! `OPENROUTER_API_KEY=… cargo run --example typed`
#![allow(clippy::print_stdout)]

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Contact {
    name: String,
    /// Only if the text gives one.
    email: Option<String>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), ladder::Error> {
    let ladder = ladder::Ladder::from_env()?;
    let contact: Contact =
        ladder.ask("Extract the contact: Maria Okafor, maria@example.org").await?;
    println!("{} <{}>", contact.name, contact.email.unwrap_or_default());
    Ok(())
}
