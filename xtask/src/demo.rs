//! `cargo xtask demo`.

use anyhow::{Result, ensure};
use ladder::{Json, llm_core::text::printable};
use serde_json::Value;

use crate::{
    model::{self, LocalModel},
    shell::{self, cargo, command, show},
};

const REPLY: &str = "examples/broken-reply.txt";
const SCHEMA: &str = "examples/contact.schema.json";
const PROMPT: &str = "Extract the contact details. Text: This is Maria Okafor from Brightline Ltd, mail me at maria@brightline.example.";

pub async fn run() -> Result<()> {
    shell::run(&mut cargo("build --locked --bin ladder")).await?;
    let ladder = || command(shell::target().join("debug/ladder"));

    println!(
        "\n1. Repairing a broken reply, with no model\n\n{}",
        std::fs::read_to_string(shell::root().join(REPLY))?
    );
    shell::run(ladder().args(["fix", REPLY, "--schema", SCHEMA])).await?;

    println!(
        "\n2. Asking a real model, SmolLM2-360M-Instruct (a 724 MB download the first time)\n"
    );
    let Some(ollama) = model::find_ollama().await else {
        println!("The live half was skipped, since there is no Ollama: {}.", model::HOW_TO_INSTALL);
        return Ok(());
    };
    let model = LocalModel::start(ollama).await?;
    let mut ask = ladder();
    ask.args([
        "ask",
        PROMPT,
        "--schema",
        SCHEMA,
        "--endpoint",
        &model.endpoint,
        "--model",
        model::NAME,
    ]);
    ask.args(["--max-tokens", "200", "--timeout-ms", "120000", "--report"])
        .env_remove("OPENAI_API_KEY");
    println!("$ {}", show(&ask));
    let output = ask.output().await?;
    model.stop().await;

    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = Json::new(String::from_utf8(output.stdout)?)?;
    for (number, attempt) in
        (1..).zip(report.decode::<Value>()?["attempts"].as_array().into_iter().flatten())
    {
        let word = |name: &str| attempt[name].as_str().unwrap_or_default().to_owned();
        println!(
            "call {number}: rung {}, outcome {}, {} ms {}",
            word("rung"),
            word("outcome"),
            attempt["ms"],
            printable(&word("error"))
        );
    }
    println!("{}", printable(report.view().get("value").map_or("", |value| value.as_str())));
    Ok(())
}
